"""The decision on which wrappers' items are published."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from struclick_authority.regularization import Vector
from struclick_authority.wrapper_statistics import WrapperStatistics
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.models.wrapper import INTENT_PRIOR_LOG_ODDS, WrapperReport, WrapperStatus

_MIN_RELEVANCE = 0.001
_MIN_COMMON_ENTITIES = 5
_MIN_CLICKS = 5
_MIN_TRANSFER_AGREEMENT = 0.5
_MIN_TRANSFER_OVERLAP = 0.3
_MIN_AGREEMENT = 0.1
_MAJORITY_COVERAGE = 0.5
_STRONG_AGREEMENT = 0.8


def select_by_relevance(wrappers: Sequence[WrapperReport]) -> Iterator[WrapperStatus]:
    """Yield each wrapper's status by the paper's section 3.4.4: a pattern keeps only its most relevant wrapper."""
    for report in wrappers:
        competitors = (other for other in wrappers if other.wrapper.pattern_id == report.wrapper.pattern_id)
        if report.status is not WrapperStatus.SELECTED:
            yield report.status
        elif report is not max(competitors, key=lambda other: other.decision.relevance):
            yield WrapperStatus.OUTRANKED
        else:
            yield WrapperStatus.LOW_RELEVANCE if report.decision.relevance < _MIN_RELEVANCE else report.status


def select_by_agreement(wrappers: Sequence[WrapperReport], statistics: WrapperStatistics) -> Iterator[WrapperStatus]:
    """Yield each wrapper's status, dropping a weak wrapper whose items differ from those of stronger ones.

    A site that lacks the requested list still has a most clicked list, which shares no items with the other sites.
    Where there is a baseline, the extractor has ruled that out already.
    """
    for index, report in enumerate(wrappers):
        score, stronger = report.score, [i for i, other in enumerate(wrappers) if _is_stronger(other, report)]
        common_count = statistics.common_entity_counts[index, stronger].sum()
        agreed_count = statistics.agreed_entity_counts[index, stronger].sum()
        agreement = agreed_count / common_count if common_count >= _MIN_COMMON_ENTITIES else 1.0
        is_transferred = score.item_seed_count and score.origin is SeedOrigin.CLICK and score.click_count < _MIN_CLICKS
        is_minority = score.seed_coverage < _MAJORITY_COVERAGE and not score.baseline_clicks
        if report.status is not WrapperStatus.SELECTED:
            yield report.status
        elif not report.decision.item_count:
            yield WrapperStatus.NO_ITEMS
        elif score.intent_log_odds < 0 and (_sum_intent_log_odds(wrappers) < 0 or agreement < _MIN_TRANSFER_AGREEMENT):
            yield WrapperStatus.POPULAR
        elif is_transferred and (
            agreement < _MIN_TRANSFER_AGREEMENT or _compute_overlap(index, stronger, statistics) < _MIN_TRANSFER_OVERLAP
        ):
            yield WrapperStatus.UNCONFIRMED
        elif report.wrapper.kind == "link" and agreement < _MIN_AGREEMENT and is_minority:
            yield WrapperStatus.CONTRADICTED
        else:
            yield report.status


def compute_trust(wrappers: Sequence[WrapperReport], statistics: WrapperStatistics) -> Vector:
    """Return the relevance for a topic with no clicks: each wrapper's confidence times its agreement with others."""
    agreed_counts, common_counts = (
        counts.sum(axis=1) - counts.diagonal()
        for counts in (statistics.agreed_entity_counts, statistics.common_entity_counts)
    )
    return np.array([report.score.confidence for report in wrappers]) * (agreed_counts + 1) / (common_counts + 2)


def find_agreeing_patterns(wrappers: Sequence[WrapperReport], statistics: WrapperStatistics) -> list[tuple[str, str]]:
    """Return the pairs of pattern ids whose lists for one entity nearly always have an item in common."""
    common_counts = statistics.common_entity_counts
    is_agreed = statistics.agreed_entity_counts >= _STRONG_AGREEMENT * common_counts
    pattern_ids = [report.wrapper.pattern_id for report in wrappers]
    pairs = np.argwhere(is_agreed & (common_counts >= _MIN_COMMON_ENTITIES)).tolist()
    return [(pattern_ids[first], pattern_ids[second]) for first, second in pairs if first != second]


def find_confirmed_patterns(
    wrappers: Sequence[WrapperReport], statistics: WrapperStatistics, page_counts: Mapping[str, int]
) -> set[str]:
    """Return the patterns that need no second round: most clicks are on a list that another site has too.

    That list must be on as many of the pages as the other site's, and not much longer.
    """
    common_counts, pattern_ids = statistics.common_entity_counts, [report.wrapper.pattern_id for report in wrappers]
    mean_lengths = statistics.item_counts / np.maximum(common_counts.diagonal(), 1)
    coverages = common_counts.diagonal() / np.maximum([page_counts.get(id_, 0) for id_ in pattern_ids], 1)
    return {
        pattern_ids[index]
        for index, (score, is_used) in enumerate((report.score, report.is_used) for report in wrappers)
        if is_used and score.click_count >= _MIN_CLICKS and score.intent_log_odds >= 0
        for other in np.flatnonzero(common_counts[index] >= _MIN_COMMON_ENTITIES).tolist()
        if pattern_ids[other] != pattern_ids[index]
        and score.seed_coverage >= _MAJORITY_COVERAGE
        and _compute_overlap(index, [other], statistics) >= _STRONG_AGREEMENT
        and coverages[index] >= _STRONG_AGREEMENT * coverages[other]
        and _STRONG_AGREEMENT**2 * mean_lengths[index] <= mean_lengths[other]
    }


def _sum_intent_log_odds(wrappers: Sequence[WrapperReport]) -> float:
    """Each site's clicks are independent evidence of the intent, and the prior counts once."""
    return INTENT_PRIOR_LOG_ODDS + sum(report.score.intent_log_odds - INTENT_PRIOR_LOG_ODDS for report in wrappers)


def _compute_overlap(index: int, others: list[int], statistics: WrapperStatistics) -> float:
    """Return the largest fraction of the shorter list that wrapper `index` shares with any of `others`, on average."""
    mean_lengths = statistics.item_counts / np.maximum(statistics.common_entity_counts.diagonal(), 1)
    max_counts = statistics.common_entity_counts[index, others] * np.minimum(mean_lengths[index], mean_lengths[others])
    return float(max(statistics.common_item_counts[index, others] / np.maximum(max_counts, 1), default=1.0))


def _is_stronger(report: WrapperReport, other: WrapperReport) -> bool:
    """Return True if `report` is a clicked wrapper of another pattern, and has better evidence than `other`."""
    if report.wrapper.pattern_id == other.wrapper.pattern_id or not report.score.click_count:
        return False
    rank, other_rank = ((-score.round, score.log_likelihood_ratio) for score in (report.score, other.score))
    return report.status is WrapperStatus.PINNED or rank > other_rank
