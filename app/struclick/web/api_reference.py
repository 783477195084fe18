"""The content of the API reference: field descriptions, and examples from the store."""

import json
import shlex
from typing import Any, NamedTuple

from struclick.serving.reader import Reader
from struclick.web.rendering import make_url

_EXAMPLE_LIMIT = 2
# Attribute docstrings would be read from the source at each start, which slows `struclick ask`.
_COMMON_DESCRIPTIONS = {
    "category": "The kind of entity, such as `band`.",
    "intent": "What is asked about the entity, such as `songs`.",
    "entity": "The entity's name, with a qualifier if its pages have one.",
    "entity_id": "Identifies the entity in its category. Pass it to /api/answer to select one of several namesakes.",
}
_DESCRIPTIONS = {
    "Answer": {
        "listed": "True if the entity is in the operator's entity list; false if it was only found on the pages.",
        "confidence": "The estimated probability that the answer is right, from 0 to 1.",
        "items": "The list or the single value, best first.",
        "sources": "The pages from which the items were read.",
        "namesakes": "Other entities of this name that have an answer, most popular first.",
        "entity_urls": "The entity's own pages.",
        "other_intents": "The other intents for which the entity has an answer, most requested first.",
        "corrected_query": "The query that was answered if a typing error or a short name was corrected; else null.",
        "reverse": "True if `entity` is an item, and `items` are the entities that have it.",
        "truncated": "True if more entities have the item than a reverse answer lists.",
    },
    "Item": {
        "name": "The item's text.",
        "urls": "Its links, best first. Empty if the item is plain text.",
        "clicks": "How often searchers clicked it in the logs.",
        "sources": "Indexes into the answer's `sources`. Empty if an operator entered the item.",
        "fields": "Named parts of the item, such as `role`. Omitted if it has none.",
        "value": "The parsed text: `number` with an optional `unit`, or an ISO 8601 `date`. Omitted if it has none.",
    },
    "Source": {
        "url": "The page's URL.",
        "site": "The page's site.",
        "wrapper": "The id of the extraction rule that read the page.",
    },
    "Namesake": {"url": "One of its pages."},
    "Suggestion": {"query": "The text to pass as `q`."},
    "Miss": {
        "reason": "Which part of the query is unknown. With `no_answer` both are known, but have no list together.",
        "message": "The reason as a sentence, for logs and operators.",
        "suggestions": "Similar queries that have an answer.",
    },
    "Health": {
        "status": "`stale` while the store cannot be read and the previous answers are served.",
        "topics": "The number of topics that are served.",
    },
    "TopicSummary": {
        "topic": "The category and the intent, joined by a colon.",
        "run": "The id of the run that published the answers.",
        "outcome": "`published`; `incomplete` if a task of the run failed; `empty` if the run found no answers.",
        "entities": "The number of entities with an answer.",
        "items": "The number of items in all answers.",
    },
    "HTTPValidationError": {"detail": "One entry for each invalid parameter."},
    "ValidationError": {
        "loc": "Where the parameter is, and its name.",
        "msg": "What is wrong with it.",
        "type": "The kind of error, for programs.",
        "input": "The value that was sent.",
        "ctx": "The limit that the value exceeds, if any.",
    },
}


class RequestExample(NamedTuple):
    parameters: dict[str, object]
    command: str
    response: str


def describe_fields(spec: dict[str, Any]) -> dict[str, Any]:
    """Add a description to each field of the OpenAPI document `spec`, and return it."""
    schemas = spec["components"]["schemas"]
    if "Item" not in schemas:  # It is not a Pydantic model, so its schema is inlined.
        items = schemas["Answer"]["properties"]["items"]
        schemas["Item"], items["items"] = items["items"], {"$ref": "#/components/schemas/Item"}
    for name, schema in schemas.items():
        descriptions = _COMMON_DESCRIPTIONS | _DESCRIPTIONS.get(name, {})
        for field, field_schema in schema.get("properties", {}).items():
            if field in descriptions:
                field_schema["description"] = descriptions[field]
    return spec


def build_examples(reader: Reader, base_url: str) -> dict[str, RequestExample]:
    """Return, by route, a request for the store's most popular query. The result is empty if it has no answers."""

    def make_example(path: str, response: object, **parameters: object) -> RequestExample:
        command = f"curl {shlex.quote(make_url(base_url + path, **parameters))}"
        return RequestExample(parameters, command, json.dumps(response, indent=2, ensure_ascii=False))

    if not (suggestions := reader.complete("", limit=1)):
        return {}
    query, prefix = suggestions[0].query, suggestions[0].entity[:3]
    answer = reader.ask(query).model_dump()
    answer["items"] = answer["items"][:_EXAMPLE_LIMIT]
    completions = [suggestion.model_dump() for suggestion in reader.complete(prefix, limit=_EXAMPLE_LIMIT)]
    return {
        "/api/answer": make_example("api/answer", answer, q=query, limit=_EXAMPLE_LIMIT),
        "/api/complete": make_example("api/complete", completions, q=prefix, limit=_EXAMPLE_LIMIT),
    }
