"""Serialization of an answer, shared by `ask`, the HTTP API and the export."""

from collections.abc import Sequence

from pydantic_core import to_json

from struclick_shared.publications import Publication
from struclick_shared.publications.schema import StoredAnswer


def serialize_answer(
    publication: Publication,
    answer: StoredAnswer,
    namesakes: Sequence[tuple[str, StoredAnswer]],
    entity_urls: list[str] | None = None,
    **query_fields: object,
) -> bytes:
    """Return the JSON of an `Answer`, without parsing its items.

    `namesakes` has (category, answer) pairs. `query_fields` are the fields that an export omits.
    """
    leading_fields = {
        "category": publication.category,
        "intent": publication.intent,
        "entity": answer.entity,
        "entity_id": answer.entity_id,
        "listed": bool(answer.listed),
        "confidence": answer.confidence,
    }
    namesake_records = [
        {
            "category": category,
            "entity": other.entity,
            "entity_id": other.entity_id,
            "url": "".join(other.list_entity_urls()[:1]),
        }
        for category, other in namesakes
    ]
    entity_urls = answer.list_entity_urls() if entity_urls is None else entity_urls
    trailing_fields = {"namesakes": namesake_records, "entity_urls": entity_urls, **query_fields}
    parts = (to_json(leading_fields)[:-1], answer.items.encode(), answer.sources.encode(), to_json(trailing_fields)[1:])
    return b'%s,"items":%s,"sources":%s,%s' % parts
