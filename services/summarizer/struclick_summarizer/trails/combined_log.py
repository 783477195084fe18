"""Parsing of nginx and Apache logs in the combined format, with a virtual host before it or other fields after it."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from struclick_summarizer.tabular.arrow_operations import drop_rows, map_distinct, map_masked_strings, set_columns
from struclick_summarizer.tabular.row_counter import RowCounter
from struclick_summarizer.trails.access_log import IP_ADDRESS_REGEX, REQUEST_SCHEMA

COMMON_LINE_REGEX = r'^[^"[]*(?:\[[\da-fA-F:.]+\][^"[]*)? \[[^\]"]{20,32}\] +"[^"]*" \d{3} [\d-]+'
COMBINED_LINE_REGEX = COMMON_LINE_REGEX + r' "[^"]*" "[^"]*"'
_HOST_REGEX = r"(?:[a-z0-9-]+\.)+[a-z][a-z0-9-]+(?::\d+)?"
_LEADING_HOST = re.compile(rf"(?i)({_HOST_REGEX}) \S+(?:, \S+)* \S+ \S+$")
_TRAILING_HOST_REGEX = rf'(?i)(?:\s|(?:host|server_?name|sn)[=:])"?(?P<value>{_HOST_REGEX})(?:["\s]|$)'
# The address at the start of the field after %d other fields.
_ADDRESS_FIELD_REGEX = (
    r'(?i)^(?:\s+(?:"[^"]*"|, |[^\s"])+){%d}\s+(?:[\w-]*(?:forwarded|xff|ip|client)[\w-]*[=:])?"?\[?'
    rf'(?P<value>{IP_ADDRESS_REGEX})(?:[\]:,"\s]|$)'
)
_PRIVATE_ADDRESS_REGEX = r"(?i)^(?:(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|::1$|f[cd]|unix)"
_MAX_EXTRA_FIELD_COUNT = 12
_MAX_SERVER_ADDRESS_COUNT = 2
_FORWARDED_ADDRESS_WEIGHT = 10
_HEX_ESCAPE = re.compile(r"\\x([0-9A-Fa-f]{2})")


class CombinedLogParser:
    """The layout of the fields after the user agent is inferred once, from `sample_lines`."""

    def __init__(self, sample_lines: Sequence[str], counter: RowCounter) -> None:
        self._counter = counter
        lines = pa.table({"row": np.arange(len(sample_lines)), "line": pa.array(sample_lines, pa.string())})
        sample = _split_lines(lines, RowCounter(""))
        self._forwarded_address_regex = _find_forwarded_address_regex(sample)
        self._has_trailing_host = 2 * _extract_value(sample["purpose"], _TRAILING_HOST_REGEX).null_count < len(sample)

    def parse_lines(self, lines: pa.Table) -> pa.Table:
        """Return a table of REQUEST_SCHEMA. Lines in another format are counted as malformed."""
        requests = _split_lines(lines, self._counter)
        for name, regex in [
            ("address", self._forwarded_address_regex),
            ("host", self._has_trailing_host and _TRAILING_HOST_REGEX),
        ]:
            if regex:
                values = pc.coalesce(_extract_value(requests["purpose"], regex), requests[name])
                requests = set_columns(requests, **{name: values})
        return requests


def _split_lines(lines: pa.Table, counter: RowCounter) -> pa.Table:
    """Return a table of REQUEST_SCHEMA in which `purpose` is all the text after the user agent."""
    # Apache escapes a quote with a backslash, and nginx with its hexadecimal code.
    texts = map_masked_strings(lines["line"], pc.match_substring_regex(lines["line"], r'\\"'), _convert_apache_escapes)
    lines = drop_rows(set_columns(lines, line=texts), pc.match_substring_regex(texts, r"^\s*$"))
    is_other_format = pc.invert(pc.match_substring_regex(lines["line"], COMBINED_LINE_REGEX))
    lines = counter.skip_rows(lines, is_other_format, "not in the combined log format", is_malformed=True)
    prefix, request_line, response, referrer, _, agent, extra = _split_fields(lines["line"], '"', 7)
    client, time = _split_fields(prefix, " [", 2, reverse=True)
    method, url, _ = _split_fields(pc.binary_join_element_wise(request_line, "  ", ""), " ", 3)
    url, referrer = (
        map_masked_strings(a, pc.match_substring_regex(a, r"\\x|^-$"), _unescape_url) for a in (url, referrer)
    )
    address, host = (map_distinct(parse, client, pa.string()) for parse in (_parse_remote_address, _parse_leading_host))
    time, status = pc.ascii_rtrim(time, "] "), pc.utf8_slice_codeunits(response, 1, 4)
    return pa.table([lines["row"], time, address, agent, method, host, url, status, referrer, extra], REQUEST_SCHEMA)


def _find_forwarded_address_regex(sample: pa.Table) -> str:
    """Return the regex of the extra field that holds the client's address, or "" if the remote address does.

    The client's address is the one with the most distinct values: a server or a proxy has few. A CDN has many, so a
    field with several public addresses is preferred to the remote address.
    """

    def score_addresses(addresses: pa.Array, weight: int) -> tuple[int, bool]:
        distinct_addresses = pc.unique(addresses)
        count = len(distinct_addresses)
        is_public = 2 * pc.match_substring_regex(distinct_addresses, _PRIVATE_ADDRESS_REGEX).true_count < count
        return count * (weight if is_public and count > _MAX_SERVER_ADDRESS_COUNT else 1), is_public

    scores = {"": score_addresses(sample["address"], 1)}
    has_addresses = pc.any(pc.match_substring_regex(sample["purpose"], IP_ADDRESS_REGEX)).as_py()
    for index in range(_MAX_EXTRA_FIELD_COUNT if has_addresses else 0):
        addresses = _extract_value(sample["purpose"], regex := _ADDRESS_FIELD_REGEX % index)
        if addresses.null_count < len(sample):
            scores[regex] = score_addresses(pc.coalesce(addresses, sample["address"]), _FORWARDED_ADDRESS_WEIGHT)
    return max(scores, key=scores.__getitem__)


def _extract_value(texts: pa.Array, regex: str) -> pa.Array:
    return pc.struct_field(pc.extract_regex(texts, regex), "value")


def _split_fields(texts: pa.Array, separator: str, field_count: int, *, reverse: bool = False) -> list[pa.Array]:
    """Return `field_count` columns. Each text must contain `separator` at least `field_count` - 1 times."""
    values = pc.list_flatten(pc.split_pattern(texts, separator, max_splits=field_count - 1, reverse=reverse))
    return [values.take(np.arange(index, len(values), field_count)) for index in range(field_count)]


def _parse_remote_address(client: str) -> str:
    """Return the first address in "[host] address[, proxy...] ident user"."""
    return client.partition(",")[0].rpartition(" ")[2] if "," in client else client.rsplit(" ", 3)[-3:][0]


def _parse_leading_host(client: str) -> str:
    match = _LEADING_HOST.match(client)
    return match[1] if match else ""


def _convert_apache_escapes(line: str) -> str:
    return line.replace("\\\\", r"\x5C").replace('\\"', r"\x22")


def _unescape_url(url: str) -> str:
    return "" if url == "-" else _HEX_ESCAPE.sub(r"%\1", url)
