"""Reading of the sample pages from which a pattern's format and wrappers are learned."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice
from typing import NamedTuple

from struclick_extractor.features.candidate_nodes import CandidatePage
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.seed_matching import SeededPage, SeedMatch, learn_click_equivalence, match_seeds
from struclick_extractor.page_format.index_pages import MAX_COMPARED_PAGES, find_index_pages
from struclick_extractor.page_format.learner import EntityNameExtractor, UnvisitedSample
from struclick_extractor.page_format.name_rules import LabelledPage
from struclick_extractor.page_selection import ClickedPages, limit_pages, stratify_by_url_shape
from struclick_shared.models.pattern import PageFormat
from struclick_shared.models.seed import EntityPage, Seed, SeedOrigin
from struclick_shared.pages import Page, PageError, PageReader, PageRef
from struclick_shared.pipeline.entity_index import EntityIndex
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import PatternPlan
from struclick_shared.storage.parquet import convert_to_rows, read_rows, read_table
from struclick_shared.text.names import make_entity_key
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.equivalence import UrlEquivalence

_PARAMETERS = PARAMETERS.sampling


class _NamedPage(NamedTuple):
    ref: PageRef
    candidates: CandidatePage
    entity_key: str


class PatternSample:
    """The sample pages of one pattern. Each is parsed once, while the cache has room. The cache changes no result."""

    def __init__(self, run: Run, plan: PatternPlan, reader: PageReader) -> None:
        self._run, self._plan = run, plan
        self.reader, self.entities = reader, EntityIndex(run, plan.pattern.category)
        table = read_table(run.store, run.get_sample_file(plan.pattern.id))
        self.refs = {ref.key: ref for ref in convert_to_rows(PageRef, table)}
        self._visited_keys = set(compress(self.refs, table["is_visited"].to_pylist()))
        self._unvisited_refs = [ref for ref in self.refs.values() if ref.key not in self._visited_keys]
        self.url_equivalence: UrlEquivalence | None = None
        self._clicked = ClickedPages(self.refs, self._read_clicks(page_key=self.refs), plan.topics)
        self.clear_cache()

    def clear_cache(self) -> None:
        self._pages: dict[str, Page] = {}
        self._named_pages: dict[str, _NamedPage | None] = {}
        self._baseline_clicks: dict[CandidatePage, list[SeedMatch]] = {}
        self._cached_bytes = 0

    @property
    def is_cache_full(self) -> bool:
        return self._cached_bytes >= _PARAMETERS.max_cached_bytes

    def read_labelled_pages(self) -> list[LabelledPage]:
        refs = stratify_by_url_shape([ref for ref in self.refs.values() if ref.key in self._visited_keys])
        pages = {ref.key: page for ref in limit_pages(refs, _PARAMETERS.name_pages) if (page := self.read_page(ref))}
        queried_keys = defaultdict(set)
        for visit in self._read_visits(page_key=pages):
            queried_keys[visit.page_key].add(make_entity_key(visit.entity))
        alias_keys = self.entities.find_alias_keys({*keys for keys in queried_keys.values()})
        return [
            LabelledPage(page.root, queried_keys[page_key] | {*alias_keys[key] for key in queried_keys[page_key]})
            for page_key, page in pages.items()
        ]

    def read_unvisited_pages(self) -> UnvisitedSample:
        pages = filter(None, map(self.read_page, limit_pages(self._unvisited_refs, _PARAMETERS.classifier_pages)))
        visited_count = self._plan.visited_page_count
        unvisited_count = max(1, self._plan.pattern.page_count - visited_count)
        return UnvisitedSample((page.root for page in pages), visited_count / unvisited_count)

    def find_index_pages(self, page_format: PageFormat) -> tuple[str, ...]:
        """Return the keys of the pattern's pages that are in the menus of its entity pages."""
        refs = (ref for ref in self.refs.values() if ref.key in self._visited_keys)
        pages = filter(None, map(self.read_page, limit_pages(refs, _PARAMETERS.name_pages)))
        extract_name = EntityNameExtractor(page_format).extract_name
        entity_pages = list(islice((page for page in pages if extract_name(page.root)), MAX_COMPARED_PAGES))
        keys = find_index_pages(entity_pages, self._visited_keys, self.entities.find_main_keys)
        return tuple(sorted(key for key in keys if re.fullmatch(self._plan.pattern.regex, key)))

    def read_seeds(self, topic: str, round_number: int) -> list[Seed]:
        """Return the seeds of `topic` on the sample's pages and, in the second round, those from other sites."""
        store, pattern_id = self._run.store, self._plan.pattern.id
        seeds_file = self._run.get_seeds_file(pattern_id)
        seeds = list(read_rows(store, seeds_file, Seed, topic=[topic], page_key=self._visited_keys))
        if round_number > 1:
            seeds += read_rows(store, self._run.get_transfer_seeds_file(pattern_id, topic), Seed)
        return seeds

    def read_topic_pages(
        self, topic: str, seeds: Sequence[Seed], page_format: PageFormat
    ) -> tuple[list[SeededPage], int]:
        """Return the entity pages with `seeds` followed by some without, and the number of clicks on these pages."""
        extractor, click_counts = EntityNameExtractor(page_format), Counter(dict.fromkeys(self.refs, 0))
        if self.url_equivalence is None:
            self.url_equivalence = self._learn_url_equivalence(extractor)
        seeds_by_key = defaultdict(list)  # A page key has a slash, and an entity key has none.
        for seed in seeds:
            seeds_by_key[seed.page_key or seed.entity_key].append(seed)
            if seed.origin is SeedOrigin.CLICK:
                click_counts[seed.page_key] += seed.weight
        clicked = self._resolve_aliases(
            self._read_named_pages(self._clicked.select_shared_refs(click_counts), extractor)
        )
        visits = self._read_visits(topic=[topic], page_key=[page.ref.key for page in clicked])
        queried = {(visit.page_key, make_entity_key(visit.entity)) for visit in visits}
        # A searcher may open another entity's page. If most appear to, the site only spells names differently.
        confirmed = [page for page in clicked if (page.ref.key, page.entity_key) in queried]
        clicked = confirmed if 2 * len(confirmed) >= len(clicked) else clicked
        pages = {page.ref: self._match_page_seeds(page, seeds_by_key) for page in clicked}
        unclicked_refs = [ref for ref in self.refs.values() if not click_counts[ref.key]]
        if any(seed.origin is not SeedOrigin.CLICK for seed in seeds):
            pages |= self._scan_for_item_seeds(unclicked_refs, extractor, seeds_by_key)
        remaining_refs = (ref for ref in dict.fromkeys(self._unvisited_refs + unclicked_refs) if ref not in pages)
        others = self._read_named_pages(limit_pages(remaining_refs, _PARAMETERS.unseeded_candidates), extractor)
        baseline_pages = self._read_named_pages(self._clicked.baseline_refs, extractor)
        for page in (*islice(others, _PARAMETERS.max_unseeded_pages), *baseline_pages):
            pages.setdefault(page.ref, SeededPage(page.candidates, []))
        return self._add_baseline_clicks(topic, pages), sum(click_counts[page.ref.key] for page in clicked)

    def read_clicked_pages(self, topic: str, page_format: PageFormat) -> list[SeededPage]:
        """Return entity pages with the clicks of `topic`."""
        seeds_by_key = defaultdict(list)
        for seed in self._read_clicks(topic=[topic], page_key=self.refs):
            seeds_by_key[seed.page_key].append(seed)
        pages = self._read_named_pages(self._clicked.select_compared_refs(topic), EntityNameExtractor(page_format))
        return [match_seeds(page.candidates, seeds_by_key[page.ref.key], self.url_equivalence) for page in pages]

    def read_further_pages(
        self, topic: str, known_pages: Sequence[SeededPage], page_format: PageFormat
    ) -> list[SeededPage]:
        """Return the best pages for the clicks of `topic` and of bare names, other than `known_pages`."""
        refs = self._clicked.select_further_refs(topic, {make_capture_key(page.page.url) for page in known_pages})
        pages = {page.ref: page.candidates for page in self._read_named_pages(refs, EntityNameExtractor(page_format))}
        clicks = defaultdict(list)
        for seed in self._read_clicks(topic=[topic, ""], page_key=[ref.key for ref in pages]):
            clicks[seed.page_key, seed.topic].append(seed)
        return [
            SeededPage(page, own.seeds, baseline_clicks=bare.seeds)
            for ref, page in pages.items()
            for own, bare in [(match_seeds(page, clicks[ref.key, name], self.url_equivalence) for name in (topic, ""))]
        ]

    def compute_click_rate_ratio(self, topic: str) -> float:
        """Return a lower bound of the follow-up clicks per visit for `topic`, relative to a query with no topic."""
        name, visit_counts = self._run.get_entity_pages_file(self._plan.pattern.id), Counter[str]()
        for visit in read_rows(self._run.store, name, EntityPage, topic=[topic, ""], page_key=self.refs):
            visit_counts[visit.topic] += visit.visit_count
        counts = [
            self._clicked.counts[topic].total(),
            self._clicked.counts[""].total(),
            visit_counts[topic],
            visit_counts[""],
        ]
        if not all(counts):
            return 0.0
        standard_error = math.sqrt(1 / counts[0] + 1 / counts[1])
        return counts[0] * counts[3] / (counts[1] * counts[2]) * math.exp(-2 * standard_error)

    def _read_clicks(self, **allowed_values: Iterable[str]) -> Iterator[Seed]:
        name = self._run.get_seeds_file(self._plan.pattern.id)
        return read_rows(self._run.store, name, Seed, origin=[SeedOrigin.CLICK], **allowed_values)

    def _add_baseline_clicks(self, topic: str, pages: Mapping[PageRef, SeededPage]) -> list[SeededPage]:
        if not self._clicked.baseline_refs:
            return list(pages.values())
        clicks: dict[str, list[Seed]] = {
            ref.key: [] for ref, page in pages.items() if page.candidates not in self._baseline_clicks
        }
        for seed in self._read_clicks(page_key=list(clicks)):
            clicks[seed.page_key].append(seed)
        results = []
        for ref, page in pages.items():
            if ref.key in clicks:
                matched = match_seeds(page.candidates, clicks[ref.key], self.url_equivalence)
                self._baseline_clicks[page.candidates] = matched.seeds
            others = [match for match in self._baseline_clicks[page.candidates] if match.topic != topic]
            results.append(page._replace(baseline_clicks=others))
        return results

    def _read_visits(self, **allowed_values: Iterable[str]) -> Iterator[EntityPage]:
        name = self._run.get_entity_pages_file(self._plan.pattern.id)
        return (row for row in read_rows(self._run.store, name, EntityPage, **allowed_values) if row.entity)

    def read_page(self, ref: PageRef, prefilter: EntityNameExtractor | None = None) -> Page | None:
        """Return None if `prefilter` excludes the page, or if it is unreadable, which its shard will report."""
        if ref.key in self._pages:
            return self._pages[ref.key]
        try:
            html = self.reader.read_html(ref)
            if prefilter and not prefilter.may_accept(html):
                return None
            page = html.parse()
        except PageError:
            return None
        if not self.is_cache_full:
            self._pages[ref.key] = page
            self._cached_bytes += ref.size
        return page

    def _read_named_pages(self, refs: Iterable[PageRef], extractor: EntityNameExtractor) -> Iterator[_NamedPage]:
        """Yield those of `refs` that are entity pages."""
        for ref in refs:
            named_page = self._named_pages.get(ref.key)
            if ref.key not in self._named_pages:
                page = self.read_page(ref, extractor)
                if page and (entity_key := make_entity_key(extractor.extract_name(page.root))):
                    named_page = _NamedPage(ref, CandidatePage(page), entity_key)
                if ref.key in self._pages or not named_page:
                    self._named_pages[ref.key] = named_page
            if named_page:
                yield named_page

    def _resolve_aliases(self, pages: Iterable[_NamedPage]) -> list[_NamedPage]:
        pages = list(pages)
        main_keys = self.entities.find_main_keys(page.entity_key for page in pages)
        return [page._replace(entity_key=main_keys.get(page.entity_key, page.entity_key)) for page in pages]

    def _scan_for_item_seeds(
        self, refs: list[PageRef], extractor: EntityNameExtractor, seeds_by_key: Mapping[str, list[Seed]]
    ) -> dict[PageRef, SeededPage]:
        """Return the first of `refs` on which a seed matches."""
        pages, batch, budget = dict[PageRef, SeededPage](), _PARAMETERS.scan_batch, _PARAMETERS.item_seeded_pages
        for start in range(0, min(len(refs), _PARAMETERS.max_scanned_pages), batch.max_pages):
            batch_refs = limit_pages(refs[start : start + batch.max_pages], batch)
            for page in self._resolve_aliases(self._read_named_pages(batch_refs, extractor)):
                if (seeded_page := self._match_page_seeds(page, seeds_by_key)).seeds:
                    pages[page.ref] = seeded_page
            exceeds_bytes = len(pages) >= budget.min_pages and sum(ref.size for ref in pages) > budget.max_bytes
            if len(pages) >= budget.max_pages or exceeds_bytes:
                break
        return pages

    def _match_page_seeds(self, page: _NamedPage, seeds_by_key: Mapping[str, list[Seed]]) -> SeededPage:
        seeds = [*seeds_by_key.get(key, ()) for key in (page.ref.key, page.entity_key)]
        return match_seeds(page.candidates, seeds, self.url_equivalence)

    def _learn_url_equivalence(self, extractor: EntityNameExtractor) -> UrlEquivalence:
        """Learn from the clicks of all topics on the pages that are first in their samples."""
        clicks, click_counts = defaultdict(list), Counter[str]()
        name = self._run.get_seeds_file(self._plan.pattern.id)
        for seed in read_rows(self._run.store, name, Seed, origin=[SeedOrigin.CLICK], page_key=self._visited_keys):
            clicks[seed.page_key].append(seed)
            click_counts[seed.page_key] += seed.weight
        refs = islice(self._clicked.select_shared_refs(click_counts), _PARAMETERS.shared_clicks.min_pages)
        return learn_click_equivalence(
            {p.candidates: clicks[p.ref.key] for p in self._read_named_pages(refs, extractor)}
        )
