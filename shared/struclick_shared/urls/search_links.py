"""Clicks on links to a site's search, such as an author's name in a shop, without storing the search's text.

A clicked search may be one that the visitor typed. It is therefore stored as a 16-bit digest, which distinguishes the
links of one page, but which countless queries share.
"""

import re
import zlib
from urllib.parse import unquote_plus

_PARAMETER = "search-digest"
_DIGEST = re.compile(rf"\?{_PARAMETER}=([0-9a-f]{{4}})$")
_POSSIBLE_QUERY = re.compile(r"(?:=|/search/(?=[^/?#]+(?:/|$)))([^&#?]+)")


def mask_search_url(url: str, query: str) -> str:
    """Return the origin of `url` with the digest of its `query`."""
    origin = re.split(r"(?<!/)/(?!/)|[?#]", url, maxsplit=1)[0]
    return f"{origin}/?{_PARAMETER}={_compute_digest(query)}"


def get_search_digest(link_key: str) -> str:
    """Return the digest in the key of a masked URL, or "" for any other key."""
    return match[1] if (match := _DIGEST.search(link_key)) else ""


def list_search_digests(href: str) -> set[str]:
    """Return the digest of each part of `href` that could be a search's query."""
    return {_compute_digest(unquote_plus(value.removesuffix("/"))) for value in _POSSIBLE_QUERY.findall(href)}


def _compute_digest(query: str) -> str:
    return f"{zlib.crc32(query.strip().encode(errors='replace')) & 0xFFFF:04x}"
