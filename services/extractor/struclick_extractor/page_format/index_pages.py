"""Detection of the pages in a site's menus, such as "Trending", which may have an entity page's URL and template."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import islice

from lxml import etree

from struclick_extractor.page_format.name_rules import ListedKeyFilter
from struclick_shared.pages import Page
from struclick_shared.pages.node_text import get_link_name
from struclick_shared.text.names import make_entity_key
from struclick_shared.urls.keys import make_page_key, resolve_url

MAX_COMPARED_PAGES = 8
_MIN_COMPARED_PAGES = 4
_MAX_MENU_DEPTH = 3
_IS_NAVIGATION = etree.XPath("boolean(ancestor-or-self::*[self::nav or @role = 'navigation'])")


def find_index_pages(pages: Sequence[Page], visited_keys: Collection[str], filter_listed: ListedKeyFilter) -> set[str]:
    """Return the keys of the pages in the menus that all of the entity `pages` have.

    A site may also show the same entities on every page. So a menu must have no listed name and at most one page
    that searchers opened, and it must be marked as navigation or lead to several directories.
    """
    if len(pages) < _MIN_COMPARED_PAGES:
        return set()
    common_hrefs = set.intersection(*({link.get("href", "") for link in page.root.iter("a")} for page in pages))
    links = [link for link in pages[0].root.iter("a") if link.get("href", "#")[:1] not in "#"]
    ancestors = {link: list(islice(link.iterancestors(), _MAX_MENU_DEPTH)) for link in links}
    link_counts = Counter([*chain for chain in ancestors.values()])
    menus = defaultdict(list)
    for link, chain in ancestors.items():
        menus[next((ancestor for ancestor in chain if link_counts[ancestor] > 1), link)].append(link)
    menus_of_all_pages = {
        menu: {
            make_page_key(resolve_url(pages[0].base, link.get("href", ""))): make_entity_key(get_link_name(link))
            for link in menu_links
        }
        for menu, menu_links in menus.items()
        if all(link.get("href") in common_hrefs for link in menu_links)
    }
    listed_keys = set(filter_listed({*entries.values() for entries in menus_of_all_pages.values()}))
    return {
        *entries
        for menu, entries in menus_of_all_pages.items()
        if listed_keys.isdisjoint(entries.values())
        and sum(key in visited_keys for key in entries) < min(2, len(entries))
        and (_IS_NAVIGATION(menu) or len({key.rpartition("/")[0] for key in entries}) > 1)
    }
