"""Whether the page's own labels and markup name a list as the intent does."""

from collections.abc import Set

import numpy as np

from struclick_extractor.features.arrays import NodeSet
from struclick_extractor.features.conditions import Condition
from struclick_extractor.induction.list_equivalence import extract_condition_words
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.training_set import Rule, TrainingSet
from struclick_extractor.values.intent_words import compare_to_intent
from struclick_shared.text.wordings import contains_stems

_MIN_LABEL_SIMILARITY = 3
_PARAMETERS = PARAMETERS.baseline


def is_labelled_with_intent(training: TrainingSet, nodes: NodeSet, intent_words: Set[str], rule: Rule = ()) -> bool:
    """Compare the headings in `rule`, and the labels, classes and URL parts that are specific to `nodes`.

    Every word must match: "cast salaries" does not ask for the list under "Cast".
    """
    common_sizes, sizes = training.count_by_condition(nodes), training.condition_sizes.sum(axis=1)
    min_sizes = _PARAMETERS.min_label_overlap * np.maximum(training.count_nodes(nodes).sum(), sizes)
    conditions = [training.conditions[index] for index in np.flatnonzero(common_sizes >= min_sizes)]
    conditions += [training.conditions[index] for index in rule if _is_positive_heading(training.conditions[index])]
    words = {*extract_condition_words(training, condition) for condition in conditions}
    return contains_stems(words, intent_words) or any(
        is_synonym(min(training.labels.spellings[condition]), intent_words)
        for condition in conditions
        if condition.kind == "label"
    )


def is_head_word(training: TrainingSet, condition: Condition) -> bool:
    """Return True for a word that ends each label that has it. "Public slots" and "Public types" are not one list."""
    is_word = condition.kind == "word" and not condition.is_negated
    return is_word and all(text.rstrip(": ").endswith(condition.value) for text in training.labels.spellings[condition])


def _is_positive_heading(condition: Condition) -> bool:
    return condition.is_heading and not condition.is_negated


def is_synonym(label: str, intent_words: Set[str]) -> bool:
    """Return True if `label` and the intent are wordings of one schema.org property: "Starring" and "cast"."""
    return compare_to_intent(label, " ".join(sorted(intent_words))) >= _MIN_LABEL_SIMILARITY
