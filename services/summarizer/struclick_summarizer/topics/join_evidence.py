"""The evidence, in nats, that a wording asks for the list of another topic, which is called the head."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from struclick_shared.models.report import TopicStatistics
from struclick_shared.pipeline.stage_outputs import WordingClicks
from struclick_shared.statistics import ClickRate, compute_surplus_evidence
from struclick_summarizer.topics.wording_rules import WordingRules
from struclick_summarizer.topics.wording_text import contains_wording, is_same_entity_type, is_same_text

# In nats.
MIN_JOIN_EVIDENCE = 2.2
_SAME_TEXT_EVIDENCE = 4.0
"""For equal stems, a typing error, a synonym, the label in the list's rule, or an earlier run's decision."""
_RELATED_TEXT_EVIDENCE = 2.0
"""For a shared word, or a label above the list."""
_OTHER_SECTION_EVIDENCE = -1.5
"""For a label with the wording's words above other links, or above a later part of the list."""
_CONTRADICTION_EVIDENCE = -4.0
_OTHER_INTENT_PRIOR = 1.0
"""Low enough that one click joins nothing, however seldom other searchers click the list."""
_RARE_WORDING_PRIOR = 0.8

MIN_TESTABLE_CLICKS = 10
_MIN_LABELLED_LIST_CLICKS = 3
_MAX_RARE_CLICKS = 15
_MAX_LIST_RATE = 0.7
_COMPETING_RATE_FRACTION = 1 / 3
"""Of a topic's click rate on its list, that the searchers of another intent may reach by mistake."""
_MIN_SAME_LIST_OVERLAP = 0.8
_MIN_SECTION_OVERLAP = 0.3
_MAX_OTHER_SECTION_OVERLAP = 0.03


class ListComparison(NamedTuple):
    """One pattern's measurements."""

    clicks: Mapping[tuple[str, str], WordingClicks]
    """By the topic that has the list, and the wording."""
    baselines: Mapping[str, ClickRate]
    """By the topic that has the list."""
    confirmed_topics: Mapping[str, float]
    """The intent's log-odds for each topic whose list is significant without other wordings' and sites' clicks."""


class Pool(NamedTuple):
    topic: str
    members: list[TopicStatistics]


def compute_join_evidence(pool: Pool, head: Pool, comparisons: Sequence[ListComparison], rules: WordingRules) -> float:
    """Return the log-likelihood ratio for `pool` asking for the list of `head`, against another list or none."""
    shared = [comparison for comparison in comparisons if (head.topic, pool.topic) in comparison.clicks]
    if not shared:
        return -math.inf
    by_pattern = [_compute_click_evidence(comparison, head.topic, pool.topic) for comparison in shared]
    if _has_same_list(pool.topic, head.topic, shared):
        return max(sum(by_pattern), MIN_JOIN_EVIDENCE) + _SAME_TEXT_EVIDENCE
    # A list of its own must explain the head's clicks too, or it is only a part of the head's list.
    reverse = [
        _compute_click_evidence(comparison, pool.topic, head.topic)
        for comparison in comparisons
        if (pool.topic, head.topic) in comparison.clicks
        and _is_reliable_list(comparison.clicks[pool.topic, pool.topic])
    ]
    if min(by_pattern + reverse) < _CONTRADICTION_EVIDENCE:
        return -math.inf
    rows = [comparison.clicks[head.topic, pool.topic] for comparison in shared]
    click_evidence = min(sum(by_pattern), _compute_max_click_evidence(pool, head.topic, shared))
    return click_evidence + _compute_text_evidence(pool.members[0], head.members, rows, rules)


def _has_same_list(wording: str, head: str, comparisons: Sequence[ListComparison]) -> bool:
    """Return True if `wording` would be published anyway, with nearly the items of `head` wherever both have some."""
    overlaps = [c.clicks[head, wording].list_overlap for c in comparisons if wording in c.confirmed_topics]
    return min((overlap for overlap in overlaps if overlap is not None), default=0.0) >= _MIN_SAME_LIST_OVERLAP


def _is_reliable_list(own: WordingClicks) -> bool:
    """A list that was learned from few clicks may lack most items, unless it has the wording as its label."""
    return own.hits >= MIN_TESTABLE_CLICKS or (own.matches_label and own.hits >= _MIN_LABELLED_LIST_CLICKS)


def _compute_click_evidence(comparison: ListComparison, topic: str, wording: str) -> float:
    """Return the log-likelihood ratio that the searchers of `wording` click the list of `topic` as its own do.

    The alternatives are that they follow the baseline, and that they want another list.
    """
    own, clicks = comparison.clicks[topic, topic], comparison.clicks[topic, wording]
    rate, baseline = min((own.hits + 1) / (own.total + 2), _MAX_LIST_RATE), comparison.baselines[topic]
    competing_rate = _COMPETING_RATE_FRACTION * rate
    baseline_rate = min((baseline.hits + competing_rate) / (baseline.total + 1), rate)

    def compute_ratio(other_rate: float) -> float:
        misses = clicks.total - clicks.hits
        return clicks.hits * math.log(rate / other_rate) + misses * math.log((1 - rate) / (1 - other_rate))

    return min(compute_ratio(baseline_rate), compute_ratio(competing_rate) + _OTHER_INTENT_PRIOR)


def _compute_max_click_evidence(pool: Pool, head: str, comparisons: Sequence[ListComparison]) -> float:
    """The baseline's rate is only an estimate, and a wording with many clicks must beat it as a topic would."""
    if not any(head in comparison.confirmed_topics for comparison in comparisons):
        return 0.0
    rows = [(comparison.clicks[head, pool.topic], comparison.baselines[head]) for comparison in comparisons]
    evidence = sum(
        compute_surplus_evidence(ClickRate(row.hits, row.total), baseline) if baseline.total else math.inf
        for row, baseline in rows
    )
    is_rare = sum(row.total for row, _ in rows) < _MAX_RARE_CLICKS and pool.members[0].clicks < 2 * _MAX_RARE_CLICKS
    return max(evidence + (_RARE_WORDING_PRIOR if is_rare else -_RARE_WORDING_PRIOR), 0.0)


def _compute_text_evidence(
    topic: TopicStatistics, head_members: Sequence[TopicStatistics], rows: Sequence[WordingClicks], rules: WordingRules
) -> float:
    if any(row.matches_label for row in rows) or any(
        is_same_text(topic, member)
        or is_same_entity_type(topic, member)
        or rules.were_published_together(topic.topic, member.topic)
        for member in head_members
    ):
        return _SAME_TEXT_EVIDENCE
    overlaps = [row.section_overlap for row in rows if row.section_overlap is not None]
    has_same_list = any((row.list_overlap or 0.0) >= _MIN_SAME_LIST_OVERLAP for row in rows)
    if overlaps and max(overlaps) <= _MAX_OTHER_SECTION_OVERLAP and not has_same_list:
        return _OTHER_SECTION_EVIDENCE
    has_label = bool(overlaps) and max(overlaps) >= _MIN_SECTION_OVERLAP
    return _RELATED_TEXT_EVIDENCE * (has_label or any(contains_wording(topic, member) for member in head_members))
