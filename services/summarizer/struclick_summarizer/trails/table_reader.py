"""Trails from tables with one trail a row: CSV, workbooks, JSON Lines and Parquet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.errors import InputError
from struclick_shared.text.names import make_name_key
from struclick_shared.urls.domains import has_known_suffix
from struclick_shared.urls.keys import resolve_url
from struclick_summarizer.tabular.arrow_operations import (
    combine_chunks,
    drop_rows,
    get_string_buffers,
    map_distinct,
    map_masked_strings,
    match_rare_regex,
    set_columns,
)
from struclick_summarizer.tabular.input_file import MAX_ROW_LENGTH, TableFile
from struclick_summarizer.tabular.record_reader import convert_to_text, read_json_batches, read_parquet_batches
from struclick_summarizer.tabular.row_counter import RowCounter
from struclick_summarizer.trails.privacy import UNKNOWN_VISITOR, hash_visitors

# The accepted names of each column, in order of preference. Case, spaces and punctuation are ignored.
COLUMN_NAMES = {
    "query": "query search_query search_term",
    "result_url": "result_url result",
    "clicked_url": "clicked_url click_url clicked",
    "count": "count",
    "visitor": "visitor visitor_id user_pseudo_id client_id user_id user session_id session ip",
}
REQUIRED_COLUMNS = ("query", "result_url", "clicked_url")
TRAIL_SCHEMA = pa.schema((name, pa.string() if name in REQUIRED_COLUMNS else pa.int64()) for name in COLUMN_NAMES)
_PADDING = " \t\n\0\u00a0\u200b\u3000"
_PLACEHOLDER_REGEX = (
    r"(?i)^(?:[-–—?0]*|[(<\[]?(?:null|none|nil|n/?a|nan|not set|undefined|false|no|no click|empty|blank)[)>\]]?"
    r"|\\n|#n/a|#\w+!)$"
)
_URL_WITHOUT_SCHEME = re.compile(r"(?i)(www\.[\w.-]+)|([\w.-]+\.[a-z]{2,})(?::\d+)?/")
_PATH = re.compile(r"[/#?]|\.\.?/|[\w-]+\.[a-z]{3,4}(?:[?#]|$)")
# Any other text before a colon is part of a path, as in Category:Songs.
_SCHEME = re.compile(r"(?i)[\w+.-]+:/|(?:https?|javascript|mailto|tel|sms|data|blob|about|magnet|spotify):")
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}(?:[,.'\s]\d{3})+")
_MAX_COUNT = 10**9


def find_columns(names: Sequence[str], overrides: Mapping[str, str]) -> dict[str, str]:
    """Map each trail column that occurs in `names` to its name there. `overrides` holds the --column options."""
    name_by_key = {make_name_key(name): name for name in reversed(names)}
    override_keys = {column: make_name_key(name) for column, name in overrides.items()}
    columns = {column: name_by_key[key] for column, key in override_keys.items() if key in name_by_key}
    for column, accepted_names in COLUMN_NAMES.items():
        for key in () if column in overrides else accepted_names.replace("_", "").split():
            if key in name_by_key and key not in override_keys.values():
                columns.setdefault(column, name_by_key[key])
    return columns


def read_json_rows(file: TableFile, overrides: Mapping[str, str]) -> Iterator[pa.Table]:
    """Yield `row` and all trail columns as text. The objects need not have the same keys."""
    find_record_columns = lru_cache(1 << 10)(lambda fields: find_columns(fields, overrides))
    schema = pa.schema([("row", pa.int64()), *((column, pa.string()) for column in COLUMN_NAMES)])
    for records in read_json_batches(file):
        rows = [
            dict.fromkeys(COLUMN_NAMES, "")
            | {column: convert_to_text(record[field]) for column, field in find_record_columns(tuple(record)).items()}
            | {"row": row}
            for row, record in records
        ]
        yield pa.Table.from_pylist(rows, schema)


def read_parquet_rows(file: TableFile, columns: Mapping[str, str]) -> Iterator[pa.Table]:
    """Yield `row` and `columns` as text."""
    for rows, batch in read_parquet_batches(file, list(dict.fromkeys(columns.values()))):
        texts = {column: _cast_to_text(batch[field], file.path, field) for column, field in columns.items()}
        is_too_long = pa.array(sum(np.asarray(pc.binary_length(column)) for column in texts.values()) > MAX_ROW_LENGTH)
        table = pa.table({"row": rows, **texts})
        yield file.counter.skip_rows(table, is_too_long, "longer than 1 MiB", is_malformed=True)


def parse_trail_rows(rows: pa.Table, counter: RowCounter, site: str | None, visitor_key: bytes) -> pa.Table:
    """Return the valid rows as a table of TRAIL_SCHEMA, and count the others in `counter`."""
    rows = set_columns(rows, **{name: _trim_column(rows[name]) for name in rows.column_names[1:]})
    rows = drop_rows(rows, pc.and_(pc.equal(rows["query"], ""), pc.equal(rows["result_url"], "")))
    rows = counter.skip_rows(rows, pc.equal(rows["query"], ""), "no query", is_malformed=True)
    has_no_result = pc.and_(pc.equal(rows["result_url"], ""), pc.equal(rows["clicked_url"], ""))
    rows = counter.skip_rows(rows, has_no_result, "a search with no result_url")

    urls = rows["result_url"]
    rows = set_columns(
        rows, result_url=map_masked_strings(urls, _is_relative(urls), lambda u: _resolve_result(u, site))
    )
    reason = "result_url is not an http(s) URL (paths need --site)"
    rows = counter.skip_rows(rows, pc.equal(rows["result_url"], ""), reason, is_malformed=True)
    if "count" in rows.column_names:
        rows = set_columns(rows, count=map_distinct(parse_count, rows["count"], pa.int64()))
        reason = f"count is not a whole number from 0 to {_MAX_COUNT:,}"
        rows = counter.skip_rows(rows, pc.is_null(rows["count"]), reason, is_malformed=True)
        rows = counter.skip_rows(rows, pc.equal(rows["count"], 0), "count is 0")
    else:
        rows = set_columns(rows, count=np.ones(len(rows), np.int64))
    counter.usable_count += len(rows)

    urls, visitors = rows["clicked_url"], np.full(len(rows), UNKNOWN_VISITOR, np.int64)
    if "visitor" in rows.column_names:
        is_placeholder = pc.match_substring_regex(rows["visitor"], _PLACEHOLDER_REGEX)
        visitors = hash_visitors(pc.if_else(is_placeholder, "", rows["visitor"]), visitor_key)
    urls = map_masked_strings(urls, _is_relative(urls), _resolve_click, rows["result_url"])
    return set_columns(rows, clicked_url=urls, visitor=visitors).select(TRAIL_SCHEMA.names)


def _cast_to_text(column: pa.Array, path: str, name: str) -> pa.Array:
    try:
        column = column.cast(pa.float64()) if pa.types.is_decimal(column.type) else column
        return pc.fill_null(column.cast(pa.string()), "")
    except pa.ArrowException:
        raise InputError(f"{path}: the column {name} has the type {column.type}; it must be text or numbers") from None


def _trim_column(column: pa.ChunkedArray) -> pa.Array:
    """Return `column` without _PADDING. Most columns have none, which their values' first and last bytes show."""
    texts = combine_chunks(column)
    offsets, data = get_string_buffers(texts)
    outer_bytes = data.view(np.int8).take([offsets, offsets - 1], mode="clip")
    return pc.utf8_trim(texts, _PADDING) if (outer_bytes <= ord(" ")).any() else texts  # Non-ASCII bytes are negative.


def _is_relative(urls: pa.ChunkedArray) -> pa.Array:
    """Return a mask of the values that are neither empty nor absolute http(s) URLs."""
    offsets, data = get_string_buffers(urls := combine_chunks(urls))
    lengths, host_bytes = np.diff(offsets), data.take(offsets[:-1] + len("https://"), mode="clip")
    is_plain = np.asarray(pc.starts_with(urls, "https://"), bool) & (host_bytes >= ord("A")) & (lengths > 8)
    mask = ~is_plain & (lengths > 0)
    return pc.and_not(mask, match_rare_regex(urls, r"(?i)^https?://[^/?#\s]", mask))


def _add_scheme(url: str) -> str:
    """Return `url` with https:// if it starts with a host, and "" otherwise."""
    match = _URL_WITHOUT_SCHEME.match(url)
    is_host = match and (match[1] or has_known_suffix(match[2].lower()))
    return resolve_url(f"https://{url}", f"https://{url}") if is_host else ""


def _resolve_result(url: str, site: str | None) -> str:
    return _add_scheme(url) or (resolve_url(site, url) if site and _PATH.match(url) else "")


def _resolve_click(url: str, result_url: str) -> str:
    """Return the absolute URL, or "" for a placeholder such as NULL and for a link that opens no page."""
    if re.match(_PLACEHOLDER_REGEX, url):
        return ""
    is_path_with_colon = re.match(r"[\w+.-]+:", url) and not _SCHEME.match(url)
    return _add_scheme(url) or resolve_url(result_url, f"./{url}" if is_path_with_colon else url)


def parse_count(text: str) -> int | None:
    try:
        number = float(re.sub(r"\D", "", text) if _GROUPED_DIGITS.fullmatch(text) else text.replace(",", ".") or 1)
    except ValueError:
        return None
    return int(number) if number.is_integer() and 0 <= number <= _MAX_COUNT else None
