"""The pages for visitors: search, answers and the API reference. They use no operator's terms."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import HTMLResponse

from struclick.serving.answer_json import serialize_answer
from struclick.serving.entity_search import find_candidates, is_bare_name_query
from struclick.serving.miss_diagnosis import NoAnswer
from struclick.serving.query_resolver import ResolvedAnswer, sanitize_query
from struclick.serving.reader import Reader
from struclick.serving.snapshot import StoreSnapshot
from struclick.web.api_reference import build_examples
from struclick.web.rendering import get_viewer, make_url, render_page
from struclick.web.topic_health import assess_topics
from struclick_shared.models.answer import Answer, Namesake
from struclick_shared.text.names import split_qualifier

_EXAMPLE_QUERY_COUNT = 6
_URL_QUALIFIER = re.compile(r"\(([^()/]+)\)[^/]*/?$|[/_-]((?:1[89]|20)\d\d)(?:\.html?|/)?$")


class NamesakeChoice(NamedTuple):
    name: str
    qualifier: str
    url: str
    is_current: bool


def add_search_routes(api: FastAPI, reader: Reader) -> None:
    router = APIRouter(include_in_schema=False)

    @router.get("/")
    def show_search(request: Request, q: str = "", entity_id: str = "", chosen: str = "") -> HTMLResponse:
        """`chosen` is the namesake on the page that sent the form. Unlike `entity_id`, it applies only if `q` fits."""
        snapshot = reader.get_snapshot()
        if not (query := sanitize_query(q)):
            topics = assess_topics(snapshot).values() if get_viewer(request).can_inspect else ()
            examples = reader.complete("", limit=_EXAMPLE_QUERY_COUNT)
            return render_page(request, "home", examples=examples, topics=topics, store=reader.store.location)
        if chosen and any(match.entity_id == chosen for _, match in find_candidates(snapshot, query)):
            entity_id = chosen
        try:
            resolved = reader.find_answer(query, entity_id)
        except NoAnswer as error:
            return render_page(request, "miss", 404, query=q, miss=error.miss)
        answer = Answer.model_validate_json(resolved.encode_json())
        is_bare_name = not answer.reverse and is_bare_name_query(
            snapshot, resolved.topic, answer.corrected_query or query
        )
        return render_page(
            request,
            "answer",
            query=q,
            answer=answer,
            lists=[answer, *_iter_other_answers(snapshot, resolved)] if is_bare_name else [],
            namesakes=_list_namesake_choices(answer, is_bare_name),
        )

    # Swagger UI loads its code from another site, which fails on an offline or restricted network.
    @router.get("/docs")
    def show_api_reference(request: Request) -> HTMLResponse:
        base_url = str(request.base_url)
        examples = build_examples(reader, base_url)
        return render_page(request, "docs", spec=api.openapi(), examples=examples, base_url=base_url)

    api.include_router(router)


def _iter_other_answers(snapshot: StoreSnapshot, resolved: ResolvedAnswer) -> Iterator[Answer]:
    """Yield the entity's answers in the other topics of its category."""
    for topic in snapshot.intents.by_category[resolved.topic.publication.category]:
        if topic.publication.intent in resolved.other_intents:
            for match in topic.publication.find_by_id(resolved.answer.entity_id):
                if answer := topic.get_answer(match.number):
                    yield Answer.model_validate_json(serialize_answer(topic.publication, answer, []))


def _list_namesake_choices(answer: Answer, is_bare_name: bool) -> list[NamesakeChoice]:
    """Return the answer's entity and its namesakes, in an order that does not depend on which one is shown."""
    if not answer.namesakes:
        return []
    url = "".join(answer.entity_urls[:1])
    current = Namesake(category=answer.category, entity=answer.entity, entity_id=answer.entity_id, url=url)
    entities = [current, *answer.namesakes]
    has_several_categories = any(entity.category != answer.category for entity in entities)
    qualifiers = [_find_qualifier(entity, has_several_categories) for entity in entities]
    choices = []
    for entity, qualifier in zip(entities, qualifiers, strict=True):
        if qualifiers.count(qualifier) > 1:
            qualifier = " · ".join(filter(None, [qualifier, unquote(entity.url.partition("://")[2])]))
        # Ids are unique only within a category.
        has_shared_id = sum(other.entity_id == entity.entity_id for other in entities) > 1
        words = [entity.entity, f"({entity.category})" * has_shared_id, "" if is_bare_name else answer.intent]
        link = make_url("./", q=" ".join(filter(None, words)), entity_id=entity.entity_id)
        name = split_qualifier(entity.entity)[0]
        choices.append(NamesakeChoice(name, qualifier or entity.category, link, entity is current))
    return sorted(choices, key=lambda choice: choice.qualifier)


def _find_qualifier(entity: Namesake, includes_category: bool) -> str:
    """Return the qualifier in the entity's name, or else a year or a parenthesized text at the end of its URL."""
    match = _URL_QUALIFIER.search(unquote(entity.url))
    qualifier = split_qualifier(entity.entity)[1] or ((match[1] or match[2]).replace("_", " ") if match else "")
    return (
        f"{qualifier} {entity.category}".strip()
        if includes_category and entity.category not in qualifier
        else qualifier
    )
