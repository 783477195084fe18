"""Queries on the item views of one topic."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
from scipy import sparse

from struclick_authority.item_views import IN_PARAMETER_LINES, stream_rows
from struclick_authority.wrapper_statistics import ItemGroups
from struclick_shared.models.item import decode_items
from struclick_shared.models.report import SkippedInput
from struclick_shared.models.seed import Seed
from struclick_shared.pipeline.tables import LinkClicks
from struclick_shared.storage.database import Database
from struclick_shared.urls.equivalence import UrlEquivalence
from struclick_shared.urls.keys import make_link_key

_WRAPPERS_PER_MASK = 62
_DELIMITER = re.compile("[/?&=# ]")


def summarize_pages(database: Database) -> tuple[dict[str, int], tuple[SkippedInput, ...]]:
    """Return the number of entity pages for each pattern id, and the unreadable pages."""
    query = "SELECT pattern_id, count(*) FILTER (entity <> ''), max(error) FROM pages GROUP BY pattern_id"
    patterns = database.execute(query).fetchall()
    query = "SELECT error, count(DISTINCT page_key), min(DISTINCT url, 3) FROM pages WHERE error <> '' GROUP BY error"
    errors = sorted(database.execute(query).fetchall()) if any(error for _, _, error in patterns) else []
    skipped = (SkippedInput(file="pages", reason=error, count=count, examples=urls) for error, count, urls in errors)
    return {pattern_id: count for pattern_id, count, _ in patterns}, tuple(skipped)


def count_item_clicks(
    database: Database, clicks: Iterable[Seed], equivalences: Mapping[str, UrlEquivalence]
) -> tuple[list[LinkClicks], dict[int, int]]:
    """Return the clicks on each extracted link, and on each item by the hash of its entity key and item key.

    `equivalences` has an entry for each pattern id. A click that is equivalent to several items counts for none.
    """
    counts_by_page: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in clicks:
        for link_key in seed.link_keys:
            counts_by_page[seed.page_key][link_key] += seed.weight
    query = f"""SELECT pattern_id, page_key, items, list_transform(item_keys, lambda item_key: hash(key, item_key))
        FROM lists WHERE page_key {IN_PARAMETER_LINES}"""
    link_counts, item_counts = {}, Counter[int]()
    for pattern_id, page_key, items, item_hashes in stream_rows(database, query, "\n".join(counts_by_page)):
        counts, equivalence = counts_by_page[page_key], equivalences.get(pattern_id)
        pairs = zip(decode_items(items), item_hashes, strict=True)
        urls = [(url, item_hash) for item, item_hash in pairs for url in item.urls]
        if not equivalence:
            # A link key costs far more than this test: a URL with no escapes contains the last token of its key.
            tokens = {"%", *(_DELIMITER.split(link_key.rstrip("/"))[-1] for link_key in counts)}
            urls = [urls[i] for i in sorted({i for t in tokens for i, (url, _) in enumerate(urls) if t in url})]
        links = [(make_link_key(url), url, item_hash) for url, item_hash in urls]
        if equivalence:
            counts, hashes = counts.copy(), {link_key: item_hash for link_key, _, item_hash in links}
            for click_key, link_keys in equivalence.match_keys(counts, hashes).items():
                counts[link_keys[0]] += counts[click_key] * (len({hashes[key] for key in link_keys}) == 1)
        for link_key, url, item_hash in links:
            if (count := counts.get(link_key)) and (page_key, url) not in link_counts:
                link_counts[page_key, url] = count
                item_counts[item_hash] += count
    return sorted(LinkClicks(*link, count) for link, count in link_counts.items()), item_counts


def group_items(database: Database, item_clicks: dict[int, int], wrapper_count: int) -> ItemGroups:
    """Group the items in DuckDB, which spills to disk, so that memory grows with entities and not with items."""
    masks = ", ".join(
        f"bit_or(((wrapper // {_WRAPPERS_PER_MASK} = {index})::BIGINT << wrapper % {_WRAPPERS_PER_MASK})) mask{index}"
        for index in range(wrapper_count // _WRAPPERS_PER_MASK + 1)
    )
    schema = pa.schema({"item": pa.uint64(), "clicks": pa.int64()})
    database.register("clicked", pa.table([list(item_clicks), list(item_clicks.values())], schema=schema))
    groups = database.execute(f"""
        SELECT entity, columns('^mask'), coalesce(clicked.item, 0) AS clicked_item,
            coalesce(clicks, 0)::DOUBLE AS clicks, count(*)::DOUBLE AS items
        FROM (
            SELECT hash(key) AS entity, hash(key, item_key) AS item, {masks}
            FROM (SELECT wrapper, key, unnest(item_keys) AS item_key FROM lists) GROUP BY entity, item
        ) LEFT JOIN clicked USING (item)
        GROUP BY ALL ORDER BY ALL
    """).fetchnumpy()
    columns = [
        np.flatnonzero(groups[f"mask{wrapper // _WRAPPERS_PER_MASK}"] >> wrapper % _WRAPPERS_PER_MASK & 1)
        for wrapper in range(wrapper_count)
    ]
    offsets = np.cumsum([0, *map(len, columns)])
    shape = len(groups["items"]), wrapper_count
    incidence = sparse.csc_array((np.ones(offsets[-1]), np.concatenate(columns), offsets), shape=shape).tocsr()
    return ItemGroups(incidence, *(np.asarray(groups[name]) for name in ("entity", "items", "clicks")))
