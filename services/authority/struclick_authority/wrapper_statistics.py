"""Statistics of the bipartite graph of a topic's items and wrappers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from struclick_authority.regularization import Vector, compute_item_relevance, compute_wrapper_relevance

type CountArray = NDArray[np.int64]


class WrapperStatistics(NamedTuple):
    """Arrays are indexed by wrapper, or by pair of wrappers."""

    relevance: Vector
    item_counts: CountArray
    common_entity_counts: CountArray
    agreed_entity_counts: CountArray
    """The entities for which two wrappers have an item in common."""
    common_item_counts: CountArray
    entity_count: int
    clicked_entity_count: int
    clicked_item_count: int


class ItemGroups(NamedTuple):
    """One row for each clicked item, and one for each set of an entity's unclicked items with the same wrappers."""

    incidence: sparse.csr_array
    """Rows by wrappers."""
    entity_hashes: NDArray[np.uint64]
    item_counts: Vector
    click_counts: Vector


def compute_wrapper_statistics(groups: ItemGroups) -> WrapperStatistics:
    incidence, entity_hashes, item_counts, click_counts = groups
    entities, entity_indexes = np.unique(entity_hashes, return_inverse=True)
    entity_rows = _make_incidence(entity_indexes, np.arange(len(item_counts)), (len(entities), len(item_counts)))
    coverage = (entity_rows @ incidence).sign()
    shared_rows = np.flatnonzero(np.diff(incidence.indptr) > 1)
    shared = incidence[shared_rows]
    item_relevance = compute_item_relevance(incidence, click_counts, item_counts)
    return WrapperStatistics(
        relevance=compute_wrapper_relevance(incidence, item_relevance, item_counts),
        item_counts=(incidence.T @ item_counts).astype(np.int64),
        common_entity_counts=(coverage.T @ coverage).toarray().astype(np.int64),
        agreed_entity_counts=_count_agreed_entities(shared, entity_indexes[shared_rows], len(entities)),
        common_item_counts=(shared.T @ (shared * item_counts[shared_rows, None])).toarray().astype(np.int64),
        entity_count=len(entities),
        clicked_entity_count=len(set(entity_indexes[click_counts > 0])),
        clicked_item_count=int(np.count_nonzero(click_counts)),
    )


def _make_incidence(
    rows: NDArray[np.integer], columns: NDArray[np.integer], shape: tuple[int, int]
) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def _count_agreed_entities(
    incidence: sparse.csr_array, entity_indexes: NDArray[np.intp], entity_count: int
) -> CountArray:
    wrapper_count, columns = incidence.shape[1], incidence.tocsc()
    counts = np.zeros((wrapper_count, wrapper_count), np.int64)
    for wrapper in range(wrapper_count):
        rows = columns.indices[columns.indptr[wrapper] : columns.indptr[wrapper + 1]]
        pairs = incidence[rows].tocoo()
        agreements = _make_incidence(entity_indexes[rows][pairs.row], pairs.col, (entity_count, wrapper_count))
        counts[wrapper] = np.bincount(agreements.indices, minlength=wrapper_count)
    return counts
