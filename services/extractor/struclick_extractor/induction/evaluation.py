"""Learning and scoring of one topic's wrappers on one pattern, with the reason for each one that is dropped."""

from collections.abc import Callable, Sequence
from copy import replace
from itertools import islice
from typing import NamedTuple

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.features.matrix import FeatureMatrix
from struclick_extractor.induction import tag_paths
from struclick_extractor.induction.abstention import assess_list
from struclick_extractor.induction.contrast import compare_with_bare_names
from struclick_extractor.induction.item_rule import complete_link_rule
from struclick_extractor.induction.learner import LearnedList, learn_lists
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.seed_matching import SeededPage
from struclick_extractor.induction.training_set_builder import build_training_set, list_seed_nodes
from struclick_shared.models.correction import XPathCorrection
from struclick_shared.models.pattern import Pattern
from struclick_shared.models.request import Method
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.models.topic import parse_topic
from struclick_shared.models.wrapper import (
    WrapperDecision,
    WrapperReport,
    WrapperScore,
    WrapperStatus,
    make_wrapper,
)
from struclick_shared.text.wordings import list_content_words

_PARAMETERS = PARAMETERS.evaluation
_MAX_REPORTED_RARE_PATHS = 6
_MAX_SAMPLE_NAMES = 6


class TopicSample(NamedTuple):
    topic: str
    pattern: Pattern
    round: int
    pages: Sequence[SeededPage]
    click_rate_ratio: float = 0.0
    """The topic's follow-up clicks per visit, relative to those after a bare name."""
    read_further_pages: Callable[[], Sequence[SeededPage]] = list
    """Returns more pages with clicks, for a decision that `pages` leave open."""

    @property
    def weight(self) -> float:
        return sum(seed.weight for page in self.pages for seed in page.seeds)

    @property
    def is_learnable(self) -> bool:
        return sum(bool(page.seeds) for page in self.pages) >= 2


def build_shared_features(samples: Sequence[TopicSample]) -> FeatureMatrix:
    return FeatureMatrix({sample.topic: list_seed_nodes(sample.pages) for sample in samples if sample.is_learnable})


def learn_wrappers(
    sample: TopicSample,
    get_features: Callable[[], FeatureMatrix],
    method: Method,
    rejections: Sequence[XPathCorrection],
) -> list[WrapperReport]:
    """Return the best wrapper, then its competing lists and the rejected wrappers. The paper's method returns many."""
    rejected_xpaths = [rejection.xpath for rejection in rejections]
    rejected = [score_xpath(sample, xpath, WrapperStatus.REJECTED) for xpath in rejected_xpaths]
    if not sample.is_learnable:
        return rejected
    if not method.conditions:
        return [report for report in _learn_tag_paths(sample) if report.wrapper.xpath not in rejected_xpaths] + rejected
    selectors = map(ItemSelector, rejected_xpaths)
    rejected_nodes = {*selector.select_nodes(page.page) for selector in selectors for page in sample.pages}
    intent_words = list_content_words(parse_topic(sample.topic).intent)
    training = build_training_set(get_features(), sample.topic, sample.pages, rejected_nodes)
    lists = learn_lists(training, intent_words, method.unions)
    competing = [score_xpath(sample, competitor.xpath, WrapperStatus.COMPETING) for competitor in lists[1:]]
    return [_evaluate_list(sample, lists[0]), *competing, *rejected] if lists else rejected


def score_xpath(sample: TopicSample, xpath: str, status: WrapperStatus = WrapperStatus.SELECTED) -> WrapperReport:
    """Return a report with the seeds that `xpath` hits when lxml evaluates it on the sample's pages."""
    selector = ItemSelector(xpath)
    hits, names = [], list[str]()
    for page in sample.pages:
        if page.seeds and (nodes := set(page.select_nodes(selector))):
            hits += [seed for seed in page.seeds if not nodes.isdisjoint(seed.links)]
            if len(names) < _MAX_SAMPLE_NAMES:
                names += [
                    item.name
                    for item in selector.read_items(page.page, page.select_nodes(selector)[:_MAX_SAMPLE_NAMES])[:2]
                ]
    wrapper = make_wrapper(sample.topic, sample.pattern, xpath)
    score = WrapperScore(
        round=sample.round,
        click_count=sum(seed.clicks for seed in hits),
        item_seed_count=sum(seed.origin is not SeedOrigin.CLICK for seed in hits),
        seed_coverage=round(sum(seed.weight for seed in hits) / max(sample.weight, 1e-9), 3),
        sample_names=tuple(names),
    )
    return WrapperReport(wrapper=wrapper, score=score, decision=WrapperDecision(status=status))


def _evaluate_list(sample: TopicSample, learned: LearnedList) -> WrapperReport:
    if learned.fit.evidence > _PARAMETERS.chance_evidence:
        learned = learned._replace(xpath=complete_link_rule(learned.xpath, sample.pages).rule_text)
    report = score_xpath(sample, learned.xpath)
    status, score = assess_list(learned, report.score, sample.weight, sample.click_rate_ratio)
    is_open = _PARAMETERS.min_open_log_odds < score.intent_log_odds < _PARAMETERS.max_open_log_odds
    if is_open and learned.contrast and learned.contrast.has_bare_names and (pages := sample.read_further_pages()):
        learned = learned._replace(
            contrast=compare_with_bare_names([*sample.pages, *pages], ItemSelector(learned.xpath)) or learned.contrast
        )
        status, score = assess_list(learned, report.score, sample.weight, sample.click_rate_ratio)
    if status is not WrapperStatus.BELOW_BASELINE and _is_repeated_list(sample, learned.xpath):
        status = WrapperStatus.BOILERPLATE
    return replace(report, score=score).set_status(status)


def _is_repeated_list(sample: TopicSample, xpath: str) -> bool:
    selector = ItemSelector(xpath)
    lists: list[tuple[str, ...]] = []
    for page in sample.pages[: _PARAMETERS.compared_pages]:
        if urls := tuple(item.urls[0] for item in selector.read_items(page.page, page.select_nodes(selector))):
            lists.append(urls)
        if len(set(lists)) >= tag_paths.MIN_UNIQUENESS * _PARAMETERS.compared_pages:
            return False
    return len(set(lists)) == 1 or tag_paths.compute_uniqueness(lists) < tag_paths.MIN_UNIQUENESS


def _learn_tag_paths(sample: TopicSample) -> list[WrapperReport]:
    coverages = tag_paths.compute_coverages([seed.links for page in sample.pages for seed in page.seeds])
    rare_xpaths = [xpath for xpath, coverage in coverages.items() if coverage < tag_paths.MIN_COVERAGE]
    reports = []
    for selector in map(ItemSelector, islice(coverages, len(coverages) - len(rare_xpaths))):
        items = [*selector.select_items(page.page) for page in sample.pages]
        columns = [item.name for item in items], [item.urls[0] for item in items]
        is_unique = min(map(tag_paths.compute_uniqueness, columns)) >= tag_paths.MIN_UNIQUENESS
        status = WrapperStatus.SELECTED if is_unique else WrapperStatus.LOW_UNIQUENESS
        report = score_xpath(sample, selector.rule_text, status)
        reports.append(replace(report, score=replace(report.score, confidence=report.score.seed_coverage)))
    rare_xpaths = rare_xpaths[:_MAX_REPORTED_RARE_PATHS]
    return reports + [score_xpath(sample, xpath, WrapperStatus.LOW_COVERAGE) for xpath in rare_xpaths]
