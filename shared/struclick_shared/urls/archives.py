"""Replay URLs of web archives, such as `https://archive.example/web/20260301120000/https://example.org/a`."""

import re

from struclick_shared.urls.keys import make_page_key

_REPLAY_URL = re.compile(r"https?://[^?#]*?/\d{14,17}([a-z]{2}_)?/(https?://.+)")
"""A capture has a full timestamp. A URL with only a date names an edition, which stays apart from the live site."""


def make_capture_key(url: str) -> str:
    """Return the key under which the page at `url` is indexed. For a replay URL, it is the original URL's."""
    match = url.count("://") > 1 and _REPLAY_URL.fullmatch(url)
    return make_page_key(match[2] if match else url)


def get_document_url(url: str) -> str:
    """Return the base URL for the links of the page at `url`. In `id_` mode, an archive does not rewrite them."""
    match = "id_/" in url and _REPLAY_URL.fullmatch(url)
    return match[2] if match and match[1] == "id_" else url
