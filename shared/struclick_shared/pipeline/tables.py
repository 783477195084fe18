"""Row types of the Parquet tables that the extractor and the authority write."""

from collections.abc import Sequence
from typing import NamedTuple, Self
from zlib import crc32

from struclick_shared.models.item import Item, encode_items, make_item_keys

MIN_ALIAS_SHARE = 0.74
"""The minimum sum of `PageAlias.share` over an entity's pages: three searchers in four."""


class ExtractedList(NamedTuple):
    """The items that one wrapper selects on one page.

    Each page also has a row with no `xpath`. Its `entity` is empty if the page is not about an entity.
    """

    pattern_id: str
    page_key: str
    """The entity's page. For a continuation page, the first page of the list."""
    url: str
    page_size: int
    entity: str = ""
    entity_key: str = ""
    page_index: int = 0
    """0 on the first page of a list, 1 on the next, and so on."""
    xpath: str = ""
    """The wrapper's `rule_text`."""
    items: str = "[]"
    """`Item` values as JSON, the form in which they are published."""
    item_keys: tuple[str, ...] = ()
    error: str = ""
    """Why the page could not be read."""
    item_count: int = 0
    checksum: int = 0
    """Of `items`, so that lists can be compared without reading them."""

    def set_items(self, items: Sequence[Item]) -> Self:
        """Return a copy with `items` and their keys."""
        text, keys = encode_items(items), tuple(make_item_keys([item.name for item in items]))
        return self._replace(items=text, item_keys=keys, item_count=len(keys), checksum=crc32(text.encode()))


class PageRole(NamedTuple):
    """A page that the merger treats specially in one topic."""

    page_key: str
    role: str
    """`excluded`: it is about no entity. `namesake`: its pattern has another page with its entity key, so it matters
    even without a list. `sample`: its items show what the topic's items look like."""


class PageAlias(NamedTuple):
    """A text that searchers typed before they opened a page."""

    page_key: str
    alias: str
    share: float
    """The fraction of the alias's searchers who opened this page."""


class LinkClicks(NamedTuple):
    """The number of follow-up clicks on one extracted link."""

    page_key: str
    url: str
    click_count: int
