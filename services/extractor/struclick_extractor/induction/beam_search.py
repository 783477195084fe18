"""Beam search for the rule with the highest score: its log-likelihood ratio minus its conditions' penalties."""

import math
from typing import NamedTuple

import numpy as np

from struclick_extractor.features.arrays import BoolArray, CountArray, FloatArray, NodeSet
from struclick_extractor.induction.baseline import Baseline
from struclick_extractor.induction.likelihood import ListModel
from struclick_extractor.induction.parameters import PARAMETERS, SearchSettings
from struclick_extractor.induction.training_set import Rule, TrainingSet

_PARAMETERS = PARAMETERS.search


class SearchObjective(NamedTuple):
    training: TrainingSet
    penalties: FloatArray
    baseline: Baseline
    baseline_probabilities: FloatArray
    allowed_nodes: NodeSet
    unexplained_seeds: BoolArray
    settings: SearchSettings = _PARAMETERS.main_list

    def select_nodes(self, rule: Rule) -> NodeSet:
        return self.training.select_nodes(rule) & self.allowed_nodes

    def find_hit_seeds(self, rule: Rule) -> BoolArray:
        return self.training.find_hit_seeds(self.select_nodes(rule)) & self.unexplained_seeds

    def compute_gain(self, nodes: NodeSet) -> float:
        """Return the log-likelihood ratio of `nodes` as a list."""
        model = ListModel(self.training, nodes & self.allowed_nodes, self.unexplained_seeds)
        sizes = model.count_nodes(model.full_set)
        probabilities = model.compute_probabilities(model.full_set, sizes, _PARAMETERS.decays)
        return float(_compute_gains(self, model, probabilities, sizes)[0])

    def compute_score(self, *rules: Rule) -> float:
        """Return the score of the union of `rules`. A shared condition is penalized once."""
        condition_indices = list(dict.fromkeys([*rule for rule in rules]))
        return self.compute_gain(self.training.select_nodes(*rules)) - float(self.penalties[condition_indices].sum())


class ScoredRule(NamedTuple):
    score: float
    rule: Rule


def find_best_rule(objective: SearchObjective, start: Rule = ()) -> ScoredRule:
    """Return the best extension of `start` found, or an empty rule if no condition covers enough seeds."""
    best, beam = ScoredRule(objective.compute_score(start) if start else -math.inf, start), [start]
    seen_selections: set[bytes] = set()
    for _ in range(_PARAMETERS.max_depth):
        candidates = sorted([*extend_rule(objective, rule) for rule in beam], key=_get_sort_key)
        if not candidates or candidates[0].score <= best.score:
            break
        best, beam = candidates[0], []
        for _, rule in candidates:
            selection = objective.select_nodes(rule).tobytes()
            if selection not in seen_selections:
                seen_selections.add(selection)
                beam.append(rule)
            if len(beam) == objective.settings.beam_width:
                break
    return best


def extend_rule(objective: SearchObjective, rule: Rule) -> list[ScoredRule]:
    """Return the best rules that add one condition to `rule`, best first."""
    training, penalties, settings = objective.training, objective.penalties, objective.settings
    nodes = objective.select_nodes(rule)
    model = ListModel(training, nodes, objective.unexplained_seeds)
    weights = training.seeds.weights[model.seed_indices]
    min_weight = settings.min_retained_share * weights.sum() * (1.0 if rule else 0.5)
    hits = training.seeds.find_condition_hits(nodes, len(penalties))[model.seed_indices].T
    eligible = np.flatnonzero((hits @ weights > min_weight) & (bool(rule) | ~training.is_negated))
    # Of the conditions that select the same nodes, keep the one with the lowest penalty.
    eligible = eligible[np.argsort(-penalties[eligible], kind="stable")]
    distinct = dict(zip(map(np.ndarray.tobytes, model.select_subsets(eligible)), eligible.tolist(), strict=True))
    if rule:
        distinct.pop(model.nodes.tobytes(), None)
    indices = np.array(sorted(distinct.values()), np.intp)
    sizes = model.count_nodes(model.select_subsets(indices))
    # Ranks are slow to compute, so they are used only for the best rules by each of a few estimates.
    best = set[int]()
    for exponent in _PARAMETERS.estimate_size_exponents:
        probabilities = model.estimate_probabilities(hits[indices], sizes, exponent)[None]
        estimates = _compute_gains(objective, model, probabilities, sizes, is_estimate=True) - penalties[indices]
        order = np.argsort(-estimates.round(3), kind="stable")
        best.update(order[: settings.beam_width + _PARAMETERS.extra_rescored_rules].tolist())
    indices, sizes = indices[sorted(best)], sizes[sorted(best)]
    by_decay = model.compute_probabilities(model.select_subsets(indices), sizes, _PARAMETERS.decays)
    scores = _compute_gains(objective, model, by_decay, sizes) - penalties[indices]
    scores -= penalties[list(rule)].sum()
    pairs = zip(scores.tolist(), indices.tolist(), strict=True)
    return sorted((ScoredRule(round(score, 3), (*rule, index)) for score, index in pairs), key=_get_sort_key)


def _compute_gains(
    objective: SearchObjective,
    model: ListModel,
    probabilities: FloatArray | CountArray,
    sizes: CountArray,
    is_estimate: bool = False,
) -> FloatArray:
    """Return each subset's log-likelihood ratio at its best share and decay, given P(node | list) by decay."""
    seeds, settings = objective.training.seeds, objective.settings
    ratios = probabilities / objective.baseline_probabilities[model.seed_indices].astype(probabilities.dtype)
    page_weights = np.bincount(seeds.pages, seeds.weights, sizes.shape[1])
    total_weight = page_weights.sum() if settings.is_on_every_page else (sizes > 0) @ page_weights
    gains = [
        np.log1p(ratios * (share / (1 - share))) @ seeds.weights[model.seed_indices]
        + math.log(1 - share) * total_weight
        for share in settings.list_shares[: 1 if is_estimate and settings.is_on_every_page else None]
    ]
    # Rounding keeps the choices independent of the processor's summation order.
    best_gains: FloatArray = np.max(gains, axis=(0, 1)).round(2)
    return best_gains


def _get_sort_key(candidate: ScoredRule) -> tuple[float, Rule]:
    return -candidate.score, candidate.rule
