"""Learning of the baseline's popular lists, and the search for the list that a topic adds to the baseline."""

from collections.abc import Iterator, Set
from copy import replace

import numpy as np

from struclick_extractor.features.arrays import FloatArray, NodeSet
from struclick_extractor.induction.baseline import Baseline, PopularList
from struclick_extractor.induction.beam_search import SearchObjective, find_best_rule
from struclick_extractor.induction.contrast import compare_with_baseline, compute_part_evidence, compute_surplus_loss
from struclick_extractor.induction.intent_labels import is_labelled_with_intent
from struclick_extractor.induction.likelihood import fit_decay
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.training_set import Rule, SeedMatrix, TrainingSet

_PARAMETERS = PARAMETERS.baseline


def apply_baseline(objective: SearchObjective, intent_words: Set[str]) -> tuple[SearchObjective, list[NodeSet]]:
    """Return `objective` with the learned baseline, and the nodes of the baseline's popular lists.

    The list with the topic's largest surplus of clicks leaves the baseline, so that all its clicks show where it ends.
    """
    training = objective.training
    if not training.conditions or not training.has_baseline:
        return objective, []
    lists, popular_rules = find_popular_lists(training)
    popular_nodes = [popular.nodes for popular in lists]

    def compute_evidence(nodes: NodeSet) -> float:
        if not (contrast := compare_with_baseline(training, nodes, popular_nodes)):
            return 0.0
        has_label = contrast.allows_intent and is_labelled_with_intent(training, nodes, intent_words)
        return max(contrast.evidence, 0.0) + _PARAMETERS.label_evidence if has_label else contrast.evidence

    candidates = [(nodes, compute_evidence(nodes)) for nodes in popular_nodes]
    for rule in _find_surplus_rules(objective):
        nodes = training.select_nodes(rule)
        candidates.append((nodes, compute_evidence(nodes) - objective.penalties[list(rule)].sum()))
    objective = objective._replace(settings=PARAMETERS.search.minority_list)
    if lists:
        nodes, evidence = max(candidates, key=lambda candidate: candidate[1])
        if evidence < _PARAMETERS.min_locating_evidence:
            # Too few clicks may hide a surplus, which is likeliest on the list that the topic's searchers click most.
            nodes = max((nodes for nodes, _ in candidates), key=objective.compute_gain)
        baseline = Baseline(training, list(_remove_list(training, lists, nodes)))
        probabilities = baseline.fit_probabilities(objective.unexplained_seeds)
        # The baseline's clicks have confirmed the extent of a popular list already.
        penalties = objective.penalties.copy()
        penalties[list({*rule for rule in popular_rules if len(rule) == 1})] -= _PARAMETERS.popular_condition_bonus
        objective = objective._replace(penalties=penalties, baseline=baseline, baseline_probabilities=probabilities)
    return objective, popular_nodes


def find_popular_lists(training: TrainingSet) -> tuple[list[PopularList], list[Rule]]:
    """Add the best list to the baseline's mixture, for as long as one explains its clicks significantly better."""
    penalties, all_nodes = training.penalties, training.all_nodes
    training, lists = replace(training, seeds=training.baseline_seeds), list[PopularList]()
    all_seeds = np.ones(len(training.seeds.weights), bool)
    baseline, rules = Baseline(training), []
    for _ in range(_PARAMETERS.max_popular_lists):
        probabilities, settings = baseline.fit_probabilities(all_seeds), PARAMETERS.search.popular_list
        score, rule = find_best_rule(
            SearchObjective(training, penalties, baseline, probabilities, all_nodes, all_seeds, settings)
        )
        if score < _PARAMETERS.min_popular_list_score:
            break
        lists.append(PopularList(nodes := training.select_nodes(rule), fit_decay(training, nodes)))
        rules.append(rule)
        baseline = Baseline(training, lists)
    max_weights = _PARAMETERS.max_weight_factor * baseline.fit_weights(all_seeds)[-len(lists) :]
    pairs = zip(lists, max_weights.tolist(), strict=False)
    return [popular._replace(max_weight=weight) for popular, weight in pairs], rules


def _remove_list(training: TrainingSet, lists: list[PopularList], nodes: NodeSet) -> Iterator[PopularList]:
    """Yield what remains of each of `lists` without `nodes`, if the clicks show that it is another list."""
    contrast = compare_with_baseline(training, nodes, [popular.nodes for popular in lists])
    weights = training.seeds.weights * training.find_hit_seeds(nodes)
    for popular in lists:
        remainder = popular.nodes & ~nodes
        if weights @ training.find_hit_seeds(remainder) > _PARAMETERS.min_duplicate_share * weights.sum():
            continue  # Such as the first items of a list, which the page also mentions elsewhere.
        if (contrast and not contrast.is_popular) or compute_part_evidence(training, nodes, remainder) < 0:
            yield popular._replace(nodes=remainder)


def narrow_to_surplus(objective: SearchObjective, rule: Rule) -> Rule:
    """Return the part of `rule` that has all of the topic's surplus, if the remainder is only a popular list."""
    training = objective.training
    if not training.has_baseline or not (narrower := next(_find_surplus_rules(objective, rule), None)):
        return rule
    nodes, part_nodes = training.select_nodes(rule), training.select_nodes(narrower)
    is_diluted = compute_surplus_loss(training, part_nodes, nodes & ~part_nodes) > _PARAMETERS.min_dilution_loss
    return narrower if is_diluted else rule


def _find_surplus_rules(objective: SearchObjective, rule: Rule = ()) -> Iterator[Rule]:
    """Yield ever narrower rules whose share of the topic's clicks most exceeds their share of the baseline's."""
    training, best_score = objective.training, 0.0
    for _ in range(_PARAMETERS.max_surplus_depth):
        nodes = training.select_nodes(rule)
        own, other = (_count_hits(training, seeds, nodes) for seeds in (training.seeds, training.baseline_seeds))
        scores = _compute_rate_differences(*own, *other) - objective.penalties - objective.penalties[list(rule)].sum()
        index = int(scores.round(3).argmax())
        if scores[index] <= best_score:
            return
        rule, best_score = (*rule, index), scores[index]
        yield rule


def _count_hits(training: TrainingSet, seeds: SeedMatrix, nodes: NodeSet) -> tuple[FloatArray, float]:
    """Return the seed weight on `nodes` that satisfies each condition, and the total seed weight."""
    return seeds.weights @ seeds.find_condition_hits(nodes, len(training.conditions)), float(seeds.weights.sum())


def _compute_rate_differences(hits: FloatArray, total: float, other_hits: FloatArray, other_total: float) -> FloatArray:
    """Return `compute_rate_difference` for arrays."""

    def compute_log_likelihood(counts: FloatArray, count_total: float) -> FloatArray:
        outcomes = np.maximum([counts, count_total - counts], 1e-9)
        return np.asarray((outcomes * np.log(outcomes / count_total)).sum(axis=0))

    ratios = compute_log_likelihood(hits, total) + compute_log_likelihood(other_hits, other_total)
    ratios -= compute_log_likelihood(hits + other_hits, total + other_total)
    return np.copysign(ratios, hits / total - other_hits / other_total)
