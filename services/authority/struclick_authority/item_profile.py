"""What the URLs of a pattern's published items look like, and which new items do not fit."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property

from struclick_shared.models.item import Item
from struclick_shared.urls.domains import get_site
from struclick_shared.urls.keys import make_link_key

_MIN_PROFILE_ITEMS = 30
_MAX_UNSEEN_PROBABILITY = 0.01
_MIN_REPEAT_COUNT = 5
_REPEAT_FACTOR = 4
_TEMPLATE_PAGE_FRACTION = 0.5


class Verdict(Enum):
    ITEM = auto()
    DOUBTFUL = auto()
    """It differs from the published items, but may be real."""
    TEMPLATE = auto()
    """It differs from the published items, and is on most pages."""


class ItemProfile:
    """Call `add_published_items` and `add_new_items` for the pattern's pages, and then `classify_item`."""

    def __init__(self) -> None:
        self._page_count = self._sampled_page_count = 0
        self._shape_counts = (Counter[str](), Counter[str]())
        self._published_link_counts = Counter[str]()
        self._new_link_counts = Counter[str]()
        self._new_name_counts = Counter[str]()

    def add_published_items(self, page_key: str, items: Iterable[Item]) -> None:
        """A sample of the pages is sufficient."""
        self._sampled_page_count += 1
        for link_key in {make_link_key(url) for item in items for url in item.urls}:
            self._published_link_counts[link_key] += 1
            for counts, shape in zip(self._shape_counts, _get_url_shapes(link_key, page_key), strict=True):
                counts[shape] += 1

    def add_new_items(self, items: list[Item]) -> None:
        """Call this once for every page, also if `items` is empty."""
        self._page_count += 1
        self._new_link_counts.update({make_link_key(url) for item in items for url in item.urls})
        self._new_name_counts.update({item.name for item in items})

    def classify_item(self, page_key: str, item: Item, published_items: list[Item]) -> Verdict:
        """Classify a new `item` of a page that also has `published_items`."""
        if not item.urls:
            return Verdict.ITEM
        link_key = make_link_key(item.urls[0])
        page_shapes = {
            *_get_url_shapes(make_link_key(url), page_key) for other in published_items for url in other.urls[:1]
        }
        has_unseen_shape = any(
            shape not in counts and shape not in page_shapes and _is_closed_set(counts)
            for counts, shape in zip(self._shape_counts, _get_url_shapes(link_key, page_key), strict=True)
        )
        page_count = self._new_link_counts[link_key]
        if has_unseen_shape:
            page_count = max(page_count, self._new_name_counts[item.name])
        elif page_count < self._max_link_page_count:
            return Verdict.ITEM
        is_template = page_count >= max(_MIN_REPEAT_COUNT, _TEMPLATE_PAGE_FRACTION * self._page_count)
        return Verdict.TEMPLATE if is_template else Verdict.DOUBTFUL

    @cached_property
    def _max_link_page_count(self) -> float:
        """A new link on this many pages is repeated far more often than any published link."""
        sample_count = max(self._published_link_counts.values(), default=self._sampled_page_count)
        scale = self._page_count / max(1, self._sampled_page_count) if sample_count > 1 else 1
        return max(_MIN_REPEAT_COUNT, _REPEAT_FACTOR * sample_count * scale)


def _get_url_shapes(link_key: str, page_key: str) -> tuple[str, str]:
    """Return a coarse and a fine shape: where the link leads relative to its page, and its first directory."""
    target = link_key.partition("#")[0]
    if target == page_key:
        return "fragment", "#"
    if (site := get_site(target)) != get_site(page_key):
        return "external", site
    _, *directories, _ = target.partition("?")[0].split("/")
    directory = directories[0] if directories else ""
    return "internal", "*" if directory in page_key.split("/") else re.sub(r"\d+", "0", f"/{directory}")


def _is_closed_set(counts: Counter[str]) -> bool:
    """Return True if the Good-Turing estimate of the probability of an unseen value is negligible."""
    singleton_count = sum(count == 1 for count in counts.values())
    return counts.total() >= _MIN_PROFILE_ITEMS and singleton_count <= _MAX_UNSEEN_PROBABILITY * counts.total()
