"""The id, name and popularity that an entity has in every topic of its category."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from struclick_merger.extracted_lists import NamedPage
from struclick_shared.models.entity import Entity
from struclick_shared.models.item import have_conflicting_qualifiers
from struclick_shared.text.digests import compute_digest
from struclick_shared.text.names import split_qualifier, split_words


class EntityIdentity(NamedTuple):
    name: str
    id: str
    listed: bool
    popularity: float
    aliases: tuple[str, ...]
    is_known: bool
    """It is listed, or a searcher opened one of its pages."""
    pages: list[NamedPage]


@dataclass(frozen=True)
class EntityIdentifier:
    listed_entities: Mapping[str, list[Entity]]
    visit_counts: Mapping[str, Mapping[str, int]]
    """By page key, then by the queried entity's name."""
    find_previous_ids: Callable[[str, bool], Mapping[str, str]]
    """Maps an entity key, and whether it has namesakes now, to the generated ids of its published pages."""

    def identify_entities(self, key: str, clusters: Sequence[list[NamedPage]]) -> Iterator[EntityIdentity]:
        """Yield the identity of each of `clusters`, which share the entity key `key`, most popular first."""
        ranked = sorted(
            [(self._compute_popularity(pages), pages) for pages in clusters], key=itemgetter(0), reverse=True
        )
        clusters, has_namesakes = [pages for _, pages in ranked], len(clusters) > 1
        entities = self._assign_entities(self.listed_entities.get(key, []), clusters)
        ids = _generate_ids(key, clusters, self.find_previous_ids(key, has_namesakes))
        for (popularity, pages), entity, generated_id in zip(ranked, entities, ids, strict=True):
            if len(names := list({page.entity for page in pages})) > 1:
                names = list(dict.fromkeys(page.entity for page in sorted(pages, key=_get_relevance, reverse=True)))
            qualified = next((name for name in names if split_qualifier(name)[1]), "") if has_namesakes else ""
            is_listed_name = entity and (not qualified or split_qualifier(entity.name)[1])
            name = entity.name if entity and is_listed_name else qualified or names[0]
            spellings = dict.fromkeys([*([entity.name, *entity.aliases] if entity else ()), *names])
            yield EntityIdentity(
                name=name,
                id=entity.id if entity and entity.id else generated_id,
                listed=entity is not None,
                popularity=popularity,
                aliases=tuple(text for text in spellings if text != name and split_words(text) != split_words(name)),
                is_known=entity is not None or any(page.page_key in self.visit_counts for page in pages),
                pages=pages,
            )

    def _compute_popularity(self, pages: list[NamedPage]) -> float:
        """Return the visit count plus a fraction that breaks ties: by sites, an unqualified name, then list length."""
        visit_count = item_count = is_unqualified = 0
        for page in pages:
            if counts := self.visit_counts.get(page.page_key):
                visit_count += sum(counts.values())
            is_unqualified = is_unqualified or not split_qualifier(page.entity)[1]
            item_count += sum([len(source.items) for lists in page.topics.values() for source in lists.lists])
        tie_breaker = 0.8 * (1 - 1 / len(pages)) + 0.1 * is_unqualified + 0.05 * item_count / (item_count + 10)
        return round(visit_count + tie_breaker, 6)

    def _assign_entities(self, entities: list[Entity], clusters: Sequence[list[NamedPage]]) -> list[Entity | None]:
        """Return the listed entity of each of `clusters`, which are sorted by popularity."""
        if not entities:
            return [None] * len(clusters)
        if len(entities) == len(clusters) == 1 and ")" not in entities[0].name:
            return [entities[0]]
        assignment: dict[int, int] = {}
        candidates = sorted(
            (-self._score_match(entity, cluster), cluster_index, entity_index)
            for entity_index, entity in enumerate(entities)
            for cluster_index, cluster in enumerate(clusters)
        )
        # If several namesakes are listed, a page with no evidence of its identity is assigned to none of them.
        min_score = 1 if len(entities) > 1 else 0
        for cost, cluster_index, entity_index in candidates:
            if -cost >= min_score and cluster_index not in assignment and entity_index not in assignment.values():
                assignment[cluster_index] = entity_index
        return [entities[assignment[index]] if index in assignment else None for index in range(len(clusters))]

    def _score_match(self, entity: Entity, pages: list[NamedPage]) -> float:
        """Score the evidence that `pages` are about `entity`: a matching qualifier, visits, and the exact name."""
        names, qualifier = [page.entity for page in pages], split_qualifier(entity.name)[1]
        qualified_names = [name for name in names if split_qualifier(name)[1]] if qualifier else []
        if qualified_names and all(have_conflicting_qualifiers(entity.name, name) for name in qualified_names):
            return -1 if any(map(str.isdigit, qualifier)) else 0
        visit_count = sum(self.visit_counts.get(page.page_key, {}).get(entity.name, 0) for page in pages)
        return 4 * bool(qualified_names) + (2 - 1 / visit_count if visit_count else 0) + (entity.name in names)


def _get_relevance(page: NamedPage) -> float:
    return max((lists.lists[0].wrapper.relevance for lists in page.topics.values()), default=-1.0)


def _generate_ids(key: str, clusters: Sequence[list[NamedPage]], previous_ids: Mapping[str, str]) -> list[str]:
    """A cluster keeps the id that one of its pages was published with. A new namesake's id has a suffix."""
    if len(clusters) == 1 and not previous_ids:
        return [key]
    ids: list[str] = []
    for pages in clusters:
        page_keys = sorted(page.page_key for page in pages)
        candidates = [previous_ids[page_key] for page_key in page_keys if page_key in previous_ids]
        candidates += [f"{key}-{compute_digest(page_keys[0], *salt)[:8]}" for salt in ((), map(str, ids))]
        ids.append(next(candidate for candidate in candidates if candidate not in ids))
    return ids
