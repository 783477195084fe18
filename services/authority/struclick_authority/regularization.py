"""Weighted graph regularization (sections 3.4.2 to 3.4.4): relevance propagates from clicks through wrappers."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

MU = 0.1
GAMMA = 10.0
MIN_ITERATIONS = 100
TOLERANCE = 1e-7

Vector = NDArray[np.float64]


def compute_item_relevance(
    incidence: sparse.csr_array, clicks: NDArray[np.generic], multiplicity: Vector | None = None
) -> Vector:
    """Return each item's relevance, f* of Eq. 6.

    `incidence` is W: items by wrappers. A row represents `multiplicity` unclicked items that have the same wrappers.

    Substituting Eq. 10 into Eq. 9 gives z ← BᵀΛ'⁻¹B z + (1 − α) BᵀΛ'⁻¹Λy. The iteration therefore runs on the
    wrapper vector z alone, and the items are read only to initialize it and to compute f*.
    """
    alpha = 1 / (1 + MU)
    clicked = np.flatnonzero(clicks)
    weights = GAMMA * clicks[clicked].astype(float)
    degrees = incidence @ (incidence.T @ (np.ones(incidence.shape[0]) if multiplicity is None else multiplicity))
    damping = 1 / (1 + MU * weights)  # Λ'⁻¹ of the clicked items; the others' is α.
    # One array holds Λ'⁻¹D⁻¹ and then Λ'⁻¹D^-½, because allocation costs more here than arithmetic.
    scaling = np.divide(alpha, np.maximum(degrees, 1.0, out=degrees), out=degrees)
    scaling[clicked] *= damping / alpha
    step = _compute_weighted_gram(incidence, scaling if multiplicity is None else scaling * multiplicity)
    scaling[clicked] *= damping / alpha
    scaling *= alpha
    np.sqrt(scaling, out=scaling)
    start = incidence[clicked].T @ (scaling[clicked] * weights)
    scores, iterations, change = start, 1, np.inf
    while iterations < MIN_ITERATIONS or change >= TOLERANCE:
        previous, scores = scores, step @ scores + (1 - alpha) * start
        change = float(np.linalg.norm(scores - previous) / (np.linalg.norm(previous) or 1.0))
        iterations += 1
    item_relevance: Vector = incidence @ (scores / alpha)
    item_relevance *= scaling
    item_relevance[clicked] += damping * MU * weights
    return item_relevance


def compute_wrapper_relevance(incidence: sparse.csr_array, item_relevance: Vector, multiplicity: Vector) -> Vector:
    """Return the mean relevance of each wrapper's items (Eq. 11)."""
    return incidence.T @ (item_relevance * multiplicity) / np.maximum(incidence.T @ multiplicity, 1)  # type: ignore[no-any-return]


def _compute_weighted_gram(incidence: sparse.csr_array, weights: Vector) -> Vector:
    """Return Wᵀ diag(weights) W. An item has few wrappers, so summing its pairs is faster than a sparse product."""
    size, starts, counts = incidence.shape[1], incidence.indptr[:-1], np.diff(incidence.indptr)
    pairs, row_weights = np.zeros(size * size), weights
    for column in range(1, counts.max(initial=0)):
        remaining_rows = np.flatnonzero(counts > column)
        starts, counts, row_weights = starts[remaining_rows], counts[remaining_rows], row_weights[remaining_rows]
        rows = incidence.indices[starts + column].astype(np.intp) * size
        for other_column in range(column):
            pairs += np.bincount(rows + incidence.indices[starts + other_column], row_weights, size * size)
    half = pairs.reshape(size, size)
    return half + half.T + np.diag(incidence.T @ weights)  # type: ignore[no-any-return]
