"""A sample page with the indexes and caches that the search for a text wrapper needs."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from lxml import etree

from struclick_extractor.values.matching import fold_text, have_equal_values, read_expected_value
from struclick_extractor.xpath.expressions import is_xml_text
from struclick_shared.models.wrapper import DocumentKind
from struclick_shared.pages import Page
from struclick_shared.pages.embedded import build_document
from struclick_shared.pages.text_lines import Node, is_annotation, read_node_text, read_text_lines
from struclick_shared.text.values import find_value_texts

type Element = etree._Element
_MAX_OCCURRENCES = 200
_MAX_ATTRIBUTE_OCCURRENCES = 6
_MAX_VALUE_NODE_LENGTH = 200
_DIGIT = re.compile(r"\d")
_POSITIONAL_ANCHOR = re.compile(r"(/descendant::[^/|]+)\[([1-9]\d*)\]")
"""One step, whose position is an index into the result of the rest."""
compile_xpath = lru_cache(maxsize=20_000)(etree.XPath)


class TextNode(NamedTuple):
    parent: Element
    previous: Element | None
    """The sibling element before the text."""
    text: str


class Occurrence(NamedTuple):
    """The smallest element that contains a value, in its text or in its `attribute`."""

    element: Element
    text: str
    """The value, or the page's own format of it."""
    text_index: int = -1
    """Of the text node in which the value starts."""
    is_whole: bool = False
    """The value starts and ends with a text node."""
    attribute: str = ""


class Document:
    def __init__(self, page: Page) -> None:
        self.page = page
        self._selections: dict[tuple[str, str], tuple[Node, ...]] = {}
        self._texts: dict[Node, str] = {}
        self._documents: dict[DocumentKind, Document] = {}

    def get_document(self, kind: DocumentKind) -> Document:
        if kind != "html" and kind not in self._documents:
            self._documents[kind] = Document(build_document(self.page, kind))
        return self._documents.get(kind, self)

    def select_nodes(self, anchor: str, path: str) -> tuple[Node, ...]:
        """Return the nodes of the XPath `anchor + path`. An anchor scans the page, so many paths share its result."""
        if (nodes := self._selections.get((anchor, path))) is None:
            nodes = self._selections[anchor, path] = tuple(self._evaluate_xpath(anchor, path))
        return nodes

    def _evaluate_xpath(self, anchor: str, path: str) -> Iterable[Node]:
        nodes: Iterable[Node]
        if path:
            anchors = [node for node in self.select_nodes(anchor, "") if not isinstance(node, str)]
            if len(anchors) > 1:
                nodes = compile_xpath("$anchors" + path)(self.page.root, anchors=anchors)
            else:
                nodes = [*compile_xpath("." + path)(each) for each in anchors]
        elif match := _POSITIONAL_ANCHOR.fullmatch(anchor):
            nodes = self.select_nodes(match[1], "")[int(match[2]) - 1 :][:1]
        else:
            nodes = compile_xpath(anchor)(self.page.root)
        return nodes

    def read_text(self, node: Node) -> str:
        if isinstance(node, str):
            return read_node_text(node, self.page.base)
        if node not in self._texts:
            self._texts[node] = read_text_lines(node)
        return self._texts[node]

    @cached_property
    def text_nodes(self) -> list[TextNode]:
        """The visible text nodes in document order, without those that have only whitespace."""
        nodes, walker = [], etree.iterwalk(self.page.root, events=("start", "end"))
        for event, element in walker:
            if event == "end":
                if (text := element.tail) and not text.isspace() and (parent := element.getparent()) is not None:
                    nodes.append(TextNode(parent, element, text))
            elif is_annotation(element):
                walker.skip_subtree()
            elif (text := element.text) and not text.isspace():
                nodes.append(TextNode(element, None, text))
        return nodes

    @cached_property
    def text_keys(self) -> frozenset[str]:
        return frozenset(fold_text(node.text) for node in self.text_nodes)

    @cached_property
    def _index(self) -> tuple[str, list[int]]:
        keys = [fold_text(node.text) for node in self.text_nodes]
        return "".join(keys), list(accumulate(map(len, keys), initial=0))

    def has_text(self, value: str) -> bool:
        return fold_text(value) in self._index[0]

    def find_occurrences(self, value: str) -> list[Occurrence]:
        """Return where `value` is in the text, in another number or date format, and in attributes."""
        occurrences = list(self._find_in_text(value))
        if any(map(str.isdigit, value)) and not any(occurrence.is_whole for occurrence in occurrences):
            occurrences += self._find_equal_values(value)
        # Scanning all attributes is slow, and a whole text is a better source than any of them.
        has_whole = any(occurrence.is_whole for occurrence in occurrences)
        return [*occurrences[:_MAX_OCCURRENCES], *(() if has_whole else self._find_in_attributes(value))]

    def _find_in_text(self, value: str) -> Iterator[Occurrence]:
        (text, offsets), key, start = self._index, fold_text(value), -1
        for _ in range(_MAX_OCCURRENCES if key else 0):
            if (start := text.find(key, start + 1)) < 0:
                return
            first, last = (bisect_right(offsets, offset) - 1 for offset in (start, start + len(key) - 1))
            element = find_common_ancestor(self.text_nodes[first].parent, self.text_nodes[last].parent)
            yield Occurrence(element, value, first, (offsets[first], offsets[last + 1]) == (start, start + len(key)))

    def _find_equal_values(self, value: str) -> Iterator[Occurrence]:
        for index, node in enumerate(self.text_nodes if read_expected_value(value) else ()):
            if len(node.text) <= _MAX_VALUE_NODE_LENGTH and _DIGIT.search(node.text):
                text = " ".join(node.text.split()).lstrip(": ")
                parts = (text, *find_value_texts(text))
                part = next((part for part in parts if have_equal_values(value, part)), "")
                if part == text or (part and fold_text(value) not in fold_text(part)):
                    yield Occurrence(node.parent, part, index, part == text)

    def _find_in_attributes(self, value: str) -> Iterator[Occurrence]:
        # A URL may be relative in the page.
        part = value.rstrip("/").rpartition("/")[2] if "://" in value else value
        attributes = compile_xpath("//@*[contains(., $part)]")(self.page.root, part=part) if is_xml_text(part) else []
        matches = [attribute for attribute in attributes if value in self.read_text(attribute)]
        for attribute in sorted(matches, key=len)[:_MAX_ATTRIBUTE_OCCURRENCES]:
            is_whole = self.read_text(attribute) == value
            yield Occurrence(attribute.getparent(), value, -1, is_whole, attribute.attrname)


def find_common_ancestor(first: Element, second: Element) -> Element:
    if first is second:
        return first
    ancestors = {first, *first.iterancestors()}
    return next(element for element in (second, *second.iterancestors()) if element in ancestors)
