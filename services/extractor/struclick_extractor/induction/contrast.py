"""The test of whether a topic's searchers click a list more often than other searchers do.

It compares two observed click rates, so it remains valid where the baseline's mixture fits the clicks badly.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.features.arrays import BoolArray, FloatArray, NodeSet
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.seed_matching import SeededPage
from struclick_extractor.induction.training_set import SeedMatrix, TrainingSet
from struclick_shared.statistics import ClickRate, compute_rate_difference, compute_surplus_evidence

_PARAMETERS = PARAMETERS.baseline


class Contrast(NamedTuple):
    """The clicks on a list, among the clicks on the pages that have it. Counts are corrected for overdispersion."""

    topic: ClickRate
    baseline: ClickRate
    has_bare_names: bool

    @property
    def evidence(self) -> float:
        return compute_surplus_evidence(self.topic, self.baseline)

    @property
    def difference(self) -> float:
        return compute_rate_difference(self.topic, self.baseline)

    @property
    def allows_intent(self) -> bool:
        """False if the topic's searchers seldom click the list, or significantly less often than others."""
        is_frequent = self.topic.rate >= _PARAMETERS.min_labelled_rate or not self.is_popular
        is_frequent |= self.difference > _PARAMETERS.min_claim_evidence
        return is_frequent and self.difference > -_PARAMETERS.min_significant_difference

    @property
    def is_uninformative(self) -> bool:
        """True if the baseline has few clicks to compare, and they do not favor the list."""
        return self.baseline.total < _PARAMETERS.min_clicks and not self.is_popular

    @property
    def is_popular(self) -> bool:
        """True if other searchers click the list often too."""
        return self.baseline.rate >= _PARAMETERS.min_popular_rate_ratio * self.topic.rate


def _compare_exclusive_rates(training: TrainingSet, nodes: NodeSet, ignored_nodes: NodeSet) -> Contrast | None:
    """Ignore every click on a URL of `ignored_nodes`, even if `nodes` has that URL too."""
    is_compared = _select_baseline_seeds(training, nodes)
    return _compare_seeds(training, is_compared, nodes, lambda seeds: seeds.find_hits(ignored_nodes))


def compare_with_baseline(training: TrainingSet, nodes: NodeSet, popular_lists: list[NodeSet]) -> Contrast | None:
    """Return None if the baseline has too few clicks.

    Other intents' clicks are comparable with the topic's only without the lists that those intents want.
    """
    seeds, is_compared = training.baseline_seeds, _select_baseline_seeds(training, nodes)
    ignored_nodes = np.zeros_like(nodes)
    for other_nodes in popular_lists if seeds.topic_ids[is_compared].any() else ():
        if not has_overlap(seeds, other_nodes, nodes):
            ignored_nodes |= other_nodes
    return _compare_seeds(
        training, is_compared, nodes, lambda side: side.find_hits(ignored_nodes) & ~side.find_hits(nodes)
    )


def _select_baseline_seeds(training: TrainingSet, nodes: NodeSet) -> BoolArray:
    """Return the clicks after bare names, unless they are few and the other intents have more."""
    seeds = training.baseline_seeds
    is_bare: BoolArray = seeds.topic_ids == 0
    if (bare_count := seeds.click_counts @ is_bare) >= _PARAMETERS.min_bare_name_clicks:
        return is_bare
    # An intent that has most of its clicks on the list may be another wording of the topic.
    is_other = ~is_bare & (_compute_topic_rates(seeds, nodes, training.find_pages(nodes))[seeds.topic_ids] < 0.5)
    return is_other if seeds.click_counts @ is_other > bare_count else is_bare


def _compare_seeds(
    training: TrainingSet, is_compared: BoolArray, nodes: NodeSet, find_ignored: Callable[[SeedMatrix], BoolArray]
) -> Contrast | None:
    has_list, seeds, others = training.find_pages(nodes), training.seeds, training.baseline_seeds
    if others.click_counts @ is_compared < _PARAMETERS.min_clicks:
        return None
    own_counts = _count_by_page(seeds, seeds.is_click & ~find_ignored(seeds), nodes, has_list)
    other_counts = _count_by_page(others, is_compared & ~find_ignored(others), nodes, has_list)
    return _compare_counts(np.array([own_counts, other_counts]), not others.topic_ids[is_compared].any())


def compare_with_bare_names(pages: Iterable[SeededPage], selector: ItemSelector) -> Contrast | None:
    """Return the contrast of the links that `selector` selects. It needs no feature matrix, so `pages` can be many."""
    counts = [
        [
            (sum(s.clicks for s in seeds if not links.isdisjoint(s.links)), sum(s.clicks for s in seeds))
            for seeds in sides
        ]
        for page in pages
        if (links := set(page.select_nodes(selector)))
        for sides in [(page.seeds, [seed for seed in page.baseline_clicks if not seed.topic])]
    ]
    return _compare_counts(np.array(counts, float).reshape(-1, 2, 2).transpose(1, 2, 0), has_bare_names=True)


def _compare_counts(counts: FloatArray, has_bare_names: bool) -> Contrast | None:
    """`counts` is by side (the topic, then the baseline), by kind (hits, then all clicks) and by page."""
    # No single page may dominate.
    counts = counts * (_PARAMETERS.max_page_clicks / np.maximum(counts[:, 1:], _PARAMETERS.max_page_clicks))
    (hits, totals), (other_hits, other_totals) = counts
    if other_totals.sum() < _PARAMETERS.min_list_page_clicks or not totals.any():
        return None
    own, other = (counts.sum(axis=2) / _estimate_dispersion(hits, totals, other_hits, other_totals)).tolist()
    return Contrast(ClickRate(*own), ClickRate(*other), has_bare_names)


def has_overlap(seeds: SeedMatrix, nodes: NodeSet, other_nodes: NodeSet) -> bool:
    """Return True if many of the seeds on `nodes` are also on `other_nodes`."""
    weights = seeds.weights * seeds.find_hits(nodes)
    return bool(weights @ seeds.find_hits(other_nodes) > _PARAMETERS.max_other_list_overlap * weights.sum())


def compute_part_evidence(training: TrainingSet, main_nodes: NodeSet, part_nodes: NodeSet) -> float:
    """Return the baseline's evidence that `part_nodes` belongs to the list `main_nodes`, in nats.

    A part owes its clicks to the intent: other searchers click it less, and no other intent wants it.
    """
    if not (part := _compare_exclusive_rates(training, part_nodes, main_nodes)):
        return 0.0
    if (claim := compute_claim_evidence(training, part_nodes, main_nodes)) > _PARAMETERS.min_claim_evidence:
        return max(
            _PARAMETERS.other_intent_evidence, _PARAMETERS.claim_weight * (_PARAMETERS.min_claim_evidence - claim)
        )
    if (loss := compute_surplus_loss(training, main_nodes, part_nodes)) > _PARAMETERS.min_significant_difference:
        return _PARAMETERS.other_intent_evidence - loss
    main = _compare_exclusive_rates(training, main_nodes, part_nodes)
    if main and part.difference < _PARAMETERS.min_significant_difference:
        # If the sets are one list, the topic's searchers divide their clicks between them as other searchers do.
        own, baseline = (
            ClickRate(some.hits, some.hits + rest.hits) for some, rest in zip(part[:2], main[:2], strict=True)
        )
        if (difference := compute_rate_difference(own, baseline)) < -_PARAMETERS.min_division_difference:
            return 2 * difference
    return max(part.difference, 0.0)


def compute_surplus_loss(training: TrainingSet, main_nodes: NodeSet, part_nodes: NodeSet) -> float:
    """Return by how many nats adding `part_nodes` lowers the surplus of `main_nodes` below half of its value."""
    alone, union = (compare_with_baseline(training, nodes, []) for nodes in (main_nodes, main_nodes | part_nodes))
    return alone.difference / 2 - union.difference if alone and union else 0.0


def is_foreign_list(training: TrainingSet, nodes: NodeSet, main_nodes: NodeSet) -> bool:
    return compute_claim_evidence(training, nodes, main_nodes) > _PARAMETERS.min_significant_difference


def compute_claim_evidence(training: TrainingSet, nodes: NodeSet, main_nodes: NodeSet) -> float:
    """Return the evidence that another intent prefers `nodes` to `main_nodes`, more than the topic does, in nats."""
    has_list, seeds, others = training.find_pages(nodes), training.seeds, training.baseline_seeds
    weights, counts = seeds.weights * has_list[seeds.pages], others.click_counts * has_list[others.pages]
    own_total = weights @ seeds.find_hits(nodes | main_nodes)
    own = ClickRate(own_total - weights @ seeds.find_hits(main_nodes), own_total)
    hits, main_hits, union_hits = (
        np.bincount(others.topic_ids, counts * others.find_hits(selection), 1).tolist()
        for selection in (nodes, main_nodes, nodes | main_nodes)
    )
    bare_rate, *rates = map(ClickRate, hits, np.bincount(others.topic_ids, counts, 1).tolist(), strict=True)
    differences = [
        # An intent that only shares the habits of all searchers claims no list.
        min(
            compute_rate_difference(ClickRate(rate.hits, union_hits[topic_id]), own),
            compute_rate_difference(rate, bare_rate) if bare_rate.total >= _PARAMETERS.min_clicks else math.inf,
        )
        for topic_id, rate in enumerate(rates, 1)
        if rate.hits > main_hits[topic_id]
        and rate.rate >= _PARAMETERS.min_claimant_rate
        and own.rate < _PARAMETERS.max_claimed_share
    ]
    return max([0.0, *differences])


def _compute_topic_rates(seeds: SeedMatrix, nodes: NodeSet, has_list: BoolArray) -> FloatArray:
    weights = seeds.weights * has_list[seeds.pages]
    hits, totals = (np.bincount(seeds.topic_ids, values) for values in (weights * seeds.find_hits(nodes), weights))
    return hits / np.maximum(totals, 1e-9)


def _count_by_page(
    seeds: SeedMatrix, seed_filter: BoolArray, nodes: NodeSet, has_list: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """Return each page's clicks on `nodes` and in all."""
    is_hit = seeds.find_hits(nodes)
    counts = seeds.click_counts * (seed_filter & has_list[seeds.pages])
    hits, totals = (np.bincount(seeds.pages, values, len(has_list)) for values in (counts * is_hit, counts))
    return hits, totals


def _estimate_dispersion(
    hits: FloatArray, totals: FloatArray, other_hits: FloatArray, other_totals: FloatArray
) -> float:
    """Return the variance of the rates' difference across pages, relative to that of independent clicks."""
    residuals, binomial_variance = [], 0.0
    for side_hits, side_totals in ((hits, totals), (other_hits, other_totals)):
        total = side_totals.sum()
        residuals.append((side_hits - side_totals * side_hits.sum() / total) / total)
        rate = (side_hits.sum() + 0.5) / (total + 1)
        binomial_variance += rate * (1 - rate) / total
    return max(1.0, math.fsum((residuals[0] - residuals[1]) ** 2) / binomial_variance)
