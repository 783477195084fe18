"""Explain why a query has no answer, and suggest queries that have one."""

from collections.abc import Iterable

from struclick.serving.entity_search import MAX_NAME_MATCHES, EntityCandidate, find_candidates
from struclick.serving.snapshot import StoreSnapshot
from struclick.serving.suggestions import build_suggestions, compute_similarity, find_similar_names
from struclick_shared.errors import StruclickError
from struclick_shared.models.answer import Miss, Reason
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.text.names import Words, make_entity_key, split_words
from struclick_shared.text.query_segmentation import Segmentation, is_name_delimited, segment_query, strip_modifiers

MAX_SUGGESTIONS = 5
_MAX_SEARCHED_NAMES = 3
_MIN_MISSPELLING_SIMILARITY = 0.9


class NoAnswer(StruclickError):
    """The query has no answer. `miss` has the reason, and suggests queries that have one."""

    def __init__(self, miss: Miss) -> None:
        super().__init__(miss)
        self.miss = miss

    def __str__(self) -> str:
        return self.miss.message


def diagnose_miss(snapshot: StoreSnapshot, query: str, entity_id: str = "") -> Miss:
    """Return the reason and the suggestions for a query that `resolve_query` did not answer."""
    if candidates := find_candidates(snapshot, query, entity_id):
        match = candidates[0].match
        intent_list = " or ".join(dict.fromkeys(f'"{topic.publication.intent}"' for topic, _ in candidates))
        message = f'"{match.entity}" is known, but has no answer for {intent_list}'
        return _build_miss(
            "no_answer", message, _find_by_keys(snapshot.intents.ranked_topics, [make_entity_key(match.entity)])
        )
    if entity_id:
        return _build_miss("unknown_entity", f'unknown entity: no entity with id "{entity_id}" matches this query', [])
    words = tuple(split_words(query))
    segmentations = list(segment_query(words))
    for segmentation in segmentations:
        if topics := snapshot.intents.find_topics(segmentation.intent_key, segmentation.wording_key):
            same_intent = [other for other in segmentations if other.intent_key == segmentation.intent_key]
            return _diagnose_known_intent(snapshot, topics, same_intent, query)
    return _diagnose_unknown_intent(snapshot, segmentations, words)


def _diagnose_known_intent(
    snapshot: StoreSnapshot, topics: list[CorrectedPublication], segmentations: list[Segmentation], query: str
) -> Miss:
    intent = topics[0].publication.intent
    # A modifier or an article may or may not be part of the name.
    names = [s.name for s in segmentations if is_name_delimited(s, query)][-_MAX_SEARCHED_NAMES:]
    similar = find_similar_names(topics, *dict.fromkeys([*names, segmentations[-1].name]))
    stripped = filter(None, (strip_modifiers(segmentation, query) for segmentation in segmentations))
    keys = [segmentation.name_key for segmentation in stripped if is_name_delimited(segmentation, query)]
    in_other_topics = _find_by_keys((topic for topic in snapshot.intents.ranked_topics if topic not in topics), keys)
    if not in_other_topics:
        return _build_miss("unknown_entity", f'unknown entity: no entity of this name has "{intent}"', similar)
    entity, category = in_other_topics[0].match.entity, in_other_topics[0].topic.publication.category
    if any(topic.publication.category == category for topic in topics):
        message = f'"{entity}" is known, but has no answer for "{intent}"'
        return _build_miss("no_answer", message, in_other_topics + similar)
    message = f'unknown intent: "{entity}" is in the category {category}, which has no intent "{intent}"'
    return _build_miss("unknown_intent", message, in_other_topics + similar)


def _diagnose_unknown_intent(snapshot: StoreSnapshot, segmentations: list[Segmentation], words: Words) -> Miss:
    intents = snapshot.intents
    topics = intents.ranked_topics
    similar = find_similar_names(intents.select_searched_topics(topics), words)
    similar_keys = dict.fromkeys(make_entity_key(match.entity) for _, match in similar[:MAX_SUGGESTIONS])
    similar = [candidate for key in similar_keys for candidate in _find_by_keys(topics, [key])]
    # The whole query may be a misspelled name, even if a part of it is another entity's name.
    misspelled = [
        c
        for c in similar
        if c.match.answered and compute_similarity(c.match.key, "".join(words)) >= _MIN_MISSPELLING_SIMILARITY
    ]
    name_at_edge = {
        article + s.name_key: s for article in ("the", "") for s in segmentations if not (s.before and s.after)
    }
    if not misspelled and (candidates := _find_by_keys(topics, name_at_edge)):
        match = candidates[0].match
        wording_key = name_at_edge[match.key].wording_key
        candidates = [candidate for candidate in candidates if candidate.match.key == match.key]
        candidates.sort(key=lambda candidate: -compute_similarity(wording_key, intents.wording_keys[candidate.topic]))
        intent_list = ", ".join(dict.fromkeys(candidate.topic.publication.intent for candidate in candidates))
        message = f'unknown intent: "{match.entity}" is known, and the intents are {intent_list}'
        return _build_miss("unknown_intent", message, candidates + similar)
    similarity, wording_key, name = max(
        (
            (compute_similarity(s.wording_key, key), key, s.name)
            for s in name_at_edge.values()
            for key in intents.by_wording
        ),
        default=(0.0, "", ()),
    )
    candidates = (
        misspelled + (find_similar_names(intents.by_wording[wording_key], name) if similarity else []) + similar
    )
    candidates = candidates or _find_by_keys(topics, [s.name_key for s in segmentations if s.before and s.after])
    return _build_miss(
        "unknown_entity_and_intent", "unknown entity and intent: the query has no known name", candidates
    )


def _find_by_keys(topics: Iterable[CorrectedPublication], keys: Iterable[str]) -> list[EntityCandidate]:
    """Return the entities that have one of `keys`, longest key first."""
    candidates = [
        EntityCandidate(topic, match)
        for topic in topics
        for match in topic.publication.find_by_names(keys, MAX_NAME_MATCHES)
    ]
    return sorted(candidates, key=lambda c: (-len(c.match.key), c.match.kind, -int(c.match.popularity)))


def _build_miss(reason: Reason, message: str, candidates: list[EntityCandidate]) -> Miss:
    return Miss(reason=reason, message=message, suggestions=build_suggestions(candidates, MAX_SUGGESTIONS))
