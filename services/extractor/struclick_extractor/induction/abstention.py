"""The decision on whether a learned list answers the topic, and the probability that it does."""

import math
from copy import replace

import numpy as np

from struclick_extractor.induction.learner import LearnedList
from struclick_extractor.induction.parameters import PARAMETERS
from struclick_shared.models.wrapper import INTENT_PRIOR_LOG_ODDS, MIN_INTENT_LOG_ODDS, WrapperScore, WrapperStatus

_PARAMETERS = PARAMETERS.evaluation


def assess_list(
    learned: LearnedList, score: WrapperScore, seed_weight: float, click_rate_ratio: float
) -> tuple[WrapperStatus, WrapperScore]:
    """Return the list's status, and `score` with its evidence.

    The seeds must show a list, beyond what a search finds by chance, and the intent must be why it is clicked.
    """
    fit, contrast = learned.fit, learned.contrast
    margin = fit.evidence - _PARAMETERS.chance_evidence - _PARAMETERS.penalty_weight * learned.penalty
    if not (contrast and contrast.has_bare_names):
        margin -= _PARAMETERS.per_seed_penalty * max(0.0, seed_weight - _PARAMETERS.unpenalized_seed_weight)
    min_share, min_coverage = _PARAMETERS.min_share, _PARAMETERS.min_coverage
    hit_count = score.click_count + score.item_seed_count
    if contrast:
        min_share = min_coverage = _PARAMETERS.min_share_with_baseline
    elif hit_count < _PARAMETERS.sufficient_hits:
        min_coverage = _PARAMETERS.min_coverage_with_few_hits
    if not ((contrast and contrast.has_bare_names) or learned.has_intent_label):
        # A large region of the page has many clicks whatever the intent, so only the clicks beyond its size count.
        min_share = max(min_share, _PARAMETERS.min_unlabelled_share)
        min_share += (1 - min_share) * fit.link_share
    log_odds = _compute_intent_log_odds(learned, margin, click_rate_ratio)
    is_refuted = contrast and contrast.has_bare_names and contrast.evidence < -_PARAMETERS.max_contrary_evidence
    if score.item_seed_count and not is_refuted:
        log_odds = max(log_odds, fit.evidence - fit.click_evidence - _PARAMETERS.chance_evidence - learned.penalty)
    if margin < 0 or hit_count < _PARAMETERS.min_hits or fit.share < min_share or score.seed_coverage < min_coverage:
        status = WrapperStatus.BELOW_BASELINE
    elif log_odds < MIN_INTENT_LOG_ODDS:
        status = WrapperStatus.POPULAR if contrast and contrast.is_popular else WrapperStatus.BELOW_BASELINE
    else:
        status = WrapperStatus.SELECTED
    return status, replace(
        score,
        log_likelihood_ratio=round(fit.evidence, 1),
        click_log_likelihood_ratio=round(fit.click_evidence, 1),
        baseline_clicks=contrast and (round(contrast.baseline.hits, 1), round(contrast.baseline.total, 1)),
        intent_log_odds=round(log_odds, 1),
        confidence=_estimate_confidence(margin, log_odds if contrast else math.inf, learned),
    )


def _estimate_confidence(margin: float, intent_log_odds: float, learned: LearnedList) -> float:
    """Return the probability that the wrapper's list on a page is mostly right.

    A list that needs exceptions has several layouts, and is the more likely to have one that the sample lacks.
    """
    list_probability = 1 - 0.5 * math.exp(-math.sqrt(max(margin, 0.0)) / 2)
    intent_probability = 0.5 + 0.5 * math.tanh((intent_log_odds + _PARAMETERS.intent_log_odds_offset) / 2)
    error_rate = _PARAMETERS.error_rate_per_nat * learned.penalty
    error_rate += _PARAMETERS.error_rate_per_exception * learned.exception_count
    return round(min(list_probability, intent_probability) * math.exp(-error_rate), 3)


def _compute_intent_log_odds(learned: LearnedList, margin: float, click_rate_ratio: float) -> float:
    """Where other searchers want the same list, its label or a far higher follow-up click rate can show the intent."""
    if not (contrast := learned.contrast) or contrast.is_uninformative:
        return margin
    min_rate = _PARAMETERS.min_share if contrast.has_bare_names else _PARAMETERS.min_dominant_share
    is_main_list = contrast.is_popular and contrast.topic.rate >= min_rate
    # The list that everyone clicks was not chosen among many.
    selection_weight = float(np.interp(contrast.baseline.rate * is_main_list, _PARAMETERS.main_list_rates, (1, 0)))
    selection_penalty = _PARAMETERS.selection_penalty_weight * learned.main_penalty * selection_weight
    if contrast.has_bare_names:
        # Many clicks make a small surplus significant, although the mix of pages alone can cause one.
        click_ratio = max(1.0, contrast.topic.total / _PARAMETERS.unpenalized_seed_weight)
        evidence = contrast.evidence - selection_penalty - _PARAMETERS.large_sample_penalty * math.log(click_ratio)
    else:
        evidence = contrast.evidence - min(selection_penalty, _PARAMETERS.max_selection_penalty)
        evidence += _PARAMETERS.dominant_list_evidence * (learned.fit.share >= _PARAMETERS.min_leading_share)
    has_other_evidence = learned.has_intent_label or click_rate_ratio >= _PARAMETERS.min_click_rate_ratio
    if has_other_evidence and contrast.allows_intent:
        evidence = max(evidence, 0.0) + PARAMETERS.baseline.label_evidence
    return INTENT_PRIOR_LOG_ODDS + evidence
