"""Parsing of access logs with named fields: JSON from nginx, Caddy and Cloudflare, and CloudFront's standard logs."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import unquote

import pyarrow as pa

from struclick_shared.errors import InputError
from struclick_shared.text.names import make_name_key
from struclick_summarizer.tabular.input_file import TableFile
from struclick_summarizer.tabular.record_reader import (
    NumberedRecords,
    Record,
    convert_to_text,
    parse_json_record,
    read_json_batches,
)
from struclick_summarizer.trails.access_log import REQUEST_SCHEMA

# The logged names of each field, without case and punctuation. The first one that has a value is used.
_FIELD_KEYS = {
    "time": "edgestarttimestamp msec timeiso8601 timelocal ts timestamp timestampms time datetime edgeendtimestamp",
    "date": "date",
    "address": "httpcfconnectingip cfconnectingip httpxforwardedfor xforwardedfor forwardedfor xff httpxrealip "
    "clientip cip remoteaddr remoteip remoteaddress ip client",
    "agent": "httpuseragent clientrequestuseragent csuseragent useragent agent ua",
    "method": "requestmethod clientrequestmethod csmethod httpmethod method",
    "host": "xhostheader clientrequesthost httphost host vhost servername",
    "request_line": "request requestline",
    "url": "requesturi clientrequesturi csuristem uri url clientrequestpath path",
    "query_string": "csuriquery args querystring",
    "status": "edgeresponsestatus scstatus status statuscode responsestatus",
    "referrer": "httpreferer httpreferrer clientrequestreferer csreferer referer referrer",
    "purpose": "httpsecpurpose secpurpose httppurpose purpose",
}
_REQUIRED_FIELDS = {
    "referrer": "http_referer, ClientRequestReferer or cs(Referer)",
    "address": "remote_addr, ClientIP or c-ip",
    "time": "time_iso8601, EdgeStartTimestamp, or date and time",
}
_FIELDS_DIRECTIVE = "#Fields:"
_DOUBLE_ENCODED_BYTE = re.compile(r"%25(?=[0-9A-Fa-f]{2})")


def is_structured_log(file: TableFile) -> bool:
    """Return True if the first lines are those of an access log. Raise InputError if it lacks a required field."""
    records = [_flatten_record(record) for line in file.first_lines if (record := parse_json_record(line))]
    names = [*_list_directive_fields(file.first_lines), *(name for record in records for name in record)]
    fields = _match_fields(tuple(dict.fromkeys(names)))
    if not fields.keys() & {"url", "request_line"} or not fields.keys() & {"status", "method", "agent"}:
        return False
    for field, examples in _REQUIRED_FIELDS.items():
        # Caddy logs all the headers that were sent, so its first lines may have no referrer.
        if field not in fields and not (field == "referrer" and "headers" in names):
            raise InputError(f"{file.path}: the access log has no {field} field; add {examples} to the log format")
    return True


def read_structured_log(file: TableFile) -> Iterator[pa.Table]:
    """Yield tables of REQUEST_SCHEMA."""
    is_json = not _list_directive_fields(file.first_lines)
    for records in read_json_batches(file, is_log=True) if is_json else _read_tab_separated_batches(file):
        requests = []
        for row, record in records:
            if request := _convert_record(_flatten_record(record)):
                requests.append(request | {"row": row})
            else:
                file.counter.add("not an HTTP request", [row])
        yield pa.Table.from_pylist(requests, REQUEST_SCHEMA)


def _list_directive_fields(lines: Iterable[str]) -> list[str]:
    return next((line.split()[1:] for line in lines if line.startswith(_FIELDS_DIRECTIVE)), [])


def _read_tab_separated_batches(file: TableFile) -> Iterator[NumberedRecords]:
    names: list[str] = []
    for first_row, block in file.read_blocks(is_log=True):
        records = []
        for row, line in enumerate(block.split("\n"), first_row):
            if line.startswith("#"):  # Concatenated logs repeat their directives.
                names = _list_directive_fields([line]) or names
            elif len(values := line.split("\t")) == len(names):
                records.append((row, dict(zip(names, values, strict=True))))
            elif line.strip():
                file.counter.add("not the tab-separated fields of the #Fields line", [row], is_malformed=True)
        yield iter(records)


def _flatten_record(record: Record) -> Record:
    """Return `record` with the nested request and request headers of Caddy and Cloudflare at the top level."""
    for name in ("request", "headers", "RequestHeaders"):
        if isinstance(nested := record.get(name), dict):
            record = record | {name: None} | nested
    return record


@lru_cache(1 << 10)
def _match_fields(names: tuple[str, ...]) -> dict[str, list[str]]:
    """Map each field of _FIELD_KEYS to those of `names` that hold it, in order of preference."""
    name_by_key = {make_name_key(name): name for name in names}
    fields = {field: [name_by_key[k] for k in keys.split() if k in name_by_key] for field, keys in _FIELD_KEYS.items()}
    return {field: field_names for field, field_names in fields.items() if field_names}


def _convert_record(record: Record) -> Record | None:
    """Return the fields of REQUEST_SCHEMA, or None if `record` is another kind of log message."""
    fields, request = _match_fields(tuple(record)), dict.fromkeys(_FIELD_KEYS, "")
    for field, names in fields.items():
        for name in names:
            value = record[name]
            if (text := convert_to_text(value[0] if value and isinstance(value, list) else value)) not in ("", "-"):
                request[field] = text
                break
    if len(parts := request["request_line"].split()) > 1:  # nginx's $uri is the path after rewrites.
        request["method"], request["url"] = parts[:2]
    logger = str(record.get("logger", ""))
    if not request["url"] or (logger.startswith("http.") and not logger.startswith("http.log.access")):
        return None
    if request["query_string"] and "?" not in request["url"]:
        request["url"] += "?" + request["query_string"].removeprefix("?")
    if request["date"] and len(request["time"]) <= len("00:00:00"):
        request["time"] = f"{request['date']}T{request['time']}"
    if "cs-uri-stem" in record:  # CloudFront percent-encodes its values once more.
        request |= {name: _DOUBLE_ENCODED_BYTE.sub("%", request[name]) for name in ("url", "referrer")}
        request |= {name: unquote(request[name]) for name in ("agent", "address")}
    defaults = {"method": "GET", "status": "200", "agent": "" if "headers" in record else "unknown"}
    return request | {field: value for field, value in defaults.items() if field not in fields and not request[field]}
