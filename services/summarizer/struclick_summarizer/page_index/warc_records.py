"""Conversion of a WARC record to a capture. Lookups by `WarcHeader` are several times faster than by string."""

import hashlib
from typing import NamedTuple
from urllib.parse import quote

from fastwarc.warc import HeaderMap, WarcHeader, WarcRecord, WarcRecordType
from msgspec.structs import replace

from struclick_shared.pages.http_body import (
    BOT_CHALLENGE,
    get_rare_headers,
    is_bot_challenge,
    is_html_body,
    is_html_content_type,
    read_body,
    read_content_headers,
)
from struclick_shared.pages.limits import TRUNCATED, PageError
from struclick_shared.pages.redirects import REDIRECT_STATUSES, find_refresh_target
from struclick_shared.urls.archives import get_document_url
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import resolve_url
from struclick_summarizer.page_index.capture import NON_GET_RESPONSE, Capture, find_canonical_href, hash_title

_CAPTURE_TYPES = (WarcRecordType.response, WarcRecordType.resource, WarcRecordType.revisit, WarcRecordType.request)


class ParsedRecord(NamedTuple):
    capture: Capture | None
    """None if the record is irrelevant to pages, such as an image or a GET request."""
    body: bytes = b""
    """Only for a capture of kind `page`."""
    content_type: str = ""


def parse_record(record: WarcRecord, file: str = "", offset: int = 0) -> ParsedRecord:
    record_type, fields = record.record_type, record.headers
    if record_type not in _CAPTURE_TYPES:
        return ParsedRecord(None)
    if record_type == WarcRecordType.request and record.reader.read(4) in (b"GET ", b""):
        return ParsedRecord(None)
    url = _get_url(fields, WarcHeader.WARC_TARGET_URI)
    if not url[:8].lower().startswith(("http://", "https://")):
        return ParsedRecord(None)
    capture = Capture(
        "page",
        get_document_url(url),
        _get_date(fields, WarcHeader.WARC_DATE),
        file,
        offset,
        digest=fields.get(WarcHeader.WARC_PAYLOAD_DIGEST) or "",
        record_id=_hash_id(record.record_id),
        concurrent_id=_hash_id(fields.get(WarcHeader.WARC_CONCURRENT_TO)),
    )
    if record_type == WarcRecordType.request:
        return ParsedRecord(replace(capture, kind="non_get_request"))
    if "__wb_method=" in url:  # Webrecorder tools add this parameter to the URL of a non-GET request.
        return ParsedRecord(replace(capture, kind="failed", skip_reason=NON_GET_RESPONSE))
    return _parse_response(record, capture)


def _parse_response(record: WarcRecord, capture: Capture) -> ParsedRecord:
    headers = read_content_headers(record)
    status = headers.status_code if record.is_http else 200
    content_type = headers.get(WarcHeader.CONTENT_TYPE) or ""
    is_html = is_html_content_type(content_type)
    if (rare_headers := get_rare_headers(headers)) and is_bot_challenge(rare_headers.get):
        return ParsedRecord(replace(capture, kind="failed", skip_reason=BOT_CHALLENGE))
    if status in REDIRECT_STATUSES and "Location" in headers:
        target = resolve_url(capture.url, _get_url(headers, b"Location"))
        return ParsedRecord(replace(capture, kind="redirect", target=target))
    if status in (404, 410):
        return ParsedRecord(replace(capture, kind="gone"))
    if is_html is False:
        return ParsedRecord(None)
    if record.record_type == WarcRecordType.revisit and status in (None, 200, 203, 304):
        return ParsedRecord(_make_revisit(capture, record.headers))
    if status is None:
        return ParsedRecord(replace(capture, kind="malformed", skip_reason="not an HTTP response"))
    if status not in (200, 203, 206):
        failure = replace(capture, kind="failed", skip_reason=f"HTTP status {status}")
        return ParsedRecord(failure if is_html or status >= 400 else None)
    try:
        if status == 206 or WarcHeader.WARC_SEGMENT_NUMBER in record.headers:
            raise PageError(TRUNCATED)
        body = read_body(record, headers)
    except PageError as error:
        return ParsedRecord(replace(capture, kind="malformed", skip_reason=error.reason) if is_html else None)
    if not (is_html or is_html_body(body)):
        return ParsedRecord(None)
    if not body:
        return ParsedRecord(replace(capture, kind="failed", skip_reason="empty"))
    if target := find_refresh_target(capture.url, body, content_type):
        return ParsedRecord(replace(capture, kind="redirect", target=strip_credentials(target)))
    href = find_canonical_href(body, rare_headers.get("link", ""))
    canonical_url = href and strip_credentials(resolve_url(capture.url, href))
    capture.size, capture.title_hash, capture.canonical_url = len(body), hash_title(body), canonical_url
    return ParsedRecord(capture, body, content_type)


def _make_revisit(capture: Capture, fields: HeaderMap) -> Capture:
    return replace(
        capture,
        kind="revisit",
        target=_get_url(fields, WarcHeader.WARC_REFERS_TO_TARGET_URI),
        refers_to_id=_hash_id(fields.get(WarcHeader.WARC_REFERS_TO)),
        refers_to_date=_get_date(fields, WarcHeader.WARC_REFERS_TO_DATE),
    )


def _hash_id(record_id: str | None) -> str:
    """A record id is any URI, so it may contain credentials."""
    return hashlib.blake2b(record_id.encode(), digest_size=10).hexdigest() if record_id else ""


def _get_date(fields: HeaderMap, name: WarcHeader) -> str:
    return (fields.get(name) or "").removesuffix("Z")


def _get_url(headers: HeaderMap, name: WarcHeader | bytes) -> str:
    """Return the URL in header `name` as ASCII, without credentials and without the `<>` that wget adds."""
    value = (headers.get_bytes(name) or b"").strip(b"<> ")
    return strip_credentials(value.decode() if value.isascii() else quote(value, safe=bytes(range(32, 127))))
