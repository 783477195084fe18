"""The baseline: where searchers click on a page whatever they searched for.

It is a mixture of generic distributions (uniform, and falling with a link's position), the menus and the popular lists.
These lists are learned from the clicks of the trails with no intent or another one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from struclick_extractor.features.arrays import BoolArray, FloatArray, NodeSet
from struclick_extractor.induction.likelihood import compute_list_probabilities
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.training_set import TrainingSet

_PARAMETERS = PARAMETERS.baseline


class PopularList(NamedTuple):
    nodes: NodeSet
    decay: float
    max_weight: float = 1.0
    """Its largest weight in the mixture. A topic's surplus of clicks on the list must remain unexplained."""


class Baseline:
    """The probability of each seed of `training` under each distribution of the mixture."""

    def __init__(self, training: TrainingSet, lists: Sequence[PopularList] = ()) -> None:
        self.lists, self._seeds = lists, training.seeds
        generic = self._seeds.generic_probabilities
        if training.has_baseline:
            # No rule can select a link of the site's template, so only the total of these clicks matters.
            is_in_template = np.bincount(self._seeds.pair_seeds, minlength=generic.shape[1]) == 0
            generic = np.vstack([generic, is_in_template])
        rows, is_present = list(generic), list(np.ones(generic.shape, bool))
        for popular in lists:
            rows.append(compute_list_probabilities(training, popular.nodes, [popular.decay])[0])
            is_present.append(training.find_pages(popular.nodes)[self._seeds.pages])
        # Only a click depends on a link's position or popularity.
        self._probabilities = np.where(self._seeds.is_click, rows, generic[:2].mean(axis=0))
        self._probabilities[:2] = generic[:2]
        self._is_present = np.array(is_present) | ~self._seeds.is_click
        self._max_weights = np.array([1.0] * len(generic) + [popular.max_weight for popular in lists])

    def fit_weights(self, seed_filter: BoolArray) -> FloatArray:
        """Return the mixture's weights for the seeds in `seed_filter`, by expectation-maximization."""
        seed_weights = self._seeds.weights[seed_filter]
        probabilities, is_present = self._probabilities[:, seed_filter], self._is_present[:, seed_filter]
        is_generic = np.arange(len(probabilities)) < len(probabilities) - len(self.lists)
        prior = _PARAMETERS.prior_weight
        weights = np.full(len(probabilities), 1 / len(probabilities))
        for _ in range(_PARAMETERS.iterations):
            counts = weights * (probabilities @ (seed_weights / (weights @ probabilities)))
            weights = (counts + prior) / (is_present @ (seed_weights / (weights @ is_present)) + prior)
            weights = np.minimum(weights / weights.sum(), self._max_weights)
            weights[is_generic] *= (1 - weights[~is_generic].sum()) / weights[is_generic].sum()
        return weights.round(6)

    def compute_probabilities(self, weights: FloatArray) -> FloatArray:
        """Return baseline(node | page) for each seed."""
        probabilities: FloatArray = weights @ self._probabilities / (weights @ self._is_present)
        return probabilities

    def fit_probabilities(self, seed_filter: BoolArray) -> FloatArray:
        return self.compute_probabilities(self.fit_weights(seed_filter))
