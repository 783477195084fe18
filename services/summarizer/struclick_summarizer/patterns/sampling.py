"""Preselection of the pages from which the extractor learns. Its bounded size bounds the extractor's memory."""

import heapq
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Set

from struclick_shared.models.seed import Seed, SeedOrigin
from struclick_shared.pipeline.sample_priority import compute_sample_priority

MAX_VISITED_PAGES = 2000
MAX_UNVISITED_PAGES = 1000
MAX_CLICKED_PAGES_PER_TOPIC = 300


def select_sample_pages(
    page_keys: Iterable[str], visited_keys: Set[str], seeds: Iterable[Seed], get_size: Callable[[str], int]
) -> list[str]:
    """Return a uniform sample of `visited_keys`, then each topic's best clicked pages, then one of the other pages.

    The best pages for the clicks with no topic come last, so that they do not bias the uniform samples.
    """
    clicks_by_topic: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in seeds:
        if seed.origin is SeedOrigin.CLICK:
            clicks_by_topic[seed.topic][seed.page_key] += seed.weight
    clicked_keys = set[str]()
    for clicks in clicks_by_topic.values():
        priorities = [(compute_sample_priority(count, get_size(key)), key) for key, count in clicks.items()]
        clicked_keys.update(key for _, key in heapq.nlargest(MAX_CLICKED_PAGES_PER_TOPIC, priorities))
    visited = heapq.nsmallest(MAX_VISITED_PAGES, visited_keys, key=_hash_key)
    unvisited = heapq.nsmallest(MAX_UNVISITED_PAGES, (key for key in page_keys if key not in visited_keys), _hash_key)
    remaining = sorted(clicked_keys.difference(visited, unvisited), key=_hash_key)
    return [
        *visited,
        *(key for key in remaining if key in visited_keys),
        *unvisited,
        *(key for key in remaining if key not in visited_keys),
    ]


def _hash_key(page_key: str) -> tuple[int, str]:
    return zlib.crc32(page_key.encode()), page_key
