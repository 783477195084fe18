"""A suite: one category of entities, the real pages that describe them, and the expected answers."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urljoin

from lxml import etree

from benchmarks.files import Response, Truth


class Suite:
    def __init__(self, category: str) -> None:
        self.category = category
        self.pages: dict[str, Path] = {}
        self.entity_urls: dict[str, set[str]] = defaultdict(set)
        """Entity -> the URLs of its own pages."""
        self.truth: dict[str, dict[str, dict[str, set[str]]]] = {}
        """Intent -> entity -> item's name -> URLs."""

    def add_site(self, base: str, root: Path) -> None:
        for path in sorted(root.rglob("*.html")):
            if path.is_file():
                self.pages[base + path.relative_to(root).as_posix()] = path

    def add_entity(self, entity: str, url: str) -> None:
        if url in self.pages:
            self.entity_urls[entity].add(url)

    def add_item(self, intent: str, entity: str, name: str, url: str) -> None:
        """Record an expected item, provided that one of the entity's own pages links to it."""
        if any(
            unquote(url) in _extract_link_targets(entity_url, self.pages[entity_url])
            for entity_url in self.entity_urls.get(entity, ())
        ):
            items = self.truth.setdefault(intent, {}).setdefault(entity, {})
            items.setdefault(name, set()).add(unquote(url))

    def list_links(self, url: str) -> list[str]:
        """Return the page's link targets, in reading order."""
        return _extract_links(url, self.pages[url])

    def list_expected_links(self, intent: str, entity: str, url: str) -> list[str]:
        expected_urls = set().union(*self.truth[intent].get(entity, {}).values())
        return [link for link in self.list_links(url) if unquote(link) in expected_urls]

    def list_expected_answers(self) -> Iterator[Truth]:
        for intent, entities in sorted(self.truth.items()):
            for entity, items in sorted(entities.items()):
                yield Truth(self.category, intent, entity, items)

    def read_responses(self) -> Iterator[Response]:
        for url, path in self.pages.items():
            body = path.read_bytes()
            yield Response(url, body, header=f"Content-Type: text/html; charset={_detect_charset(body)}")


def _detect_charset(body: bytes) -> str:
    return "utf-8" if body.decode("utf-8", "ignore").encode() == body else "windows-1252"


@cache
def _extract_links(url: str, path: Path) -> list[str]:
    body = path.read_bytes() or b"<p>"
    root = etree.HTML(body.decode(_detect_charset(body), "replace").encode(), etree.HTMLParser(encoding="utf-8"))
    targets = []
    for href in dict.fromkeys(root.xpath("//a/@href", smart_strings=False)):
        with suppress(ValueError):
            targets.append(urljoin(url, href.strip()))
    return [target for target in targets if target.startswith("http")]


@cache
def _extract_link_targets(url: str, path: Path) -> frozenset[str]:
    return frozenset(map(unquote, _extract_links(url, path)))
