"""Decoding and parsing of HTML."""

import re
import threading
from collections.abc import Mapping
from itertools import accumulate, islice
from typing import NamedTuple

from lxml import etree
from w3lib.encoding import html_encoding, html_to_unicode

from struclick_shared.pages.limits import MAX_ATTRIBUTE_COUNT, MAX_DEPTH, MAX_NODE_COUNT, PageError
from struclick_shared.pages.link_rewriting import encode_queries, restore_links
from struclick_shared.pages.tree_repair import repair_tree
from struclick_shared.urls.keys import resolve_url

type Element = etree._Element

_START_TAG = re.compile(rb"<[a-zA-Z][^<>]*")
_ATTRIBUTE = re.compile(rb"""[^\s=/]+(?:\s*=\s*(?:"[^"]*"?|'[^']*'?|\S*))?""")
_thread_local = threading.local()


class Page(NamedTuple):
    url: str
    base: str
    """The base URL for the page's links."""
    root: etree._Element
    utf8: bytes = b""
    """The HTML, which also has the comments."""
    source: str = "html"
    """The kind of tree that `root` is."""


class Html(NamedTuple):
    """An unparsed page."""

    url: str
    utf8: bytes
    charset: str = "utf-8"
    """The page's original charset."""
    renames: Mapping[str, str] | None = None
    """For a mirror page: original URL by mirror file name, where the two differ."""

    def parse(self) -> Page:
        """Return the page's tree. Raise `PageError` if the page exceeds a limit."""
        _check_limits(self.utf8)
        if not hasattr(_thread_local, "parser"):
            _thread_local.parser = etree.HTMLParser(
                encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
            )
        root = etree.fromstring(self.utf8, _thread_local.parser)
        # After a fatal error, libxml2 returns a partial tree and raises nothing.
        if (error := _thread_local.parser.error_log.last_error) and error.level == etree.ErrorLevels.FATAL:
            raise PageError(f"nested deeper than {MAX_DEPTH:,} levels" if "depth" in error.message else "not parsable")
        if root is None:
            return Page(self.url, self.url, etree.Element("html"))
        repair_tree(root)
        base_href = next((href for element in root.iter("base") if (href := element.get("href")) is not None), None)
        base = (base_href and resolve_url(self.url, base_href)) or self.url
        if not self.charset.startswith(("utf-8", "utf-16")):
            encode_queries(root, self.charset)
        if self.renames:
            restore_links(root, base, self.renames)
        return Page(self.url, base, root, self.utf8)


def decode_html(url: str, body: bytes, content_type: str | None) -> Html:
    """Transcode `body` to UTF-8 from the charset that a browser would select."""
    charset = html_encoding(content_type, body)
    if charset == "utf-8":
        return Html(url, body)
    return Html(url, html_to_unicode(content_type, body)[1].encode(errors="replace"), charset)


def parse_page(url: str, text: str) -> Page:
    return Html(url, text.encode(errors="replace")).parse()


def parse_body(url: str, body: bytes, content_type: str | None) -> Page:
    return decode_html(url, body, content_type).parse()


def _check_limits(utf8: bytes) -> None:
    # A tag or attribute takes a few bytes of HTML, but a few hundred in the tree.
    if len(utf8) > 2 * MAX_NODE_COUNT:
        attributes = (len(tag[0].split(maxsplit=MAX_ATTRIBUTE_COUNT)) - 1 for tag in _START_TAG.finditer(utf8))
        if any(count > MAX_NODE_COUNT for count in accumulate(attributes, initial=utf8.count(b"<"))):
            raise PageError(f"more than {MAX_NODE_COUNT:,} tags and attributes")
    # libxml2 takes quadratic time in a tag's attribute count. A tag above the limit spans at least one stride.
    position = 0
    while (end := utf8.find(b">", position + MAX_ATTRIBUTE_COUNT)) > 0:
        start = utf8.rfind(b"<", position, end)
        if start >= 0 and end - start > MAX_ATTRIBUTE_COUNT and utf8.find(b">", start) == end:
            names = _ATTRIBUTE.finditer(utf8, start, end)
            if utf8[start + 1 : start + 2].isalpha() and any(islice(names, MAX_ATTRIBUTE_COUNT + 1, None)):
                raise PageError(f"a tag with more than {MAX_ATTRIBUTE_COUNT:,} attributes")
        position = end
