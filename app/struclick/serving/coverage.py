"""Replay of a query log against the served answers."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from struclick.serving.miss_diagnosis import diagnose_miss
from struclick.serving.query_resolver import MAX_QUERY_LENGTH, resolve_query, sanitize_query
from struclick.serving.snapshot import StoreSnapshot
from struclick_shared.models.answer import Reason
from struclick_shared.models.coverage import Coverage, MissGroup, QueryCount

MAX_REPORTED_QUERIES = 20


def measure_coverage(snapshot: StoreSnapshot, search_counts: Mapping[str, int]) -> Coverage:
    """Return the coverage of `search_counts`, which maps at least one query to a positive count."""
    topic_counts: Counter[str] = Counter()
    misses: dict[Reason, Counter[str]] = defaultdict(Counter)
    corrected_count = reverse_count = 0
    for text, count in search_counts.items():
        query = sanitize_query(text[:MAX_QUERY_LENGTH])
        if resolved := resolve_query(snapshot, query):
            topic_counts[resolved.topic.publication.topic] += count
            corrected_count += count * bool(resolved.corrected_query)
            reverse_count += count * (resolved.item_urls is not None)
        else:
            misses[diagnose_miss(snapshot, query).reason][query.lower()] += count
    total = sum(search_counts.values())
    groups = [
        MissGroup(
            reason=reason,
            searches=counts.total(),
            share=counts.total() / total,
            queries=tuple(QueryCount(query=q, searches=n) for q, n in _sort_by_count(counts)[:MAX_REPORTED_QUERIES]),
        )
        for reason, counts in misses.items()
    ]
    return Coverage(
        searches=total,
        distinct_queries=len(search_counts),
        answered=topic_counts.total(),
        answered_share=topic_counts.total() / total,
        corrected=corrected_count,
        reverse=reverse_count,
        topics=dict(_sort_by_count(topic_counts)),
        misses=tuple(sorted(groups, key=lambda group: (-group.searches, group.reason))),
    )


def _sort_by_count(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
