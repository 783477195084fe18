"""The links and frames of a page that may hold more of its lists. The crawler has no wrappers to locate these lists."""

import re
from collections.abc import Iterator

from lxml import etree

from struclick_shared.pages import Page
from struclick_shared.pages.frames import find_frames
from struclick_shared.pages.pagination import (
    find_links_after,
    find_links_before,
    get_target_url,
    has_next_relation,
    has_pager_text,
)
from struclick_shared.urls.keys import make_page_key
from struclick_shared.urls.pagination import Derivation, guess_first_pages, has_added_number

_MAX_ADJACENT_URLS = 8
_TOKEN_SEPARATOR = re.compile(r"[/?&=.]")
_FIND_LISTS = etree.XPath("//*[self::ul or self::ol or self::table or self::div or self::tbody][count(*[.//a]) > 1]")


def find_continuation_urls(page: Page, links: list[etree._Element], is_first_page: bool) -> Iterator[str]:
    """Yield the URLs of next pages among `links`, of frames, and of links next to a list that extend the page's URL."""
    page_key = make_page_key(page.url)
    first_keys = {page_key, *guess_first_pages(page_key)}
    unnumbered_urls = set()
    for link in links:
        key = make_page_key(url := get_target_url(page, link))
        if key == page_key or not key.startswith(page_key.partition("/")[0]):
            continue
        if has_next_relation(link) and ("?" in key or has_added_number(key, page_key)):
            yield url
        elif _is_near(key, first_keys) and not first_keys.isdisjoint(guess_first_pages(key)):
            is_variant = "?" in key or page_key in guess_first_pages(key) or not is_first_page
            if has_added_number(key, page_key) and (is_variant or has_pager_text(link)):
                yield url
            elif "?" in key:
                unnumbered_urls.add(url)
    if len(unnumbered_urls) == 1:  # A cursor. Several such links are sort orders or filters.
        yield from unnumbered_urls
    yield from (url for _, url in find_frames(page) if is_first_page)
    yield from list(dict.fromkeys(_find_adjacent_urls(page, page_key, is_first_page)))[:_MAX_ADJACENT_URLS]


def _is_near(key: str, first_keys: set[str]) -> bool:
    """A quick test that most links fail."""
    return any(
        key.startswith(first.partition("?")[0].rpartition(".htm")[0] or first.partition("?")[0]) for first in first_keys
    )


def _find_adjacent_urls(page: Page, page_key: str, is_first_page: bool) -> Iterator[str]:
    """Yield the targets next to a list, outside any list item, whose URL has this page's last name or id."""
    tokens = _TOKEN_SEPARATOR.split(re.sub(r"\.\w{3,4}$", "", page_key.partition("/")[2]))
    # A fragment has rows with no container.
    for container in _FIND_LISTS(page.root) + page.root.xpath("body/*[self::li or self::tr][last()]"):
        for link in (*find_links_after(page, container), *find_links_before(page, container)):
            key = make_page_key(url := get_target_url(page, link))
            if "nofollow" in link.get("rel", "") or next(link.iterancestors("li", "tr"), None) is not None:
                continue
            if not is_first_page:
                is_related = key.partition("?")[0] == page_key.partition("?")[0] and link.tag != "a"
            else:
                is_related = tokens[-1] in _TOKEN_SEPARATOR.split(key) or page_key in guess_first_pages(
                    key, Derivation.ANCESTOR
                )
            if is_related and key != page_key:
                yield url
