"""Continuation of an entity's lists on other saved pages: next pages, fragments and pages with the full list."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from lxml import etree

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.extraction.list_region import ListRegion, Nodes
from struclick_extractor.page_format.learner import EntityNameExtractor
from struclick_shared.models.item import Item
from struclick_shared.pages import Page
from struclick_shared.pages.node_text import get_link_name
from struclick_shared.pages.pagination import get_target_key, has_next_relation, has_pager_text
from struclick_shared.text.names import split_words
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.domains import get_site
from struclick_shared.urls.pagination import MAX_PAGES_PER_LIST, guess_first_pages, has_added_number

type PageItems = tuple[Page, dict[ItemSelector, list[Item]]]
type _Regions = dict[ItemSelector, ListRegion]


@dataclass
class _Link:
    """The evidence that a page continues the lists of the page that links to it."""

    regions: _Regions
    """The lists on the linking page."""
    is_pager: bool = False
    """It has `rel=next`, a page number or an arrow."""
    is_numbered: bool = False
    """Its URL is the first page's with a number."""
    follows_list: dict[ItemSelector, bool] = field(default_factory=dict)
    """For each list that it is adjacent to: whether it is after that list."""


class ListFollower:
    """Follows the lists of one entity.

    `read_page` returns the saved page for a key, or None. It is called for `candidate_keys`, whose URLs derive from the
    first page's, and with `follows_any_link` also for other keys of the site.
    """

    def __init__(
        self,
        entity: str,
        name_extractor: EntityNameExtractor,
        read_page: Callable[[str], Page | None],
        candidate_keys: Collection[str],
        follows_any_link: bool,
    ) -> None:
        self.continuation_keys: set[str] = set()
        self._entity_words, self._name_extractor, self._read_page = split_words(entity), name_extractor, read_page
        self._candidate_keys, self._follows_any_link = candidate_keys, follows_any_link

    def read_lists(self, first_page: Page, selectors: Sequence[ItemSelector]) -> Iterator[PageItems]:
        """Yield the first page and each continuation with the items that no earlier page has."""
        first_regions = {selector: ListRegion(first_page, selector.select_nodes(first_page)) for selector in selectors}
        pages = [(first_page, first_regions), *self._follow_links(first_page, first_regions)]
        seen = set[tuple[object, ...]]()
        for page, regions in pages:
            items_by_selector = {}
            for selector, region in regions.items():
                nodes = region.nodes
                if self.continuation_keys:
                    nodes = [node for node in nodes if not self._is_navigation(page, node)]
                # A text wrapper may select text nodes or attributes, which a region lacks.
                is_text = selector.rule.kind == "text" and page is first_page and not nodes
                selected = selector.select_items(page) if is_text else selector.read_items(page, nodes)
                items = {(selector, item.name, *item.urls, *item.fields.values()): item for item in selected}
                items_by_selector[selector] = [item for key, item in items.items() if key not in seen]
                seen.update(items)
            yield page, items_by_selector

    def _is_navigation(self, page: Page, node: etree._Element) -> bool:
        return "#" not in node.get("href", "") and get_target_key(page, node) in self.continuation_keys

    def _follow_links(self, first_page: Page, first_regions: _Regions) -> Iterator[tuple[Page, _Regions]]:
        first_key = make_capture_key(first_page.url)
        visited_keys, pending = {first_key}, self._find_links(first_key, first_page, first_regions)
        while (keys := pending.keys() - visited_keys) and len(visited_keys) < MAX_PAGES_PER_LIST:
            # A pager also links to the last page, so the lowest number is read first.
            visited_keys.add(key := min(keys, key=lambda key: (len(key), key)))
            if (page := self._read_page(key)) and self._is_about_entity(page, first_page):
                link = pending[key]
                regions = {
                    selector: ListRegion(page, _select_continuation(page, key, link, selector))
                    for selector in link.regions
                }
                regions = {selector: region for selector, region in regions.items() if region.nodes}
                if regions or link.is_pager or link.is_numbered:
                    self.continuation_keys |= {first_key, key}
                    if link.is_pager or link.is_numbered:  # A list may start or resume on any of the pages.
                        regions = {selector: ListRegion(page, []) for selector in link.regions} | regions
                    pending = self._find_links(first_key, page, regions) | pending
                    yield page, regions

    def _find_links(self, first_key: str, page: Page, regions: _Regions) -> dict[str, _Link]:
        links: dict[str, _Link] = {}

        def add_link(element: etree._Element, key: str) -> _Link:
            link = links.setdefault(key, _Link(regions))
            # A chapter's `rel=next` leads to another subject, so the URL must also look like a later page's.
            is_later = key in self._candidate_keys or "?" in key or has_added_number(key, first_key)
            link.is_pager |= is_later and (has_next_relation(element) or has_pager_text(element))
            return link

        def is_reachable(key: str) -> bool:
            return key in self._candidate_keys or (self._follows_any_link and get_site(key) == get_site(first_key))

        numbered_keys = {key for key in self._candidate_keys if has_added_number(key, first_key)}
        for element in page.root.iter("a", "link"):
            if has_next_relation(element):
                if is_reachable(key := get_target_key(page, element)):
                    add_link(element, key)
            elif numbered_keys and element.tag == "a" and (key := get_target_key(page, element)) in numbered_keys:
                # A link that names the entity leads to a namesake, such as `/band/nirvana-2`.
                is_variant = first_key in guess_first_pages(key) and not self._has_name(get_link_name(element))
                if is_variant or has_pager_text(element):
                    add_link(element, key).is_numbered |= is_variant
        for selector, region in regions.items():
            for element, is_after in region.find_adjacent_links():
                if is_reachable(key := get_target_key(page, element)):
                    add_link(element, key).follows_list.setdefault(selector, is_after)
        return links

    def _has_name(self, text: str) -> bool:
        words, count = split_words(text), len(self._entity_words)
        return any(words[start : start + count] == self._entity_words for start in range(len(words)))

    def _is_about_entity(self, page: Page, first_page: Page) -> bool:
        """A page may add words to the entity's name, but "Rocky 2" is not about "Rocky". A fragment has no name."""
        name = self._name_extractor.extract_name(page.root)
        if name and len(split_words(name)) != len(self._entity_words) + 1:
            return self._has_name(name)
        if name:
            return self._has_name(name) and not has_added_number(name, " ".join(self._entity_words))
        titles = _read_titles(page)
        return not titles or self._has_name(" ".join(titles)) or titles[:1] == _read_titles(first_page)[:1]


def _read_titles(page: Page) -> list[str]:
    return [text for path in ("//head/title", "//h1") if (text := page.root.xpath(f"normalize-space({path})"))]


def _select_continuation(page: Page, key: str, link: _Link, selector: ItemSelector) -> Nodes:
    """Return the nodes of `page` that continue the list of `selector`."""
    previous, selected = link.regions[selector], selector.select_nodes(page)
    is_after = link.follows_list.get(selector, False)
    if selected and link.is_pager:
        return selected
    if link.is_pager or link.is_numbered or (is_after and ("?" in key or not _read_titles(page))):
        if selected and (not previous.nodes or previous.has_same_heading(ListRegion(page, selected))):
            return selected
        if selector in link.follows_list and (nodes := previous.find_next_rows(page)):
            return nodes
    return previous.find_full_list(page, selected) if selector in link.follows_list else []
