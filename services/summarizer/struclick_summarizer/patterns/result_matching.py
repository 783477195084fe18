"""Matching of the trails' result URLs to saved pages."""

import re
from collections import defaultdict
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.domains import get_site
from struclick_shared.urls.equivalence import learn_equivalence, list_locations
from struclick_summarizer.page_index.capture_writer import hash_text
from struclick_summarizer.patterns.assignment import IndexedPages

_SAMPLE_SIZE = 300
_MAX_UNFILTERED_CANDIDATES = 5000


def match_results(urls: Iterable[str], pages: IndexedPages) -> dict[str, str]:
    """Map each of `urls` that is saved, under its own key or an equivalent one, to the key of its page."""
    keys = {url: pages.follow_redirects(make_capture_key(url)) for url in urls}
    matches = {key: key for key in keys.values() if key in pages}
    unsaved_keys = sorted(set(keys.values()) - matches.keys() - {""}, key=lambda key: (hash_text(key), key))
    keys_by_site, saved_keys_by_site = _group_by_site(unsaved_keys), _group_by_site(matches)
    samples = {site: site_keys[:_SAMPLE_SIZE] for site, site_keys in keys_by_site.items()}
    candidates = _find_candidates([*sample for sample in samples.values()], pages, is_sample=True)
    equivalences = {}
    for site, sample in samples.items():
        # The saved results show which parameters identify a page. Both kinds of key are sampled at one rate.
        saved_keys = sorted(saved_keys_by_site[site])[:: len(keys_by_site[site]) // len(sample)][: 10 * _SAMPLE_SIZE]
        known_keys = _select_candidates(sample, candidates)
        if known_keys and (equivalence := learn_equivalence([(sample + saved_keys, {*known_keys, *saved_keys})])):
            equivalences[site] = equivalence
    candidates = _find_candidates([*keys_by_site[site] for site in equivalences], pages, is_sample=False)
    for site, equivalence in equivalences.items():
        equivalents = equivalence.match_keys(keys_by_site[site], _select_candidates(keys_by_site[site], candidates))
        matches |= {key: min(saved, key=lambda key: (len(key), key)) for key, saved in equivalents.items()}
    return {url: matches[key] for url, key in keys.items() if key in matches}


def _group_by_site(keys: Iterable[str]) -> defaultdict[str, list[str]]:
    groups = defaultdict(list)
    for key in keys:
        groups[get_site(key)].append(key)
    return groups


def _hash_locations(keys: Iterable[str]) -> set[int]:
    return {hash_text(location) for key in keys for location in list_locations(key)}


def _select_candidates(keys: Iterable[str], candidates: dict[int, list[str]]) -> set[str]:
    return {*candidates.get(location_hash, ()) for location_hash in _hash_locations(keys)}


def _find_candidates(keys: list[str], pages: IndexedPages, is_sample: bool) -> dict[int, list[str]]:
    """Return by location hash the saved keys that can be equivalent to one of `keys`."""
    table = pages.table.select(["location_hash", "key"])
    table = table.filter(pc.is_in(table["location_hash"], pa.array(_hash_locations(keys), pa.uint32())))
    if is_sample and len(table) > _MAX_UNFILTERED_CANDIDATES:  # A script such as `/band.php?id=` serves many pages.
        pairs = {pair for key in keys for pair in key.partition("?")[2].split("&") if pair}
        regex = f"^[^?]*$|[?&](?:{'|'.join(map(re.escape, sorted(pairs)[: 10 * _SAMPLE_SIZE]))})(?:&|$)"
        table = table.filter(pc.match_substring_regex(table["key"], regex, ignore_case=True))
    candidates = defaultdict(list)
    for location_hash, key in zip(*(column.to_pylist() for column in table.columns), strict=True):
        candidates[location_hash].append(key)
    return candidates
