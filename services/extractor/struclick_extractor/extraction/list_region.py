"""A wrapper's nodes on one page, and the search for the same list on a page where the wrapper does not apply."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from lxml import etree

from struclick_shared.pages import Page
from struclick_shared.pages.node_text import HEADING_TAGS, get_link_name, get_visible_text
from struclick_shared.pages.pagination import find_links_after, find_links_before, get_target_key

type Nodes = list[etree._Element]

_URL_PREFIX = re.compile(r"[^/]*/(?:[^/?]*[/?])?")
_WORD = re.compile(r"[^\W\d_]+")
_MIN_REPEATED_FRACTION = 0.8


class ListRegion:
    def __init__(self, page: Page, nodes: Nodes) -> None:
        self.page, self.nodes = page, nodes

    def find_adjacent_links(self) -> Iterator[tuple[etree._Element, bool]]:
        """Yield the links next to a list of two or more rows, each with whether it follows the list."""
        if len(self._rows) > 1:
            first, last = self._rows[0], self._rows[-1]
            containers = {first, *first.iterancestors()} & {last, *last.iterancestors()}
            first_row, last_row = (
                next((row for row in (node, *node.iterancestors()) if row.getparent() in containers), node)
                for node in (first, last)
            )
            yield from ((link, True) for link in find_links_after(self.page, last_row))
            yield from ((link, False) for link in find_links_before(self.page, first_row))

    def find_full_list(self, page: Page, selected: Nodes) -> Nodes:
        """Return `selected`, or else the group of links on `page`, that repeats this list and adds to it."""
        names = set(map(get_link_name, self._rows))
        for nodes in (selected, *self._group_similar_links(page)):
            new_names = set(map(get_link_name, nodes))
            if len(names & new_names) >= _MIN_REPEATED_FRACTION * len(names) and new_names - names:
                return nodes
        return []

    def find_next_rows(self, page: Page) -> Nodes:
        """Return the only group of new links on `page` that has this list's markup and no other list's heading."""
        known_keys = {get_target_key(self.page, link) for link in self.page.root.iter("a")}
        groups = [
            nodes
            for nodes in self._group_similar_links(page)
            if any(_get_markup(node) == _get_markup(self._rows[-1]) for node in nodes)
            and not known_keys.issuperset(get_target_key(page, node) for node in nodes)
            and self.has_same_heading(ListRegion(page, nodes))
        ]
        return groups[0] if len(groups) == 1 else []

    def has_same_heading(self, other: ListRegion) -> bool:
        """Return True unless `other` is below a subheading that lacks the words of this list's."""
        return not other._heading_words or self._heading_words <= other._heading_words

    @cached_property
    def _rows(self) -> Nodes:
        """The nodes without the last few, if those differ from the first, as a pager that the wrapper selects does."""
        rows = list(self.nodes)
        shapes = Counter(map(self._get_shape, rows[:3]))
        while rows and len(self.nodes) - len(rows) < 10 and self._get_shape(rows[-1]) not in shapes:
            rows.pop()
        return rows

    @cached_property
    def _heading_words(self) -> set[str]:
        heading = next(
            (heading for node, heading in _iterate_sections(self.page, self.nodes[0].tag) if node is self.nodes[0]),
            None,
        )
        return (
            set() if heading is None or heading.tag == "h1" else set(_WORD.findall(get_visible_text(heading).lower()))
        )

    def _get_shape(self, node: etree._Element) -> tuple[str, object]:
        return _get_url_prefix(self.page, node), _get_markup(node)[0]

    def _group_similar_links(self, page: Page) -> list[Nodes]:
        """Return the links of `page` that have this list's URL prefix, grouped by heading and tag path."""
        prefixes = {_get_url_prefix(self.page, node) for node in self._rows if node.tag == "a"} - {""}
        groups = defaultdict(list)
        for link, heading in _iterate_sections(page, "a"):
            if _get_url_prefix(page, link) in prefixes:
                path = tuple(parent.tag for parent in link.iterancestors())
                groups[heading, path, _get_column(link)].append(link)
        return list(groups.values())


def _iterate_sections(page: Page, tag: object) -> Iterator[tuple[etree._Element, etree._Element | None]]:
    """Yield each element with `tag` and the last heading before it. A heading that is a link is a row's title."""
    heading = None
    for element in page.root.iter(str(tag), *HEADING_TAGS):
        if element.tag == tag:
            yield element, heading
        elif element.find(".//a[@href]") is None or (element.text or "").strip() or element.tag in ("h1", "h2"):
            heading = heading if next(element.iterancestors("a", "li", "tr"), None) is not None else element


def _get_url_prefix(page: Page, link: etree._Element) -> str:
    """Return the host and the first directory or script name of the link's URL."""
    match = _URL_PREFIX.match(get_target_key(page, link))
    return match[0] if match else ""


def _get_markup(node: etree._Element) -> tuple[object, int]:
    """Return the parent's tag and the table column. The rows of a fragment can be direct children of `body`."""
    parent = node.getparent()
    return "div" if parent is None or parent.tag == "body" else parent.tag, _get_column(node)


def _get_column(node: etree._Element) -> int:
    cell = next(node.iterancestors("td"), None)
    return -1 if cell is None else sum(1 for _ in cell.itersiblings(preceding=True))
