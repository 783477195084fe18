"""Prometheus metrics. Labels hold routes and topics, never a user's query."""

import time
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from struclick.serving.reader import Reader
from struclick_shared.models.wrapper import WrapperStatus

_LATENCY_BUCKETS_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1.0)


class MetricsMiddleware(Collector):
    """Measures the request latency of `app`, and collects gauges for the topics of `reader`."""

    def __init__(self, app: ASGIApp, reader: Reader) -> None:
        self._app = app
        self._reader = reader
        self._registry = CollectorRegistry()
        self._registry.register(self)
        latency = Histogram(
            "struclick_request_seconds",
            "Request latency",
            ["route", "status"],
            buckets=_LATENCY_BUCKETS_SECONDS,
            registry=self._registry,
        )
        self._get_histogram = cache(latency.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start_time, status = time.perf_counter(), 500

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_record_status)
        finally:
            if scope["type"] == "http":
                route = getattr(scope.get("route"), "path", "other")
                self._get_histogram(route, status).observe(time.perf_counter() - start_time)

    def render_metrics(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        entities = GaugeMetricFamily("struclick_topic_entities", "Entities served", labels=["topic"])
        items = GaugeMetricFamily("struclick_topic_items", "Items served", labels=["topic"])
        stale = GaugeMetricFamily("struclick_topic_stale_wrappers", "Stale wrappers", labels=["topic"])
        published = GaugeMetricFamily("struclick_topic_published_timestamp_seconds", "Publish time", labels=["topic"])
        for version, topic in self._reader.get_snapshot().active_versions.items():
            report = topic.publication.report
            entities.add_metric([report.topic], topic.counts.entities)
            items.add_metric([report.topic], topic.counts.items)
            stale.add_metric([report.topic], sum(entry.status is WrapperStatus.STALE for entry in report.wrappers))
            published.add_metric([report.topic], version.written_ns / 1e9)
        yield from (entities, items, stale, published)
        is_readable = not self._reader.reload_error
        yield GaugeMetricFamily("struclick_store_readable", "1 if the last reload succeeded", is_readable)
