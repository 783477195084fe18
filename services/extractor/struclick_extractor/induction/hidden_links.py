"""Lists whose links are in comments, in embedded JSON or in `onclick`, where a browser's scripts would find them."""

from collections import defaultdict
from collections.abc import Sequence
from copy import replace

from struclick_extractor.features.candidate_nodes import CandidatePage
from struclick_extractor.induction.evaluation import TopicSample
from struclick_extractor.induction.seed_matching import SeededPage, match_seeds
from struclick_shared.models.seed import Seed
from struclick_shared.models.wrapper import WrapperReport, make_wrapper, parse_rule
from struclick_shared.pages.embedded import build_document
from struclick_shared.urls.archives import make_capture_key

_MIN_MATCHED_FRACTION = 0.6
_MIN_GAIN = 0.3
"""As a fraction of the clicks."""


def expand_pages(pages: Sequence[SeededPage], seeds: Sequence[Seed], click_count: int) -> Sequence[SeededPage]:
    """Return the expanded trees of `pages` if many of `click_count` clicks are links only there, or else `pages`."""
    if (matched_count := _count_matches(pages)) >= _MIN_MATCHED_FRACTION * click_count:
        return pages
    seeds_by_page = defaultdict(list)
    for seed in seeds:
        seeds_by_page[seed.page_key].append(seed)
    expanded = [
        match_seeds(CandidatePage(build_document(page, "expanded")), seeds_by_page[make_capture_key(page.url)])
        for page in (seeded.page for seeded in pages)
    ]
    return expanded if _count_matches(expanded) >= matched_count + _MIN_GAIN * click_count else pages


def set_source(reports: Sequence[WrapperReport], sample: TopicSample) -> list[WrapperReport]:
    """Return `reports` with wrappers that read the tree on which they were learned."""
    if not any(page.page.source == "expanded" for page in sample.pages[:1]):
        return list(reports)
    rules = (replace(parse_rule(report.wrapper.rule_text), source="expanded") for report in reports)
    wrappers = (make_wrapper(sample.topic, sample.pattern, rule.rule_text) for rule in rules)
    return [replace(report, wrapper=wrapper) for report, wrapper in zip(reports, wrappers, strict=True)]


def _count_matches(pages: Sequence[SeededPage]) -> int:
    return sum(seed.clicks for page in pages for seed in page.seeds)
