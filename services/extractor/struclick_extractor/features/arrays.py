"""Array types, sets of nodes as bits, and the array operations that feature building shares."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

type BoolArray = NDArray[np.bool_]
type IndexArray = NDArray[np.intp]
type CountArray = NDArray[np.float32]
type FloatArray = NDArray[np.float64]
type NodeSet = NDArray[np.uint64]
"""One bit for each node along the last axis. Each page starts a new word."""

WORD_BITS = 64
_ALL_BITS = ~np.uint64(0)


def pack_bits(flags: BoolArray) -> NodeSet:
    """The length of the last axis must be a multiple of `WORD_BITS`."""
    return np.ascontiguousarray(np.packbits(flags, axis=-1, bitorder="little")).view(np.uint64)


def unpack_bits(nodes: NodeSet) -> BoolArray:
    return np.unpackbits(np.ascontiguousarray(nodes).view(np.uint8), axis=-1, bitorder="little").view(bool)


def get_bits(nodes: NodeSet, indices: IndexArray) -> BoolArray:
    """Return for each of `indices` whether it is in `nodes`."""
    return nodes.take(indices >> 6, axis=-1) & (np.uint64(1) << (indices & 63).astype(np.uint64)) != 0


def count_bits_before(nodes: NodeSet, indices: IndexArray) -> IndexArray:
    """Return for each of `indices` the number of lower indices in `nodes`."""
    totals = np.bitwise_count(nodes).cumsum(axis=-1, dtype=np.intp).take(indices >> 6, axis=-1)
    return totals - np.bitwise_count(nodes.take(indices >> 6, axis=-1) >> (indices & 63).astype(np.uint64))


def pack_intervals(
    shape: tuple[int, int], rows: IndexArray, starts: IndexArray, stops: IndexArray, is_excluded: BoolArray
) -> NodeSet:
    """Return `shape` words whose bits are set where more intervals of the row include than exclude them."""
    offsets = rows * (shape[1] * WORD_BITS)
    # The lowest bit of an event tells whether it raises the count.
    events = np.sort(np.concatenate([2 * (offsets + starts) + ~is_excluded, 2 * (offsets + stops) + is_excluded]))
    toggles = events[np.diff(np.cumsum(2 * (events & 1) - 1) > 0, prepend=False)] >> 1
    firsts = np.flatnonzero(np.diff(toggles >> 6, prepend=-1))
    toggled_words = toggles[firsts] >> 6
    fills = (np.append(firsts, len(toggles)) & 1).astype(np.uint64) * _ALL_BITS
    words = np.repeat(fills, np.diff(toggled_words, prepend=-1, append=shape[0] * shape[1]))
    if len(toggles):
        words[toggled_words] ^= np.bitwise_xor.reduceat(_ALL_BITS << (toggles & 63).astype(np.uint64), firsts)
    return words[:-1].reshape(shape)


def factorize[T: Hashable](values: Iterable[T]) -> tuple[IndexArray, list[T]]:
    """Return each value's index among the distinct values, and these in order of first occurrence."""
    values = list(values)
    indices = {value: index for index, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(indices.__getitem__, values), np.intp, len(values)), list(indices)


def flatten_lists(lists: Sequence[Sequence[int]]) -> tuple[IndexArray, IndexArray]:
    """Return the index of each value's list, and the values."""
    sizes = np.fromiter(map(len, lists), np.intp, len(lists))
    return np.repeat(np.arange(len(lists)), sizes), np.fromiter(chain.from_iterable(lists), np.intp)


def join_keys(keys: IndexArray, list_values: Callable[[int], Sequence[int]]) -> tuple[IndexArray, IndexArray]:
    """Return `flatten_lists` of each key's values. `list_values` is called once for each distinct key."""
    counts = np.bincount(keys)
    distinct = np.flatnonzero(counts)
    list_indices, values = flatten_lists(list(map(list_values, distinct.tolist())))
    sizes = np.bincount(distinct[list_indices], minlength=len(counts))
    return np.repeat(np.arange(len(keys)), sizes[keys]), values[
        expand_ranges((sizes.cumsum() - sizes)[keys], sizes[keys])
    ]


def expand_ranges(starts: IndexArray, sizes: IndexArray) -> IndexArray:
    """Return the concatenation of `range(start, start + size)`."""
    return np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())


def rank_in_groups(groups: IndexArray) -> IndexArray:
    """Return for each entry the number of earlier entries with the same value."""
    order, ranks = np.argsort(groups, kind="stable"), np.arange(len(groups))
    ranks[order] = ranks - np.maximum.accumulate(ranks * (np.diff(groups[order], prepend=-1) != 0))
    return ranks
