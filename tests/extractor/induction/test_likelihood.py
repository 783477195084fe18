import math

import numpy as np
import pytest

from struclick_extractor.induction.likelihood import compute_list_probabilities, fit_list
from tests.extractor.training import ClickedSite, render_list

BODIES = [render_list("album", page, 16, "Albums") + render_list("song", page, 4, "Songs") for page in range(20)]


def fit_songs(site):
    return fit_list(site.training, site.get_nodes("song"), np.full(len(site.training.seeds.weights), 1 / 20))


@pytest.mark.parametrize("decay", [0.0, 0.65, 1.3, 2.5])
def test_list_probabilities_sum_to_one_and_fall_with_rank(decay):
    site = ClickedSite(BODIES, lambda _: [("song", n) for n in range(4)])
    probabilities = compute_list_probabilities(site.training, site.get_nodes("song"), [decay])
    by_rank = np.arange(1, 5) ** -decay
    expected = 0.15 / 4 + 0.85 * by_rank / by_rank.sum()
    assert probabilities.reshape(20, 4) == pytest.approx(np.tile(expected, (20, 1)), abs=0.015)


def test_evidence_is_the_log_likelihood_ratio_at_the_best_share():
    fit = fit_songs(ClickedSite(BODIES, lambda page: [("song", page % 4)]))
    assert fit.evidence == pytest.approx(20 * math.log(0.05 + 0.95 * 20 / 4), abs=0.01)
    assert (fit.share, fit.decay) == (1.0, 0.0)


def test_clicks_on_the_first_item_are_a_steep_decay():
    assert fit_songs(ClickedSite(BODIES, lambda page: [("song", int(page % 5 == 0))])).decay == 2.5


def test_uniform_clicks_are_no_evidence_for_a_list():
    fit = fit_songs(ClickedSite(BODIES, lambda page: [("song", page) if page < 4 else ("album", page - 4)]))
    assert fit.evidence < 0
    assert fit.share == pytest.approx(0.2)


def test_the_generic_baseline_has_position_bias_only_if_the_clicks_do():
    uniform = ClickedSite(BODIES, lambda page: [("song", page) if page < 4 else ("album", page - 4)])
    biased = ClickedSite(BODIES, lambda _: [("album", 0)])
    assert uniform.objective.baseline_probabilities.max() < 1.6 / 20
    assert biased.objective.baseline_probabilities.min() > 4 / 20
