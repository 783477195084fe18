"""Resolve a query to an answer. The command line, Python and HTTP all use this module."""

import unicodedata
from typing import NamedTuple

from struclick.serving.answer_json import serialize_answer
from struclick.serving.entity_search import find_candidates
from struclick.serving.name_correction import correct_query
from struclick.serving.reverse_queries import resolve_reverse_query
from struclick.serving.snapshot import StoreSnapshot
from struclick_shared.errors import StruclickError
from struclick_shared.models.answer import Answer
from struclick_shared.models.item import decode_items
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.publications.schema import StoredAnswer

MAX_QUERY_LENGTH = 500


class ResolvedAnswer(NamedTuple):
    topic: CorrectedPublication
    answer: StoredAnswer
    namesakes: list[tuple[str, StoredAnswer]]
    """The category and answer of each other entity of the same name."""
    other_intents: list[str]
    corrected_query: str | None = None
    item_urls: list[str] | None = None
    """The URLs of the item that a reverse query names. None for any other query."""
    is_truncated: bool = False

    def parse_answer(self) -> Answer:
        """Return the answer as a model. Decoding the items directly is several times faster than validation."""
        answer = Answer.model_validate_json(self._replace(answer=self.answer._replace(items="[]")).encode_json())
        answer.items.extend(decode_items(self.answer.items))
        return answer

    def encode_json(self) -> bytes:
        return serialize_answer(
            self.topic.publication,
            self.answer,
            self.namesakes,
            self.item_urls,
            other_intents=self.other_intents,
            corrected_query=self.corrected_query,
            reverse=self.item_urls is not None,
            truncated=self.is_truncated,
        )


def sanitize_query(query: str, max_length: int = MAX_QUERY_LENGTH) -> str:
    """Return `query` in NFC form, with single spaces and no lone surrogates. Raise StruclickError if it is too long."""
    if len(query) > max_length:
        raise StruclickError(f"the query has {len(query):,} characters, and the limit is {max_length}; shorten it")
    return " ".join(unicodedata.normalize("NFC", query.encode(errors="replace").decode()).split())


def resolve_query(
    snapshot: StoreSnapshot, query: str, entity_id: str = "", *, exact: bool = False
) -> ResolvedAnswer | None:
    """Return the answer to `query` as typed, else as a reverse query, else, unless `exact`, as corrected; or None."""
    candidates = find_candidates(snapshot, query, entity_id)
    for topic, match in candidates:
        if answer := topic.get_answer(match.number):
            return _add_related_answers(snapshot, topic, answer)
    if any(match.answered for _, match in candidates):  # Another interpretation must not bypass a block.
        return None
    if not entity_id and (reverse := resolve_reverse_query(snapshot.intents, query)):
        topic, answer, item_urls, other_intents, is_truncated = reverse
        return ResolvedAnswer(topic, answer, [], other_intents, None, item_urls, is_truncated)
    if exact or candidates:
        return None
    correction = correct_query(snapshot.intents, query)
    for candidate in correction.candidates:
        topic, match = candidate
        if entity_id in ("", match.entity_id) and (answer := topic.get_answer(match.number)):
            return _add_related_answers(snapshot, topic, answer, correction.format_query(candidate))
    return None


def _add_related_answers(
    snapshot: StoreSnapshot, topic: CorrectedPublication, answer: StoredAnswer, corrected_query: str | None = None
) -> ResolvedAnswer:
    namesakes, other_intents = _find_namesakes(snapshot, topic, answer), _list_other_intents(snapshot, topic, answer)
    return ResolvedAnswer(topic, answer, namesakes, other_intents, corrected_query)


def _list_other_intents(snapshot: StoreSnapshot, topic: CorrectedPublication, answer: StoredAnswer) -> list[str]:
    return [
        other.publication.intent
        for other in snapshot.intents.by_category[topic.publication.category]
        if other is not topic and any(map(other.has_answer, other.publication.find_by_id(answer.entity_id)))
    ]


def _find_namesakes(
    snapshot: StoreSnapshot, topic: CorrectedPublication, answer: StoredAnswer
) -> list[tuple[str, StoredAnswer]]:
    namesakes = topic.find_namesakes(answer.key, excluded_number=answer.number)
    for other_topic in snapshot.intents.equivalent_topics[topic]:
        namesakes += other_topic.find_namesakes(answer.key)
    return sorted(namesakes, key=lambda namesake: -namesake[1].popularity)
