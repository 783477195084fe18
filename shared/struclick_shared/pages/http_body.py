"""Reading of the HTTP response in a WARC record. Crawlers often decode a body but retain its encoding headers."""

import io
import re
import zlib
from collections.abc import Callable
from functools import lru_cache

from fastwarc.stream_io import BrotliReader, ChunkedReader, WarcReader, ZstdReader
from fastwarc.warc import HeaderMap, WarcHeader, WarcRecord, WarcRecordType

from struclick_shared.pages.limits import MAX_PAGE_BYTES, TOO_LARGE, TRUNCATED, PageError

GZIP_MAGIC = b"\x1f\x8b\x08"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
BOT_CHALLENGE = "bot challenge"
_MAX_HEADER_BYTES = 1 << 20
_HTML_TYPES = ("text/html", "application/xhtml")
_UNSPECIFIC_TYPES = ("", "application/octet-stream", "application/http")
_RARE_HEADERS = frozenset({"transfer-encoding", "content-encoding", "link", "cf-mitigated", "x-amzn-waf-action"})
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]{1,16} *(?:;[^\n]*)?\r\n")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]")
_HTML_TAG = re.compile(rb"<(?:!doctype\s+html|html|head|body|h1|div|p)[\s>]", re.IGNORECASE)


def read_content_headers(record: WarcRecord) -> HeaderMap:
    """Return the headers of the final HTTP response, or the record's own headers if it holds no HTTP message."""
    if not record.is_http and record.record_type != WarcRecordType.resource:
        # The WARC Content-Type is optional.
        record.is_http = is_html_content_type(record.headers.get(WarcHeader.CONTENT_TYPE) or "") is None
    record.parse_http(auto_decode="none", max_header_len=_MAX_HEADER_BYTES, quirks_mode=True)
    headers = record.http_headers if record.is_http else record.headers
    while 100 <= (headers.status_code or 0) < 200:  # RFC 9110, section 15.2
        lines = iter(lambda: record.reader.readline(_MAX_HEADER_BYTES).rstrip(b"\r\n"), b"")
        headers = HeaderMap("latin1")
        headers.parse(io.BytesIO(b"\r\n".join([*lines, b"", b""])))
    return headers


def get_rare_headers(headers: HeaderMap) -> dict[str, str]:
    """Return those of `_RARE_HEADERS` that are present. A lookup by name costs more than listing all names."""
    names = _find_rare_names(tuple(headers.keys()))
    return {name: headers.get(name) or "" for name in names} if names else {}


@lru_cache(256)
def _find_rare_names(names: tuple[str, ...]) -> frozenset[str]:
    return _RARE_HEADERS.intersection(map(str.lower, names))


@lru_cache(256)
def is_html_content_type(content_type: str) -> bool | None:
    """Return whether `content_type` is HTML, or None if it is too unspecific to decide."""
    media_type = content_type.partition(";")[0].strip().lower()
    return None if media_type in _UNSPECIFIC_TYPES else media_type.startswith(_HTML_TYPES)


def is_html_body(body: bytes) -> bool:
    return bool(_MARKUP.match(body) and _HTML_TAG.search(body, 0, 4096)) and b"<rss" not in body[:512]


def is_bot_challenge(get_header: Callable[[str], str | None]) -> bool:
    """Return True if a Cloudflare or AWS WAF header marks the response as a challenge."""
    return (get_header("cf-mitigated") or get_header("x-amzn-waf-action")) in ("challenge", "captcha")


def read_body(record: WarcRecord, headers: HeaderMap) -> bytes:
    """Return the dechunked and decompressed body. Raise `PageError` if it is truncated, damaged or too large."""
    size = record.content_length - record.reader.tell()
    if size > MAX_PAGE_BYTES:
        raise PageError(TOO_LARGE)
    body = record.reader.read(size)
    if len(body) < size or WarcHeader.WARC_TRUNCATED in record.headers:
        raise PageError(TRUNCATED)
    rare_headers = get_rare_headers(headers)
    if "chunked" in rare_headers.get("transfer-encoding", "").lower() and _CHUNK_SIZE.match(body):
        try:
            body = _read_stream(ChunkedReader(io.BytesIO(body)), MAX_PAGE_BYTES)
        except OSError:
            raise PageError(TRUNCATED) from None
    elif _is_truncated(body, headers.get(WarcHeader.CONTENT_LENGTH) or ""):
        raise PageError(TRUNCATED)
    return decompress_body(body, rare_headers.get("content-encoding", ""))


def decompress_body(body: bytes, content_encoding: str = "", max_bytes: int = MAX_PAGE_BYTES) -> bytes:
    """Return `body` decompressed. Gzip and Zstandard are recognized by magic number, whatever the header states."""
    for coding in reversed(content_encoding.lower().split(",")[:3]):
        try:
            body = body if len(body) > max_bytes else _decode_content(body, coding.strip(), max_bytes)
        except OSError, EOFError, zlib.error:
            raise PageError("damaged compression") from None
        if len(body) > max_bytes:
            raise PageError(f"larger than {max_bytes / (1 << 20):.3g} MB")
    return body


def _decode_content(body: bytes, coding: str, max_bytes: int) -> bytes:
    if body.startswith(GZIP_MAGIC):
        return _inflate_body(body, 31, max_bytes)
    if body.startswith(ZSTD_MAGIC):
        return _read_stream(ZstdReader(io.BytesIO(body)), max_bytes)
    if coding not in ("br", "deflate") or not body or _MARKUP.match(body):
        return body
    if coding == "br":
        return _read_stream(BrotliReader(io.BytesIO(body)), max_bytes)
    has_zlib_header = body[0] & 15 == 8 and int.from_bytes(body[:2]) % 31 == 0
    return _inflate_body(body, 15 if has_zlib_header else -15, max_bytes)


def _inflate_body(body: bytes, window_bits: int, max_bytes: int) -> bytes:
    stream = zlib.decompressobj(window_bits)
    body = stream.decompress(body, max_bytes + 1)
    if not stream.eof and len(body) <= max_bytes:
        raise EOFError
    return body


def _read_stream(reader: WarcReader, max_bytes: int) -> bytes:
    body = bytearray()
    while len(body) <= max_bytes and (block := reader.read(1 << 16)):
        body += block
    return bytes(body)


def _is_truncated(body: bytes, content_length: str) -> bool:
    is_short = content_length.isdecimal() and len(content_length) < 20 and int(content_length) > len(body)
    return is_short and b"</html>" not in body[-256:].lower()
