"""Matching of seeds to the candidate nodes of a sample page."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.features.candidate_nodes import CandidatePage
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_shared.models.item import make_item_key
from struclick_shared.models.seed import Seed, SeedOrigin
from struclick_shared.pages import Element, Page
from struclick_shared.urls.equivalence import UrlEquivalence, learn_equivalence
from struclick_shared.urls.search_links import get_search_digest, list_search_digests

_PARAMETERS = PARAMETERS.seeds
_URL_WORD = re.compile(r"[A-Za-z0-9]+")
_TRUNCATION_MARK = "…"
_MAX_UNMATCHED_FRACTION = 0.1
_list_href_digests = lru_cache(maxsize=20_000)(list_search_digests)


class SeedMatch(NamedTuple):
    links: list[Element]
    """All links that match the seed. A click records only a URL, so any of them may be the clicked one."""
    weight: float
    clicks: int
    origin: SeedOrigin
    topic: str = ""


class SeededPage(NamedTuple):
    candidates: CandidatePage
    seeds: list[SeedMatch]
    known_links: frozenset[Element] = frozenset()
    """The links that match any seed. `seeds` has only a sample of them."""
    baseline_clicks: Sequence[SeedMatch] = ()
    """The clicks after queries with no intent or another one."""

    @property
    def page(self) -> Page:
        return self.candidates.page

    def select_nodes(self, selector: ItemSelector) -> list[Element]:
        """Return what `selector` selects. The page keeps the result for the later steps and the other topics."""
        selections, key = self.candidates.selections, (selector.rule.source, selector.rule.xpath)
        if key not in selections:
            selections[key] = selector.select_nodes(self.page)
        return selections[key]


def learn_click_equivalence(clicks_by_page: Mapping[CandidatePage, Sequence[Seed]]) -> UrlEquivalence:
    """Return how the clicked URLs differ from the pages' links, unless nearly all match as they are."""
    matched_count = sum(
        match.clicks for page, clicks in clicks_by_page.items() for match in _match_clicks(page, clicks)
    )
    click_count = sum(seed.weight for clicks in clicks_by_page.values() for seed in clicks)
    if click_count - matched_count <= _MAX_UNMATCHED_FRACTION * click_count:
        return UrlEquivalence()
    return learn_equivalence(
        ({key for seed in clicks for key in seed.link_keys}, _list_link_keys(page))
        for page, clicks in clicks_by_page.items()
    )


def _list_link_keys(page: CandidatePage) -> set[str]:
    return set(map(page.get_link_key, page.links_by_href)) - {""}


def match_seeds(page: CandidatePage, seeds: Sequence[Seed], equivalence: UrlEquivalence | None = None) -> SeededPage:
    if equivalence and seeds:
        matches = equivalence.match_keys({key for seed in seeds for key in seed.link_keys}, _list_link_keys(page))
        seeds = [
            seed._replace(link_keys=sorted({*matches.get(key, [key]) for key in seed.link_keys})) for seed in seeds
        ]
    clicks = _match_clicks(page, [seed for seed in seeds if seed.origin is SeedOrigin.CLICK])
    items = _match_items(page, [seed for seed in seeds if seed.origin is not SeedOrigin.CLICK])
    sampled = items[:: len(items) // _PARAMETERS.max_item_seeds_per_page + 1]
    sampled = [match._replace(weight=min(1.0, _PARAMETERS.item_weight_per_page / len(sampled))) for match in sampled]
    known_links = frozenset(link for match in (*clicks, *items) for link in match.links)
    return SeededPage(page, [*clicks, *sampled], known_links)


def _match_clicks(page: CandidatePage, seeds: Sequence[Seed]) -> list[SeedMatch]:
    if not seeds:
        return []
    click_counts = Counter[tuple[str, tuple[str, ...]]]()
    for seed in seeds:
        click_counts[seed.topic, tuple(seed.link_keys)] += seed.weight
    # Neither one popular page, whose layout may be unusual, nor one repeatedly clicked link may outweigh the others.
    page_total, factor, linear_weight = (
        click_counts.total(),
        _PARAMETERS.click_cap_factor,
        _PARAMETERS.linear_click_weight,
    )
    capped = {key: min(clicks, factor * (1 + page_total - clicks)) for key, clicks in click_counts.items()}
    total = sum(capped.values())
    scale = min(1.0, linear_weight * (1 + math.log(max(1.0, total / linear_weight))) / total)
    matches = []
    for (topic, link_keys), clicks in click_counts.items():
        if link_keys not in page.links_by_keys:
            page.links_by_keys[link_keys] = [*page.links_by_href[href] for href in _find_hrefs(page, link_keys)]
        if links := page.links_by_keys[link_keys]:
            matches.append(SeedMatch(links, capped[topic, link_keys] * scale, clicks, SeedOrigin.CLICK, topic))
    return matches


def _find_hrefs(page: CandidatePage, link_keys: tuple[str, ...]) -> list[str]:
    if digest := get_search_digest(link_keys[0]):
        return [href for href in page.links_by_href if digest in _list_href_digests(href)]
    prefix, is_truncated, _ = link_keys[0].partition(_TRUNCATION_MARK)
    prefix, candidates = prefix.rstrip("%"), [list(page.links_by_href)]
    # Resolving every href is slow, so those with the last words of the fragment or of the last segment come first.
    words = _URL_WORD.findall(re.split("[#/]", link_keys[0][-80:].rstrip("/"))[-1]) if len(link_keys) == 1 else []
    for word in reversed(words[-3:]):
        candidates.append([href for href in candidates[-1] if word in href])
    for hrefs in reversed(candidates):
        keys = zip(hrefs, map(page.get_link_key, hrefs), strict=True)
        if found := [href for href, key in keys if key in link_keys or (is_truncated and key.startswith(prefix))]:
            return found
    return []


def _match_items(page: CandidatePage, seeds: Sequence[Seed]) -> list[SeedMatch]:
    """Match `seeds` by URL where they have one that is on the page, and otherwise by name."""
    if not seeds:
        return []
    seeds_by_link_key = {link_key: seed for seed in seeds for link_key in seed.link_keys}
    url_matches = {
        link: seed
        for href, links in page.links_by_href.items()
        if seeds_by_link_key and (seed := seeds_by_link_key.get(page.get_link_key(href)))
        for link in links
    }
    matched_names = {seed.name for seed in url_matches.values()}
    seeds_by_name = {make_item_key(seed.name): seed for seed in seeds if seed.name not in matched_names}
    matches: dict[str, SeedMatch] = {}
    for link in page.hrefs if seeds_by_name else filter(url_matches.__contains__, page.hrefs):
        key = make_item_key(url_matches[link].name if link in url_matches else page.get_name(link))
        if key and (match := url_matches.get(link) or seeds_by_name.get(key)):
            matches.setdefault(key, SeedMatch([], 1.0, 0, match.origin)).links.append(link)
    return list(matches.values())
