"""The JSON endpoints."""

from importlib.resources import files
from typing import Annotated, Literal

from fastapi import FastAPI, Query, Response
from prometheus_client import CONTENT_TYPE_LATEST

from struclick.serving.miss_diagnosis import NoAnswer
from struclick.serving.query_resolver import MAX_QUERY_LENGTH
from struclick.serving.reader import Reader
from struclick.serving.topic_summary import TopicSummary, summarize_topics
from struclick.web.metrics import MetricsMiddleware
from struclick_shared.models.answer import Answer, Miss, Suggestion
from struclick_shared.models.base import Model
from struclick_shared.models.item import decode_items, encode_items

_JSON_MEDIA_TYPE = "application/json"
TOTAL_COUNT_HEADER = "x-total-count"


class Health(Model):
    status: Literal["ok", "stale"]
    """`stale`: the store cannot be read, and the previous answers are served."""
    topics: int


def add_public_routes(api: FastAPI, reader: Reader) -> None:
    """Add the routes that `--api-only` serves."""

    # These handlers are async because a lookup takes less time than dispatching it to a thread.
    @api.get("/api/answer", response_model=Answer, responses={404: {"model": Miss, "description": "No answer"}})
    async def get_answer(
        q: Annotated[str, Query(max_length=MAX_QUERY_LENGTH, description="An entity and an intent, in any wording.")],
        entity_id: Annotated[
            str, Query(max_length=MAX_QUERY_LENGTH, description="Selects one of several namesakes.")
        ] = "",
        limit: Annotated[
            int | None,
            Query(ge=1, description="The maximum number of items. The X-Total-Count header then has the full number."),
        ] = None,
        exact: Annotated[bool, Query(description="Do not correct typing errors or short names.")] = False,
    ) -> Response:
        """Return the answer to a query, or the reason why there is none, with suggested queries."""
        try:
            resolved = reader.find_answer(q, entity_id, exact=exact)
        except NoAnswer as error:
            return Response(error.miss.model_dump_json(), 404, media_type=_JSON_MEDIA_TYPE)
        if limit is None:
            return Response(resolved.encode_json(), media_type=_JSON_MEDIA_TYPE)
        items = decode_items(resolved.answer.items)
        limited = resolved._replace(answer=resolved.answer._replace(items=encode_items(items[:limit])))
        return Response(
            limited.encode_json(), headers={TOTAL_COUNT_HEADER: str(len(items))}, media_type=_JSON_MEDIA_TYPE
        )

    @api.get("/api/complete")
    async def complete_query(
        q: Annotated[str, Query(max_length=MAX_QUERY_LENGTH, description="The text that the user has typed.")] = "",
        limit: Annotated[int, Query(ge=1, le=50, description="The maximum number of completions.")] = 8,
    ) -> list[Suggestion]:
        """Return queries that start with `q` and have an answer, the most popular first."""
        return reader.complete(q, limit=limit)

    widget_script = (files("struclick.web") / "static" / "widget.js").read_bytes()

    @api.get("/widget.js", include_in_schema=False)
    async def get_widget() -> Response:
        return Response(widget_script, headers={"cache-control": "max-age=3600"}, media_type="text/javascript")

    @api.head("/health", include_in_schema=False)
    @api.get("/health")
    async def get_health() -> Health:
        """Return the status of the service and the number of topics that it serves."""
        topic_count = len(reader.get_snapshot().topics)
        return Health(status="stale" if reader.reload_error else "ok", topics=topic_count)


def add_operator_routes(api: FastAPI, reader: Reader, metrics: MetricsMiddleware) -> None:
    @api.get("/api/topics")
    def list_topics() -> list[TopicSummary]:
        """Return the topics that are served."""
        return summarize_topics(reader.get_snapshot())

    @api.get("/metrics", response_class=Response)
    def get_metrics() -> Response:
        """Return Prometheus metrics: requests by route and status, and the size and age of each topic."""
        return Response(metrics.render_metrics(), media_type=CONTENT_TYPE_LATEST)
