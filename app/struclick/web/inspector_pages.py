"""The pages for operators: topics, one answer's evidence, saved and sample pages, and the list of corrections."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi.responses import HTMLResponse
from lxml import etree
from starlette.exceptions import HTTPException

from struclick.overrides.descriptions import list_correction_entries
from struclick.overrides.edits import resolve_entity
from struclick.overrides.saved_pages import PageUnavailable, find_pattern, read_saved_page
from struclick.serving.reader import Reader
from struclick.serving.snapshot import StoreSnapshot
from struclick.serving.wrapper_records import build_wrapper_records
from struclick.web.page_renderer import render_crawled_page
from struclick.web.rendering import get_viewer, render_page
from struclick.web.topic_health import LOW_CONFIDENCE, assess_topics, list_least_confident
from struclick_shared.models.item import Item, make_item_key
from struclick_shared.pages import PageError, parse_page
from struclick_shared.publications import AnswerRow, Publication
from struclick_shared.text.names import make_name_key

_ANSWERS_PER_PAGE = 10
type Index = Annotated[int, Query(ge=0, le=2**31)]


def _require_inspector_access(request: Request) -> None:
    if not get_viewer(request).can_inspect:
        raise HTTPException(401)


def _find_publication(snapshot: StoreSnapshot, topic: str, run: str = "") -> Publication:
    """Return the active publication of `topic`, or its unpublished report if that is of `run` or none is active."""
    active, unpublished = snapshot.topics.get(topic), snapshot.open_unpublished_reports().get(topic)
    if active and not (unpublished and unpublished.report.run == run):
        return active.publication
    if not unpublished:
        raise HTTPException(404, f'There is no topic "{topic}"')
    return unpublished


def _find_item(row: AnswerRow, name: str, url: str) -> Item | None:
    """Return the item from the page `url` with the exact `name`, or else with another spelling of it."""
    items = [item for item in row.items if any(row.sources[index][0] == url for index in item.sources)]
    matches = [item for item in items if make_item_key(item.name) == make_item_key(name)]
    return max(matches, key=lambda item: item.name == name, default=None)


def add_inspector_routes(api: FastAPI, reader: Reader) -> None:
    router = APIRouter(include_in_schema=False, dependencies=[Depends(_require_inspector_access)])

    @router.get("/topic")
    def show_topic(request: Request, name: str = "", run: str = "", offset: Index = 0) -> HTMLResponse:
        snapshot = reader.get_snapshot()
        publication = _find_publication(snapshot, name, run)
        active, unpublished = snapshot.topics.get(name), snapshot.open_unpublished_reports().get(name)
        served = active if active and active.publication is publication else None
        return render_page(
            request,
            "topic",
            report=publication.report,
            health=assess_topics(snapshot).get(name) if served or not active else None,
            later_report=unpublished.report if served and unpublished else None,
            answers=list_least_confident(served, offset, _ANSWERS_PER_PAGE) if served else [],
            offset=offset,
            page_size=_ANSWERS_PER_PAGE,
            low_confidence=LOW_CONFIDENCE,
            wrappers=build_wrapper_records(publication, snapshot.corrections),
            samples=publication.list_samples(),
            example_count=len(snapshot.corrections.list_examples(name)),
        )

    @router.get("/entity")
    def show_entity(request: Request, topic: str = "", entity: str = "", entity_id: str = "") -> HTMLResponse:
        snapshot = reader.get_snapshot()
        corrected, row = resolve_entity(snapshot, topic, entity, entity_id)
        answer = corrected.get_answer(row.number)
        applied = [*corrected.edits.get(row.number, ()), *corrected.find_blocks(row)]
        return render_page(
            request,
            "entity",
            report=corrected.publication.report,
            answer=(answer or row._replace(items="[]")).decode_row(),
            low_confidence=LOW_CONFIDENCE,
            wrappers={
                record.id: record for record in build_wrapper_records(corrected.publication, snapshot.corrections)
            },
            entries=[entry for entry in list_correction_entries(snapshot.corrections) if entry.correction in applied],
        )

    @router.get("/saved")
    def show_saved_page(
        request: Request,
        topic: str = "",
        url: str = "",
        entity: str = "",
        entity_id: str = "",
        item: str = "",
        select: bool = False,
    ) -> HTMLResponse:
        """Without the token, only a source page of the entity's answer is shown, and it is redacted."""
        snapshot, viewer = reader.get_snapshot(), get_viewer(request)
        publication, served = _find_publication(snapshot, topic), snapshot.topics.get(topic)
        matches = publication.find_by_id(entity_id) if entity_id else publication.find_by_name(make_name_key(entity))
        rows = [answer.decode_row() for match in matches if served and (answer := served.get_answer(match.number))]
        row = next((row for row in rows if any(source_url == url for source_url, _, _ in row.sources)), None)
        wrapper_ids = {wrapper for source_url, _, wrapper in row.sources if source_url == url} if row else set()
        if not wrapper_ids and not viewer.has_token:
            raise HTTPException(404, "No served answer of this entity was read from that page")
        pattern = find_pattern(publication.report, url)
        wrappers = [
            record
            for record in build_wrapper_records(publication, snapshot.corrections)
            if record.id in wrapper_ids
            or (
                not wrapper_ids
                and pattern
                and record.pattern == pattern.pattern.id
                and record.state in ("kept", "stale")
            )
        ]
        target = _find_item(row, item, url) if row and item else None
        is_selectable = select and viewer.can_correct
        values = {"report": publication.report, "url": url, "answer": row, "item": target, "wrappers": wrappers}
        try:
            page, run_id = read_saved_page(snapshot.store, publication.report.run, url)
        except PageUnavailable as error:
            return render_page(request, "saved", 404, allows_scripts=False, page=None, message=str(error), **values)
        rendered = render_crawled_page(
            page,
            " | ".join(record.xpath for record in wrappers if record.source in ("html", "expanded")),
            wrappers[0].name_xpath if wrappers else "",
            item=target,
            is_redacted=not viewer.has_token,
            is_selectable=is_selectable,
        )
        return render_page(
            request,
            "saved",
            200,
            allows_scripts=False,
            page=rendered,
            run=run_id,
            is_selectable=is_selectable,
            **values,
        )

    @router.get("/page")
    def show_sample(request: Request, topic: str = "", run: str = "", number: Index = 0) -> HTMLResponse:
        snapshot = reader.get_snapshot()
        publication = _find_publication(snapshot, topic, run)
        if run in ("", publication.report.run) and (sample := publication.get_sample(number)):
            for wrapper in build_wrapper_records(publication, snapshot.corrections):
                if wrapper.id == sample.wrapper:
                    with suppress(PageError, etree.XPathError):
                        # It is redacted again, because stores of earlier versions hold unredacted samples.
                        page = parse_page(sample.url, sample.html)
                        rendered = render_crawled_page(
                            page, wrapper.xpath, wrapper.name_xpath, clicked_keys=sample.clicked
                        )
                        values = {"report": publication.report, "wrapper": wrapper, "url": sample.url, "page": rendered}
                        return render_page(request, "page", 200, allows_scripts=False, **values)
        raise HTTPException(404, "This sample page is not available. Open its topic to see the current ones.")

    @router.get("/corrections")
    def show_corrections(request: Request) -> HTMLResponse:
        return render_page(request, "corrections", entries=list_correction_entries(reader.get_snapshot().corrections))

    api.include_router(router)
