"""Learning of the XPath of an item's name, relative to its link.

A slot is an element, at the same place in many items, that has text of its own. A name's slot has varied words. The
other slots decorate it: a badge repeats, a price has no letters, and a second copy of the title is redundant.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from statistics import fmean
from typing import NamedTuple

from lxml import etree

from struclick_extractor.features.captions import LETTER, find_name_scopes
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.xpath.expressions import (
    build_class_test,
    build_stem_test,
    get_class_stem,
    is_xml_text,
    is_xpath_name,
    quote_literal,
    split_classes,
)
from struclick_shared.pages import Element
from struclick_shared.pages.node_text import (
    BLOCK_TAGS,
    HEADING_TAGS,
    get_link_name,
    get_link_text,
    is_hidden,
    read_xpath_text,
)
from struclick_shared.text.names import make_name_key

_PARAMETERS = PARAMETERS.item_names
_DIGITS = re.compile(r"\d+")
_CLASS_CUES = [re.compile(rf"(?:\b|_){word}(?:\b|_)", re.IGNORECASE) for word in ("name", "title")]
_FORMATTING_TAGS = frozenset({"b", "i", "em", "strong", "sub", "sup", "u", "mark", "code", "abbr", "var", "ruby", "rb"})
_LINE_TAGS = BLOCK_TAGS | {"td", "th", "dt", "dd"}
_OWN_TEXT = "text()[normalize-space()][1]"


class _Part(NamedTuple):
    """One slot of one item."""

    element: Element
    text: str
    is_split: bool
    """True if child elements interrupt the text."""
    line: Element
    """The nearest block element."""
    cue: int
    """How strongly the markup declares the text to be the name."""


class _Item(NamedTuple):
    page_index: int
    parts: dict[str, _Part]
    """By the XPath of the slot, in document order."""


def learn_name_xpath(links_by_page: Sequence[Sequence[Element]]) -> str:
    """Return the XPath of the name of each link's item, or "" if the links' own names are right."""
    links_by_page = [links[: _PARAMETERS.max_links_per_page] for links in links_by_page if links]
    names = {link: get_link_name(link) for links in links_by_page for link in links}
    xpath = _learn_row_xpath(links_by_page, names)
    if not xpath and any(map(len, names)):
        items = [_Item(index, _read_parts(link, link)) for index, links in enumerate(links_by_page) for link in links]
        xpath = " | ".join(_select_slots(items, is_row=False))
    xpath = xpath or _learn_prefix_xpath(names)
    select_name = etree.XPath(xpath or "''")
    return xpath if any(read_xpath_text(select_name, link) not in ("", name) for link, name in names.items()) else ""


def _learn_row_xpath(links_by_page: Sequence[Sequence[Element]], names: dict[Element, str]) -> str:
    """Return an XPath into the link's row, if the links' names are a constant caption, with or without the title."""
    min_count = _PARAMETERS.min_agreement * len(names)
    captions = Counter(names.values()).most_common(_PARAMETERS.max_badge_texts)
    # Equal names with equal URLs are one frequent item, such as a genre.
    is_caption = (
        sum(count for _, count in captions if count > 1) >= min_count <= len({link.get("href") for link in names})
    )
    first_words = Counter(name.partition(" ")[0] for name in names.values())
    if not is_caption and max(first_words.values(), default=0) < min_count:
        return ""
    votes = Counter(xpath for links in links_by_page if links[1:] for _, xpath, _ in find_name_scopes(links))
    xpaths: list[str] = []
    for scope_xpath, _ in votes.most_common(_PARAMETERS.max_layouts):
        select_scope = etree.XPath(scope_xpath)
        items = [
            _Item(index, _read_parts(scope, link))
            for index, links in enumerate(links_by_page)
            for link in links
            if not xpaths or not link.xpath(" | ".join(xpaths))
            for scope in select_scope(link)
        ]
        xpaths += [f"{scope_xpath}/{slot}".removesuffix("/.") for slot in _select_slots(items, is_row=True)]
    select_name = etree.XPath(" | ".join(xpaths) or "''")
    titles = ((read_xpath_text(select_name, link), name) for link, name in names.items())
    match_count = sum(bool(title) and (is_caption or title in name) for title, name in titles)
    return " | ".join(xpaths) if match_count >= min_count else ""


def _learn_prefix_xpath(names: dict[Element, str]) -> str:
    """Return an XPath that removes words such as "Cover of" from the start of all names, unless the URLs have them."""
    columns = zip(*(name.split()[:-1] for name in names.values()), strict=False)
    prefix = " ".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))
    remainders = {link: name.removeprefix(prefix).strip() for link, name in names.items()}
    shape_count = len({_DIGITS.sub("0", text) for text in remainders.values()})
    if not prefix or not is_xml_text(prefix) or shape_count < _PARAMETERS.min_prefixed_names:
        return ""
    href_keys = {link: make_name_key(link.get("href", "")) for link in names}
    if any(make_name_key(name) in href_keys[link] for link, name in names.items()):
        return ""
    is_in_url = fmean(make_name_key(text) in href_keys[link] for link, text in remainders.items()) > 0.5
    # Visible text needs the URL's evidence: all items of a list may be named "University of".
    for source in ["."] * is_in_url + ["@aria-label", "descendant::img/@alt", "@title"]:
        xpath = f"substring-after(normalize-space({source}), {quote_literal(f'{prefix} ')})"
        if all(
            link.xpath(xpath) == text and (source == "." or not get_link_text(link))
            for link, text in remainders.items()
        ):
            return xpath
    return ""


def _read_parts(root: Element, link: Element) -> dict[str, _Part]:
    """Return the visible texts of `root`, which is `link` or its row. A row's links are skipped."""
    labels = (link.get("title"), *(image.get("alt") for image in link.iter("img")))
    label_keys, href_key = {make_name_key(label) for label in labels if label}, make_name_key(link.get("href", ""))
    parts, stack = {}, [(root, root, 0)]
    elements = list(islice(root.iterdescendants(), _PARAMETERS.max_item_elements))
    while stack and len(elements) < _PARAMETERS.max_item_elements:
        element, line, cue = stack.pop()
        line = element if element.tag in _LINE_TAGS else line
        cue = max(cue, _rate_markup(element)) if element is not link else 0
        lines = _read_lines(element) if is_xpath_name(str(element.tag)) else []
        for position, start, texts in lines:
            key = make_name_key(text := " ".join("".join(texts).split()))
            is_confirmed = key in label_keys or (len(key) >= _PARAMETERS.min_slug_length and key in href_key)
            slot = "." if element is root else _build_slot_xpath(element, elements)
            slot = f"{slot}/text()[normalize-space()][{position}]".removeprefix("./") if position > 1 else slot
            parts[slot] = _Part(start, text, len(texts) > 1, line, cue + is_confirmed)
        # A visible title may be hidden from screen readers, which get another text.
        children = (child for child in reversed(element) if not is_hidden(child) or child.get("aria-hidden"))
        stack += [(child, line, cue) for child in children if child.tag not in ("a", "svg")]
    return parts


def _read_lines(element: Element) -> list[tuple[int, Element, list[str]]]:
    """Split the element's own text nodes at `br`. Return each line's position, start element and texts."""
    lines: list[tuple[int, Element, list[str]]] = [(1, element, [])]
    for node, text in [(element, element.text), *((child, child.tail) for child in element)]:
        if node.tag == "br" and lines[-1][2]:
            lines.append((lines[-1][0] + len(lines[-1][2]), node, []))
        if text and text.strip(" \t\r\n"):
            lines[-1][2].append(text)
    return [line for line in lines if "".join(line[2]).strip()]


def _rate_markup(element: Element) -> int:
    if element.tag in HEADING_TAGS or element.get("itemprop") == "name":
        return len(_CLASS_CUES) + 1
    classes = element.get("class", "")
    return max((rank for rank, cue in enumerate(_CLASS_CUES, 1) if cue.search(classes)), default=0)


def _build_slot_xpath(element: Element, item_elements: list[Element]) -> str:
    """Identify `element` by a class if possible, because an optional badge shifts positions."""
    peers = [other for other in item_elements if other.tag == element.tag]
    other_tokens = {*split_classes(other.get("class")) for other in peers if other is not element}
    for token in split_classes(element.get("class")):
        if token not in other_tokens:
            stem = get_class_stem(token)
            is_stem_unique = stem and not any(other.startswith(stem) for other in other_tokens)
            return (
                f"descendant::{element.tag!s}[{build_stem_test(stem) if is_stem_unique else build_class_test(token)}]"
            )
    if element.get("class") is None and element.tag not in ("td", "th", *HEADING_TAGS):
        position = [other for other in peers if other.get("class") is None].index(element) + 1
        return f"descendant::{element.tag!s}[not(@class)][{position}]"
    return f"descendant::{element.tag!s}[{peers.index(element) + 1}]"


def _select_slots(items: list[_Item], is_row: bool) -> Iterator[str]:
    """Yield the XPath of the name for each layout of `items`."""
    for _ in range(_PARAMETERS.max_layouts):
        items_by_slot = defaultdict(list)
        for item in items:
            for slot in item.parts:
                items_by_slot[slot].append(item)
        min_count = max(2, _PARAMETERS.min_layout_share * max(map(len, items_by_slot.values()), default=0))
        decorations = {slot for slot, slot_items in items_by_slot.items() if _is_decoration(slot, slot_items)}
        common = [slot for slot, slot_items in items_by_slot.items() if len(slot_items) >= min_count]
        ranks = {slot: _rank_slot(slot, items_by_slot[slot], slot in decorations) for slot in common}
        if not (best := max(ranks, key=ranks.__getitem__, default="")):
            return
        # A name with few values, such as a genre, is decorated only by slots with far fewer letters.
        rates = {slot: _compute_letter_rate(slot, items_by_slot[slot]) for slot in decorations}
        if best in decorations:
            decorations = {slot for slot in decorations if rates[slot] < _PARAMETERS.min_diversity * rates[best]}
        if rates.get(best, 1) and (xpath := _build_name_xpath(best, items_by_slot[best], decorations, is_row)):
            yield xpath
        items = [item for item in items if best not in item.parts]


def _is_decoration(slot: str, items: list[_Item]) -> bool:
    parts = [item.parts[slot] for item in items]
    has_words = fmean(len(LETTER.findall(part.text)) > 1 for part in parts) > 0.5
    shape_count = len({_DIGITS.sub("0", part.text) for part in parts})
    is_repeated = len(parts) > 1 and shape_count - 1 < _PARAMETERS.min_diversity * len(parts)
    if parts[0].element.tag in _FORMATTING_TAGS and parts[0].element.get("class") is None:
        return has_words and is_repeated and shape_count <= _PARAMETERS.max_badge_texts < len(parts)
    is_page_constant = 2 * len({(item.page_index, item.parts[slot].text) for item in items}) < len(items)
    is_copy = fmean(_is_copy(slot, item) for item in items) > _PARAMETERS.min_agreement
    return not has_words or is_repeated or is_page_constant or is_copy


def _is_copy(slot: str, item: _Item) -> bool:
    """Return True if an earlier slot has the same text, or any slot has a longer form of it."""
    text, slots = item.parts[slot].text, list(item.parts)
    return any(
        part.text.startswith(text.rstrip(".… ")) if part.text != text else slots.index(other) < slots.index(slot)
        for other, part in item.parts.items()
    )


def _compute_letter_rate(slot: str, items: list[_Item]) -> float:
    """Return the number of letters in the slot's distinct texts, other than its first, for each item."""
    texts = list(dict.fromkeys(item.parts[slot].text for item in items))
    return sum(len(LETTER.findall(text)) for text in texts[1:]) / len(items)


def _rank_slot(slot: str, items: list[_Item], is_decoration: bool) -> tuple[bool, int, float]:
    if is_decoration:
        return False, 0, _compute_letter_rate(slot, items)
    return (
        True,
        round(fmean(item.parts[slot].cue for item in items)),
        -fmean(list(item.parts).index(slot) for item in items),
    )


def _is_next_field(name: _Part, other: _Part) -> bool:
    """Return True if a capitalized text follows a phrase without a space, so that only a style separates the two."""
    is_adjacent = name.element.getnext() is other.element and not name.element.tail
    return is_adjacent and " " in name.text and name.text[-1].isalnum() and other.text[0].isupper()


def _build_name_xpath(slot: str, items: list[_Item], decorations: set[str], is_row: bool) -> str:
    """Return "" if the slot has only a part of the name, such as a first name."""
    decoration_counts = Counter[str]()
    partial_count = decorated_count = cut_count = 0
    for item in items:
        name = item.parts[slot]
        descendants = set(name.element.iterdescendants())
        others = {other: part for other, part in item.parts.items() if other != slot}
        rivals = [
            part
            for other, part in others.items()
            if other not in decorations
            and part.line is name.line
            and part.cue >= name.cue
            and not _is_next_field(name, part)
        ]
        partial_count += any(part.element not in descendants for part in rivals)
        if inner := [other for other, part in others.items() if other in decorations and part.element in descendants]:
            decoration_counts.update(inner)
            decorated_count += 1
            cut_count += bool(rivals) or name.is_split
    inner_decorations = [
        other for other, count in decoration_counts.items() if count >= _PARAMETERS.min_decorated_items
    ]
    max_error_rate = 1 - _PARAMETERS.min_agreement
    has_link = is_row and any(item.parts[slot].element.find(".//a") is not None for item in items)
    if not (inner_decorations or has_link):
        return slot if is_row or (slot != "." and partial_count <= max_error_rate * len(items)) else ""
    if cut_count > max_error_rate * decorated_count and not is_row:
        return ""
    # Without a decoration, a link keeps its whole text, which may have inline markup.
    step = f"self::*[{' or '.join(inner_decorations)}]" if slot == "." and not is_row else slot
    return f"{step}/{_OWN_TEXT}".removeprefix("./")
