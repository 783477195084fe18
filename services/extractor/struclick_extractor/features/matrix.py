"""The feature matrix of one pattern: the conditions that each candidate node satisfies, shared by all topics."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from struclick_extractor.features.arrays import (
    WORD_BITS,
    IndexArray,
    NodeSet,
    expand_ranges,
    join_keys,
    pack_bits,
)
from struclick_extractor.features.candidate_nodes import CandidatePage
from struclick_extractor.features.conditions import Condition, LabelStatistics, list_heading_variants
from struclick_extractor.features.forest import Forest, NodeLayout
from struclick_extractor.features.node_conditions import NodeColumns
from struclick_extractor.features.tree_conditions import evaluate_tree_conditions
from struclick_extractor.features.vocabulary import Vocabulary, list_markup_conditions
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_shared.pages import Element

_PARAMETERS = PARAMETERS.features


class SeedNodes(NamedTuple):
    """One topic's sample pages, the links that its seeds match, and the links that the baseline's clicks match."""

    pages: Sequence[CandidatePage]
    own: Sequence[Element]
    baseline: Sequence[Element]


class FeatureMatrix:
    """Has the union of the conditions that the topics' seeds support. A node's index is its bit in a `NodeSet`."""

    def __init__(self, topics: Mapping[str, SeedNodes]) -> None:
        pages = list(dict.fromkeys(chain.from_iterable(seeds.pages for seeds in topics.values())))
        self.page_indices = {page: index for index, page in enumerate(pages)}
        self._forest = forest = Forest(pages)
        self.layout = layout = NodeLayout(forest, forest.find_links(chain.from_iterable(p.nodes for p in pages)))
        self.topic_conditions = self._select_conditions(topics)
        """The conditions that each topic's seeds support."""
        self._markup_conditions, self._markup_pairs = self._find_markup_conditions()
        is_repeated = np.bincount(self._markup_pairs[1], minlength=len(self._markup_conditions)) > 1
        markup_conditions = [self._markup_conditions[index] for index in np.flatnonzero(is_repeated).tolist()]
        vocabulary = Vocabulary(chain(*self.topic_conditions.values(), markup_conditions))
        self.columns = vocabulary.columns
        self.condition_nodes, self._label_matches = evaluate_tree_conditions(forest, layout, vocabulary)

        bits, node_count = layout.offsets[layout.nodes], int(layout.word_counts.sum()) * WORD_BITS
        self.node_indices = dict(zip(forest.get_elements(layout.nodes), bits.tolist(), strict=True))
        self.location_ids = np.zeros(node_count, np.intp)
        """Equal for nodes with the same tag path and `class` attribute."""
        self.location_ids[bits] = forest.path_ids[layout.nodes] * len(forest.signatures)
        self.location_ids[bits] += forest.signature_ids[layout.nodes]
        hrefs, captions, has_text = list[str | None](), list[str | None](), list[bool]()
        for page in pages:
            padding = [None] * (WORD_BITS - len(page.nodes) % WORD_BITS)
            hrefs += [*map(page.hrefs.__getitem__, page.nodes), *padding]
            captions += [*map(page.captions.__getitem__, page.nodes), *padding]
            has_text += map(bool, [*map(page.texts.__getitem__, page.nodes), *padding])
        node_pages = np.repeat(np.arange(len(pages)), layout.word_counts * WORD_BITS)
        self.node_columns = NodeColumns(
            pa.array(hrefs, pa.string()), pa.array(captions, pa.string()), np.array(has_text, bool), node_pages
        )

    def list_words(self, pages: IndexArray) -> IndexArray:
        """Return the indices of the words that hold the nodes of `pages`."""
        return expand_ranges(self.layout.first_words[pages], self.layout.word_counts[pages])

    def list_markup_conditions(self, pages: IndexArray) -> list[Condition]:
        """Return the tags, classes and class stems that enclose nodes on several of `pages`."""
        pair_pages, indices = self._markup_pairs
        is_repeated = np.bincount(indices[np.isin(pair_pages, pages)]) > 1
        return sorted(self._markup_conditions[index] for index in np.flatnonzero(is_repeated).tolist())

    def get_label_statistics(self, pages: IndexArray) -> LabelStatistics:
        matches, conditions, spellings = self._label_matches, list(self.columns), defaultdict(set)
        is_own, text_count = np.isin(matches.pages, pages), len(matches.texts)
        for key in np.unique(matches.columns[is_own] * text_count + matches.text_ids[is_own]).tolist():
            spellings[conditions[key // text_count]].add(matches.texts[key % text_count])
        bounded_columns = np.unique(matches.columns[is_own & (matches.has_sibling_label > 0)])
        return LabelStatistics(spellings, {conditions[column] for column in bounded_columns.tolist()})

    def _find_markup_conditions(self) -> tuple[list[Condition], tuple[IndexArray, IndexArray]]:
        """Return the conditions, and the distinct pairs of a page and the index of a condition on it."""
        forest, page_count, indices = self._forest, len(self.page_indices), dict[Condition, int]()
        keys = np.unique((forest.signature_ids * page_count + forest.pages)[self.layout.has_nodes])

        def list_indices(signature_id: int) -> list[int]:
            conditions = list_markup_conditions(*forest.signatures[signature_id])
            return [indices.setdefault(condition, len(indices)) for condition in conditions]

        key_indices, condition_indices = join_keys(keys // page_count, list_indices)
        pairs = np.unique(condition_indices * page_count + keys[key_indices] % page_count)
        return list(indices), (pairs % page_count, pairs // page_count)

    def _select_conditions(self, topics: Mapping[str, SeedNodes]) -> dict[str, list[Condition]]:
        """Return the conditions that each topic's seeds satisfy on several pages, and the baseline's headings."""
        forest, vocabulary = self._forest, Vocabulary()
        layout = NodeLayout(forest, forest.find_links({*(*seeds.own, *seeds.baseline) for seeds in topics.values()}))
        condition_nodes, _ = evaluate_tree_conditions(forest, layout, vocabulary)
        conditions, word_pages = list(vocabulary.columns), np.repeat(np.arange(len(forest.roots)), layout.word_counts)

        def rank_conditions(links: Sequence[Element]) -> list[tuple[float, Condition]]:
            is_seed = np.zeros(len(word_pages) * WORD_BITS, bool)
            is_seed[layout.offsets[forest.find_links(links)]] = True
            words = np.flatnonzero(seed_nodes := pack_bits(is_seed))
            page_counts = count_pages(condition_nodes.take(words, axis=1) & seed_nodes[words], word_pages[words])
            shares = page_counts / max(1, len(np.unique(word_pages[words])))
            ranked = sorted((-shares.item(index), conditions[index]) for index in np.flatnonzero(page_counts > 1))
            return [(-share, condition) for share, condition in ranked]

        return {
            topic: _filter_by_support(rank_conditions(seeds.own))
            + [c for _, c in rank_conditions(seeds.baseline) if c.is_section_word][: _PARAMETERS.max_baseline_headings]
            for topic, seeds in topics.items()
        }


def count_pages(node_sets: NodeSet, word_pages: IndexArray) -> IndexArray:
    """Return the number of pages on which each of `node_sets` has nodes. `word_pages` has each word's page."""
    rows, words = np.nonzero(node_sets)
    keys = rows * (word_pages.max(initial=0) + 1) + word_pages[words]
    return np.bincount(rows[np.diff(keys, prepend=-1) != 0], minlength=len(node_sets))


def _filter_by_support(page_shares: Iterable[tuple[float, Condition]]) -> list[Condition]:
    # Each locator takes time to read, so a condition of an unusual kind needs more pages.
    conditions = [
        condition
        for share, condition in page_shares
        if share >= _PARAMETERS.min_unusual_support
        or condition.is_heading
        or condition.kind in ("class", "stem", "path", "tag")
    ][: _PARAMETERS.max_conditions]
    # An XPath can start at only one kind of reference.
    references = [condition.locator for condition in conditions if condition.locator.relation == "reference"]
    other_references = set(references) - set(references[:1])
    conditions = [condition for condition in conditions if condition.locator not in other_references]
    return conditions + [*list_heading_variants(condition) for condition in conditions]
