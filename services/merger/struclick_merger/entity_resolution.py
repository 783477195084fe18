"""Clustering of the pages that share a name into entities, by the lists of all topics of their category.

A site's pages stay separate unless they are duplicates. Pages of different sites are joined by their items.
"""

import re
from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cached_property

from struclick_merger.extracted_lists import NamedPage
from struclick_shared.models.item import Item, have_conflicting_qualifiers, make_item_key
from struclick_shared.text.names import split_qualifier

_YEAR = re.compile(r"\b[12]\d{3}\b")
_MIN_CONTRADICTING_ITEMS = 3
_MIN_DUPLICATE_OVERLAP = 0.8
_MAX_COMPARED_CLUSTERS = 50
type AgreeingPatterns = Container[tuple[str, str, str]]
"""A topic and two pattern ids whose lists for one entity nearly always have an item in common."""


class _Cluster:
    """The pages of one entity."""

    def __init__(self, page: NamedPage) -> None:
        self.pages = [page]

    @cached_property
    def item_keys(self) -> dict[str, set[str]]:
        """By topic."""
        keys = defaultdict[str, set[str]](set)
        for page in self.pages:
            for topic, lists in page.topics.items():
                keys[topic].update(make_item_key(item.name) for item in lists.items)
        return keys

    def add_cluster(self, other: _Cluster) -> None:
        self.pages += other.pages
        vars(self).pop("item_keys", None)


def cluster_pages(pages: Sequence[NamedPage], agreeing_patterns: AgreeingPatterns) -> list[list[NamedPage]]:
    """Return the pages of each entity among `pages`, which have one entity key and are sorted by pattern."""
    if len(pages) == 1 or _is_clearly_one_entity(pages):
        return [list(pages)]
    clusters_by_pattern: dict[str, list[_Cluster]] = {}
    for page in pages:
        existing = clusters_by_pattern.setdefault(page.pattern_id, [])
        if original := next((c for c in existing[-_MAX_COMPARED_CLUSTERS:] if _is_duplicate(page, c.pages[0])), None):
            original.add_cluster(_Cluster(page))
        else:
            existing.append(_Cluster(page))
    clusters: list[_Cluster] = []
    for pattern_clusters in sorted(clusters_by_pattern.values(), key=len, reverse=True):
        clusters += _join_clusters(pattern_clusters, clusters, agreeing_patterns)
    return [cluster.pages for cluster in clusters]


def _is_clearly_one_entity(pages: Sequence[NamedPage]) -> bool:
    """Return True for one page in each pattern, one spelling of the name, and a common item in every common topic."""
    if len({page.pattern_id for page in pages}) < len(pages) or len({page.entity for page in pages}) > 1:
        return False
    topics = set(pages[0].topics).intersection(*[page.topics for page in pages])
    return bool(topics) and all(_have_common_item([page.topics[topic].items for page in pages]) for topic in topics)


def _have_common_item(lists: list[list[Item]]) -> bool:
    if len({items[0].name if items else index for index, items in enumerate(lists)}) == 1:
        return True
    return bool(set.intersection(*[{item.name for item in items} for items in lists]))


def _is_duplicate(first: NamedPage, second: NamedPage) -> bool:
    """Return True for one page under two URLs: the same name, and nearly the same items."""
    if first.entity != second.entity:
        return False
    pages = first, second
    paths = [page.page_key.partition("?")[0] for page in pages]
    if not first.topics and not second.topics:
        return paths[0] == paths[1]
    is_same_path = paths[0].casefold() == paths[1].casefold()
    identities = [
        {
            url.removeprefix(page.url if is_same_path else "")
            for lists in page.topics.values()
            for item in lists.items
            for url in item.urls or [item.name]
        }
        for page in pages
    ]
    return len(identities[0] & identities[1]) >= _MIN_DUPLICATE_OVERLAP * max(map(len, identities))


def _join_clusters(new: list[_Cluster], existing: list[_Cluster], agreeing: AgreeingPatterns) -> list[_Cluster]:
    """Add each of `new` to the most similar of `existing`, one to one, and return those that match none."""
    pairs = sorted(
        (-similarity, new_index, target_index)
        for new_index, cluster in enumerate(new[:_MAX_COMPARED_CLUSTERS])
        for target_index, target in enumerate(existing[:_MAX_COMPARED_CLUSTERS])
        if (similarity := _compute_similarity(cluster, target, agreeing)) is not None
    )
    is_only_pair = len(new) == len(existing) == 1
    joined: dict[int, int] = {}
    for distance, new_index, target_index in pairs:
        if (distance < 0 or is_only_pair) and new_index not in joined and target_index not in joined.values():
            existing[target_index].add_cluster(new[new_index])
            joined[new_index] = target_index
    return [cluster for index, cluster in enumerate(new) if index not in joined]


def _compute_similarity(cluster: _Cluster, target: _Cluster, agreeing: AgreeingPatterns) -> float | None:
    """Return the Jaccard index of the items, plus 1 for compatible qualifiers; or None if they are two entities.

    Disjoint lists show two entities if they are long enough, and their sites usually agree on that topic.
    """
    name, pattern_id = cluster.pages[0].entity, cluster.pages[0].pattern_id
    if any(_have_different_years(name, page.entity) for page in target.pages):
        return None
    common_count = union_count = disjoint_count = 0
    for topic in cluster.item_keys.keys() & target.item_keys.keys():
        keys, target_keys = cluster.item_keys[topic], target.item_keys[topic]
        common_count += len(keys & target_keys)
        union_count += len(keys | target_keys)
        if keys.isdisjoint(target_keys) and any((topic, pattern_id, p.pattern_id) in agreeing for p in target.pages):
            disjoint_count += min(len(keys), len(target_keys))
    qualified = [page.entity for page in target.pages if split_qualifier(page.entity)[1] and split_qualifier(name)[1]]
    has_same_qualifier = any(not have_conflicting_qualifiers(name, other_name) for other_name in qualified)
    if disjoint_count >= _MIN_CONTRADICTING_ITEMS * max(1, common_count) and not has_same_qualifier:
        return None
    return common_count / max(1, union_count) + has_same_qualifier


def _have_different_years(first_name: str, second_name: str) -> bool:
    """Sites may date one work a year apart, so only a larger difference counts."""
    first, second = (_YEAR.search(split_qualifier(name)[1]) for name in (first_name, second_name))
    return bool(first and second and abs(int(first[0]) - int(second[0])) > 1)
