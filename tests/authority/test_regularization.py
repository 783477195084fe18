import numpy as np
import pytest
from scipy import sparse

from struclick_authority.regularization import compute_item_relevance, compute_wrapper_relevance


def closed_form(incidence, clicks, mu=0.1, gamma=10):
    """Eq. 6, with dense matrices."""
    adjacency = incidence @ incidence.T
    scale = np.diag(adjacency.sum(axis=1) ** -0.5)
    weights, identity = np.diag(np.where(clicks > 0, gamma * clicks, 1.0)), np.eye(len(clicks))
    damping = np.linalg.inv(identity + mu * weights)
    return mu * damping @ np.linalg.inv(identity - scale @ adjacency @ scale @ damping) @ weights @ (clicks > 0)


@pytest.mark.parametrize("seed", range(20))
def test_the_iteration_reaches_equation_6(seed):
    rng = np.random.default_rng(seed)
    items, wrappers = rng.integers(5, 120), rng.integers(1, 8)
    incidence = (rng.random((items, wrappers)) < 0.15).astype(float)
    incidence[np.arange(items), rng.integers(wrappers, size=items)] = 1
    clicks = rng.integers(1, 6, items) * (rng.random(items) < 0.2)
    found = compute_item_relevance(sparse.csr_array(incidence), clicks)
    np.testing.assert_allclose(found, closed_form(incidence, clicks), atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_a_row_for_several_alike_items_gives_what_they_would(seed):
    rng = np.random.default_rng(seed)
    incidence = (rng.random((30, 5)) < 0.3) | np.eye(5, dtype=bool)[rng.integers(5, size=30)]
    clicks = rng.integers(1, 6, 30) * (rng.random(30) < 0.3)
    alike = np.where(clicks, 1, rng.integers(1, 9, 30))
    found = compute_item_relevance(sparse.csr_array(incidence.astype(float)), clicks, alike.astype(float))
    expected = closed_form(incidence.repeat(alike, axis=0).astype(float), clicks.repeat(alike))
    np.testing.assert_allclose(found.repeat(alike), expected, atol=1e-6)


def test_relevance_reaches_an_unclicked_wrapper_through_shared_items():
    incidence = sparse.csr_array(np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1]], float))
    relevances = compute_item_relevance(incidence, np.array([3, 0, 0, 0]))
    clicked, sharing, apart = compute_wrapper_relevance(incidence, relevances, np.ones(4))
    assert clicked == pytest.approx(relevances[:2].mean())
    assert clicked > sharing > apart == 0
