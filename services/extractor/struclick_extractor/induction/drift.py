"""Detection of links that a published wrapper newly selects outside the structure of its published list."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from typing import NamedTuple

from lxml import etree

from struclick_shared.pages.node_text import HEADING_TAGS, get_all_text

_MIN_PAGE_COUNT = 2
"""A difference on fewer pages is not a change of the site's template."""
type TagPath = tuple[object, ...]


class PageSelection(NamedTuple):
    """The links that a wrapper selects on one page."""

    root: etree._Element
    published_links: Set[etree._Element]
    new_links: Sequence[etree._Element]


def find_foreign_links(pages: Sequence[PageSelection]) -> set[etree._Element]:
    """Return the new links that are not in a further row of the list, or are under a heading that no item had.

    A row is a subtree at a position where the published items are spread over siblings, such as an `li`.
    """
    pages = [page for page in pages if page.published_links]
    if not any(page.new_links for page in pages):
        return set()
    max_row_sizes: dict[TagPath, int] = defaultdict(int)
    published_counts = [_count_descendant_links(page.published_links) for page in pages]
    for counts in published_counts:
        for element, count in counts.items():
            if element is not None and (parent := element.getparent()) is not None and counts[parent] > count:
                path = _get_tag_path(element)
                max_row_sizes[path] = max(max_row_sizes[path], count)
    link_paths = {_get_tag_path(link) for page in pages for link in page.published_links}
    headings = [_map_links_to_headings(page.root) for page in pages]
    published_headings = {
        texts[link] for page, texts in zip(pages, headings, strict=True) for link in page.published_links
    }
    new_heading_counts = Counter(
        heading
        for page, texts in zip(pages, headings, strict=True)
        for heading in {texts[link] for link in page.new_links} - published_headings
    )

    foreign_by_page = []
    for page, counts, texts in zip(pages, published_counts, headings, strict=True):
        new_counts, foreign = _count_descendant_links(page.new_links), []
        for link in page.new_links:
            subtree = next(element for element in (link, *link.iterancestors()) if element.getparent() in counts)
            row_size = max_row_sizes.get(_get_tag_path(subtree), 0)
            is_row = row_size > 1 or row_size == new_counts[subtree]
            is_in_list = is_row if max_row_sizes else _get_tag_path(link) in link_paths
            if not is_in_list or new_heading_counts[texts[link]] >= _MIN_PAGE_COUNT:
                foreign.append(link)
        foreign_by_page.append(foreign)
    if sum(map(bool, foreign_by_page)) < _MIN_PAGE_COUNT:
        return set()
    return {link for links in foreign_by_page for link in links}


def _count_descendant_links(links: Set[etree._Element] | Sequence[etree._Element]) -> Counter[etree._Element | None]:
    """Map each of `links` and each of their ancestors to the number of distinct `href` values in its subtree."""
    pairs = {(element, link.get("href")) for link in links for element in (link, *link.iterancestors())}
    return Counter(element for element, _ in pairs)


def _get_tag_path(element: etree._Element) -> TagPath:
    return element.tag, *(ancestor.tag for ancestor in element.iterancestors())


def _map_links_to_headings(root: etree._Element) -> dict[etree._Element, str]:
    """Map each link to the text, without digits, of the nearest preceding heading below `h1` that is not a link."""
    texts, text = {}, ""
    for element in root.iter("a", *HEADING_TAGS):
        if element.tag == "a":
            texts[element] = text
        elif element.tag == "h1":
            text = ""
        elif not any(get_all_text(link).strip() == get_all_text(element).strip() for link in element.iter("a")):
            text = re.sub(r"[\d\W]+", "", get_all_text(element))
    return texts
