"""The visible text of a node as lines, from which text items are cut."""

import re
from collections.abc import Iterator
from functools import cache

from lxml import etree

from struclick_shared.pages.node_text import HEADING_TAGS
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import resolve_url

type Node = etree._Element | str
"""An element, or a text node or attribute as XPath returns it."""

BLOCK_TAGS = frozenset(
    "address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure footer "  # noqa: SIM905
    "form header hr legend li main nav ol option p pre section summary table tbody td tfoot th thead tr ul".split()
).union(HEADING_TAGS)
_INVISIBLE_TAGS = frozenset({"script", "style", "svg", "template", "noscript", "select", "textarea"})
_HIDING_STYLE = re.compile(r"display\s*:\s*none")
_LINE_BREAK = "\0"


def is_annotation(element: etree._Element) -> bool:
    """Return True if `element` is no part of its parent's text: code, a hidden inline element or a footnote mark."""
    tag = element.tag
    if tag == "sup":
        return any(link.get("href", "").startswith("#") for link in element.iter("a"))
    return tag in _INVISIBLE_TAGS or (tag == "span" and bool(_HIDING_STYLE.search(element.get("style", ""))))


def read_text_lines(node: Node) -> str:
    """Return the non-empty lines of `node`, with normalized spacing and joined by newlines."""
    if isinstance(node, str):
        return " ".join(node.split())
    if not len(node):
        return " ".join((node.text or "").split()) or " ".join(node.get("content", "").split())
    lines = (" ".join(line.split()) for line in "".join(_iterate_fragments(node)).split(_LINE_BREAK))
    return "\n".join(filter(None, lines))


def read_node_text(node: Node, base_url: str) -> str:
    """Return the lines of `node`. The URL in an `href` or `src` attribute is resolved."""
    text = read_text_lines(node)
    is_url = getattr(node, "attrname", "") in ("href", "src")
    return (is_url and strip_credentials(resolve_url(base_url, text))) or text


def cut_text(text: str, regex: str, separator: str) -> list[str]:
    """Return the parts between matches of `separator` in the first group of `regex`. Either may be empty."""
    if regex:
        match = _compile_regex(regex).search(text)
        text = (match and match[match.re.groups and 1]) or ""
    parts = _compile_regex(separator).split(text) if separator else [text]
    return [name for part in parts if part and (name := part.replace("\n", " ").strip())]


@cache
def _compile_regex(regex: str) -> re.Pattern[str]:
    return re.compile(regex)


def _iterate_fragments(root: etree._Element) -> Iterator[str]:
    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        if element.tag in BLOCK_TAGS:
            yield _LINE_BREAK
        if event == "end":
            yield "" if element is root else element.tail or ""
        elif element is not root and is_annotation(element):
            walker.skip_subtree()
        else:
            yield element.text or ""
