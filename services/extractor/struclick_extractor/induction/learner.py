"""Wrapper induction for one topic (section 3.3): a beam search, then the specialization and generalization passes."""

from collections.abc import Set
from functools import partial
from typing import NamedTuple

import numpy as np

from struclick_extractor.features.arrays import NodeSet
from struclick_extractor.induction.baseline import Baseline
from struclick_extractor.induction.baseline_search import apply_baseline, narrow_to_surplus
from struclick_extractor.induction.beam_search import SearchObjective, find_best_rule
from struclick_extractor.induction.contrast import Contrast, compare_with_baseline, is_foreign_list
from struclick_extractor.induction.generalization import (
    ListParts,
    find_layout_variants,
    find_list_parts,
    include_clicked_hrefs,
    include_later_rows,
    widen_label,
)
from struclick_extractor.induction.intent_labels import is_head_word, is_labelled_with_intent
from struclick_extractor.induction.likelihood import ListFit, fit_list
from struclick_extractor.induction.list_equivalence import extract_condition_words
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.specialization import (
    PROHIBITIVE_PENALTY,
    anchor_rule,
    exclude_competing_lists,
    exclude_foreign_sections,
    list_labelled_alternatives,
)
from struclick_extractor.induction.training_set import Rule, TrainingSet
from struclick_extractor.xpath.compiler import XPathCompiler

_PARAMETERS = PARAMETERS.refinement


class LearnedList(NamedTuple):
    xpath: str
    fit: ListFit
    penalty: float
    """The sum of its conditions' penalties, which indicates how much evidence a search could find by chance."""
    exception_count: int
    """Its negated conditions and its rules after the first."""
    main_penalty: float
    """The penalty of its first rule. The others were chosen by their likelihood, not by their surplus."""
    contrast: Contrast | None
    has_intent_label: bool


def learn_lists(training: TrainingSet, intent_words: Set[str], allow_unions: bool) -> list[LearnedList]:
    """Return the topic's list followed by its competing lists, or [] if the seeds share no condition."""
    objective, popular_lists = apply_baseline(build_objective(training, intent_words), intent_words)
    if not (rule := _find_main_rule(objective)):
        return []
    compile_list = partial(_compile_list, objective, popular_lists, intent_words)
    if fit_list(training, training.select_nodes(rule), objective.baseline_probabilities).evidence <= 0:
        return [compile_list([rule])]
    starts = _list_narrowed_rules(objective, rule, intent_words)[: None if allow_unions else 1]
    anchored = dict.fromkeys(anchor_rule(objective, widen_label(training, start, intent_words)) for start in starts)
    candidates = [find_list_parts(objective, start, intent_words) for start in anchored]
    parts, competitors = _select_candidate(_allow_missing_lists(objective), candidates)
    parts[0] = include_clicked_hrefs(training, include_later_rows(training, parts[0]))
    parts = [exclude_foreign_sections(training, part) for part in parts]
    if allow_unions:
        parts = [*parts, *find_layout_variants(training, parts)]
    else:
        parts, competitors = parts[:1], parts[1:] + competitors
    nodes = training.select_nodes(*parts)
    disjoint = [[competitor] for competitor in competitors if not (training.select_nodes(competitor) & nodes).any()]
    return [compile_list(rules) for rules in [parts, *disjoint]]


def _list_narrowed_rules(objective: SearchObjective, rule: Rule, intent_words: Set[str]) -> list[Rule]:
    """Return `rule` without competing lists, then one with a better label, unless only the former names the intent."""
    training = objective.training
    narrowed = exclude_competing_lists(objective, narrow_to_surplus(objective, rule), intent_words)
    # The search chose its conditions for the wider list, so it restarts from a label that excludes a competing list.
    if labels := tuple(index for index in narrowed[len(rule) :] if training.is_label[index]):
        restarted = exclude_competing_lists(objective, find_best_rule(objective, labels).rule, intent_words)
        sizes, new_sizes = (training.count_nodes(training.select_nodes(start)) for start in (narrowed, restarted))
        narrowed = restarted if new_sizes[sizes > 0].sum() < _PARAMETERS.max_restart_growth * sizes.sum() else narrowed

    def is_named(start: Rule) -> bool:
        markup = (training.conditions[index] for index in start if not training.conditions[index].is_href)
        return any(intent_words <= extract_condition_words(training, condition) for condition in markup)

    alternatives = list_labelled_alternatives(_allow_missing_lists(objective), narrowed)
    return [narrowed, *(other for other in alternatives if is_named(other[-1:]) or not is_named(narrowed))]


def _allow_missing_lists(objective: SearchObjective) -> SearchObjective:
    """Searchers also ask about entities that lack the list. A baseline explains their clicks."""
    is_on_every_page = not objective.training.has_baseline
    return objective._replace(settings=objective.settings._replace(is_on_every_page=is_on_every_page))


def _find_main_rule(objective: SearchObjective) -> Rule:
    """Return the best rule, unless it is another intent's list, whose few links explain a minority of clicks well."""
    training, rule = objective.training, find_best_rule(objective).rule
    nodes, weights = training.select_nodes(rule), training.seeds.weights
    if rule and training.has_baseline and is_foreign_list(training, nodes, ~nodes):
        is_hit = training.find_hit_seeds(nodes)
        other = find_best_rule(objective._replace(allowed_nodes=~nodes, unexplained_seeds=~is_hit)).rule
        if other and weights @ (training.find_hit_seeds(training.select_nodes(other)) & ~is_hit) > weights @ is_hit:
            return other
    return rule


def _select_candidate(objective: SearchObjective, candidates: list[ListParts]) -> ListParts:
    """Return the candidate with the best score, of those that contain no list that another intent asks for."""
    training = objective.training
    foreign_lists = [
        nodes
        for parts, competitors in (candidates if candidates[1:] else ())
        for nodes in (training.select_nodes(competitor) & ~training.select_nodes(*parts) for competitor in competitors)
        if is_foreign_list(training, nodes, training.select_nodes(*parts))
    ]

    def rank_candidate(candidate: ListParts) -> tuple[bool, float]:
        nodes, score = training.select_nodes(*candidate.parts), objective.compute_score(*candidate.parts)
        conditions = [training.conditions[index] for index in candidate.parts[0]]
        if any(condition.is_label and not condition.is_negated for condition in conditions):
            score += _PARAMETERS.labelled_list_bonus
        if training.is_title[list(candidate.parts[0])].any():
            score += _PARAMETERS.titled_list_bonus * abs(score)
        sizes = (
            (training.count_nodes(other & nodes).sum(), training.count_nodes(other).sum()) for other in foreign_lists
        )
        return not any(2 * common_size > size for common_size, size in sizes), float(score)

    return max(candidates, key=rank_candidate)


def build_objective(training: TrainingSet, intent_words: Set[str]) -> SearchObjective:
    """Lower the penalty of conditions with an intent word, and raise it for markup that unseeded pages lack."""
    parameters, is_seeded = PARAMETERS.penalties, training.is_seeded_page
    penalties = training.penalties.copy()
    for index, condition in enumerate(training.conditions):
        if intent_words & extract_condition_words(training, condition):
            is_head = is_head_word(training, condition)
            penalties[index] += parameters.intent_head_word if is_head else parameters.intent_word
    is_present, is_label = training.condition_sizes > 0, training.is_label
    penalties += parameters.broad_label * training.is_broad_label + PROHIBITIVE_PENALTY * (is_present.sum(axis=1) < 2)
    penalties += parameters.negated_label * (is_label & training.is_negated)
    if not is_seeded.all():
        missing_shares = is_present[:, is_seeded].mean(axis=1) - is_present[:, ~is_seeded].mean(axis=1)
        # A missing label only means that the page has no such list.
        penalties += parameters.missing_on_unseeded_pages * np.maximum(missing_shares, 0) * ~is_label
    all_nodes, all_seeds = training.all_nodes, np.ones(len(training.seeds.weights), bool)
    baseline = Baseline(training)
    return SearchObjective(training, penalties, baseline, baseline.fit_probabilities(all_seeds), all_nodes, all_seeds)


def _compile_list(
    objective: SearchObjective, popular_lists: list[NodeSet], intent_words: Set[str], rules: list[Rule]
) -> LearnedList:
    training, nodes = objective.training, objective.training.select_nodes(*rules)
    compiler = XPathCompiler(training.labels)
    conjunctions = [[training.conditions[index] for index in rule] for rule in rules]
    indices = sorted({*rule for rule in rules})
    return LearnedList(
        xpath=" | ".join(sorted(set(map(compiler.compile_rule, conjunctions)))),
        fit=fit_list(training, nodes, objective.baseline_probabilities),
        penalty=float(training.penalties[indices].sum()),
        exception_count=int(training.is_negated[indices].sum()) + len(rules) - 1,
        main_penalty=float(training.penalties[list(rules[0])].sum()),
        contrast=compare_with_baseline(training, nodes, popular_lists),
        has_intent_label=is_labelled_with_intent(training, nodes, intent_words, rules[0]),
    )
