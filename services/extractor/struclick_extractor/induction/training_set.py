"""One topic's view of the feature matrix, with its seeds. All later steps of induction use only these arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from struclick_extractor.features.arrays import (
    BoolArray,
    CountArray,
    FloatArray,
    IndexArray,
    NodeSet,
    get_bits,
    unpack_bits,
)
from struclick_extractor.features.conditions import (
    Condition,
    LabelStatistics,
    compute_penalty,
)
from struclick_extractor.induction.parameters import PARAMETERS

type Rule = tuple[int, ...]
"""A conjunction, as indices into `TrainingSet.conditions`."""


class SeedMatrix(NamedTuple):
    """`pages` to `generic_probabilities` have one entry or column for each seed."""

    pages: IndexArray
    weights: FloatArray
    click_counts: FloatArray
    is_click: BoolArray
    topic_ids: IndexArray
    """Equal for the clicks of one topic, and 0 for those with no topic."""
    generic_probabilities: FloatArray
    """One row for each distribution of `_compute_generic_probabilities`."""
    pair_seeds: IndexArray
    pair_nodes: IndexArray
    """With `pair_seeds`: each pair of a seed and a node that it matches, in seed order."""
    pair_conditions: np.ndarray
    """For each pair: the conditions that its node satisfies, packed as bits."""

    def find_hits(self, nodes: NodeSet) -> BoolArray:
        return np.bincount(self.pair_seeds[get_bits(nodes, self.pair_nodes)], minlength=len(self.weights)) > 0

    def find_condition_hits(self, nodes: NodeSet, condition_count: int) -> BoolArray:
        """Return by seed and condition whether the seed matches one of `nodes` that satisfies the condition."""
        is_selected = get_bits(nodes, self.pair_nodes)
        offsets = np.flatnonzero(np.diff(seeds := self.pair_seeds[is_selected], prepend=-1))
        hits = np.zeros((len(self.weights), self.pair_conditions.shape[1]), np.uint8)
        hits[seeds[offsets]] = np.bitwise_or.reduceat(self.pair_conditions[is_selected], offsets)
        return np.unpackbits(hits, axis=1, count=condition_count).view(bool)


class NodeCounter:
    """Counts nodes by page, in sets that have only the words in which `nodes` has a node."""

    def __init__(self, training: TrainingSet, nodes: NodeSet) -> None:
        self.words = np.flatnonzero(nodes)
        self.nodes, self._training = nodes[self.words], training
        self._textless_nodes = self.nodes & ~training.text_nodes[self.words]
        self._pages = np.zeros((len(self.words), len(training.is_seeded_page)), np.float32)
        self._pages[np.arange(len(self.words)), training.word_pages[self.words]] = 1

    def select_subsets(self, condition_indices: IndexArray | slice = slice(None)) -> NodeSet:
        """Return the nodes that satisfy each condition."""
        return self._training.condition_nodes[condition_indices].take(self.words, axis=1) & self.nodes

    def count_nodes(self, subsets: NodeSet) -> CountArray:
        """Return each subset's size on each page."""
        sizes: CountArray = _weigh_words(subsets, self._textless_nodes) @ self._pages
        return sizes


@dataclass(frozen=True, eq=False)
class TrainingSet:
    conditions: list[Condition]
    labels: LabelStatistics
    condition_nodes: NodeSet
    """The nodes that satisfy each condition."""
    all_nodes: NodeSet
    text_nodes: NodeSet
    word_pages: IndexArray
    rank_order: IndexArray
    """The nodes by page and rank: a repeated link ranks where its URL first appears on the page."""
    is_seeded_page: BoolArray
    seeds: SeedMatrix
    baseline_seeds: SeedMatrix

    def select_nodes(self, *rules: Rule) -> NodeSet:
        """Return the nodes that satisfy any of `rules`."""
        selections = [np.bitwise_and.reduce(self.condition_nodes[list(rule)]) for rule in rules]
        return np.bitwise_or.reduce(selections) & self.all_nodes

    def find_hit_seeds(self, nodes: NodeSet) -> BoolArray:
        return self.seeds.find_hits(nodes)

    def count_nodes(self, nodes: NodeSet) -> FloatArray:
        """Return the size of `nodes` on each page."""
        return np.bincount(self.word_pages, _weigh_words(nodes, nodes & ~self.text_nodes))

    def count_by_condition(self, nodes: NodeSet) -> CountArray:
        """Return the size of the part of `nodes` that satisfies each condition."""
        counter = NodeCounter(self, nodes)
        sizes: CountArray = _weigh_words(counter.select_subsets(), ~self.text_nodes[counter.words]).sum(axis=1)
        return sizes

    def find_pages(self, nodes: NodeSet) -> BoolArray:
        return np.bincount(self.word_pages[nodes != 0], minlength=len(self.is_seeded_page)) > 0

    def rank_nodes(self, nodes: NodeSet) -> IndexArray:
        """Return the ascending indices of `nodes` in `rank_order`."""
        return np.sort(self.node_ranks[np.flatnonzero(unpack_bits(nodes))])

    @cached_property
    def node_ranks(self) -> IndexArray:
        """Each node's index in `rank_order`."""
        ranks = np.empty_like(self.rank_order)
        ranks[self.rank_order] = np.arange(len(ranks))
        return ranks

    @cached_property
    def condition_sizes(self) -> CountArray:
        """By condition and page."""
        return NodeCounter(self, self.all_nodes).count_nodes(self.condition_nodes[:, self.all_nodes != 0])

    @cached_property
    def penalties(self) -> FloatArray:
        return np.array(list(map(compute_penalty, self.conditions)))

    @cached_property
    def is_negated(self) -> BoolArray:
        return np.array([condition.is_negated for condition in self.conditions], bool)

    @cached_property
    def is_label(self) -> BoolArray:
        return np.array([condition.is_label for condition in self.conditions], bool)

    @cached_property
    def is_title(self) -> BoolArray:
        """For each condition: True for a heading that can name a list. Many tables have the same column headers."""
        is_heading = [c.is_heading and not c.locator.relation.startswith("column") for c in self.conditions]
        flags: BoolArray = np.array(is_heading, bool) & ~self.is_negated & ~self._is_broad
        return flags

    @cached_property
    def is_broad_label(self) -> BoolArray:
        """For each condition: True for a label with no end, such as "Skip to content", that covers much of a page."""
        is_bounded = np.array([condition in self.labels.with_sibling_labels for condition in self.conditions], bool)
        return self.is_label & ~is_bounded & ~self.is_negated & self._is_broad

    @cached_property
    def _is_broad(self) -> BoolArray:
        page_sizes = (self.condition_sizes > 0) @ self.count_nodes(self.all_nodes)
        is_broad: BoolArray = (
            self.condition_sizes.sum(axis=1) > PARAMETERS.penalties.broad_label_node_share * page_sizes
        )
        return is_broad

    @property
    def has_baseline(self) -> bool:
        return bool(self.baseline_seeds.click_counts.sum() >= PARAMETERS.baseline.min_clicks)


def _weigh_words(nodes: NodeSet, textless_nodes: NodeSet) -> CountArray:
    """Return the number of nodes in each word, with a higher weight for `textless_nodes`."""
    sizes, words = np.bitwise_count(nodes).astype(np.float32), np.flatnonzero(textless_nodes)
    extra_weight = np.float32(PARAMETERS.features.textless_node_weight - 1)
    sizes[..., words] += extra_weight * np.bitwise_count(nodes.take(words, axis=-1) & textless_nodes[words])
    return sizes
