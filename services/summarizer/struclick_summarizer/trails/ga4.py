"""Events from Google Analytics 4's BigQuery export, as JSON Lines or Parquet."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from struclick_summarizer.tabular.input_file import TableFile
from struclick_summarizer.tabular.record_reader import (
    NumberedRecords,
    Record,
    convert_to_text,
    list_fields,
    read_json_batches,
    read_parquet_batches,
)
from struclick_summarizer.trails.events import EVENT_SCHEMA, EventKind
from struclick_summarizer.trails.search_urls import TRUNCATION_MARK

REQUIRED_FIELDS = ("event_name", "event_timestamp", "event_params")
_FIELDS = (*REQUIRED_FIELDS, "user_pseudo_id", "user_id", "batch_event_index")
_KIND_BY_EVENT_NAME = {
    "page_view": EventKind.VIEW,
    "view_search_results": EventKind.VIEW,
    "search": EventKind.SEARCH_SUBMISSION,
    "click": EventKind.CLICK,
    "file_download": EventKind.CLICK,
}
_LINK_URL_LENGTH_LIMITS = (100, 500)
"""In the standard edition and in Analytics 360."""


def is_ga4_export(fields: Sequence[str]) -> bool:
    return "event_name" in fields and "event_params" in fields


def read_ga4_events(file: TableFile) -> Iterator[pa.Table]:
    for records in _read_parquet_records(file) if file.is_parquet else read_json_batches(file):
        events = []
        for row, record in records:
            try:
                event = _convert_record(record) if record["event_name"] in _KIND_BY_EVENT_NAME else None
            except KeyError, TypeError, ValueError, AttributeError, OverflowError:
                file.counter.add("not a GA4 event with a name, a timestamp and parameters", [row], is_malformed=True)
                continue
            if event and not event["visitor"]:
                file.counter.add("no user_pseudo_id, as when consent was refused", [row])
                continue
            file.counter.usable_count += 1
            if event:
                events.append(event)
        yield pa.Table.from_pylist(events, EVENT_SCHEMA)


def _read_parquet_records(file: TableFile) -> Iterator[NumberedRecords]:
    for rows, batch in read_parquet_batches(file, [name for name in list_fields(file) if name in _FIELDS]):
        is_relevant = pc.is_in(batch["event_name"].cast(pa.string()), pa.array(list(_KIND_BY_EVENT_NAME)))
        file.counter.usable_count += is_relevant.false_count
        yield zip(rows.filter(is_relevant).to_pylist(), batch.filter(is_relevant).to_pylist(), strict=True)


def _convert_record(record: Record) -> Record:
    values = {parameter["key"]: parameter.get("value") for parameter in record["event_params"]}

    def get_parameter(key: str) -> str:
        """The value is in the field for its type: a search for 1984 is an integer."""
        return convert_to_text(next((field for field in (values.get(key) or {}).values() if field is not None), None))

    kind = _KIND_BY_EVENT_NAME[record["event_name"]]
    url, referrer = get_parameter("page_location"), get_parameter("page_referrer")
    if kind == EventKind.CLICK:
        url, referrer = get_parameter("link_url"), url
        url += TRUNCATION_MARK if len(url) in _LINK_URL_LENGTH_LIMITS else ""
    return {
        "time": _parse_integer(record["event_timestamp"]),
        "sequence": _parse_integer(record.get("batch_event_index") or 0),
        "kind": kind,
        "visitor": convert_to_text(record.get("user_pseudo_id") or record.get("user_id")),
        "session": get_parameter("ga_session_id"),
        "host": "",
        "url": url,
        "referrer": referrer,
        "query": get_parameter("search_term").strip() if "search" in record["event_name"] else "",
    }


def _parse_integer(value: Any) -> int:
    """JSON exports write integers as strings."""
    number = int(value)
    if not 0 <= number < 1 << 62:
        raise ValueError
    return number
