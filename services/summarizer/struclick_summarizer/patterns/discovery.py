"""Discover the URL patterns of a site's pages (section 3.2)."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Container, Iterable

from struclick_shared.urls.domains import get_host
from struclick_summarizer.patterns.compromise import propose_compromise_patterns
from struclick_summarizer.patterns.slots import propose_slot_patterns
from struclick_summarizer.patterns.url_pattern import UrlPattern

__all__ = ["UrlPattern", "find_patterns"]

MAX_UNCOVERED_SHARE = 0.05
MAX_PASSES = 5
SLOT_SAMPLE_SIZE = 4000
COMPROMISE_SAMPLE_SIZE = 1000
MIN_SUBDOMAIN_COUNT = 4
MAX_PAGES_PER_SUBDOMAIN = 5


def find_patterns(keys: Iterable[str], wide: bool = True, saved: Container[str] = ()) -> list[UrlPattern]:
    """Return the patterns of the page keys `keys`. A page belongs to the first pattern that matches it.

    `wide` selects slot patterns instead of the paper's. `saved` holds the keys of all indexed pages, which show where
    an entity has several pages. Patterns are proposed from a sample, so the time is linear in the number of keys.
    """
    keys_by_host = defaultdict(list)
    for key in set(keys):
        keys_by_host[get_host(key)].append(key)
    patterns = _find_subdomain_patterns(keys_by_host) if wide else []
    for host, uncovered in sorted(keys_by_host.items()):
        max_uncovered_count = MAX_UNCOVERED_SHARE * len(uncovered)
        for _ in range(MAX_PASSES):
            sample = _sample_keys(uncovered, SLOT_SAMPLE_SIZE if wide else COMPROMISE_SAMPLE_SIZE)
            if wide:
                proposals = propose_slot_patterns(host, sample, saved)
            else:
                proposals = propose_compromise_patterns(host, sample, MAX_UNCOVERED_SHARE)
            if not proposals:
                break
            patterns += proposals
            regex = re.compile("|".join(pattern.regex for pattern in proposals))
            uncovered = [key for key in uncovered if not regex.fullmatch(key)]
            if len(uncovered) < max_uncovered_count:
                break
    return patterns


def _find_subdomain_patterns(keys_by_host: dict[str, list[str]]) -> list[UrlPattern]:
    """Return a pattern for each path that many small hosts of a domain have, as when each entity has a subdomain."""
    host_counts = Counter[tuple[str, str]]()
    for host, keys in keys_by_host.items():
        if len(keys) <= MAX_PAGES_PER_SUBDOMAIN and "." in (domain := host.partition(".")[2]):
            host_counts.update((domain, key.removeprefix(host)) for key in keys)
    return [
        UrlPattern(f"*.{domain}{path}", r"[^./]+\." + re.escape(domain + path))
        for (domain, path), host_count in sorted(host_counts.items())
        if host_count >= MIN_SUBDOMAIN_COUNT
    ]


def _sample_keys(keys: list[str], size: int) -> list[str]:
    """Return about `size` keys in pseudorandom order, independent of the order of `keys`."""
    step = len(keys) // size + 1
    hashed_keys = ((zlib.crc32(key.encode()), key) for key in keys)
    return [key for _, key in sorted(pair for pair in hashed_keys if not pair[0] % step)]
