"""The click model that scores a set of nodes, in place of the paper's coverage (section 3.3).

    P(node | page) = (1 - share) * baseline(node | page) + share * list(node | page, decay)

Within the list, clicks fall as rank ** -decay. Scores are log-likelihood ratios against the baseline alone, in nats.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from struclick_extractor.features.arrays import (
    WORD_BITS,
    BoolArray,
    CountArray,
    FloatArray,
    NodeSet,
    count_bits_before,
    get_bits,
    pack_bits,
    unpack_bits,
)
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_extractor.induction.training_set import NodeCounter, TrainingSet

_PARAMETERS = PARAMETERS.search


class ListFit(NamedTuple):
    evidence: float
    """The log-likelihood ratio of all seeds, at the best share and decay."""
    click_evidence: float
    """The same for clicks alone."""
    share: float
    """The share of the seed weight that is on the list, on the pages that have it."""
    decay: float = 0.0
    link_share: float = 0.0
    """The share that clicks on random links would have."""


class ListModel(NodeCounter):
    """Computes P(node | list) for many subsets of `nodes` at once, for the seeds in `seed_filter`.

    Results by seed have one column for each of `seed_indices`, the seeds that `nodes` hits.
    """

    def __init__(self, training: TrainingSet, nodes: NodeSet, seed_filter: BoolArray) -> None:
        super().__init__(training, nodes)
        seeds, self.full_set = training.seeds, self.nodes[None]
        pairs = get_bits(nodes, seeds.pair_nodes) & seed_filter[seeds.pair_seeds]
        self._pair_seeds, self._pair_pages = seeds.pair_seeds[pairs], seeds.pages[seeds.pair_seeds[pairs]]
        self._seed_offsets = np.flatnonzero(np.diff(self._pair_seeds, prepend=-1))
        self.seed_indices = self._pair_seeds[self._seed_offsets]
        word_offsets = WORD_BITS * np.arange(len(self.words))
        all_ranks = training.node_ranks.reshape(-1, WORD_BITS)[self.words].ravel()
        self._rank_order = np.argsort(all_ranks, kind="stable")
        """A permutation of the bits of `words`. It moves no bit to another page."""
        self._pair_ranks = np.searchsorted(all_ranks[self._rank_order], training.node_ranks[seeds.pair_nodes[pairs]])
        self._page_starts = word_offsets[np.searchsorted(training.word_pages[self.words], self._pair_pages)]

    def estimate_probabilities(self, hits: BoolArray, sizes: CountArray, size_exponent: float) -> CountArray:
        """Return a quick estimate of P(node | list) that ignores ranks. `hits` is by subset and seed."""
        seed_pages = self._pair_pages[self._seed_offsets]
        estimates: CountArray = hits * (np.maximum(sizes, 1) ** -size_exponent).take(seed_pages, axis=1)
        return estimates

    def compute_probabilities(self, subsets: NodeSet, sizes: CountArray, decays: Sequence[float]) -> FloatArray:
        """Return P(node | list) by decay, subset and seed. `sizes` is the result of `count_nodes`."""
        ranked = pack_bits(unpack_bits(subsets).take(self._rank_order, axis=1))
        pair_sizes, is_hit = np.maximum(sizes[:, self._pair_pages], 1), get_bits(ranked, self._pair_ranks)
        counts = count_bits_before(ranked, np.stack([self._pair_ranks, self._page_starts]))
        ranks = (counts[:, 0] - counts[:, 1] + 1).astype(np.float32)
        rank_shares = (1 - _PARAMETERS.uniform_list_share) * self._training.seeds.is_click[self._pair_seeds]
        exponents = np.array(decays, np.float32)[:, None, None]
        normalizers = 1 + ((pair_sizes + 0.5) ** (1 - exponents) - 1.5 ** (1 - exponents)) / (1 - exponents)
        by_pair = is_hit * ((1 - rank_shares) / pair_sizes + rank_shares * ranks**-exponents / normalizers)
        by_seed: FloatArray = np.maximum.reduceat(by_pair, self._seed_offsets, axis=2)
        return by_seed


def compute_list_probabilities(training: TrainingSet, nodes: NodeSet, decays: Sequence[float]) -> FloatArray:
    """Return P(node | list) for the list `nodes`, by decay and for every seed."""
    probabilities = np.zeros((len(decays), len(training.seeds.weights)))
    model = ListModel(training, nodes, np.ones(probabilities.shape[1], bool))
    by_decay = model.compute_probabilities(model.full_set, model.count_nodes(model.full_set), decays)
    probabilities[:, model.seed_indices] = by_decay[:, 0]
    return probabilities


def compute_part_masses(training: TrainingSet, nodes: NodeSet, part_nodes: NodeSet, decay: float) -> FloatArray:
    """Return for each page the share of the clicks on the list `nodes` that its part `part_nodes` should receive."""
    ranked = training.rank_order[training.rank_nodes(nodes)]
    pages, page_count = training.word_pages[ranked // WORD_BITS], len(training.is_seeded_page)
    ranks = np.arange(len(ranked)) - np.searchsorted(pages, pages) + 1.0
    masses, is_part = ranks**-decay, get_bits(part_nodes, ranked)
    by_rank, by_size = (
        np.bincount(pages, values * is_part, page_count) / np.maximum(np.bincount(pages, values, page_count), 1)
        for values in (masses, np.ones(len(ranked)))
    )
    shares: FloatArray = by_rank + _PARAMETERS.uniform_list_share * (by_size - by_rank)
    return shares


def fit_decay(training: TrainingSet, nodes: NodeSet) -> float:
    """Return the decay that best explains the seeds on the list `nodes`: the lowest, if several are equally good."""
    is_hit = training.find_hit_seeds(nodes)
    probabilities = compute_list_probabilities(training, nodes, _PARAMETERS.decays)[:, is_hit]
    return _PARAMETERS.decays[int((np.log(probabilities) @ training.seeds.weights[is_hit]).round(2).argmax())]


def fit_list(training: TrainingSet, nodes: NodeSet, baseline_probabilities: FloatArray) -> ListFit:
    """Fit the share and decay of the list `nodes`, on the pages that have it."""
    seeds, is_hit = training.seeds, training.find_hit_seeds(nodes)
    if not is_hit.any():
        return ListFit(0.0, 0.0, 0.0)
    weights = seeds.weights * training.find_pages(nodes)[seeds.pages]
    ratios = compute_list_probabilities(training, nodes, _PARAMETERS.decays)[:, None] / baseline_probabilities
    shares = np.linspace(*_PARAMETERS.fitted_list_shares)[:, None]
    log_ratios = np.log(1 - shares + shares * ratios)
    evidence_by_decay = (log_ratios @ weights).max(axis=1).round(3)
    link_shares = training.count_nodes(nodes) / np.maximum(training.count_nodes(training.all_nodes), 1)
    return ListFit(
        evidence=float(evidence_by_decay.max()),
        click_evidence=float((log_ratios @ (weights * seeds.is_click)).max()),
        share=float(weights[is_hit].sum() / weights.sum()),
        decay=_PARAMETERS.decays[evidence_by_decay.argmax()],
        link_share=float(link_shares[seeds.pages] @ weights / weights.sum()),
    )
