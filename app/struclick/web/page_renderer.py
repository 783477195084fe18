"""Rendering of a crawled page with a wrapper's items highlighted.

The HTML is generated from the page's text and tags. No script, style, form value or URL of the page is loaded or run.
"""

import re
from collections.abc import Collection
from html import escape
from typing import NamedTuple

from lxml import etree
from markupsafe import Markup

from struclick_shared.models.item import Item
from struclick_shared.pages import Page
from struclick_shared.pages.node_text import get_link_name, get_visible_text
from struclick_shared.pages.redaction import MASK_CHARACTER, PageRedactor, find_clicked_links, select_elements
from struclick_shared.text.names import make_entity_key, make_name_key
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import make_link_key, resolve_url

_UNCHANGED_TAGS = (
    "p br hr ul ol li dl dt dd table caption thead tbody tfoot tr th td blockquote pre code b strong i em small sub sup"
)
_BLOCK_TAGS = "div section article main nav aside header footer form fieldset figure figcaption details summary center"
_HIDDEN_TAGS = "head script style template svg math iframe object embed select textarea audio video canvas noframes"
_SKIPPED_TAGS = frozenset([*_HIDDEN_TAGS.split(), "input", "output", "datalist", "meta", "link"])
# The page's headings are demoted by one level, below the heading of the view.
_OUTPUT_TAGS = {
    **{tag: tag for tag in _UNCHANGED_TAGS.split()},
    **dict.fromkeys(_BLOCK_TAGS.split(), "div"),
    **{f"h{level}": f"h{min(level + 1, 6)}" for level in range(1, 7)},
}
_LONG_MASK = re.compile(f"{MASK_CHARACTER}{{7,}}")
_MAX_SELECTABLE_LENGTH = 300


class RenderedPage(NamedTuple):
    html: Markup
    selected_count: int
    selected_clicked_count: int
    unselected_clicked_count: int
    has_item: bool


def render_crawled_page(
    page: Page,
    xpath: str,
    name_xpath: str,
    *,
    clicked_keys: Collection[str] = (),
    item: Item | None = None,
    is_redacted: bool = True,
    is_selectable: bool = False,
) -> RenderedPage:
    """Render `page`, and mark the elements that `xpath` selects, the clicked links, and the element of `item`.

    With `is_selectable`, each link and text is a submit button whose value is its URL or text.
    """
    selected_nodes = select_elements(page, xpath) if xpath else []
    visible_nodes = [node for node in selected_nodes if _is_visible(node)]
    target = _find_item_node(page, visible_nodes, item) if item else None
    selected, clicked = set(selected_nodes), set(find_clicked_links(page, clicked_keys))
    marked: dict[str, set[etree._Element]] = {
        "selected": selected,
        "clicked": clicked,
        "target": {target} if target is not None else set(),
    }
    anchor = target if target is not None else next(iter(visible_nodes), None)
    texts = [item.name, *item.fields.values()] if item else []
    redactor = PageRedactor(page, xpath, name_xpath, set().union(*marked.values()), texts) if is_redacted else None
    link: etree._Element | None = None

    def convert_text(text: str | None, parent: etree._Element | None) -> str:
        text = redactor.redact_text(text or "", parent) if redactor else text or ""
        if is_selectable and link is None and len(text) <= _MAX_SELECTABLE_LENGTH and any(map(str.isalnum, text)):
            leading, trailing = text[: -len(text.lstrip())], text[len(text.rstrip()) :]
            return f"{leading}{_make_button_tag(' '.join(text.split()))}{escape(text.strip())}</button>{trailing}"
        return escape(text)

    parts: list[str] = []
    end_tags: list[str] = []
    walker = etree.iterwalk(page.root, events=("start", "end"))
    for event, element in walker:
        if event == "end":
            link = None if element is link else link
            parts += [end_tags.pop(), convert_text(element.tail, element.getparent())]
        elif element.tag in _SKIPPED_TAGS:
            end_tags.append("")
            walker.skip_subtree()
        else:
            classes = [name for name, elements in marked.items() if element in elements]
            start_tag, end_tag = _convert_tags(element, classes, element is anchor)
            if is_selectable and link is None and (url := _get_link_url(page, element)) and get_link_name(element):
                link, start_tag, end_tag = element, start_tag + _make_button_tag(url), f"</button>{end_tag}"
            end_tags.append(end_tag)
            parts += [start_tag, convert_text(element.get("alt") if element.tag == "img" else element.text, element)]
    html = Markup(_LONG_MASK.sub(MASK_CHARACTER * 6, "".join(parts)))
    return RenderedPage(html, len(selected), len(selected & clicked), len(clicked - selected), target is not None)


def _is_visible(element: etree._Element) -> bool:
    return all(node.tag not in _SKIPPED_TAGS for node in (element, *element.iterancestors()))


def _get_link_url(page: Page, element: etree._Element) -> str:
    href = element.get("href") if element.tag == "a" else None
    return "" if href is None else strip_credentials(resolve_url(page.base, href))


def _find_item_node(page: Page, nodes: list[etree._Element], item: Item) -> etree._Element | None:
    """Return the one of `nodes` that fits `item` best: by link, then by name, then by containing the name."""
    link_keys, name_key = set(map(make_link_key, item.urls)) - {""}, make_entity_key(item.name)

    def score_node(node: etree._Element) -> tuple[bool, bool, bool]:
        has_link = any(make_link_key(_get_link_url(page, link)) in link_keys for link in node.iter("a"))
        text = get_visible_text(node)
        return has_link, make_entity_key(text) == name_key, name_key in make_name_key(text)

    best = max(nodes, key=score_node, default=None)
    if best is not None and any(score_node(best)):
        return best
    # A wrapper that reads embedded data selects no visible element, but the page usually shows the same text.
    return _find_text_element(page.root, make_name_key(item.name))


def _find_text_element(root: etree._Element, key: str) -> etree._Element | None:
    """Return the visible element with the shortest text that contains `key`, unless that text is over twice as long."""
    best, max_length, pending = None, 2 * len(key), [root]
    while pending:
        element = pending.pop()
        if element.tag not in _SKIPPED_TAGS and key in (text := make_name_key(get_visible_text(element))):
            pending += element
            if len(text) <= max_length:
                best, max_length = element, len(text)
    return best


def _make_button_tag(value: str) -> str:
    return f'<button name="item" value="{escape(value)}">'


def _convert_tags(element: etree._Element, classes: list[str], is_anchor: bool) -> tuple[str, str]:
    """Return the start and end tags to write for `element`; both are empty if it needs no output tag."""
    if element.tag == "a" and "href" in element.attrib:
        classes = ["link", *classes]
    if not (tag := _OUTPUT_TAGS.get(str(element.tag), "span" if classes else "")):
        return "", ""
    spans = [(name, value) for name in ("colspan", "rowspan") if (value := element.get(name, "")).isdecimal()]
    pairs = [*spans, ("class", " ".join(classes)), ("id", "first" * is_anchor)]
    attributes = "".join(f' {name}="{value}"' for name, value in pairs if value)
    return f"<{tag}{attributes}>", "" if tag in ("br", "hr") else f"</{tag}>"
