"""Discovery of the topics in a request's trails and entity files."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

import pyarrow as pa

from struclick_shared.models.entity import Entity
from struclick_shared.models.report import DemandReport, TopicStatistics
from struclick_shared.models.request import Request
from struclick_shared.text.intents import select_intent_spelling
from struclick_shared.text.names import make_name_key, split_words
from struclick_summarizer.tabular.entity_reader import read_entities
from struclick_summarizer.topics.aggregation import SUMMED_TRAIL_SCHEMA, TrailAggregator
from struclick_summarizer.topics.alias_discovery import AliasUrl
from struclick_summarizer.topics.batch_segmentation import EntityNameIndex, hash_intent
from struclick_summarizer.topics.category_nouns import find_category_nouns
from struclick_summarizer.topics.naming import find_key_collisions, select_topic_name
from struclick_summarizer.topics.selection import (
    MIN_ANONYMOUS_CLICK_COUNT,
    MIN_ENTITY_COUNT,
    MIN_VISITOR_COUNT,
    IntentStatistics,
    TopicId,
    count_spellings,
    may_be_personal,
    select_other_wordings,
    select_popular_intents,
)
from struclick_summarizer.trails.privacy import MAX_VISITOR_TRAILS_PER_TOPIC
from struclick_summarizer.trails.reader import TrailReader


class TopicDiscovery(NamedTuple):
    entities: list[Entity]
    """Sorted."""
    trails: pa.Table
    """category, intent, entity, result_url, clicked_url and count; summed and sorted.

    A trail that names a listed entity but no topic has the intent "". A clicked_url that ends with "…" is a prefix.
    """
    report: DemandReport
    aliases: Sequence[AliasUrl] = ()


def check_trails_and_entities(request: Request) -> None:
    """Raise InputError for any defect in the entity files or in the first lines of the trail files."""
    TrailReader(request.trails, request.trail_options)
    read_entities(request.entities)


def discover_topics(request: Request, *, find_aliases: bool = False, keep_trails: bool = True) -> TopicDiscovery:
    """Return the popular topics and those in `request.topics`, with their trails if `keep_trails`."""
    reader = TrailReader(request.trails, request.trail_options)
    entities, counters = read_entities(request.entities)
    name_index = EntityNameIndex(entities)
    requested_ids = _identify_topics(request.topics, name_index.categories)
    with ExitStack() as stack:
        aggregator = TrailAggregator(name_index, reader.search_urls, stack)
        aggregator.load_trails(reader, [intent for _, intent in requested_ids])
        statistics = aggregator.compute_statistics()
        requested = [row for row in statistics if row.intent and row.topic_id in requested_ids]
        popular = select_popular_intents(statistics)
        wordings = aggregator.count_wordings([row.topic_id for row in (*popular, *requested)])
        topics = {*requested, *(row for row in popular if not may_be_personal(row, wordings[row.topic_id]))}
        spellings = {row.topic_id: count_spellings(wordings[row.topic_id]) for row in topics}
        intent_by_topic = {
            topic_id: select_topic_name(select_intent_spelling(counts), requested_ids.get(topic_id))
            for topic_id, counts in spellings.items()
        }
        topic_trail_count = aggregator.count_topic_trails(intent_by_topic)
        if collisions := find_key_collisions(topics, intent_by_topic):
            aggregator.merge_topics(collisions)
            topics = {row for row in aggregator.compute_statistics() if row.topic_id in intent_by_topic}
        trails = aggregator.sum_trails(intent_by_topic) if keep_trails else SUMMED_TRAIL_SCHEMA.empty_table()
        all_spellings = [spelling for counts in spellings.values() for spelling in counts]
        aliases = aggregator.discover_aliases(all_spellings, trails["result_url"]) if find_aliases and topics else []

    counters += reader.counters
    warnings = [*reader.warnings, *(warning for counter in counters for warning in counter.warnings)]
    if not topics:
        warnings.append(_explain_no_topics(statistics) if aggregator.trail_count else _explain_no_trails(reader))
    bare_name_counts = {row.category: row.trail_count for row in statistics if not row.intent}
    nouns = {
        category: find_category_nouns(
            name_index.categories[category],
            (counts for topic_id, counts in spellings.items() if topic_id[0] == category),
            bare_name_counts.get(category, 0),
        )
        for category in {row.category for row in topics}
    }
    rows = [
        TopicStatistics(
            category=name_index.categories[row.category],
            intent=intent_by_topic[row.topic_id],
            trails=row.trail_count,
            clicks=row.click_count,
            entities=row.entity_count,
            category_nouns=nouns[row.category],
            wordings=select_other_wordings(intent_by_topic[row.topic_id], spellings[row.topic_id]),
        )
        for row in topics
    ]
    denominator = aggregator.trail_count or 1
    report = DemandReport(
        trails=aggregator.trail_count,
        topic_share=topic_trail_count / denominator,
        entity_share=(aggregator.matched_trail_count - topic_trail_count) / denominator,
        unmatched_share=(denominator - aggregator.matched_trail_count) / denominator,
        topics=tuple(sorted(rows, key=lambda row: (row.category, -row.clicks, -row.trails, row.intent))),
        skipped=tuple(skipped for counter in counters for skipped in counter.build_reports()),
        warnings=tuple(warnings),
        blind_spot=reader.describe_missing_clicks(),
    )
    return TopicDiscovery(entities, trails, report, aliases)


def _identify_topics(topics: Sequence[str], categories: Sequence[str]) -> dict[TopicId, str]:
    """Return the wording under which each of `topics` is requested."""
    return {
        (index, hash_intent(" ".join(split_words(intent)))): intent
        for requested_category, _, intent in (topic.partition(":") for topic in topics)
        for index, category in enumerate(categories)
        if make_name_key(category) == make_name_key(requested_category)
    }


def _explain_no_trails(reader: TrailReader) -> str:
    explanation = (
        "The files hold no trail. In a log, a trail starts with a page whose referrer is a search; "
        "if the site's search has an unusual parameter, name it with --search-parameter."
    )
    if counts := reader.origin_referrer_counts:
        host = max(sorted(counts), key=counts.__getitem__)
        explanation = (
            f"The files hold no trail, and {counts[host]:,} page views have only the origin {host} as their referrer: "
            "browsers omit the path and the query between hosts. If that host is your search, add its log, or send "
            "`Referrer-Policy: no-referrer-when-downgrade` with its pages. Otherwise, if the site's search has an "
            "unusual parameter, name it with --search-parameter."
        )
    return explanation


def _explain_no_topics(statistics: Sequence[IntentStatistics]) -> str:
    rows = [row for row in statistics if row.intent and row.entity_count >= MIN_ENTITY_COUNT]
    if not rows:
        return f"No intent occurs with {MIN_ENTITY_COUNT} different listed entities. Add trails, or pass --topic."
    if all(0 < row.visitor_count < MIN_VISITOR_COUNT for row in rows):
        return (
            f"No intent was searched for by {MIN_VISITOR_COUNT} different visitors. "
            "Behind a proxy, the log needs X-Forwarded-For to distinguish them."
        )
    return (
        "Each intent is rare enough to be one person's. Without a visitor column, a topic needs "
        f"{MIN_ANONYMOUS_CLICK_COUNT} clicks or over {MAX_VISITOR_TRAILS_PER_TOPIC} trails. "
        "Add trails, or pass --topic."
    )
