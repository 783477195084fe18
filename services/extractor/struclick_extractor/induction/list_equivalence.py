"""Whether two sets of nodes are parts of one list, or a main list and a competing list.

Competing lists are clicked too: some searchers who ask for a film's director click on its cast. But the parts of one
list divide its clicks by their sizes on each page, while a competing list receives a small share whatever its size.
"""

import re
from collections.abc import Set
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from struclick_extractor.features.arrays import BoolArray, CountArray, FloatArray, NodeSet
from struclick_extractor.features.conditions import Condition, compute_penalty
from struclick_extractor.induction.contrast import compute_part_evidence
from struclick_extractor.induction.likelihood import compute_part_masses, fit_decay
from struclick_extractor.induction.parameters import PARAMETERS, EquivalenceFeatures
from struclick_extractor.induction.training_set import TrainingSet
from struclick_shared.text.intents import make_intent_key
from struclick_shared.text.names import split_words

_PARAMETERS = PARAMETERS.equivalence
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


class _SeedCoverage(NamedTuple):
    """For each seed: the set's size on the seed's page, and whether the set hits the seed."""

    sizes: FloatArray
    is_hit: BoolArray


def compute_same_list_log_odds(
    training: TrainingSet, main_nodes: NodeSet, other_nodes: NodeSet, intent_words: Set[str], prior: float
) -> float:
    """Return the log-odds that the two sets are one list. `prior` is the log-odds for sets with unrelated labels."""
    features = compute_equivalence_features(training, main_nodes, other_nodes, intent_words, prior)
    log_odds = sum(value * weight for value, weight in zip(features, _PARAMETERS.weights, strict=True))
    return log_odds + min(
        compute_part_evidence(training, main_nodes, other_nodes), _PARAMETERS.max_surplus_evidence - prior
    )


def compute_equivalence_features(
    training: TrainingSet, main_nodes: NodeSet, other_nodes: NodeSet, intent_words: Set[str], prior: float
) -> EquivalenceFeatures:
    """Return the features that apply to the sets' relation: alternative layouts, or equal, missing or other labels."""
    main, other = (_measure_coverage(training, nodes) for nodes in (main_nodes, other_nodes))
    weights = training.seeds.weights
    main_conditions = find_distinctive_conditions(training, main_nodes, other_nodes)
    other_conditions = find_distinctive_conditions(training, other_nodes, main_nodes)
    main_words, other_words = (_find_label_words(training, side) for side in (main_conditions, other_conditions))
    has_different_hrefs = all(any(test.is_href for test in side) for side in (main_conditions, other_conditions))
    if are_alternative_layouts(training, main_nodes, other_nodes):
        return EquivalenceFeatures(
            exclusive_page_evidence=_compute_exclusive_page_evidence(main, other, weights),
            alternative_label_agreement=1 if main_words & other_words else -1,
            has_different_hrefs=has_different_hrefs,
        )

    def compute_expected_shares(decay_nodes: NodeSet) -> FloatArray:
        """Return for each seed the share of its page's clicks on both sets that `other_nodes` gets as a part."""
        decay = fit_decay(training, decay_nodes)
        return compute_part_masses(training, main_nodes | other_nodes, other_nodes, decay)[training.seeds.pages]

    evidence = _compute_shared_page_evidence(main, other, weights, compute_expected_shares(main_nodes))
    features = EquivalenceFeatures(shared_page_evidence=evidence)
    common_labels = _find_common_labels(training, main_nodes, other_nodes)
    is_other_column = any(condition.kind == "position" and condition.tag == "td" for condition in main_conditions)
    if not (main_words and other_words) and not has_different_hrefs and not is_other_column:
        shares = compute_expected_shares(main_nodes if other.sizes.max() == 1 else main_nodes | other_nodes)
        click_ratio = _compute_click_ratio(main, other, weights, shares)
        is_lead_item = other.sizes.max() == 1 and click_ratio > _PARAMETERS.min_lead_click_ratio
        if not other_words and (is_lead_item or (not main_words and common_labels)):
            return EquivalenceFeatures(continuation=1 if click_ratio > _PARAMETERS.min_continuation_click_ratio else -1)
        return features._replace(is_unlabelled=1, unlabelled_prior=prior)

    shared_words = (main_words & other_words) - (_find_frequent_heading_words(training) - intent_words)
    if shared_words and not has_different_hrefs and (intent_words <= shared_words or not main_words & intent_words):
        features = features._replace(exclusive_page_evidence=_compute_exclusive_page_evidence(main, other, weights))
        if shared_words & intent_words:
            return features._replace(shares_intent_word=1)
        return features._replace(shares_other_word=1, shared_word_prior=prior)

    common_words = {*extract_condition_words(training, label) for label in common_labels}
    return features._replace(
        different_label_prior=prior,
        only_main_matches_intent=bool((main_words - common_words) & intent_words),
        other_matches_intent=not (has_different_hrefs or main_words & intent_words)
        and intent_words <= other_words | _find_common_words(training, main_nodes, other_nodes),
        has_different_hrefs=has_different_hrefs,
        has_no_common_label=not common_words and not training.has_baseline,
        exclusive_page_evidence=max(0.0, _compute_exclusive_page_evidence(main, other, weights))
        * training.has_baseline,
    )


def extract_condition_words(training: TrainingSet, condition: Condition) -> frozenset[str]:
    """Return the intent keys of the words in the label, class or attribute that `condition` tests."""
    if condition.is_negated or condition.kind in ("path", "tag", "position"):
        return frozenset()
    text = min(training.labels.spellings[condition]) if condition.kind == "label" else condition.value
    return _list_word_keys(text)


@lru_cache(maxsize=20_000)
def _list_word_keys(text: str) -> frozenset[str]:
    return frozenset(
        filter(None, (make_intent_key([word]) for word in split_words(_CAMEL_CASE_BOUNDARY.sub(" ", text))))
    )


def find_distinctive_conditions(training: TrainingSet, nodes: NodeSet, other_nodes: NodeSet) -> list[Condition]:
    """Return the positive conditions that most nodes of `nodes` satisfy and few nodes of `other_nodes` do."""
    is_frequent = compute_node_shares(training, nodes) > _PARAMETERS.min_distinctive_share
    is_rare_in_other = compute_node_shares(training, other_nodes) < _PARAMETERS.max_distinctive_other_share
    indices = np.flatnonzero(is_frequent & is_rare_in_other & ~training.is_negated)
    return [training.conditions[index] for index in indices]


def _measure_coverage(training: TrainingSet, nodes: NodeSet) -> _SeedCoverage:
    sizes = training.count_nodes(nodes)
    return _SeedCoverage(sizes[training.seeds.pages], training.find_hit_seeds(nodes))


def compute_node_shares(training: TrainingSet, nodes: NodeSet) -> CountArray:
    """Return the share of `nodes` that satisfy each condition."""
    shares: CountArray = training.count_by_condition(nodes) / max(training.count_nodes(nodes).sum(), 1.0)
    return shares


def _find_label_words(training: TrainingSet, conditions: list[Condition]) -> set[str]:
    """Return the words of the labels with the lowest penalty. The other labels may belong to a neighboring row."""
    penalties = {condition: compute_penalty(condition) for condition in conditions if condition.is_label}
    limit = min(penalties.values(), default=0.0) + _PARAMETERS.label_penalty_tolerance
    return {*extract_condition_words(training, label) for label, penalty in penalties.items() if penalty <= limit}


def _find_frequent_heading_words(training: TrainingSet) -> set[str]:
    """Return the words, such as "summary", that are in too many of a site's labels to relate two lists."""
    return {
        *extract_condition_words(training, condition)
        for condition in training.conditions
        if condition.kind == "word"
        and not condition.is_negated
        and len(training.labels.spellings[condition]) > _PARAMETERS.max_specific_word_spellings
    }


def _find_common_words(training: TrainingSet, main_nodes: NodeSet, other_nodes: NodeSet) -> set[str]:
    """Return the words of the labels and markup that the two sets have, and few other nodes."""
    sizes, size = (
        training.count_by_condition(main_nodes | other_nodes),
        training.count_nodes(main_nodes | other_nodes).sum(),
    )
    is_common = sizes > _PARAMETERS.min_common_label_share * np.maximum(size, training.condition_sizes.sum(axis=1))
    return {*extract_condition_words(training, training.conditions[index]) for index in np.flatnonzero(is_common)}


def _find_common_labels(training: TrainingSet, main_nodes: NodeSet, other_nodes: NodeSet) -> list[Condition]:
    """Return the labels of both sets, except the page's title."""
    shares = np.minimum(compute_node_shares(training, main_nodes), compute_node_shares(training, other_nodes))
    conditions = (training.conditions[index] for index in np.flatnonzero(shares > _PARAMETERS.min_common_label_share))
    return [condition for condition in conditions if condition.is_label and condition.locator.tag != "h1"]


def are_alternative_layouts(training: TrainingSet, main_nodes: NodeSet, other_nodes: NodeSet) -> bool:
    has_main, has_other = training.find_pages(main_nodes), training.find_pages(other_nodes)
    max_overlap = _PARAMETERS.max_alternative_overlap * min(has_main.sum(), has_other.sum())
    return bool((has_main & has_other).sum() <= max_overlap)


def _compute_click_ratio(main: _SeedCoverage, other: _SeedCoverage, weights: FloatArray, shares: FloatArray) -> float:
    """Return the seed weight of `other` relative to the `shares` that it would have as a part. Few seeds give 1."""
    weights, prior = (other.sizes > 0) * (main.is_hit | other.is_hit) * weights, _PARAMETERS.click_ratio_prior_weight
    main_rate = (weights @ main.is_hit + prior) / (weights @ (1 - shares) + prior)
    return float((weights @ (other.is_hit & ~main.is_hit) + prior) / (weights @ shares + prior) / main_rate)


def _compute_shared_page_evidence(
    main: _SeedCoverage, other: _SeedCoverage, weights: FloatArray, shares: FloatArray
) -> float:
    """Return the log-likelihood ratio of a part against a competing list, on the pages that have both sets."""
    seeds = (main.sizes > 0) & (other.sizes > 0) & (main.is_hit ^ other.is_hit)
    is_hit, weights = other.is_hit[seeds], weights[seeds]
    masses = np.c_[list(_PARAMETERS.part_click_ratios)] * shares[seeds]
    as_part = _compute_log_likelihood(masses / (masses + 1 - shares[seeds]), is_hit, weights)
    return as_part - _compute_log_likelihood(np.c_[list(_PARAMETERS.competitor_shares)], is_hit, weights)


def _compute_exclusive_page_evidence(main: _SeedCoverage, other: _SeedCoverage, weights: FloatArray) -> float:
    """Return the same ratio on the pages that have only `other`, where a part receives the whole list's share."""
    main_share = np.clip(weights[main.is_hit].sum() / weights[main.sizes > 0].sum(), *_PARAMETERS.main_share_range)
    seeds = (main.sizes == 0) & (other.sizes > 0)
    is_hit, weights = other.is_hit[seeds], weights[seeds]
    as_competitor = _compute_log_likelihood(np.c_[list(_PARAMETERS.exclusive_competitor_shares)], is_hit, weights)
    as_competitor -= _PARAMETERS.exclusive_click_penalty * float(weights @ is_hit)
    return _compute_log_likelihood(np.array([[main_share]]), is_hit, weights) - as_competitor


def _compute_log_likelihood(hit_probabilities: FloatArray, is_hit: BoolArray, weights: FloatArray) -> float:
    """Return the log of the likelihood of `is_hit`, averaged over the rows (hypotheses) of `hit_probabilities`."""
    by_hypothesis = np.log(np.where(is_hit, hit_probabilities, 1 - hit_probabilities)) @ weights
    return float(np.logaddexp.reduce(by_hypothesis) - np.log(len(by_hypothesis)))
