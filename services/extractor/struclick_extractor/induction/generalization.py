"""Passes that widen a rule to the rest of its list: other parts, later rows and other page layouts."""

from collections.abc import Iterator, Set
from itertools import compress, product
from typing import NamedTuple

from struclick_extractor.features.conditions import Condition, list_heading_variants
from struclick_extractor.induction.beam_search import SearchObjective, find_best_rule
from struclick_extractor.induction.intent_labels import is_head_word
from struclick_extractor.induction.list_equivalence import (
    compute_node_shares,
    compute_same_list_log_odds,
    extract_condition_words,
    find_distinctive_conditions,
)
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.specialization import anchor_rule
from struclick_extractor.induction.training_set import Rule, TrainingSet

_PARAMETERS = PARAMETERS.refinement


class ListParts(NamedTuple):
    parts: list[Rule]
    competitors: list[Rule]


def find_list_parts(objective: SearchObjective, main_rule: Rule, intent_words: Set[str]) -> ListParts:
    """Search the unexplained seeds for more lists. Return the parts, from `main_rule` on, and the competing lists."""
    training, parts, competitors = objective.training, [main_rule], list[Rule]()
    penalties = objective.penalties.copy()
    penalties[list(main_rule)] = _PARAMETERS.reused_condition_penalty
    for _ in range(_PARAMETERS.max_secondary_lists):
        main_nodes, used_nodes = training.select_nodes(*parts), training.select_nodes(*parts, *competitors)
        unexplained = ~training.find_hit_seeds(used_nodes)
        probabilities, settings = objective.baseline.fit_probabilities(unexplained), PARAMETERS.search.secondary_list
        secondary = SearchObjective(
            training, penalties, objective.baseline, probabilities, ~used_nodes, unexplained, settings
        )
        score, rule = find_best_rule(secondary)
        if score < _PARAMETERS.min_secondary_score:
            break
        # The search ignores the competing lists' nodes, but the rule's XPath will select them.
        words = _list_label_words(training, rule)
        rule = anchor_rule(secondary._replace(allowed_nodes=~main_nodes), rule)
        new_nodes = training.select_nodes(rule) & ~main_nodes
        hit_pages = training.seeds.pages[training.find_hit_seeds(new_nodes) & unexplained]
        log_odds = compute_same_list_log_odds(training, main_nodes, new_nodes, intent_words, _PARAMETERS.union_prior)
        added_gain = objective.compute_gain(main_nodes | new_nodes) - objective.compute_gain(main_nodes)
        is_related = words & {*intent_words, *_list_label_words(training, sum(parts, ()))}
        is_repeated = len(hit_pages) > 1 if is_related else len(set(hit_pages)) >= _PARAMETERS.min_unrelated_part_pages
        is_part = is_repeated and log_odds > 0 and added_gain > penalties[list(rule)].sum()
        (parts if is_part else competitors).append(rule)
        if is_part:  # A wider rule replaces the earlier ones that it contains.
            parts = [
                part for part in parts[:-1] if (training.select_nodes(part) & ~training.select_nodes(rule)).any()
            ] + [rule]
    return ListParts(parts, competitors)


def _list_label_words(training: TrainingSet, rule: Rule) -> set[str]:
    return {*extract_condition_words(training, training.conditions[i]) for i in rule if training.is_label[i]}


def widen_label(training: TrainingSet, rule: Rule, intent_words: Set[str]) -> Rule:
    """Replace a heading with its last word if that is the intent: "Private slots" are slots like "Public slots".

    A heading that is the intent itself remains, because the site then distinguishes the lists with a qualifier from it.
    """
    nodes = training.select_nodes(rule)
    labels = [index for index in rule if training.conditions[index].kind == "label"]
    for index in (
        index for index in labels if extract_condition_words(training, training.conditions[index]) > intent_words
    ):
        for word_index, word in enumerate(training.conditions):
            is_own_word = word.locator == training.conditions[index].locator and is_head_word(training, word)
            if is_own_word and extract_condition_words(training, word) == intent_words:
                wider_rule = tuple(word_index if other == index else other for other in rule)
                wider_nodes, prior = (
                    training.select_nodes(wider_rule),
                    PARAMETERS.equivalence.weights.shares_intent_word,
                )
                added_nodes = wider_nodes & ~nodes
                if not (nodes & ~wider_nodes).any() and (
                    not added_nodes.any()
                    or compute_same_list_log_odds(training, nodes, added_nodes, intent_words, prior) > 0
                ):
                    return wider_rule
    return rule


def include_later_rows(training: TrainingSet, rule: Rule) -> Rule:
    """Remove a condition that only marks a fixed number of first rows, which receive most of a list's clicks."""
    nodes = training.select_nodes(rule)
    sizes = training.count_nodes(nodes)
    for index in rule if len(rule) > 1 else ():
        wider_rule = tuple(other for other in rule if other != index)
        added_nodes = training.select_nodes(wider_rule) & ~nodes
        is_truncated = training.find_pages(added_nodes)
        if is_truncated.sum() < _PARAMETERS.min_truncated_pages or training.conditions[index].is_label:
            continue
        fixed_size_share = (sizes[is_truncated] == sizes.max()).mean()
        has_fixed_size = sizes.max() > 1 and fixed_size_share >= _PARAMETERS.min_fixed_size_share
        differences = find_distinctive_conditions(training, nodes, added_nodes)
        # Links with the list's own class are its collapsed rows, whatever their tag path and however few their clicks.
        has_class = any(training.conditions[other].is_link_class for other in wider_rule)
        is_other_list = any(
            condition.is_label or condition.is_href or (condition.kind == "path" and not has_class)
            for condition in differences
        )
        added_seeds = training.find_hit_seeds(added_nodes) & ~training.find_hit_seeds(nodes)
        if has_fixed_size and not is_other_list and (has_class or added_seeds.sum() > 1):
            return wider_rule
    return rule


def include_clicked_hrefs(training: TrainingSet, rule: Rule) -> Rule:
    """Remove a negated `href` condition whose links are clicked like the others. A popular list may have their URLs."""
    for index in (index for index in rule if training.conditions[index].is_href and training.is_negated[index]):
        wider_rule = tuple(other for other in rule if other != index)
        nodes, wider_nodes = training.select_nodes(rule), training.select_nodes(wider_rule)
        seed_counts = [training.find_hit_seeds(selection).sum() for selection in (nodes, wider_nodes)]
        sizes = [training.count_nodes(selection).sum() for selection in (nodes, wider_nodes)]
        expected_count = seed_counts[0] * (sizes[1] / sizes[0] - 1)
        if seed_counts[1] - seed_counts[0] > max(2, _PARAMETERS.min_href_click_ratio * expected_count):
            rule = wider_rule if training.is_label[list(wider_rule)].any() else rule
    return rule


def find_layout_variants(training: TrainingSet, rules: list[Rule]) -> Iterator[Rule]:
    """Yield variants of `rules` with another form of the heading that match only on pages where `rules` do not.

    A variant's links must have the list's form of `href`. It keeps the rule's other conditions where they match.
    """
    indices = {condition: index for index, condition in enumerate(training.conditions)}
    nodes = training.select_nodes(*rules)
    is_covered = training.find_pages(nodes)
    href_indices = [index for condition, index in indices.items() if condition.is_href and not condition.is_negated]
    is_shared = compute_node_shares(training, nodes)[href_indices] > _PARAMETERS.min_href_share
    has_list_href = training.select_nodes(tuple(compress(href_indices, is_shared)))
    for rule in rules:
        for index in rule:
            others = tuple(other for other in rule if other != index)
            portable = tuple(other for other in others if not _tests_layout(training.conditions[other]))
            condition = training.conditions[index]
            variants = [
                *filter(indices.__contains__, list_heading_variants(condition)),
                *_list_word_variants(training, condition),
            ]
            for remainder, variant in product(dict.fromkeys([others, portable]), variants):
                variant_nodes = training.select_nodes(variant_rule := (*remainder, indices[variant]))
                pages = training.find_pages(variant_nodes)
                similar_size, size = (
                    training.count_nodes(variant_nodes & mask).sum() for mask in (has_list_href, variant_nodes)
                )
                is_similar = similar_size > _PARAMETERS.min_href_share * size
                if is_similar and pages.sum() > 1 and not (pages & is_covered).any():
                    is_covered |= pages
                    yield variant_rule


def _list_word_variants(training: TrainingSet, label: Condition) -> Iterator[Condition]:
    """Yield the conditions for the longer headings that end in the one word of `label`."""
    words = extract_condition_words(training, label)
    for condition in training.conditions if label.kind == "label" and label.is_heading else ():
        is_related = condition.locator == label.locator and extract_condition_words(training, condition) == words
        if is_related and is_head_word(training, condition):
            yield condition


def _tests_layout(condition: Condition) -> bool:
    return condition.kind in ("path", "class", "stem") and not condition.is_negated
