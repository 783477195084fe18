"""Composition of a page with its saved frames, as a browser displays them."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from lxml import etree

from struclick_shared.pages.parsing import Html, Page
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.domains import get_site
from struclick_shared.urls.keys import resolve_url

_FRAME_TAGS = ("iframe", "frame", "turbo-frame", "include-fragment")
_FRAME_START_TAG = re.compile(rf"<(?:{'|'.join(_FRAME_TAGS)})\s".encode(), re.IGNORECASE)
_MAX_FRAMES = 8


def has_frames(html: Html) -> bool:
    return bool(_FRAME_START_TAG.search(html.utf8))


def find_frames(page: Page) -> Iterator[tuple[etree._Element, str]]:
    """Yield the first frames that show another page of the same site, each with its URL."""
    page_key = make_capture_key(page.url)
    for frame in islice(page.root.iter(*_FRAME_TAGS), _MAX_FRAMES):
        url = resolve_url(page.base, frame.get("data-src") or frame.get("src", ""))
        if (key := make_capture_key(url)) not in ("", page_key) and get_site(key) == get_site(page_key):
            yield frame, url


def inline_frames(html: Html, read_page: Callable[[str], Page | None]) -> Html:
    """Return `html` with each frame's body in a `div` before the frame. `read_page` takes a page key."""
    if not has_frames(html):
        return html
    page = html.parse()
    for frame, url in list(find_frames(page)):
        if (framed := read_page(make_capture_key(url))) and (body := framed.root.find("body")) is not None:
            for link in body.iterfind(".//a[@href]"):
                link.set("href", resolve_url(framed.base, link.get("href", "")) or "javascript:")
            body.tag, body.tail = "div", None
            body.set("class", "frame")
            frame.addprevious(body)
    return Html(html.url, etree.tostring(page.root, method="html", encoding="utf-8"))
