"""Find the entities and topics that a query names without any correction."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from struclick.serving.intent_index import IntentIndex
from struclick.serving.query_variants import iterate_variants
from struclick.serving.snapshot import StoreSnapshot
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.publications.schema import NameMatch
from struclick_shared.text.intents import FIRST_REQUEST_WORDS, REQUEST_WORDS
from struclick_shared.text.names import Words, make_name_key, split_words, strip_article
from struclick_shared.text.query_segmentation import (
    POSSESSIVE,
    Segmentation,
    is_name_delimited,
    segment_query,
    strip_modifiers,
)

MAX_NAME_MATCHES = 50
_PARENTHESIZED_TEXT = re.compile(r"\(([^()]+)\)")


class EntityCandidate(NamedTuple):
    topic: CorrectedPublication
    match: NameMatch


def find_candidates(snapshot: StoreSnapshot, query: str, entity_id: str = "") -> list[EntityCandidate]:
    """Return the entities that match `query` equally well, most popular first, with or without an answer."""
    if not entity_id:
        return rank_candidates(snapshot.intents, _select_closest_spelling(_find_by_name(snapshot, query), query))
    words = tuple(split_words(query))
    segmentations = [*segment_query(words), Segmentation(words, (), ())]
    topics = (topic for s in segmentations for topic in snapshot.intents.find_topics(s.intent_key, s.wording_key))
    candidates = [
        EntityCandidate(topic, match)
        for topic in dict.fromkeys(topics)
        for match in topic.publication.find_by_id(entity_id)
    ]
    if len(candidates) == 1:
        return candidates
    # Ids are unique only within a category, and a query can contain two intents or none.
    by_name = [candidate for candidate in _find_by_name(snapshot, query) if candidate.match.entity_id == entity_id]
    return rank_candidates(snapshot.intents, by_name) or candidates


def is_bare_name_query(snapshot: StoreSnapshot, topic: CorrectedPublication, query: str) -> bool:
    """Return True if `query`, which `topic` answered, is a whole name or has no wording of `topic`."""
    words = tuple(split_words(query))
    return bool(topic.publication.find_by_name("".join(words))) or all(
        topic not in snapshot.intents.find_topics(s.intent_key, s.wording_key) for s in segment_query(words)
    )


def rank_candidates(intents: IntentIndex, candidates: list[EntityCandidate]) -> list[EntityCandidate]:
    """Return `candidates` with the most popular entity first, and each entity's most requested topic first."""
    if len(candidates) < 2:
        return candidates
    popularities: dict[tuple[str, str], float] = {}
    for topic, match in sorted(candidates, key=lambda candidate: candidate.match.popularity):
        popularities[topic.publication.category, match.entity_id] = match.popularity
    return sorted(
        candidates,
        key=lambda c: (
            -popularities[c.topic.publication.category, c.match.entity_id],
            c.match.entity,
            intents.ranks[c.topic],
        ),
    )


def _find_by_name(snapshot: StoreSnapshot, query: str) -> list[EntityCandidate]:
    if candidates := _find_without_noun(snapshot, query):
        return candidates
    for category, other_query in snapshot.intents.remove_category_noun(query):
        if candidates := [
            c for c in _find_without_noun(snapshot, other_query) if c.topic.publication.category == category
        ]:
            return candidates
    return []


def _find_without_noun(snapshot: StoreSnapshot, query: str) -> list[EntityCandidate]:
    words = split_words(query)
    if candidates := _find_exact_match(snapshot, words, query):
        # "Cast Away" is a title, and not a query for the cast of Away.
        whole_names = candidates[0].topic.publication.find_by_name("".join(words))
        if any(split_words(match.spelling) == words for match in whole_names):
            return _find_bare_name(snapshot, words)
        if any(match.answered for _, match in candidates):
            return candidates
        # If "best songs" has no answer for the entity, "songs" may have one.
        topic, exact_match = candidates[0]
        variants = _find_variant_match(snapshot, query, snapshot.intents.wording_keys[topic])
        return [v for v in variants if v.match.answered and v.match.key == exact_match.key] or candidates
    if candidates := _find_bare_name(snapshot, words):
        return candidates
    # `split_words` drops a name such as "!!!" if the text also has words.
    words_and_symbols = [word for token in query.split() for word in split_words(token)]
    if words_and_symbols != words and (candidates := _find_exact_match(snapshot, words_and_symbols, query)):
        return candidates
    # "Fargo (film) cast" selects a category.
    for qualifier in _PARENTHESIZED_TEXT.findall(query)[-1:]:
        other_words = split_words(query.replace(f"({qualifier})", " "))
        namesakes = _find_exact_match(snapshot, other_words, query) or _find_bare_name(snapshot, other_words)
        candidates = [n for n in namesakes if make_name_key(n.topic.publication.category) == make_name_key(qualifier)]
    return candidates or _find_variant_match(snapshot, query)


def _find_bare_name(snapshot: StoreSnapshot, words: Sequence[str]) -> list[EntityCandidate]:
    key, topics = "".join(words), snapshot.intents.ranked_topics
    return [EntityCandidate(topic, match) for topic in topics for match in topic.publication.find_by_name(key)]


def _find_exact_match(snapshot: StoreSnapshot, words: Sequence[str], query: str) -> list[EntityCandidate]:
    """Return the entities of the longest name whose remaining `words`, except request words, are a topic's wording."""

    def match_segmentation(segmentation: Segmentation) -> list[EntityCandidate]:
        topics = snapshot.intents.by_wording.get(segmentation.wording_key)
        if not topics or not is_name_delimited(segmentation, query):
            return []
        # "Alien's cast" has the key of "Aliens", but is about "Alien".
        is_possessive = segmentation.name[-1] == "s" and POSSESSIVE.search(query)
        return [
            EntityCandidate(topic, match)
            for topic in topics
            for match in topic.publication.find_by_name(segmentation.name_key)
            if not is_possessive or split_words(match.spelling)[-1:] == ["s"]
        ]

    has_request = not FIRST_REQUEST_WORDS.isdisjoint(words)
    for segmentation in segment_query(tuple(words)):
        if candidates := match_segmentation(segmentation):
            return candidates
        if has_request and segmentation.intent_key in snapshot.intents.by_intent:
            stripped = strip_modifiers(segmentation, query, REQUEST_WORDS)
            if stripped and stripped is not segmentation and (candidates := match_segmentation(stripped)):
                return candidates
    return []


def _find_variant_match(snapshot: StoreSnapshot, query: str, excluded_wording: str = "") -> list[EntityCandidate]:
    """Return the entities of the first variant that matches, if it matches one name and no other name competes."""
    for variant in iterate_variants(query, snapshot.intents, excluded_wording):
        candidates = [
            EntityCandidate(topic, match)
            for topic in variant.topics
            for match in topic.publication.find_by_names(variant.name_keys, MAX_NAME_MATCHES)
            if _has_same_words(split_words(match.spelling), variant.name)
        ]
        if candidates:
            key, *other_keys = {candidate.match.key for candidate in candidates}
            return [] if other_keys or _has_competing_name(snapshot, query, variant.name, key) else candidates
    return []


def _has_same_words(published_name: Sequence[str], query_name: Words) -> bool:
    """Compare by words, because keys have no spaces: "Man Bat" is not "Batman", and "Ory" is not "Theory"."""
    return sorted(published_name) == sorted(query_name) or tuple(strip_article(published_name)) == query_name


def _has_competing_name(snapshot: StoreSnapshot, query: str, name: Words, key: str) -> bool:
    """Return True if a name other than `key` fits `query` as typed: "Tom Lee" fits "Tom Lee Jones", not "Lee Tom"."""
    publications = [topic.publication for topic in snapshot.topics.values()]
    words = tuple(split_words(query))
    other_keys = {s.name_key for s in segment_query(words) if len(name) <= len(s.name) < len(words)} - {key}
    if any(publication.find_by_names(other_keys, 1) for publication in publications):
        return True
    prefix = "".join(name)
    return not key.endswith(prefix) and any(
        tuple(split_words(match.spelling))[: len(name)] == name
        for publication in publications
        for match in publication.find_by_prefix(prefix, MAX_NAME_MATCHES)
    )


def _select_closest_spelling(candidates: list[EntityCandidate], query: str) -> list[EntityCandidate]:
    """Prefer a name to an alias, then the spelling in `query` to other spellings of its key."""
    if len(candidates) < 2:
        return candidates
    folded_query = query.casefold()

    def score_spelling(candidate: EntityCandidate) -> tuple[int, int, bool]:
        spelling = unicodedata.normalize("NFC", candidate.match.spelling)
        return -candidate.match.kind, len(spelling) * (spelling.casefold() in folded_query), spelling in query

    max_score = max(map(score_spelling, candidates))
    return [candidate for candidate in candidates if score_spelling(candidate) == max_score]
