"""Variants of a query that has no exact match: without modifiers, in another word order, or with "The" added."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, permutations
from typing import NamedTuple

from struclick.serving.intent_index import IntentIndex
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.text.names import Words, split_words
from struclick_shared.text.query_segmentation import (
    MAX_QUERY_WORDS,
    Segmentation,
    is_name_delimited,
    segment_query,
    strip_modifiers,
)

MAX_REORDERED_NAME_PARTS = 4
_PART_SEPARATOR = re.compile(r"[\s,]+")


class QueryVariant(NamedTuple):
    topics: list[CorrectedPublication]
    name: Words
    """The name's words, in the query's order."""
    name_keys: list[str]


def iterate_variants(query: str, intents: IntentIndex, excluded_wording: str = "") -> Iterator[QueryVariant]:
    """Yield the variants that have a topic, closest to `query` first, other than those of `excluded_wording`."""

    def find_topics(segmentation: Segmentation) -> list[CorrectedPublication]:
        stripped = strip_modifiers(segmentation, query)
        if not stripped or stripped.wording_key == excluded_wording:
            return []
        wording_keys = [key for key in (segmentation.wording_key, stripped.wording_key) if key != excluded_wording]
        topics = intents.find_topics(segmentation.intent_key, *wording_keys)
        return topics if topics and is_name_delimited(stripped, query) else []

    words = tuple(split_words(query))
    if words and not excluded_wording:
        yield QueryVariant(intents.ranked_topics, words, ["".join(("the", *words))])
    for segmentation in segment_query(words):
        if topics := find_topics(segmentation):
            yield QueryVariant(topics, segmentation.name, [segmentation.name_key])
            yield QueryVariant(topics, segmentation.name, [f"the{segmentation.name_key}"])
    for segmentation, name_parts in _segment_around_intent(query):
        if topics := find_topics(segmentation):
            yield QueryVariant(
                topics, segmentation.name, ["".join(chain(*order)) for order in permutations(name_parts)]
            )


def _segment_around_intent(query: str) -> Iterator[tuple[Segmentation, list[Words]]]:
    """Yield each way to take a run of parts as the intent and the other parts as the name.

    Only spaces and commas separate parts, so "Ann-Marie" and a name in Chinese characters are never reordered.
    """
    parts = [tuple(split_words(part)) for part in _PART_SEPARATOR.split(query) if part]
    if len(parts) > MAX_QUERY_WORDS:
        return
    for start in range(min(len(parts), MAX_REORDERED_NAME_PARTS + 1)):
        for end in range(max(start + 1, len(parts) + start - MAX_REORDERED_NAME_PARTS), len(parts) + bool(start)):
            name_parts = parts[:start] + parts[end:]
            name, intent = _flatten_parts(name_parts), _flatten_parts(parts[start:end])
            yield (Segmentation((), name, intent) if start else Segmentation(intent, name, ())), name_parts


def _flatten_parts(parts: Iterable[Words]) -> Words:
    return tuple(chain.from_iterable(parts))
