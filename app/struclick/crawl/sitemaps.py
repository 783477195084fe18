"""Parsing of the formats in the Sitemaps protocol: XML, sitemap index, plain text, RSS and Atom."""

import io
from collections.abc import Iterator
from contextlib import suppress

from lxml import etree

from struclick.crawl.link_extraction import make_request_url
from struclick_shared.urls.keys import resolve_url

_URL_ELEMENTS = {("url", "loc"), ("sitemap", "loc"), ("item", "link"), ("entry", "link")}


def parse_sitemap(url: str, body: bytes) -> Iterator[tuple[str, bool]]:
    """Yield each valid URL in the sitemap at `url`, and whether it is the URL of another sitemap."""
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    lines = ((line.decode(errors="replace"), False) for line in io.BytesIO(body))
    for target, is_sitemap in lines if body.startswith(b"http") else _parse_xml(url, body):
        if target := make_request_url(target):
            yield target, is_sitemap


def _parse_xml(url: str, body: bytes) -> Iterator[tuple[str, bool]]:
    with suppress(etree.XMLSyntaxError):
        for _, element in etree.iterparse(io.BytesIO(body), resolve_entities=False, recover=True):
            if (parent := element.getparent()) is None:
                continue
            parent_name, name = (str(node.tag).rpartition("}")[2] for node in (parent, element))
            href = (element.get("href") or element.text or "").strip()
            if href and (parent_name, name) in _URL_ELEMENTS and element.get("rel", "alternate") == "alternate":
                yield resolve_url(resolve_url(url, element.base or ""), href), parent_name == "sitemap"
            # Deleting parsed elements keeps memory use constant.
            if (previous := element.getprevious()) is not None:
                parent.remove(previous)
