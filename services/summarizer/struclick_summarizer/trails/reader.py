"""All trail files of a request, as one stream of tables."""

import re
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import pyarrow as pa

from struclick_shared.errors import InputError
from struclick_shared.models.request import TrailOptions
from struclick_shared.urls.keys import resolve_url
from struclick_summarizer.tabular.arrow_operations import map_in_threads, merge_small_tables, set_columns
from struclick_summarizer.tabular.input_file import TableFile
from struclick_summarizer.tabular.row_counter import RowCounter
from struclick_summarizer.tabular.spill_file import SpillFile
from struclick_summarizer.tabular.tables import TableReader
from struclick_summarizer.trails.access_log import extract_page_events, extract_tracker_events, select_page_requests
from struclick_summarizer.trails.combined_log import CombinedLogParser
from struclick_summarizer.trails.event_grouping import MIN_BATCH_BYTES, EventGrouper
from struclick_summarizer.trails.format_detection import TrailFile, detect_trail_files
from struclick_summarizer.trails.ga4 import read_ga4_events
from struclick_summarizer.trails.log_origins import OriginResolver
from struclick_summarizer.trails.privacy import hash_visitors
from struclick_summarizer.trails.search_urls import SearchUrlParser
from struclick_summarizer.trails.structured_log import read_structured_log
from struclick_summarizer.trails.table_reader import parse_trail_rows, read_json_rows, read_parquet_rows

_LAYOUT_SAMPLE_LINE_COUNT = 5000


class TrailReader:
    """Iterate once for tables of TRAIL_SCHEMA. The constructor validates the options and each file's first lines."""

    def __init__(self, paths: Sequence[str], options: TrailOptions) -> None:
        self._files, self.warnings = detect_trail_files(paths, options)
        self.search_urls = SearchUrlParser(options.search_parameters)
        self.counters: list[RowCounter] = []
        self.origin_referrer_counts: Counter[str] = Counter()
        self._column_overrides = options.columns
        self._site = _parse_origin(options.site) if options.site else None
        self._origins = OriginResolver(self._site, self.search_urls.query_regex, len(self._files))
        self._visitor_key = secrets.token_bytes(16)  # Never stored. No result depends on its value.
        self._has_tracker_events = False

    def __iter__(self) -> Iterator[pa.Table]:
        with SpillFile() as spill_file:
            grouper = EventGrouper(spill_file, self._origins, self.search_urls)
            for file_index, trail_file in enumerate(self._files):
                file = TableFile(trail_file.path)
                self.counters.append(file.counter)
                if trail_file.columns:
                    for rows in self._read_rows(file, trail_file):
                        yield parse_trail_rows(rows, file.counter, self._site, self._visitor_key)
                else:
                    is_ga4 = trail_file.format == "ga4"
                    batches = read_ga4_events(file) if is_ga4 else self._read_log_events(file, file_index)
                    for events in merge_small_tables(batches, MIN_BATCH_BYTES):
                        visitors = hash_visitors(events["visitor"], self._visitor_key)
                        grouper.add_events(set_columns(events, visitor=visitors), file_index)
                file.counter.raise_if_mostly_malformed()
            if not all(trail_file.columns for trail_file in self._files):
                yield from grouper.build_trails()
                self.origin_referrer_counts = grouper.origin_referrer_counts

    def describe_missing_clicks(self) -> str:
        """Return a sentence on the kinds of click that the files cannot show, or "". Call it after iterating."""
        formats = {trail_file.format for trail_file in self._files}
        if formats & {"combined-log", "structured-log"} and not self._has_tracker_events:
            return (
                "An access log shows no click on a #fragment or on a link that leaves the site; "
                "the script that `struclick tracker` prints records them."
            )
        return "A GA4 export shows no click on a #fragment of the same page." if "ga4" in formats else ""

    def _read_rows(self, file: TableFile, trail_file: TrailFile) -> Iterator[pa.Table]:
        if trail_file.header:
            return TableReader(file).read_batches(trail_file.header, trail_file.columns)
        if file.is_parquet:
            return read_parquet_rows(file, trail_file.columns)
        return read_json_rows(file, self._column_overrides)

    def _read_log_events(self, file: TableFile, file_index: int) -> Iterator[pa.Table]:
        parser = None
        if self._files[file_index].format == "structured-log":
            batches = read_structured_log(file)
        else:
            batches = merge_small_tables(file.read_lines(is_log=True), MIN_BATCH_BYTES // 2)
            first_batches = list(islice(batches, 1))
            sample_lines = first_batches[0]["line"][:_LAYOUT_SAMPLE_LINE_COUNT].to_pylist()
            parser, batches = CombinedLogParser(sample_lines, file.counter), chain(first_batches, batches)

        def convert_batch(batch: pa.Table) -> tuple[pa.Table, int, pa.Table, pa.Table]:
            requests, usable_count = select_page_requests(parser.parse_lines(batch) if parser else batch, file.counter)
            tracker_events = extract_tracker_events(requests, self.search_urls)
            return requests, usable_count, extract_page_events(requests), tracker_events

        for requests, usable_count, page_events, tracker_events in map_in_threads(convert_batch, batches):
            file.counter.usable_count += usable_count
            self._origins.add_requests(requests, file_index, file.path)
            self._has_tracker_events |= len(tracker_events) > 0
            yield from (page_events, tracker_events)


def _parse_origin(site: str) -> str:
    origin = resolve_url(site if re.match(r"\w+://", site) else f"https://{site}", "/")
    if not origin:
        raise InputError(f"--site {site} is not a host or an http(s) URL")
    return origin.removesuffix("/")
