"""Element trees for the data that a page holds outside its markup. No script is run."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from lxml import etree

from struclick_shared.models.wrapper import DocumentKind
from struclick_shared.pages.limits import PageError
from struclick_shared.pages.parsing import Html, Page
from struclick_shared.pages.text_lines import read_text_lines

_MAX_JSON_DEPTH = 40
_MAX_JSON_NODES = 100_000
_NAME_KEYS = ("name", "title", "label", "text")
_JSON_ASSIGNMENT = re.compile(r"""=\s*(?=[\[{]\s*[{"])""")
_URL_KEY = re.compile(r"(?i)(?:url|uri|href|link|path)$")
_IMAGE_KEY = re.compile(r"(?i)image|img|thumb|icon|logo|cover|avatar")
_COMMENTED_MARKUP = re.compile(rb"<!--(\s*<[a-zA-Z].*?)-->", re.DOTALL)
_SCRIPTED_URL = re.compile(r"""(?:location(?:\.href)?\s*=|(?:location\.(?:assign|replace)|open)\()\s*(['"])(.+?)\1""")
_NON_XML_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_HTML_TAG = re.compile(r"</[a-zA-Z]|<br")
_find_scripted_links = etree.XPath("//*[@onclick or @data-href or @data-url]")
_decoder = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)


def build_document(page: Page, kind: DocumentKind) -> Page:
    """Return `page` with the tree of `kind`. The latest trees are cached, so that a page's wrappers share them."""
    return page if kind in ("html", page.source) else _build_document(page, kind)


@lru_cache(maxsize=3)
def _build_document(page: Page, kind: DocumentKind) -> Page:
    root = _expand_page(page) if kind == "expanded" else etree.Element("html")
    documents = list(_read_json_documents(page.root, kind))
    converter = _JsonConverter({node["@id"]: node for node in _find_graph_nodes(documents)})
    converter.add_value(etree.SubElement(root, "data"), "", documents, 0)
    return page._replace(root=root, source=kind)


def _expand_page(page: Page) -> etree._Element:
    """Restore commented-out markup, and make a link of each element whose attribute holds a navigation target."""
    try:
        expanded = Html(page.url, _COMMENTED_MARKUP.sub(rb"\1", page.utf8)).parse()
    except PageError:
        return etree.Element("html")
    for element in _find_scripted_links(expanded.root):
        match = _SCRIPTED_URL.search(element.get("onclick", ""))
        url = element.get("data-href") or element.get("data-url") or (match and match[2])
        if url and element.get("href", "#").startswith(("#", "javascript:")) and element.find(".//a[@href]") is None:
            element.tag = "a"
            element.set("href", _NON_XML_CHARACTER.sub("", url))
    return expanded.root


def _read_json_documents(root: etree._Element, kind: DocumentKind) -> Iterator[Any]:
    for script in root.iter("script"):
        media_type, text = script.get("type", "").lower(), script.text or ""
        if kind == "expanded" or ("ld+json" in media_type) == (kind == "json-ld"):
            start = re.search(r"(?=[\[{])", text) if "json" in media_type else _JSON_ASSIGNMENT.search(text)
            # A site's invalid JSON is no error of the run: the page has no such data.
            with suppress(ValueError, RecursionError):
                yield _decoder.raw_decode(text, start.end())[0] if start else None


def _find_graph_nodes(documents: list[Any]) -> Iterator[dict[str, Any]]:
    for document in documents:
        nodes = document.get("@graph", [document]) if isinstance(document, dict) else document
        if isinstance(nodes, list):
            yield from (node for node in nodes if isinstance(node, dict) and isinstance(node.get("@id"), str))


class _JsonConverter:
    """Converts JSON to the form of microdata: a `div` for each value, with its key as `itemprop` and as `class`."""

    def __init__(self, nodes_by_id: Mapping[str, dict[str, Any]]) -> None:
        self._nodes_by_id, self._node_count = nodes_by_id, 0

    def add_value(self, parent: etree._Element, key: str, value: object, depth: int) -> None:
        """An array adds one element for each member. An object's name becomes a link if the object has a URL."""
        self._node_count += 1
        if value is None or depth > _MAX_JSON_DEPTH or self._node_count > _MAX_JSON_NODES:
            return
        if isinstance(value, list):
            for member in value:
                self.add_value(parent, key, member, depth + 1)
            return
        key = _NON_XML_CHARACTER.sub("", key[:1].lower() + key[1:])
        element = etree.SubElement(parent, "div", {"class": key, "itemprop": key} if key else {})
        if isinstance(value, dict):
            self._add_members(element, value, depth)
        else:
            first_line, *lines = _convert_to_lines(value if isinstance(value, str) else json.dumps(value))
            element.text = first_line
            for line in lines:
                etree.SubElement(element, "br").tail = line

    def _add_members(self, element: etree._Element, members: dict[str, Any], depth: int) -> None:
        if "name" not in members and (referenced := self._nodes_by_id.get(str(members.get("@id")))):
            members = {key: value for key, value in referenced.items() if not isinstance(value, dict)} | members
        types = members.get("@type", "")
        types = " ".join(map(str, types)) if isinstance(types, list) else str(types)
        element.attrib.update({"itemscope": "", "itemtype": _NON_XML_CHARACTER.sub("", types)})
        for key in sorted(members, key=lambda key: key != "name"):
            if key == "@graph" or not key.startswith("@"):
                self.add_value(element, "" if key == "@graph" else key, members[key], depth + 1)
        url_keys = (key for key in members if _URL_KEY.search(key) and not _IMAGE_KEY.search(key))
        urls = (url for key in url_keys if isinstance(url := members[key], str) and url.startswith(("/", "http")))
        names = (child for key in _NAME_KEYS for child in element if child.get("class") == key and child.text)
        if (url := next(urls, "")) and (name := next(names, None)) is not None:
            name.tag = "a"
            name.set("href", _NON_XML_CHARACTER.sub("", url))


def _convert_to_lines(text: str) -> list[str]:
    """Sites put HTML and character references in JSON strings, sometimes escaped twice."""
    text = _NON_XML_CHARACTER.sub("", html.unescape(html.unescape(text)))
    if _HTML_TAG.search(text):
        with suppress(PageError):
            text = _NON_XML_CHARACTER.sub("", read_text_lines(Html("", text.encode()).parse().root))
    return text.split("\n")
