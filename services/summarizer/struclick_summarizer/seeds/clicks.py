"""Seeds, entity pages and URL patterns from search trails."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.models.report import Funnel, TopicReport, TopicStatistics
from struclick_shared.models.request import Request
from struclick_shared.models.seed import EntityPage, Seed, SeedOrigin
from struclick_shared.models.topic import make_topic_key, parse_topic
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.storage.parquet import convert_to_rows
from struclick_shared.text.names import make_entity_key, make_name_key
from struclick_shared.urls.domains import is_in_domains
from struclick_shared.urls.keys import make_link_key
from struclick_shared.urls.pagination import guess_first_pages, has_added_number
from struclick_summarizer.patterns.assignment import IndexedPages
from struclick_summarizer.patterns.discovery import find_patterns
from struclick_summarizer.patterns.result_matching import match_results
from struclick_summarizer.patterns.url_pattern import UrlPattern
from struclick_summarizer.seeds.topic_group import TopicGroup

_MIN_NAMED_URL_FRACTION = 0.7
_MIN_NAVIGATION_PAGES = 4
_DIGITS = re.compile(r"[0-9]{1,9}")
_POSSIBLE_PAGE_NUMBER = re.compile(r"\D\d{1,4}(?:&|(?:\.\w+)?$)")


class _TrailRow(NamedTuple):
    intent: str
    entity: str
    result_url: str
    clicked_url: str
    trail_count: int


def anonymize_trails(trails: pa.Table) -> pa.Table:
    """Return the table that may be stored: a trail with no topic keeps its URLs and loses its entity."""
    entities = pc.if_else(pc.equal(trails["intent"], ""), "", trails["entity"])
    trails = trails.set_column(trails.column_names.index("entity"), "entity", entities)
    return trails.rename_columns({"count": "trail_count"})


def select_topics(
    request: Request, topics: Sequence[TopicStatistics], get_published_name: Callable[[TopicStatistics], str]
) -> list[TopicStatistics]:
    """Return the topics that `request` names, in any wording, or all discovered topics if it names none."""
    discovered = {
        make_topic_key(f"{topic.category}:{wording}"): topic for topic in topics for wording in topic.wordings
    }
    discovered |= {make_topic_key(topic.topic): topic for topic in topics}
    # A published topic's largest wording stands for it, and the others join that again if their clicks agree.
    largest = {get_published_name(topic): topic for topic in reversed(topics)}
    discovered = {key: largest[get_published_name(topic)] for key, topic in discovered.items()}
    selected = [
        discovered.get(key) or TopicStatistics(**parse_topic(topic)._asdict(), trails=0, clicks=0, entities=0)
        for key, topic in {make_topic_key(topic): topic for topic in request.topics}.items()
    ]
    return list({topic.topic: topic for topic in selected or topics}.values())


def read_click_seeds(
    run: Run, topics: Sequence[TopicStatistics], trails: pa.Table, pages: IndexedPages, coverage_warning: str
) -> Iterator[TopicGroup]:
    """Yield one group for each category of `topics`, from the `trails` whose result is an indexed page."""
    request = run.read_request()
    for category in dict.fromkeys(topic.category for topic in topics):
        entity_pages, seeds = _convert_trails(category, trails, pages, request)
        patterns = _discover_patterns(entity_pages, pages, request.method.wide_patterns)
        visited_topics, click_counts = {page.topic for page in entity_pages}, Counter[str]()
        for seed in seeds:
            click_counts[seed.topic] += seed.weight
        reports = [
            TopicReport(
                category=category,
                intent=topic.intent,
                wordings=topic.wordings,
                category_nouns=topic.category_nouns,
                run=run.id,
                reason=_explain_missing_seeds(topic, topic.topic in visited_topics, bool(patterns), coverage_warning),
                filters=request.filters,
                method=request.method,
                funnel=Funnel(
                    trails=topic.trails, clicks=topic.clicks, clicks_on_saved_pages=click_counts[topic.topic]
                ),
            )
            for topic in topics
            if topic.category == category
        ]
        yield TopicGroup(reports, patterns, entity_pages, seeds)


def _convert_trails(
    category: str, trails: pa.Table, pages: IndexedPages, request: Request
) -> tuple[list[EntityPage], list[Seed]]:
    trails = trails.filter(pc.equal(trails["category"], category))
    matches = match_results(trails["result_url"].unique().to_pylist(), pages)
    page_keys = {url: key for url, key in matches.items() if not is_in_domains(key, request.excluded_domains)}
    get_entity_key = lru_cache(maxsize=1024)(make_entity_key)
    visit_counts, seeds = Counter[tuple[str, str, str]](), []
    for batch in trails.to_batches(10_000):
        for intent, entity, result_url, clicked_url, count in convert_to_rows(_TrailRow, batch):
            if page_key := page_keys.get(result_url):
                topic = intent and f"{category}:{intent}"
                visit_counts[topic, entity, page_key] += count
                if clicked_url and (link_keys := pages.list_equivalent_links(make_link_key(clicked_url))):
                    seeds.append(Seed(topic, get_entity_key(entity), page_key, "", link_keys, count, SeedOrigin.CLICK))
    return [EntityPage(*key, count, SeedOrigin.CLICK) for key, count in visit_counts.items()], _drop_navigation(
        seeds, pages
    )


def _drop_navigation(seeds: list[Seed], pages: IndexedPages) -> list[Seed]:
    """Return `seeds` without the clicks on saved subpages that many entities have, such as `/songs` or `?page=2`."""

    def get_suffix(seed: Seed) -> str:
        key = seed.link_keys[0]
        is_subpage = key.startswith(seed.page_key) and key[len(seed.page_key) :][:1] in ("/", "?", "&") and key in pages
        return key.removeprefix(seed.page_key) if is_subpage else ""

    suffixes = list(map(get_suffix, seeds))
    subpages = {(suffix, seed.page_key) for suffix, seed in zip(suffixes, seeds, strict=True) if suffix}
    page_counts = Counter(suffix for suffix, _ in subpages)
    # No pager on a first page links to page 1, so subpages that are numbered from 1 are items, such as chapters.
    # So are subpages whose names mostly differ between entities, although a few names are common.
    if 2 * sum(count for count in page_counts.values() if count >= _MIN_NAVIGATION_PAGES) <= page_counts.total():
        return seeds
    item_shapes = {_DIGITS.sub("#", suffix) for suffix in page_counts if 1 in map(int, _DIGITS.findall(suffix))}
    return [
        seed
        for suffix, seed in zip(suffixes, seeds, strict=True)
        if page_counts[suffix] < _MIN_NAVIGATION_PAGES or _DIGITS.sub("#", suffix) in item_shapes
    ]


def _discover_patterns(entity_pages: list[EntityPage], pages: IndexedPages, wide: bool) -> list[UrlPattern]:
    """On a host whose URLs contain entity names, cluster those URLs first, so that stray results widen no pattern."""
    keys = {page.page_key for page in entity_pages}
    if not wide:
        return find_patterns(keys, wide=False)
    keys -= _find_later_pages(keys, pages)
    keys_by_host: dict[str, set[str]] = defaultdict(set)
    named_keys_by_host: dict[str, set[str]] = defaultdict(set)
    for key, entity in {(page.page_key, page.entity) for page in entity_pages if page.entity and page.page_key in keys}:
        host, _, path = key.partition("/")
        keys_by_host[host].add(key)
        if make_entity_key(entity) in make_name_key(path):
            named_keys_by_host[host].add(key)
    named_keys = [
        key
        for host, host_keys in named_keys_by_host.items()
        if len(host_keys) >= _MIN_NAMED_URL_FRACTION * len(keys_by_host[host])
        for key in host_keys
    ]
    patterns = find_patterns(named_keys, saved=pages)
    match_key = re.compile("|".join(pattern.regex for pattern in patterns)).fullmatch
    return patterns + find_patterns([key for key in keys if not match_key(key)], saved=pages)


def _find_later_pages(keys: set[str], pages: IndexedPages) -> set[str]:
    """Return those of `keys` that add a number to a saved page in a pattern of the other keys."""
    first_keys = {
        key: saved_keys
        for key in filter(_POSSIBLE_PAGE_NUMBER.search, keys)
        if (
            saved_keys := [first for first in guess_first_pages(key) if first in pages and has_added_number(key, first)]
        )
    }
    patterns = find_patterns(keys - first_keys.keys(), saved=pages) if first_keys else []
    match_key = re.compile("|".join(pattern.regex for pattern in patterns)).fullmatch
    return {key for key, saved_keys in first_keys.items() if any(map(match_key, saved_keys))}


def _explain_missing_seeds(topic: TopicStatistics, has_pages: bool, has_patterns: bool, coverage_warning: str) -> str:
    if not topic.trails:
        return "lost at the trails: no query has this intent and a listed entity; `struclick topics` lists the topics"
    if not has_pages:
        return (
            f"lost at the pages: the results of its {topic.trails:,} trails are not among the saved pages; "
            "save them with `struclick fetch`, or check --include, --exclude and --site"
        )
    if not has_patterns:
        return "lost at the patterns: no two opened pages share a URL pattern; add trails"
    if not topic.clicks:
        return f"lost at the trails: none has a follow-up click{coverage_warning and f'. {coverage_warning}'}"
    return ""
