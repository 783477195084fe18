"""Correct a query that names no entity: a learned alias, a title without its subtitle, or one typing error."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from struclick.serving.entity_search import MAX_NAME_MATCHES, EntityCandidate, rank_candidates
from struclick.serving.intent_index import IntentIndex
from struclick_shared.publications import Publication
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.text.names import NameKind, Words, make_entity_key, make_name_key, split_words
from struclick_shared.text.query_segmentation import Segmentation, is_name_delimited, segment_query, strip_modifiers
from struclick_shared.text.typing_errors import find_mistyped_word

_SUBTITLE_SEPARATOR = re.compile(r": |：")


class QueryCorrection(NamedTuple):
    candidates: list[EntityCandidate]
    has_intent: bool

    def format_query(self, candidate: EntityCandidate) -> str:
        entity = candidate.match.entity
        return f"{entity} {candidate.topic.publication.intent}" if self.has_intent else entity


def correct_query(intents: IntentIndex, query: str) -> QueryCorrection:
    """Return the candidates of the one entity name that `query` can mean. There are none if it can mean several."""
    words = tuple(split_words(query))
    for name, topics, has_intent in _iterate_interpretations(intents, words, query):
        if (keys := _correct_name(intents, topics, name)) is not None:
            candidates = [
                EntityCandidate(topic, match)
                for topic in topics
                for key, entity_key in keys
                for match in topic.publication.find_by_name(key, NameKind.LEARNED)
                if make_entity_key(match.entity) == entity_key and match.kind != NameKind.TAIL
            ]
            return QueryCorrection(rank_candidates(intents, candidates), has_intent)
    return QueryCorrection(rank_candidates(intents, _correct_intent(intents, words, query)), True)


def _iterate_interpretations(
    intents: IntentIndex, words: Words, query: str
) -> Iterator[tuple[Words, list[CorrectedPublication], bool]]:
    """Yield each possible name, its topics and whether `query` has an intent. A bare name is last."""
    yield from _split_name_and_intent(intents, words, query)
    for category, other_query in intents.remove_category_noun(query):
        for name, topics, has_intent in _split_name_and_intent(intents, tuple(split_words(other_query)), other_query):
            if category_topics := [topic for topic in topics if topic.publication.category == category]:
                yield name, category_topics, has_intent


def _split_name_and_intent(
    intents: IntentIndex, words: Words, query: str
) -> Iterator[tuple[Words, list[CorrectedPublication], bool]]:
    worded = [
        (segmentation.name, topics, True)
        for segmentation in segment_query(words)
        if (topics := intents.by_wording.get(segmentation.wording_key) or _find_modified(intents, segmentation, query))
        and is_name_delimited(segmentation, query)
    ]
    yield from reversed(worded)
    if words:
        yield words, intents.ranked_topics, False


def _find_modified(intents: IntentIndex, segmentation: Segmentation, query: str) -> list[CorrectedPublication]:
    topics = intents.find_topics(segmentation.intent_key)
    return topics if topics and strip_modifiers(segmentation, query) else []


def _correct_name(intents: IntentIndex, topics: list[CorrectedPublication], name: Words) -> set[tuple[str, str]] | None:
    """Return the (name key, entity key) pairs that `name` means.

    Return none of them if `name` is a known name or is ambiguous, and None if it resembles no name.
    """
    key = "".join(name)
    exact_matches = [
        m for topic in intents.ranked_topics for m in topic.publication.find_by_name(key, NameKind.LEARNED)
    ]
    if any(match.kind < NameKind.TAIL for match in exact_matches):
        return set()
    searched = [topic.publication for topic in intents.select_searched_topics(topics)]
    matches = [match for match in exact_matches if match.kind == NameKind.LEARNED] or [
        match
        for publication in searched
        for match in publication.find_subtitled_names(key)
        if make_name_key(_SUBTITLE_SEPARATOR.split(match.spelling)[0]) == key
    ]
    if not matches:
        for typed_name in [name] if name[0] == "the" else [name, ("the", *name)]:
            typed_key = "".join(typed_name)
            first_index = len(typed_key) - len(key)
            matches = [m for publication in searched for m in publication.find_edited_names(typed_key, first_index)]
            if matches:
                break
        else:
            return None
        words = {find_mistyped_word(typed_name, match.spelling) for match in matches if match.spelling}
        if not any(word and not _is_word_of_a_name(searched, word) for word in words):
            return set()
    keys = {(match.key, make_entity_key(match.entity)) for match in matches}
    return keys if len({entity_key for _, entity_key in keys}) == 1 else set()


def _is_word_of_a_name(publications: Iterable[Publication], word: str) -> bool:
    """A word of a known name is not a typing error: "Tom Banks" does not mean Tom Hanks if Tyra Banks is known."""
    return any(
        word in split_words(match.entity)
        for publication in publications
        for match in publication.find_by_key_range(word, MAX_NAME_MATCHES)
    )


def _correct_intent(intents: IntentIndex, words: Words, query: str) -> list[EntityCandidate]:
    """Return the entities of an exact name whose other words are a misspelling or inflection of exactly one intent."""
    for segmentation in segment_query(words):
        if bool(segmentation.before) == bool(segmentation.after):
            continue
        topics = intents.find_similar_topics(segmentation.before + segmentation.after)
        matches = ((topic, topic.publication.find_by_name(segmentation.name_key)) for topic in topics)
        candidates = [EntityCandidate(topic, match) for topic, topic_matches in matches for match in topic_matches]
        if candidates and is_name_delimited(segmentation, query):
            return candidates
    return []
