"""A capture: one archived observation of a URL."""

import re
import zlib
from html import unescape
from typing import Literal

import msgspec

NON_GET_RESPONSE = "response to a request other than GET"
_TITLE = re.compile(rb"<title\b[^>]{0,200}>([^<]*)", re.IGNORECASE)
_MAX_TITLE_OFFSET = 16 << 10
_MAX_HEAD_BYTES = 64 << 10
_CANONICAL_RELATION = re.compile(rb"""rel=["']?canonical\b""")
_LINK_HREF = re.compile(rb"""<link\b[^>]*?\shref=(?:"([^"]*)|'([^']*)|([^\s>]*))""", re.IGNORECASE)
_CANONICAL_HEADER = re.compile(r"""<([^>]*)>[^,]*;\s*rel="?canonical\b""")


class Capture(msgspec.Struct, gc=False):
    kind: Literal["page", "revisit", "redirect", "gone", "non_get_request", "malformed", "failed"]
    """`gone`: status 404 or 410. `malformed`: damaged or above a limit. `failed`: the server sent no page."""
    url: str
    """Without credentials."""
    date: str = ""
    """ISO 8601 in UTC with no zone designator, so that dates compare as text."""
    file: str = ""
    offset: int = 0
    size: int = 0
    renames: str = ""
    record_size: int = 0
    version: int = 0
    """A digest of the path and version of the file."""
    title_hash: int = 0
    canonical_url: str = ""
    target: str = ""
    """The URL that a redirect leads to or that a revisit refers to."""
    skip_reason: str = ""
    digest: str = ""
    record_id: str = ""
    concurrent_id: str = ""
    refers_to_id: str = ""
    refers_to_date: str = ""


def hash_title(body: bytes) -> int:
    match = _TITLE.search(body, 0, _MAX_TITLE_OFFSET)
    return zlib.crc32(match[1]) if match else 0


def find_canonical_href(body: bytes, link_header: str) -> str:
    """Return the target of `rel=canonical` in the start of `body` or in the HTTP `Link` header, or ""."""
    offset = body.find(b"canonical", 0, _MAX_HEAD_BYTES)  # Several times faster than the regex.
    relation = offset >= 0 and _CANONICAL_RELATION.search(body, max(0, offset - len("rel='")), _MAX_HEAD_BYTES)
    if relation and (link := _LINK_HREF.match(body, max(0, body.rfind(b"<", 0, relation.start())))):
        return unescape(b"".join(link.groups(b"")).decode(errors="replace"))
    return match[1] if link_header and (match := _CANONICAL_HEADER.search(link_header)) else ""
