"""Grouping of events from any number of files, in any order, into visits and then trails."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.storage.database import open_database
from struclick_summarizer.tabular.arrow_operations import (
    THREAD_COUNT,
    convert_to_int64,
    merge_small_tables,
    set_columns,
)
from struclick_summarizer.tabular.spill_file import SpillFile
from struclick_summarizer.trails.events import EVENT_FIELDS, MICROSECONDS_PER_SECOND, EventKind
from struclick_summarizer.trails.log_origins import OriginResolver
from struclick_summarizer.trails.referrer_recovery import ORIGIN_ONLY_REGEX, get_url_host, recover_referrers
from struclick_summarizer.trails.search_urls import SearchUrlParser
from struclick_summarizer.trails.sessionization import reconstruct_trails
from struclick_summarizer.trails.table_reader import TRAIL_SCHEMA

MIN_BATCH_BYTES = 8 << 20
_PARTITION_COUNT = 64
_MIN_PREFETCH_BURST_URL_COUNT = 3
_CONVERSION_ROW_COUNT = 1 << 15
# The events of visitors who searched, by visit and time. A visitor whose click was reported by a script is no robot.
# A search page's own request is needed only to recover a referrer: otherwise it recurs as its result's referrer.
_SORT_EVENTS_SQL = f"""
    WITH searchers AS (
        SELECT visitor, bool_or(regexp_matches(referrer, '{ORIGIN_ONLY_REGEX}')) AS has_origin_referrer
        FROM events GROUP BY visitor
        HAVING bool_or(query <> '' OR regexp_matches(referrer, $query_regex) OR regexp_matches(url, $query_regex))
            AND (bool_or(kind = {EventKind.CLICK}) OR NOT bool_or(kind = {EventKind.ROBOT}))
    ), relevant_events AS (
        SELECT *, time // {MICROSECONDS_PER_SECOND} AS second, is_request AND kind = {EventKind.VIEW} AS is_page_request
        FROM events JOIN searchers USING (visitor) WHERE kind <> {EventKind.ROBOT}
    ), prefetch_bursts AS (
        SELECT visitor, second, referrer, is_page_request, true AS is_burst FROM relevant_events
        WHERE is_page_request AND referrer <> '' AND NOT regexp_matches(url, $search_page_regex)
        GROUP BY ALL HAVING count(DISTINCT url) >= {_MIN_PREFETCH_BURST_URL_COUNT}
    )
    SELECT hash(visitor, session) AS visit, visitor, has_origin_referrer, is_host_inferred,
        time, CASE WHEN is_burst THEN {EventKind.PREFETCH} ELSE kind END AS kind, url, referrer, query
    FROM relevant_events LEFT JOIN prefetch_bursts USING (visitor, second, referrer, is_page_request)
    WHERE has_origin_referrer OR NOT (is_page_request AND regexp_matches(url, $search_page_regex))
    ORDER BY visit, time, file_index, sequence, kind, url, referrer, query
"""


class EventGrouper:
    """Call `add_events` for all events, then `build_trails`. Events hold queries, so DuckDB may not spill them."""

    def __init__(self, spill_file: SpillFile, origins: OriginResolver, search_urls: SearchUrlParser) -> None:
        self._spill_file, self._origins, self._search_urls = spill_file, origins, search_urls
        self.origin_referrer_counts: Counter[str] = Counter()
        """The origin-only referrers of pages on other hosts. Complete only if no trail was found."""

    def add_events(self, events: pa.Table, file_index: int) -> None:
        """Store `events`, whose visitors are hashed, in partitions that each hold all events of their visitors."""
        events = set_columns(events, file_index=np.full(len(events), file_index, np.int32))
        partitions = (convert_to_int64(events["visitor"]) % _PARTITION_COUNT).astype(np.uint8)
        events, sizes = events.take(np.argsort(partitions, kind="stable")), np.bincount(partitions)
        for partition in np.flatnonzero(sizes).tolist():
            self._spill_file.append_table(events.slice(sizes[:partition].sum(), sizes[partition]), partition)

    def build_trails(self) -> Iterator[pa.Table]:
        regexes = {name: getattr(self._search_urls, name) for name in ("query_regex", "search_page_regex")}
        has_trails = False
        with open_database(thread_count=THREAD_COUNT, may_spill=False) as database:
            for events in merge_small_tables(self._spill_file, MIN_BATCH_BYTES):
                events = self._origins.resolve_urls(events.combine_chunks())
                sorted_events = (
                    database.register("events", events).sql(_SORT_EVENTS_SQL, params=regexes).to_arrow_table()
                )
                if len(sorted_events) and len(trails := self._reconstruct_trails(sorted_events)):
                    has_trails = True
                    yield trails
                if not has_trails:
                    self._count_origin_referrers(events)

    def _reconstruct_trails(self, events: pa.Table) -> pa.Table:
        visits = np.asarray(events["visit"])
        starts = np.flatnonzero(np.append(True, visits[1:] != visits[:-1]))
        needs_recovery, is_host_inferred = map(np.asarray, events.select(["has_origin_referrer", "is_host_inferred"]))
        batches = events.select(EVENT_FIELDS).to_batches(_CONVERSION_ROW_COUNT)
        rows = chain.from_iterable(zip(*batch.to_pydict().values(), strict=True) for batch in batches)
        cells: list[str] = []  # A flat list of strings gives the garbage collector nothing to traverse.
        trail_counts = []
        for start, end in pairwise([*starts.tolist(), len(events)]):
            visit_events: Iterator[tuple[int, int, str, str, str]] = islice(rows, end - start)
            if needs_recovery[start]:
                visit_events = recover_referrers(visit_events, is_host_inferred[start:end], self._search_urls)
            trails = reconstruct_trails(visit_events, self._search_urls)
            cells += chain.from_iterable(trails)
            trail_counts.append(len(trails))
        visitors = np.repeat(convert_to_int64(events["visitor"])[starts], trail_counts)
        return pa.table([cells[0::3], cells[1::3], cells[2::3], np.ones_like(visitors), visitors], TRAIL_SCHEMA)

    def _count_origin_referrers(self, events: pa.Table) -> None:
        is_view = pc.equal(events["kind"], EventKind.VIEW)
        events = events.filter(pc.and_(is_view, pc.match_substring_regex(events["referrer"], ORIGIN_ONLY_REGEX)))
        hosts = (map(get_url_host, events[name].to_pylist()) for name in ("referrer", "url"))
        self.origin_referrer_counts.update(referrer for referrer, host in zip(*hosts, strict=True) if referrer != host)
