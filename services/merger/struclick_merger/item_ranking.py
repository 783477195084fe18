"""Merging of one entity's lists, ranked by the number of domains that have each item (section 3.4.5)."""

import math
from collections.abc import Mapping, Sequence
from operator import attrgetter

from struclick_merger.extracted_lists import PageLists, SourceList
from struclick_merger.normal_form import make_normal_form
from struclick_shared.models.item import Item, match_items

type ClickCounts = Mapping[str, Mapping[str, int]]
"""By page key, then by URL."""


def sort_by_relevance(pages: Sequence[PageLists]) -> list[PageLists]:
    """Return `pages`, most relevant first. An item takes its name from the first that has it."""
    return sorted(pages, key=lambda page: -page.lists[0].wrapper.relevance)


def merge_items(pages: Sequence[PageLists], clicks: ClickCounts, careful: bool) -> list[Item]:
    """Return the ranked items of `pages`. Their `sources` index the pages' lists in order.

    The order is by domain count, clicks (if `careful`), total wrapper relevance, and position on the page.
    """
    lists = [source for page in pages for source in page.lists]
    if careful and len(lists) == 1 and pages[0].page_key not in clicks:
        items = lists[0].items
        if len({item.name for item in items}) == len(items):
            return items
    merged: dict[str, Item] = {}
    positions: list[int] = []
    source_index = -1
    for page in pages:
        keys, position = _match_names(page, merged, careful), 0
        page_clicks = dict(clicks[page.page_key]) if page.page_key in clicks else None
        for source in page.lists:
            source_index += 1
            for index, item in enumerate(source.items, position):
                key, urls = keys.get(item.name, item.name) if keys else item.name, item.urls
                if (target := merged.get(key)) is None:
                    target = merged[key] = Item(item.name, urls, 0, [source_index], item.fields, item.value)
                    positions.append(index)
                else:
                    if urls != target.urls:
                        is_pair = len(urls) == len(target.urls) == 1
                        target.urls = target.urls + urls if is_pair else list(dict.fromkeys(target.urls + urls))
                    if item.fields:
                        target.fields = item.fields | target.fields
                    if target.sources[-1] != source_index:
                        target.sources.append(source_index)
                if page_clicks:
                    for url in urls:
                        target.clicks += page_clicks.pop(url, 0)
            position += len(source.items)
    items = list(merged.values())
    item_sources = [item.sources for item in items]
    if not items or item_sources.count(item_sources[0]) == len(items):
        # The items all come from one list, and are in its order.
        has_clicks = careful and any(page.page_key in clicks for page in pages)
        return sorted(items, key=attrgetter("clicks"), reverse=True) if has_clicks else items
    ranks = {sources: _compute_rank(lists, sources) for sources in set(map(tuple, item_sources))}
    sort_keys = [
        (rank[0], -item.clicks * careful, rank[1], position)
        for item, rank, position in zip(items, map(ranks.__getitem__, map(tuple, item_sources)), positions, strict=True)
    ]
    return [items[index] for index in sorted(range(len(items)), key=sort_keys.__getitem__)]


def _match_names(page: PageLists, merged: dict[str, Item], careful: bool) -> dict[str, str]:
    """Return the key in `merged` for each item name of `page`. A name that is its own key may be omitted."""
    if not careful:
        return {item.name: make_normal_form(item.name) for item in page.items}
    if not merged or merged.keys() >= {item.name for item in page.items}:
        return {}
    return match_items(page.items, list(merged.values()))


def _compute_rank(lists: list[SourceList], source_indexes: tuple[int, ...]) -> tuple[int, float]:
    """Return the negated number of domains and the negated total wrapper relevance of the given lists."""
    wrappers = {lists[index].wrapper for index in source_indexes}
    return -len({wrapper.site for wrapper in wrappers}), -math.fsum([wrapper.relevance for wrapper in wrappers])
