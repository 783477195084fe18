"""Extraction of links with turbohtml, which parses about three times as fast as lxml.

lxml is the reference. The two build different trees from some markup, so this engine is used only for rules whose
sample pages give equal results on both, and it declines a page whose items it could name differently.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import turbohtml

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.page_format.learner import EntityNameExtractor
from struclick_shared.models.item import Item
from struclick_shared.models.pattern import PageFormat
from struclick_shared.models.wrapper import ItemRule
from struclick_shared.pages import Html
from struclick_shared.pages.limits import MAX_DEPTH
from struclick_shared.pages.node_text import has_contextual_names, is_plain_inline, make_plain_items

_MAX_PAGE_BYTES = 1 << 20
"""A larger page goes to lxml, where the page limits apply."""
_OUTWARD_STEP = re.compile(r"ancestor|sibling|parent|following|preceding|\.\.|(?<![\w\].*)])/|id\(")
_IS_DEEP = turbohtml.XPath(f"boolean({'/*' * (MAX_DEPTH // 8)})")
_SELECT_INNER_ELEMENTS = turbohtml.XPath("$links/descendant::*")


class PageResult(NamedTuple):
    entity: str
    """Empty if the page is not about an entity."""
    items: list[list[Item]]
    """For each selector."""


def is_supported(selector: ItemSelector) -> bool:
    """Return True if `selector` names its items from the links alone."""
    rule = selector.rule
    is_link_rule = rule == ItemRule(xpath=rule.xpath, name_xpath=rule.name_xpath)
    return is_link_rule and not _OUTWARD_STEP.search(rule.name_xpath)


class FastEngine:
    def __init__(self, page_format: PageFormat, selectors: Sequence[ItemSelector]) -> None:
        self._name_extractor = EntityNameExtractor(page_format, turbohtml.XPath)
        self._selectors = selectors
        self._xpaths: list[Any] = [turbohtml.XPath(selector.rule.xpath) for selector in selectors]

    def extract_page(self, html: Html) -> PageResult | None:
        """Return None if the page must be read with lxml."""
        if len(html.utf8) > _MAX_PAGE_BYTES:
            return None
        document = turbohtml.parse(html.utf8, encoding="utf-8", positions=False, allow_declarative_shadow_roots=False)
        if len(html.utf8) > len("<b>") * MAX_DEPTH and _IS_DEEP(document):
            return None
        if not (entity := self._name_extractor.extract_name(document)):
            return PageResult("", [])
        selections = [select(document) for select in self._xpaths]
        if not any(selections):
            return PageResult(entity, selections)
        base = document.select("base[href]")[:1]
        is_plain = not base and not html.renames and html.charset == "utf-8"
        plain_items = [
            _read_plain_items(document, links, html.url) if is_plain and not selector.rule.name_xpath else None
            for selector, links in zip(self._selectors, selections, strict=True)
        ]
        if None not in plain_items:
            return PageResult(entity, [items or [] for items in plain_items])
        selections = [links if items is None else [] for links, items in zip(selections, plain_items, strict=True)]
        # Only the selected links are parsed again, so that both engines name and resolve them with the same code.
        groups = ("".join([link.html for link in links]) for links in (base, *selections))
        page = html._replace(utf8=f"<body><div>{'</div><div>'.join(groups)}</div>".encode(errors="replace")).parse()
        copies = [list(group) for group in page.root[-1]][1:]
        if list(map(len, copies)) != list(map(len, selections)):
            return None
        items = [selector.read_items(page, links) for selector, links in zip(self._selectors, copies, strict=True)]
        if any(map(has_contextual_names, copies, items, strict=True)):
            return None
        return PageResult(entity, [plain or other for plain, other in zip(plain_items, items, strict=True)])


def _read_plain_items(document: turbohtml.Document, links: list[Any], base_url: str) -> list[Item] | None:
    inner_elements: Any = _SELECT_INNER_ELEMENTS(document, links=links) if links else ()
    if not all(is_plain_inline(element.tag, element.attrs.items()) for element in inner_elements):
        return None
    pairs = [(href, link.text) for link in links if (href := link.attr("href")) is not None]
    return make_plain_items([href for href, _ in pairs], [text for _, text in pairs], base_url)
