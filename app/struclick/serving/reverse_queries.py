"""Answer "films directed by Todd Field" with the entities whose answers have that item."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from pydantic_core import from_json, to_json

from struclick.serving.intent_index import IntentIndex
from struclick_shared.models.item import Item, decode_items, encode_items, make_item_keys
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.publications.schema import StoredAnswer
from struclick_shared.text.intents import make_relation_key, mask_modifiers
from struclick_shared.text.names import Words, split_words
from struclick_shared.text.query_segmentation import segment_query

MAX_REVERSE_ENTITIES = 1000
_PASSIVE_VERB = re.compile(r"\w+ed by|starring|featuring")
_MEMBERSHIP_WORDS = frozenset({"with", "starring", "featuring"})


class ReverseAnswer(NamedTuple):
    topic: CorrectedPublication
    answer: StoredAnswer
    """Its entity is the item, and its items are the entities."""
    item_urls: list[str]
    other_intents: list[str]
    is_truncated: bool


def resolve_reverse_query(intents: IntentIndex, query: str) -> ReverseAnswer | None:
    """Return the answer for the longest item name in `query`.

    If `query` names no intent, the topic in which most entities have the item answers; after "with", the most
    requested topic in which any has it.
    """
    words = tuple(split_words(query))
    if not (intents.has_category_noun(words) or _PASSIVE_VERB.match(" ".join(words))):
        return None
    for before, name, after in segment_query(words):
        if not (topics := list(_iterate_requested_topics(intents, before, after))):
            continue
        key = "".join(name)
        if matches := {topic: pairs for topic in topics if (pairs := _find_item(topic, key, MAX_REVERSE_ENTITIES + 1))}:
            is_membership = not _MEMBERSHIP_WORDS.isdisjoint(before)
            topic = max(matches, key=lambda topic: is_membership or len(matches[topic]))
            other_intents = [
                other.publication.intent
                for other in intents.by_category[topic.publication.category]
                if other is not topic and (other in matches or (other not in topics and _find_item(other, key, 1)))
            ]
            answer = topic.apply_corrections(_build_answer(key, matches[topic][:MAX_REVERSE_ENTITIES]))
            is_truncated = len(matches[topic]) > MAX_REVERSE_ENTITIES
            return answer and ReverseAnswer(topic, answer, matches[topic][0][1].urls, other_intents, is_truncated)
    return None


def _iterate_requested_topics(intents: IntentIndex, before: Words, after: Words) -> Iterator[CorrectedPublication]:
    """Yield the topics that the words around an item's name ask for: a category's noun, a relation, or both."""
    words = before + after
    for category, topics in intents.by_category.items():
        relation = intents.remove_noun_words(words, category)
        if len(relation) == len(words) and (after or not _PASSIVE_VERB.fullmatch(" ".join(before))):
            continue
        if before[-1:] == ("the",) or after[:1] == ("the",):  # The article may belong to the name.
            continue
        relation_key = make_relation_key(relation)
        if related := [topic for topic in topics if relation_key in intents.relation_keys[topic]]:
            yield from related
        elif not make_relation_key([w for w in mask_modifiers(words) if w in relation and w not in _MEMBERSHIP_WORDS]):
            yield from topics


def _find_item(topic: CorrectedPublication, key: str, limit: int) -> list[tuple[StoredAnswer, Item]]:
    """Return up to `limit` served answers that have an item with the item key `key`, the most popular first."""
    pairs = ((answer, _get_item(answer, key)) for answer in topic.iter_by_item(key))
    return list(islice(((answer, item) for answer, item in pairs if item), limit))


def _get_item(answer: StoredAnswer, key: str) -> Item | None:
    items = decode_items(answer.items)
    keys = make_item_keys([item.name for item in items])
    return items[keys.index(key)] if key in keys else None


def _build_answer(key: str, matches: list[tuple[StoredAnswer, Item]]) -> StoredAnswer:
    items: list[Item] = []
    sources: list[object] = []
    for answer, item in matches:
        answer_sources, first_index = from_json(answer.sources), len(sources)
        sources += [answer_sources[index] for index in item.sources]
        items.append(Item(answer.entity, answer.list_entity_urls(), item.clicks, [*range(first_index, len(sources))]))
    [(name, _)] = Counter(item.name for _, item in matches).most_common(1)
    return StoredAnswer(
        number=0,
        key=key,
        entity=name,
        entity_id="",
        listed=False,
        confidence=round(fmean(answer.confidence for answer, _ in matches), 3),
        popularity=0.0,
        aliases="[]",
        sources=to_json(sources).decode(),
        items=encode_items(items),
    )
