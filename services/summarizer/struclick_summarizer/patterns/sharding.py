"""Division of a pattern's pages into shards, such that a new input file leaves the other files' shards unchanged."""

import hashlib
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.pages import PageRef
from struclick_summarizer.patterns.assignment import Rows

MAX_SHARD_PAGES = 4000
MAX_SHARD_BYTES = 24 << 20
_MIN_SHARD_BYTES = MAX_SHARD_BYTES // 8
_MIN_SHARDS_PER_FILE = 8
_MIN_UNPOOLED_PAGES = 32
"""Files with fewer pages of the pattern, such as a mirror's, share shards."""


def split_into_shards(index: pa.Table, pattern_rows: Rows, later_rows: Rows, first_rows: Rows) -> Iterator[pa.Table]:
    """Yield the shards, in file order. Each page of `later_rows` follows the respective one of `first_rows`."""
    # A possible continuation that has continuations of its own is read as a first page.
    is_later = ~np.isin(later_rows, first_rows)
    later_rows, first_rows = later_rows[is_later], first_rows[is_later]
    rows = np.setdiff1d(pattern_rows, later_rows, assume_unique=True)
    if not len(rows):
        return
    versions, offsets, sizes = (index[name].to_numpy()[rows] for name in ("version", "offset", "size"))
    _, file_indexes, page_counts = np.unique(versions, return_inverse=True, return_counts=True)
    is_pooled = page_counts[file_indexes] < _MIN_UNPOOLED_PAGES
    order = np.lexsort((rows, offsets, versions, is_pooled))
    costs = np.maximum(sizes[order], MAX_SHARD_BYTES // MAX_SHARD_PAGES)
    starts = _find_shard_starts(versions[order], costs, int((~is_pooled).sum()))
    positions = np.zeros(len(index), np.intp)
    positions[rows[order]] = np.arange(len(rows))
    members, owners = np.concatenate([rows, later_rows]), np.concatenate([rows, first_rows])
    order = np.argsort(positions[owners], kind="stable")
    members, owners = members[order], owners[order]
    in_pattern = np.isin(members, pattern_rows)
    for start, end in pairwise([*np.searchsorted(positions[owners], starts), len(members)]):
        shard = index.select([*PageRef._fields, "version"]).take(members[start:end])
        shard = shard.append_column("first_page_key", index["key"].take(owners[start:end]))
        yield shard.append_column("in_pattern", pa.array(in_pattern[start:end]))


def compute_shard_digest(shard: pa.Table) -> str:
    lines = pc.binary_join_element_wise(*(column.cast(pa.string()) for column in shard.columns), "\0").combine_chunks()
    return hashlib.sha256(
        pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer()
    ).hexdigest()[:16]


def _find_shard_starts(versions: Rows, costs: Rows, pool_start: int) -> list[int]:
    """The pages are sorted by file version. Those from `pool_start` on are in small files."""
    file_starts = np.flatnonzero(np.diff(versions, prepend=-1))
    file_costs, starts = np.add.reduceat(costs, file_starts), list[int]()
    for start, end in pairwise([*file_starts[file_starts < pool_start], pool_start]):
        totals = np.cumsum(costs[start:end])
        capacity = np.clip(totals[-1] // _MIN_SHARDS_PER_FILE, _MIN_SHARD_BYTES, MAX_SHARD_BYTES)
        shard_indexes = (totals - 1) * -(-totals[-1] // capacity) // totals[-1]
        starts += (start + np.flatnonzero(np.diff(shard_indexes, prepend=-1))).tolist()
    # A version is pseudorandom, so it decides whether its file starts a shard independently of the other files.
    is_boundary = (versions[file_starts] % _MIN_SHARD_BYTES < file_costs) | (file_starts == pool_start)
    return [*starts, *file_starts[is_boundary & (file_starts >= pool_start)].tolist()]
