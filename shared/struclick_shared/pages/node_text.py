"""The text and the name of a link, and the items that a sequence of links gives."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, starmap
from typing import Any

from lxml import etree

from struclick_shared.models.item import Item
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import resolve_url, resolve_urls

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_INVISIBLE_TAGS = frozenset({"script", "style", "svg", "template", "noscript", "rt", "rp"})
BLOCK_TAGS = frozenset({"br", "div", "p", "li", "figcaption", *HEADING_TAGS})
_TITLE_CLASS = re.compile(r"(?:\b|_)(?:title|name)(?:\b|_)", re.IGNORECASE)
_HIDDEN_STYLE = re.compile(
    r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|(?:left|top)\s*:\s*-\d{4}|font-size\s*:\s*0(?![.\d])"
)
_LABEL_ATTRIBUTE = re.compile(r"title|alt|aria-label|data-.+")
_ELLIPSIS = re.compile(r"\s*(?:\.\.\.|…)")
_PLACEHOLDER = re.compile(r"\{\{.+\}\}|\$\{.+\}|<%.+%>|\{%.+%\}|%7B%7B.+%7D%7D")
_SHORT_PLACEHOLDER = re.compile(r"\{.+\}|\[\[.+\]\]|__\w+__")
_MAX_CARD_DEPTH = 3


def get_all_text(element: etree._Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def get_link_text(link: etree._Element) -> str:
    """Return the visible text of `link`, or only its title if it wraps a whole card."""
    if not len(link):
        return " ".join((link.text or "").split())
    is_card = next(link.iter(*BLOCK_TAGS), None) is not None
    return (is_card and _find_title(link)) or get_visible_text(link)


def get_link_label(link: etree._Element) -> str:
    """Return the accessible name of a link that has no text."""
    image_labels = (image.get("alt") or image.get("title") for image in link.iter("img"))
    icon_labels = (title.text for title in link.iter("title"))
    labels = (link.get("aria-label"), *image_labels, link.get("title"), *icon_labels)
    return next((name for label in labels if label and (name := " ".join(label.split()))), "")


def get_link_name(link: etree._Element) -> str:
    return choose_link_name(link, get_link_text(link))


def choose_link_name(link: etree._Element, text: str) -> str:
    """Return `text`, its full form if it is truncated, or the link's label or card title if it is empty."""
    if not text:
        return get_link_label(link) or _find_card_title(link)
    if ("..." in text or "…" in text) and (prefix := _ELLIPSIS.split(text)[0]):
        elements = (*link.iter(), *islice(link.iterancestors(), 1))
        labels = (value for element in elements for name, value in element.items() if _LABEL_ATTRIBUTE.fullmatch(name))
        full_names = (" ".join(label.split()) for label in labels)
        return next(
            (name for name in full_names if name.startswith(prefix) and not _ELLIPSIS.search(name, len(prefix))), text
        )
    return text


def is_placeholder(href: str, name: str) -> bool:
    """Return True for a row of a client-side template that was not rendered, such as `{{ song.title }}`."""
    # A name such as `__init__` or `[[nodiscard]]` is real if it is in its URL.
    is_variable = _SHORT_PLACEHOLDER.fullmatch(name) and name.strip("{[_]}") not in href
    return bool(_PLACEHOLDER.search(href) or (is_variable and (href in ("", "#") or _SHORT_PLACEHOLDER.search(href))))


def read_link_items(
    links: Iterable[etree._Element], base_url: str, name_xpath: etree.XPath | None = None
) -> list[Item]:
    """Return one item for each distinct http(s) URL of `links`. A text link names it in preference to an image link."""
    named_links: dict[str, tuple[str, etree._Element]] = {}
    image_urls = set[str]()
    for link in links:
        href = link.get("href")
        if href is None or not (url := strip_credentials(resolve_url(base_url, href))):
            continue
        if url not in named_links or url in image_urls:
            text = (name_xpath is not None and read_xpath_text(name_xpath, link)) or get_link_text(link)
            name = choose_link_name(link, text)
            if name and (text or url not in named_links) and not is_placeholder(href, name):
                named_links[url] = name, link
                (image_urls.discard if text else image_urls.add)(url)
    # Links that all have one text are captions, such as "Read more".
    has_captions = len(named_links) > 1 and len({name for name, _ in named_links.values()}) == 1
    return [
        Item((has_captions and _find_card_title(link)) or name, [url], 0, [0])
        for url, (name, link) in named_links.items()
    ]


def make_plain_items(hrefs: Sequence[str], texts: Sequence[str], base_url: str) -> list[Item] | None:
    """Return what `read_link_items` gives for links with only visible inline text; None if a name needs its link."""
    names, all_text = [" ".join(text.split()) for text in texts], " ".join([*hrefs, *texts])
    if not all(names) or any(mark in all_text for mark in ("...", "…", "{", "<%", "%7B", "[[")):
        return None
    names_by_url: dict[str, str] = {}
    for url, name in zip(map(strip_credentials, resolve_urls(base_url, hrefs)), names, strict=True):
        names_by_url.setdefault(url, name)
    names_by_url.pop("", None)
    has_captions = len(names_by_url) > 1 and len(set(names_by_url.values())) == 1
    return None if has_captions else [Item(name, [url], 0, [0]) for url, name in names_by_url.items()]


def is_plain_inline(tag: str, attributes: Iterable[tuple[str, Any]]) -> bool:
    """Return True if an element adds its text to a link's name unchanged."""
    return tag not in BLOCK_TAGS and tag not in _INVISIBLE_TAGS and not any(starmap(is_hiding_attribute, attributes))


def has_contextual_names(links: Sequence[etree._Element], items: Sequence[Item]) -> bool:
    """Return True if `read_link_items`, which gave `items`, may look outside `links` for a name."""
    has_captions = len(items) > 1 and len({item.name for item in items}) == 1
    return has_captions or (
        len(items) < len(links) and any(link.get("href") and not get_link_name(link) for link in links)
    )


def is_hidden(element: etree._Element) -> bool:
    """Return True if the markup hides `element` from sighted users or from screen readers."""
    return element.tag in _INVISIBLE_TAGS or any(starmap(is_hiding_attribute, element.items()))


def is_hiding_attribute(name: str, value: str) -> bool:
    if name == "style":
        return bool(_HIDDEN_STYLE.search(value))
    return name == "hidden" or (name, value) == ("aria-hidden", "true")


def read_xpath_text(xpath: etree.XPath, node: etree._Element) -> str:
    """Return the text of the first result of `xpath` on `node`, with normalized whitespace."""
    result = xpath(node)
    first = next(iter(result), "") if isinstance(result, list) else result
    return get_visible_text(first) if etree.iselement(first) else " ".join(str(first).split())


def find_title_elements(card: etree._Element) -> Iterator[etree._Element]:
    """Yield the headings of `card`, then the elements that its markup calls a title or a name."""
    yield from card.iter(*HEADING_TAGS)
    for part in card.iterdescendants():
        if _TITLE_CLASS.search(f"{part.get('class')} {part.get('itemprop')}"):
            yield part


def _find_title(card: etree._Element) -> str:
    return next(filter(None, map(get_visible_text, find_title_elements(card))), "")


def _find_card_title(link: etree._Element) -> str:
    """Return the title of the nearest ancestor of `link` that has one and contains no link to another URL."""
    for card in islice(link.iterancestors(), _MAX_CARD_DEPTH):
        if any(other.get("href") != link.get("href") for other in card.iter("a")):
            break
        if title := _find_title(card):
            return title
    return ""


def get_visible_text(root: etree._Element) -> str:
    """Return the text of `root` without its hidden descendants, or with them if there is no other text."""
    return _join_text(root, is_hidden) or _join_text(root, lambda element: element.tag in _INVISIBLE_TAGS)


def _join_text(root: etree._Element, is_skipped: Callable[[etree._Element], bool]) -> str:
    fragments = []
    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        if element.tag in BLOCK_TAGS:
            fragments.append(" ")
        if event == "end":
            fragments.append("" if element is root else element.tail or "")
        elif element is not root and is_skipped(element):
            walker.skip_subtree()
        else:
            fragments.append(element.text or "")
    return " ".join("".join(fragments).split())
