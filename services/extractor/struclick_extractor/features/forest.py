"""The sample pages' trees as arrays, so that a condition is evaluated on all pages at once."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter, methodcaller

import numpy as np

from struclick_extractor.features.arrays import WORD_BITS, BoolArray, IndexArray, factorize, rank_in_groups
from struclick_extractor.features.candidate_nodes import CandidatePage
from struclick_extractor.xpath.expressions import is_xpath_name
from struclick_shared.pages import Element


class Forest:
    """Arrays have one entry for each element, in document order. A subtree is the indices from its root to its stop."""

    def __init__(self, pages: Sequence[CandidatePage]) -> None:
        trees = [list(page.page.root.iter()) for page in pages]
        self.elements = elements = [*tree for tree in trees]
        self.pages = np.repeat(np.arange(len(trees)), list(map(len, trees)))
        self.roots = np.flatnonzero(np.diff(self.pages, prepend=-1))
        self.child_counts = np.fromiter(map(len, elements), np.intp, len(elements))
        self.stops = _find_subtree_stops(self.child_counts)
        self.depths = np.arange(len(elements)) - np.bincount(self.stops).cumsum()[:-1]
        self.parents = _find_parents(self.depths)
        """A root is its own parent."""
        self.tag_ids, tags = factorize(map(attrgetter("tag"), elements))
        self.tags = [tag if is_xpath_name(tag) else "*" for tag in tags]
        class_ids, classes = factorize(map(methodcaller("get", b"class"), elements))
        signatures, self.signature_ids = np.unique(class_ids * len(tags) + self.tag_ids, return_inverse=True)
        self.signatures = [(self.tags[key % len(tags)], classes[key // len(tags)]) for key in signatures.tolist()]
        """The distinct pairs of a tag and a `class` attribute."""
        self._tag_flags: dict[tuple[str, ...], BoolArray] = {}

    def find_links(self, links: Iterable[Element]) -> IndexArray:
        return np.fromiter(map(self._link_indices.__getitem__, links), np.intp)

    @cached_property
    def _link_indices(self) -> dict[Element, int]:
        indices = np.flatnonzero(self.has_tag("a"))
        return dict(zip(self.get_elements(indices), indices.tolist(), strict=True))

    def get_elements(self, indices: IndexArray) -> list[Element]:
        return list(map(self.elements.__getitem__, indices.tolist()))

    def has_tag(self, *tags: str) -> BoolArray:
        if tags not in self._tag_flags:
            self._tag_flags[tags] = np.array([tag in tags for tag in self.tags], bool)[self.tag_ids]
        return self._tag_flags[tags]

    def count_descendants(self, is_counted: BoolArray) -> IndexArray:
        totals = np.append(0, is_counted.cumsum())
        counts: IndexArray = totals[self.stops] - totals[1:]
        return counts

    @cached_property
    def positions(self) -> IndexArray:
        """Each element's index among its siblings with the same tag."""
        return rank_in_groups(np.where(self.depths > 0, self.parents * len(self.tags) + self.tag_ids, 0))

    @cached_property
    def path_ids(self) -> IndexArray:
        """Equal for the elements with the same tags from the root."""
        hashes, by_depth = self.tag_ids + 1, np.argsort(self.depths.astype(np.int16), kind="stable")
        for level in np.split(by_depth, np.bincount(self.depths).cumsum())[1:]:
            hashes[level] += hashes[self.parents[level]] * 0x100000001B3
        return hashes


class NodeLayout:
    """Assigns bits to the elements `nodes`, so that the nodes in a range of elements are a range of bits."""

    def __init__(self, forest: Forest, nodes: IndexArray) -> None:
        widths = np.zeros(len(forest.elements), np.intp)
        widths[nodes] = 1
        self.nodes = np.flatnonzero(widths)
        page_sizes = np.bincount(forest.pages[self.nodes], minlength=len(forest.roots))
        self.word_counts = page_sizes // WORD_BITS + 1
        self.first_words = self.word_counts.cumsum() - self.word_counts
        # A page's root takes the unused bits of the previous page's last word.
        widths[forest.roots[1:]] = (self.word_counts * WORD_BITS - page_sizes)[:-1]
        self.offsets = np.append(0, widths.cumsum())
        """For each element: the bit of the first node that is not before it."""
        self.has_nodes: BoolArray = (self.offsets[forest.stops] > self.offsets[:-1]) & (forest.depths > 0)
        """True for the nodes and their ancestors below the root."""

    def contains_nodes(self, starts: IndexArray, stops: IndexArray) -> BoolArray:
        flags: BoolArray = self.offsets[stops] > self.offsets[starts]
        return flags


def _find_subtree_stops(child_counts: IndexArray) -> IndexArray:
    """A subtree ends where the number of elements that remain to be visited first falls below its initial value."""
    size = len(child_counts) + 1
    pending = np.append(0, np.cumsum(child_counts - 1))
    keys = pending * size + np.arange(size)
    sorted_keys = np.sort(keys)
    order = sorted_keys % size
    stops = np.empty(size, np.intp)
    stops[order] = order[np.searchsorted(sorted_keys, sorted_keys - size)]
    return stops[:-1]


def _find_parents(depths: IndexArray) -> IndexArray:
    """A parent is the last preceding element that is one level higher."""
    size = len(depths)
    sorted_keys = np.sort(depths * size + np.arange(size))
    order = sorted_keys % size
    parents = np.empty(size, np.intp)
    parents[order] = order[np.searchsorted(sorted_keys, sorted_keys - size) - 1]
    return np.where(depths > 0, parents, np.arange(size))
