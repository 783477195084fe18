"""A view of a publication with item edits applied, and without blocked content and rejected wrappers' items."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from copy import replace
from functools import cached_property
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from struclick_shared.models.correction import Block, Corrections, XPathCorrection
from struclick_shared.models.item import Item, count_items, decode_items, encode_items, make_item_key, make_item_label
from struclick_shared.models.report import TopicReport
from struclick_shared.models.topic import make_topic_key
from struclick_shared.publications.item_edits import apply_edits, group_edits
from struclick_shared.publications.reader import Publication
from struclick_shared.publications.schema import NameMatch, StoredAnswer
from struclick_shared.publications.versions import make_topic_slug
from struclick_shared.text.intents import normalize_intent
from struclick_shared.text.names import make_entity_key, make_name_key, split_words
lazy from struclick_shared.urls.keys import make_link_key

type _EntityKey = tuple[str, ...]
_ANY_ENTITY: _EntityKey = ()


class AnswerCounts(NamedTuple):
    entities: int = 0
    items: int = 0


def get_wrapper_corrections(report: TopicReport) -> dict[str, XPathCorrection]:
    """Return, by wrapper id, the correction that rejects or pins each wrapper of `report`."""
    patterns = {entry.pattern.id: entry.pattern for entry in report.patterns}
    return {
        wrapper.id: XPathCorrection(
            topic=report.topic, site=pattern.site, pattern=pattern.text, xpath=wrapper.rule_text, wrapper=wrapper.id
        )
        for wrapper in (entry.wrapper for entry in report.wrappers)
        if (pattern := patterns.get(wrapper.pattern_id))
    }


def find_joined_topics(publications: Collection[Publication]) -> set[str]:
    """Return the topics that a later run pooled into another topic. Their own answers are no longer served."""
    by_key = {make_topic_key(publication.topic): publication for publication in publications}
    return {
        joined.topic
        for publication in publications
        for joined in filter(None, map(by_key.get, list_topic_keys(publication)))
        if _normalize_intent(joined) != _normalize_intent(publication) and joined.report.run < publication.report.run
    }


def _normalize_intent(publication: Publication) -> str:
    return normalize_intent(tuple(split_words(publication.intent)))


def list_topic_keys(publication: Publication) -> set[str]:
    """Return the topic key of each wording of `publication`."""
    return {make_topic_key(f"{publication.category}:{wording}") for wording in publication.wordings}


class ItemMatcher:
    """Matches items by label or by link key, so that all variants of a URL are equal."""

    def __init__(self, name_or_url: str, urls: Iterable[str] = ()) -> None:
        self.label = make_item_label(name_or_url)
        self.link_keys = {make_link_key(url) for url in (name_or_url, *urls) if "://" in url} - {""}

    def matches(self, item: Item) -> bool:
        if make_item_label(item.name) == self.label:
            return True
        return bool(self.link_keys) and not self.link_keys.isdisjoint(map(make_link_key, item.urls))


class CorrectedPublication:
    """The answers of `publication` as they are served under `corrections`."""

    def __init__(
        self, publication: Publication, corrections: Corrections, excluded_wrapper_ids: Iterable[str] = ()
    ) -> None:
        self.publication = publication
        self.rejected_ids = set(excluded_wrapper_ids)
        topic_keys = list_topic_keys(publication)
        # A pattern's text can change between runs, so the site and the XPath identify a wrapper.
        rejected = {
            (rule.site, rule.xpath) for rule in corrections.rejected if make_topic_key(rule.topic) in topic_keys
        }
        if rejected:
            rules = get_wrapper_corrections(publication.report).values()
            self.rejected_ids.update(rule.wrapper for rule in rules if (rule.site, rule.xpath) in rejected)
        self.edits = group_edits(
            publication, (edit for edit in corrections.edited if make_topic_key(edit.topic) in topic_keys)
        )
        """The item edits by answer number."""
        self._blocks: dict[_EntityKey, list[tuple[Block, ItemMatcher]]] = defaultdict(list)
        for block in corrections.blocked:
            matcher = ItemMatcher(block.item, block.urls)
            for key in _list_entity_keys(block, publication, topic_keys):
                self._blocks[key].append((block, matcher))

    def get_answer(self, number: int) -> StoredAnswer | None:
        answer = self.publication.get_entity(number) if number in self.edits else self.publication.get_answer(number)
        return self.apply_corrections(answer) if answer else None

    def has_answer(self, match: NameMatch) -> bool:
        """Return True if `match` is served. Its answer is read only if a correction can apply."""
        if self._blocks or self.rejected_ids or match.number in self.edits:
            return bool(self.get_answer(match.number))
        return match.answered

    def iter_by_item(self, key: str) -> Iterator[StoredAnswer]:
        """Yield the served answers that may have an item with the item key `key`, the most popular first."""
        edited = [n for n, edits in self.edits.items() if any(make_item_key(edit.name) == key for edit in edits)]
        published = (self.apply_corrections(a) for a in self.publication.iter_by_item(key) if a.number not in edited)
        entered = sorted(filter(None, map(self.get_answer, edited)), key=lambda answer: -answer.popularity)
        return heapq.merge(filter(None, published), entered, key=lambda answer: -answer.popularity)

    def iter_answers(self) -> Iterator[StoredAnswer]:
        yield from filter(None, map(self.apply_corrections, self.publication.iter_answers()))
        yield from filter(None, map(self.apply_corrections, self._unanswered_with_edits))

    @cached_property
    def _unanswered_with_edits(self) -> list[StoredAnswer]:
        rows = filter(None, map(self.publication.get_entity, self.edits))
        return [row for row in rows if not count_items(row.items)]

    def find_namesakes(self, key: str, excluded_number: int = 0) -> list[tuple[str, StoredAnswer]]:
        """Return the category and answer of the most popular entities with the entity key `key`."""
        rows = self.publication.find_answers(key, excluded_number)
        rows += [row for row in self._unanswered_with_edits if row.key == key and row.number != excluded_number]
        return [(self.publication.category, answer) for answer in filter(None, map(self.apply_corrections, rows))]

    @cached_property
    def counts(self) -> AnswerCounts:
        """The numbers of served entities and items. The answers are read only if a correction can apply."""
        if not (self._blocks or self.rejected_ids or self.edits):
            funnel = self.publication.report.funnel
            return AnswerCounts(funnel.entities, funnel.items)
        item_counts = [count_items(answer.items) for answer in self.iter_answers()]
        return AnswerCounts(len(item_counts), sum(item_counts))

    def find_blocks(self, answer: StoredAnswer) -> dict[Block, ItemMatcher]:
        """Return the blocks that apply to the entity of `answer` or to its items."""
        return dict(self._match_blocks(answer))

    def apply_corrections(self, answer: StoredAnswer) -> StoredAnswer | None:
        """Return `answer` with edits and without blocked and rejected items, or None if no item remains."""
        if edits := self.edits.get(answer.number):
            answer = apply_edits(answer, edits)
        blocks = self._match_blocks(answer)
        has_rejected_source = any(wrapper_id in answer.sources for wrapper_id in self.rejected_ids)
        if not blocks and not has_rejected_source:
            return answer
        if not all(block.item for block, _ in blocks):
            return None
        items = all_items = decode_items(answer.items)
        for _, matcher in blocks:
            items = [item for item in items if not matcher.matches(item)]
        if len(items) == len(all_items) and not has_rejected_source:
            return answer
        items, sources = self._remove_rejected_sources(items, from_json(answer.sources))
        return answer._replace(items=encode_items(items), sources=to_json(sources).decode()) if items else None

    def _match_blocks(self, answer: StoredAnswer) -> list[tuple[Block, ItemMatcher]]:
        if not self._blocks:
            return []
        name_key = make_name_key(answer.entity)
        keys = [_ANY_ENTITY, ("name", answer.key), ("name", name_key)]
        keys += [("id", answer.entity_id), ("id", answer.entity_id, answer.key)]
        keys += [("page", page_key) for page_key in answer.list_page_keys()]
        return [entry for key in keys for entry in self._blocks.get(key, ())]

    def _remove_rejected_sources(self, items: list[Item], sources: list[Any]) -> tuple[list[Item], list[Any]]:
        retained = [index for index, source in enumerate(sources) if source["wrapper"] not in self.rejected_ids]
        new_indices = {old: new for new, old in enumerate(retained)}
        supported_items = [
            replace(item, sources=indices)
            for item in items
            if (indices := [new_indices[old] for old in item.sources if old in new_indices]) or not item.sources
        ]
        return supported_items, [sources[index] for index in retained]


def _list_entity_keys(block: Block, publication: Publication, topic_keys: set[str]) -> list[_EntityKey]:
    """Return the keys by which `block` identifies its entity in `publication`; none if it is for another topic.

    A topic that was first published after the block can be the block's own topic with a renamed category.
    """
    if block.intent and make_topic_key(f"{publication.category}:{block.intent}") not in topic_keys:
        return []
    is_same_category = block.category.casefold() in ("", publication.category.casefold())
    older_slugs = block.context.topic_slugs
    is_new_topic = bool(older_slugs) and make_topic_slug(publication.topic) not in older_slugs
    if block.intent and not is_same_category and not is_new_topic:
        return []
    if not block.entity:
        return [_ANY_ENTITY]
    keys: list[_EntityKey] = [("page", page_key) for page_key in block.context.page_keys]
    if not block.by_id and (is_same_category or not block.intent):
        keys.append(("name", make_name_key(block.entity)))
    if block.entity_id and is_same_category:
        keys.append(("id", block.entity_id))
    elif is_new_topic:  # Each category has its own ids, so the name must match too.
        keys.append(("id", block.entity_id, make_entity_key(block.entity)))
    return keys
