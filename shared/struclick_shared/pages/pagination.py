"""Signs, in any language, that a link leads to more of a list."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from lxml import etree

from struclick_shared.pages.node_text import HEADING_TAGS, get_link_text
from struclick_shared.pages.parsing import Page
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.keys import resolve_url

_PAGER_TEXT = re.compile(r"\W*\d{1,3}\W*|[>»›→▶▸►…\s]+")
_URL_VALUE = re.compile(r"(?:https?://|[/?])\S+")
_LABEL_TAGS = frozenset({*HEADING_TAGS, "th", "dt"})
_MAX_ADJACENT_ELEMENTS = 80
_MAX_ADJACENT_LINKS = 3
"""Page numbers and arrows do not count."""


def get_target_url(page: Page, element: etree._Element) -> str:
    """Return the URL that a link opens, or that a script loads for an element such as a button, or ""."""
    if (href := element.get("href", "#")) and not href.startswith(("#", "javascript:")) and element.tag != "use":
        return resolve_url(page.base, href)
    values = (value for name, value in element.items() if name.startswith(("data-", "hx-get", "formaction")))
    script_url = element.tag != "img" and next(filter(_URL_VALUE.fullmatch, values), "")
    return resolve_url(page.base, script_url) if script_url else ""


def get_target_key(page: Page, element: etree._Element) -> str:
    url = get_target_url(page, element)
    return url and make_capture_key(url)


def has_next_relation(link: etree._Element) -> bool:
    return "next" in link.get("rel", "").lower().split()


def has_pager_text(link: etree._Element) -> bool:
    """Return True for a page number or an arrow."""
    return bool(_PAGER_TEXT.fullmatch(get_link_text(link)))


def find_links_after(page: Page, last_row: etree._Element) -> Iterator[etree._Element]:
    """Yield the first elements with a target URL between a list's last row and the next label."""
    parents = islice((last_row, *last_row.iterancestors()), 5)
    elements = (element for parent in parents for sibling in parent.itersiblings() for element in sibling.iter())
    return _select_links(page, takewhile(lambda element: element.tag not in _LABEL_TAGS, elements))


def find_links_before(page: Page, first_row: etree._Element) -> Iterator[etree._Element]:
    """Yield the nearest elements with a target URL from a list's first row back to its label, which is included."""
    return _select_links(page, _iterate_backward(first_row))


def _iterate_backward(element: etree._Element | None) -> Iterator[etree._Element]:
    while element is not None and element.tag not in _LABEL_TAGS:
        if (previous := element.getprevious()) is None:
            element = element.getparent()
        else:
            element = previous
            while len(element):
                element = element[-1]
        if element is not None:
            yield element


def _select_links(page: Page, elements: Iterator[etree._Element]) -> Iterator[etree._Element]:
    link_count = 0
    for element in islice(elements, _MAX_ADJACENT_ELEMENTS):
        if get_target_url(page, element):
            yield element
            if (link_count := link_count + (not has_pager_text(element))) >= _MAX_ADJACENT_LINKS:
                return
