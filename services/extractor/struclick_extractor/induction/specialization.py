"""Passes that narrow a rule, so that it excludes competing lists and stays correct on pages without seeds."""

from collections.abc import Set

import numpy as np

from struclick_extractor.features.arrays import BoolArray, CountArray, FloatArray, NodeSet
from struclick_extractor.features.conditions import Condition
from struclick_extractor.induction.beam_search import SearchObjective, extend_rule, find_best_rule
from struclick_extractor.induction.contrast import is_foreign_list
from struclick_extractor.induction.list_equivalence import (
    are_alternative_layouts,
    compute_node_shares,
    compute_same_list_log_odds,
    extract_condition_words,
)
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.training_set import NodeCounter, Rule, TrainingSet

_PARAMETERS = PARAMETERS.refinement
PROHIBITIVE_PENALTY = 1000


def exclude_competing_lists(objective: SearchObjective, rule: Rule, intent_words: Set[str]) -> Rule:
    """Add conditions that exclude competing lists. The search prefers to include them, as they explain more seeds."""
    training, seeds = objective.training, objective.training.seeds
    for _ in range(_PARAMETERS.max_splits):
        nodes = training.select_nodes(rule)
        shares = seeds.weights @ seeds.find_condition_hits(nodes, len(training.conditions))
        shares /= training.find_hit_seeds(nodes) @ seeds.weights
        labels = (training.conditions[index] for index in rule if training.conditions[index].is_label)
        label_words = {*extract_condition_words(training, label) for label in labels}
        titles, sizes = [i for i in rule if training.is_title[i]], training.condition_sizes.sum(axis=1)
        splits: dict[bytes, tuple[float, bool, float, int]] = {}
        for index in sorted(_find_split_conditions(training, shares, intent_words), key=objective.penalties.item):
            retained, condition = nodes & training.condition_nodes[index], training.conditions[index]
            is_new = not condition.is_label or not extract_condition_words(training, condition) <= label_words
            # An enclosing section's heading does not divide a list that has its own title.
            is_new &= not training.is_title[index] or sizes[index] <= min(sizes[titles], default=np.inf)
            is_intent = _is_intent_label(training, index, intent_words)
            if is_new and (is_intent or retained.tobytes() not in splits) and _is_stable_split(training, nodes, index):
                # A heading is free, because `anchor_rule` would add one anyway.
                penalty = 0.0 if condition.is_heading or is_intent else float(objective.penalties[index])
                prior = _PARAMETERS.split_prior
                log_odds = compute_same_list_log_odds(training, retained, nodes & ~retained, intent_words, prior)
                cost = max(log_odds + penalty, _PARAMETERS.decisive_split_log_odds)
                cost = -np.inf if is_intent and cost < 0 else cost  # The intent's own label shows which side to keep.
                splits[retained.tobytes()] = cost, not training.is_title[index], -round(shares[index], 3), index
        log_odds, *_, index = min(splits.values(), default=(0.0, False, 0.0, 0))
        if log_odds >= 0:
            break
        rule = (*rule, index)
    return rule


def exclude_foreign_sections(training: TrainingSet, rule: Rule) -> Rule:
    """Add a negated heading for each section of the rule's nodes that another intent asks for."""
    for _ in range(_PARAMETERS.max_splits):
        nodes, weights = training.select_nodes(rule), training.seeds.weights
        hits = weights @ training.seeds.find_condition_hits(nodes, len(training.conditions))
        min_hits = _PARAMETERS.min_retained_seed_share * (weights @ training.find_hit_seeds(nodes))
        sizes = training.count_by_condition(nodes)
        max_size = (1 - _PARAMETERS.min_foreign_section_share) * training.count_nodes(nodes).sum()
        indices = np.flatnonzero(training.is_label & training.is_negated & (hits > min_hits) & (sizes < max_size))
        for index in sorted(indices.tolist(), key=lambda index: (-hits[index].round(3), sizes[index])):
            retained = nodes & training.condition_nodes[index]
            if is_foreign_list(training, nodes & ~retained, retained):
                rule = (*rule, index)
                break
        else:
            break
    return rule


def _is_own_label(training: TrainingSet, index: int, nodes: NodeSet, wider_nodes: NodeSet) -> bool:
    """Return True if condition `index` is a label of the list `nodes`, and no label of `wider_nodes` is as narrow."""
    is_label, label_sizes = (
        training.is_label & ~training.is_negated,
        training.condition_sizes @ training.find_pages(nodes),
    )
    is_common = is_label & (compute_node_shares(training, wider_nodes & ~nodes) >= _PARAMETERS.min_common_label_share)
    is_common &= compute_node_shares(training, nodes) >= _PARAMETERS.min_common_label_share
    return bool(
        is_label[index]
        and training.count_nodes(nodes).sum() >= _PARAMETERS.min_label_coverage * label_sizes[index]
        and (label_sizes[is_common] > _PARAMETERS.min_label_excess * label_sizes[index]).all()
    )


def _is_stable_split(training: TrainingSet, nodes: NodeSet, index: int) -> bool:
    """Return False if condition `index` only marks the first item, or the items or pages that have clicks."""
    condition = training.conditions[index]
    retained = nodes & training.condition_nodes[index]
    if are_alternative_layouts(training, retained, nodes & ~retained):
        return _is_own_label(training, index, retained, nodes)
    if condition.is_heading:
        return True
    if training.find_pages(retained).sum() < _PARAMETERS.min_split_page_share * training.find_pages(nodes).sum():
        return False
    # A few items link elsewhere, such as a person without a page. A competing list is part of the page's template.
    excluded_page_count = training.find_pages(nodes & ~retained).sum()
    if (
        condition.is_href
        and excluded_page_count < _PARAMETERS.min_href_split_page_share * training.find_pages(nodes).sum()
    ):
        return False
    is_ordinal = condition.kind != "position" and any(map(str.isdigit, condition.value))
    return condition.is_label or not is_ordinal or bool(training.count_nodes(retained).max() >= 2)


def _is_intent_label(training: TrainingSet, index: int, intent_words: Set[str]) -> bool:
    condition = training.conditions[index]
    return condition.kind == "label" and extract_condition_words(training, condition) == intent_words


def _find_split_conditions(training: TrainingSet, seed_shares: FloatArray, intent_words: Set[str]) -> list[int]:
    """Return the conditions that could identify the list: those with most seeds, the best heading, and the intent."""
    conditions = training.conditions
    is_partial = (seed_shares > _PARAMETERS.min_heading_split_share) & (seed_shares < 1 - 1e-6)
    indices = [index for index in np.flatnonzero(is_partial).tolist() if _can_identify_list(conditions[index])]
    headings = [index for index in indices if conditions[index].kind == "label" and conditions[index].is_heading]
    best_headings = [index for index in headings if seed_shares[index] == seed_shares[headings].max()]
    labels = {*best_headings, *(index for index in indices if _is_intent_label(training, index, intent_words))}
    return [index for index in indices if seed_shares[index] > _PARAMETERS.min_split_share or index in labels]


def _can_identify_list(condition: Condition) -> bool:
    is_layout = condition.kind in ("path", "tag", "text") or (condition.kind == "position" and condition.tag != "td")
    return not condition.is_negated and not is_layout


def list_labelled_alternatives(objective: SearchObjective, rule: Rule) -> list[Rule]:
    """Return rules with a better label than `rule`, which may be broad only to include another part of its list."""
    training = objective.training
    is_label = training.is_label & ~training.is_broad_label & ~training.is_negated
    labels = [index for index in rule if training.is_label[index]]
    if training.is_title[labels].any():
        return []
    if labels:
        is_label &= training.is_title
    settings = objective.settings._replace(min_retained_share=_PARAMETERS.min_labelled_seed_share)
    penalties = objective.penalties + PROHIBITIVE_PENALTY * ~is_label
    start = tuple(index for index in rule if index not in labels)
    extensions = extend_rule(objective._replace(penalties=penalties, settings=settings), start)
    indices = [extension[-1] for _, extension in extensions if is_label[extension[-1]]]
    titles = [index for index in indices if training.is_title[index]]
    return [find_best_rule(objective, (index,)).rule for index in dict.fromkeys(indices[:1] + titles[:1])]


def anchor_rule(objective: SearchObjective, rule: Rule) -> Rule:
    """Add a label, remove the conditions that this makes redundant, and add the items' shape.

    The label keeps the rule from selecting another list on a page that lacks its own. The shape excludes other nodes
    under that label.
    """
    is_hit = objective.find_hit_seeds(rule)
    labels = [index for index in rule if _is_label(objective.training.conditions[index])]
    labels = labels or _find_label(objective, rule, is_hit)
    rule = tuple(dict.fromkeys([*rule, *labels]))
    for index in sorted(set(rule) - set(labels), key=lambda index: (-objective.penalties[index], index)):
        shorter = tuple(other for other in rule if other != index)
        has_same_seeds = shorter and (objective.find_hit_seeds(shorter) == is_hit).all()
        sizes = [objective.training.count_nodes(objective.select_nodes(other)).sum() for other in (rule, shorter)]
        is_redundant = has_same_seeds and sizes[1] < _PARAMETERS.max_anchor_growth * sizes[0]
        if is_redundant and objective.compute_score(shorter) > objective.compute_score(rule):
            rule = shorter
    rule = _remove_page_filters(objective, rule)
    for _ in range(_PARAMETERS.max_shape_conditions if is_hit.sum() >= _PARAMETERS.min_shape_seeds else 0):
        rule = (*rule, *_find_shape(objective, rule, is_hit))
    return rule


def _remove_page_filters(objective: SearchObjective, rule: Rule) -> Rule:
    """Remove the conditions that only select pages, such as another section's heading that the seeded pages have.

    A label of the list itself remains, because a page without it may have another list with the same markup.
    """
    training = objective.training
    for index in sorted(rule, key=lambda index: (-training.condition_sizes[index].sum(), index)):
        shorter = tuple(other for other in rule if other != index)
        nodes, wider_nodes = objective.select_nodes(rule), objective.select_nodes(shorter)
        added_nodes = wider_nodes & ~nodes
        if (
            not shorter
            or not added_nodes.any()
            or (training.find_pages(added_nodes) & training.find_pages(nodes)).any()
        ):
            continue
        loss = objective.compute_gain(nodes) - objective.compute_gain(wider_nodes)
        if loss < _PARAMETERS.max_page_filter_gain and not _is_own_label(training, index, nodes, wider_nodes):
            rule = shorter
    return rule


def _find_safe_conditions(
    objective: SearchObjective, rule: Rule, is_hit: BoolArray, min_seed_share: float
) -> tuple[FloatArray, dict[int, CountArray]]:
    """Return the rule's size by page, and the same with each condition that retains `min_seed_share` of `is_hit`."""
    training, nodes = objective.training, objective.select_nodes(rule)
    hit_counts = training.seeds.find_condition_hits(nodes, len(training.conditions))[is_hit].sum(axis=0)
    indices, counter = np.flatnonzero(hit_counts >= min_seed_share * is_hit.sum()), NodeCounter(training, nodes)
    retained_sizes = counter.count_nodes(counter.select_subsets(indices))
    return training.count_nodes(nodes), dict(zip(indices.tolist(), retained_sizes, strict=True))


def _find_label(objective: SearchObjective, rule: Rule, is_hit: BoolArray) -> list[int]:
    """Return the simplest and narrowest label that covers the list on all pages with a hit, if there is one."""
    training = objective.training
    sizes, retained_sizes = _find_safe_conditions(objective, rule, is_hit, 1.0)
    pages = np.unique(training.seeds.pages[is_hit])
    min_size = _PARAMETERS.min_labelled_node_share * sizes[pages].sum()
    label_sizes = training.condition_sizes.sum(axis=1)
    is_unspecific = training.is_broad_label & (sizes.sum() < _PARAMETERS.min_broad_label_share * label_sizes)
    costs = {
        index: objective.penalties[index] + np.log(label_sizes[index])
        for index in retained_sizes
        if _is_label(training.conditions[index])
        and not is_unspecific[index]
        and retained_sizes[index][pages].sum() >= min_size
    }
    return sorted(costs, key=costs.__getitem__)[:1]


def _find_shape(objective: SearchObjective, rule: Rule, is_hit: BoolArray) -> list[int]:
    """Return the shape condition that excludes the most nodes without emptying a page's list, if there is one."""
    training = objective.training
    sizes, retained_sizes = _find_safe_conditions(objective, rule, is_hit, _PARAMETERS.min_shape_seed_share)
    if any(training.conditions[index].is_link_class for index in rule):
        return []
    nodes = training.select_nodes(rule)
    min_gain = objective.compute_gain(nodes) - _PARAMETERS.max_shape_loss
    shapes = [
        index
        for index in retained_sizes
        if _is_shape(training.conditions[index])
        and retained_sizes[index].sum() < sizes.sum()
        and np.count_nonzero(retained_sizes[index]) == np.count_nonzero(sizes)
        and objective.compute_gain(nodes & training.condition_nodes[index]) > min_gain
    ]
    return sorted(shapes, key=lambda index: (retained_sizes[index].sum(), objective.penalties[index]))[:1]


def _is_label(condition: Condition) -> bool:
    return condition.is_label and not condition.is_negated


def _is_shape(condition: Condition) -> bool:
    """Return True for a node's own class, nearest tags or URL directory. A row's class may vary with its state."""
    is_short_path = condition.kind == "path" and condition.value.count("/") < 2
    is_directory = condition.is_href and condition.value[-1] in "/#"
    return not condition.is_negated and (is_short_path or condition.is_link_class or is_directory)
