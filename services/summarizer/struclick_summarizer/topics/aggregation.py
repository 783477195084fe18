"""Aggregation of the trails that name a listed entity, in bounded memory.

Query text stays in unnamed spill files. DuckDB receives only entity indices, intent hashes, visitor hashes and cleaned
URLs, and the wordings of the selected topics.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.storage.database import open_database
from struclick_summarizer.tabular.arrow_operations import (
    THREAD_COUNT,
    combine_chunks,
    convert_to_int64,
    drop_rows,
    map_in_threads,
    merge_small_tables,
    set_columns,
)
from struclick_summarizer.tabular.database import query_stream
from struclick_summarizer.tabular.spill_file import SpillFile
from struclick_summarizer.topics.alias_discovery import AliasUrl, discover_aliases
from struclick_summarizer.topics.batch_segmentation import EntityNameIndex, segment_queries
from struclick_summarizer.topics.disambiguation import IntentSupport, select_segmentations
from struclick_summarizer.topics.selection import MIN_ENTITY_COUNT, IntentStatistics, TopicId, WordingCounts
from struclick_summarizer.trails.privacy import DELETE_EXCESS_TRAILS_SQL, UNKNOWN_VISITOR, clean_urls
from struclick_summarizer.trails.search_urls import SearchUrlParser

MIN_BATCH_BYTES = 16 << 20
"""Each distinct query of a batch is segmented once, so larger batches are faster."""
NO_INTENT = 0
_TEXT_COLUMNS = ("category", "intent", "entity", "result_url", "clicked_url")
SUMMED_TRAIL_SCHEMA = pa.schema([*((name, pa.string()) for name in _TEXT_COLUMNS), ("count", pa.int64())])
_SUPPORT_SQL = f"""
    SELECT intent, count(DISTINCT key) AS support FROM stream WHERE intent <> {NO_INTENT}
    GROUP BY intent HAVING support > 1
"""
_CREATE_TRAILS_SQL = f"""
    CREATE TABLE trails AS
    SELECT category, intent, entity, result_url, clicked_url, visitor,
        CASE visitor WHEN {UNKNOWN_VISITOR} THEN sum(count)::BIGINT ELSE 1 END AS count
    FROM stream GROUP BY category, intent, entity, result_url, clicked_url, visitor
"""
_STATISTICS_SQL = f"""
    SELECT category, intent, sum(count), sum(click_count), count(DISTINCT entity),
        count(DISTINCT visitor) FILTER (NOT is_anonymous),
        sum(if(is_anonymous, count, 0)), sum(if(is_anonymous, click_count, 0))
    FROM (SELECT *, if(clicked_url = '', 0, count) AS click_count, visitor = {UNKNOWN_VISITOR} is_anonymous FROM trails)
    GROUP BY category, intent
"""
_WORDINGS_SQL = "SELECT category, intent, phrase, text, sum(count)::BIGINT FROM stream GROUP BY ALL"
_SUM_TRAILS_SQL = f"""
    SELECT coalesce(topic.rank, fallback.rank) AS topic_rank, entity, result_url, clicked_url, sum(count)::BIGINT
    FROM trails LEFT JOIN topics topic USING (category, intent)
    JOIN topics fallback ON fallback.category = trails.category AND fallback.intent = {NO_INTENT}
    GROUP BY ALL ORDER BY topic_rank, entity, result_url, clicked_url
"""


class TrailAggregator:
    """Call `load_trails` once, then the other methods. The database and the spill files close with `stack`."""

    def __init__(self, name_index: EntityNameIndex, search_urls: SearchUrlParser, stack: ExitStack) -> None:
        self.trail_count = 0
        self.matched_trail_count = 0
        self._name_index, self._search_urls = name_index, search_urls
        self._database = stack.enter_context(open_database(thread_count=THREAD_COUNT))
        self._query_spill = stack.enter_context(SpillFile())
        self._unmatched_spill = stack.enter_context(SpillFile())

    def load_trails(self, batches: Iterable[pa.Table], requested_intents: Collection[int]) -> None:
        """Match the trails to entities. Intents with too few entities become NO_INTENT, unless they are requested."""
        with SpillFile() as trail_spill, SpillFile() as segmentation_spill:
            batches, has_visitors = merge_small_tables(batches, MIN_BATCH_BYTES), False
            for trails, segmentations, unmatched_trails in map_in_threads(self._segment_batch, batches):
                self.trail_count += pc.sum(trails["count"]).as_py()
                has_visitors |= pc.any(pc.not_equal(trails["visitor"], UNKNOWN_VISITOR)).as_py()
                trail_spill.append_table(trails)
                self._unmatched_spill.append_table(unmatched_trails)
                segmentation_spill.append_table(segmentations)
            supports = query_stream(self._database, _SUPPORT_SQL, _make_schema("intent", "key"), segmentation_spill)
            support = IntentSupport(*map(convert_to_int64, supports.columns))

            def generate_matched_trails() -> Iterator[pa.Table]:
                pairs = zip(trail_spill, segmentation_spill, strict=True)
                for trails, queries in map_in_threads(
                    lambda p: self._match_batch(*p, support, requested_intents), pairs
                ):
                    self.matched_trail_count += pc.sum(queries["count"], min_count=0).as_py()
                    self._query_spill.append_table(queries.filter(pc.not_equal(queries["intent"], NO_INTENT)))
                    yield trails

            schema = _make_schema(*_TEXT_COLUMNS, "visitor", "count")
            query_stream(self._database, _CREATE_TRAILS_SQL, schema, generate_matched_trails())
        if has_visitors:
            self._database.execute(DELETE_EXCESS_TRAILS_SQL)

    def compute_statistics(self) -> list[IntentStatistics]:
        """Return the statistics of each category and intent."""
        return [IntentStatistics(*row) for row in self._database.execute(_STATISTICS_SQL).fetchall()]

    def merge_topics(self, target_by_topic: Mapping[TopicId, TopicId]) -> None:
        """Move each topic's trails to its target, for `compute_statistics` and `sum_trails`."""
        for topic, (_, intent) in target_by_topic.items():
            self._database.execute("UPDATE trails SET intent = ? WHERE category = ? AND intent = ?", [intent, *topic])

    def count_wordings(self, topics: Collection[TopicId]) -> dict[TopicId, WordingCounts]:
        schema = _make_schema("category", "intent", "phrase", "text", "count")
        rows = query_stream(self._database, _WORDINGS_SQL, schema, self._read_topic_queries(topics))
        wordings: dict[TopicId, WordingCounts] = defaultdict(Counter)
        for category, intent, phrase, query, count in zip(*rows.to_pydict().values(), strict=True):
            wordings[category, intent][phrase, query] = count
        return wordings

    def count_topic_trails(self, topics: Collection[TopicId]) -> int:
        """Return the number of trails that belong to at least one of `topics`."""
        return sum(
            int(convert_to_int64(queries["count"])[np.diff(convert_to_int64(queries["query"]), prepend=-1) > 0].sum())
            for queries in self._read_topic_queries(topics)
        )

    def sum_trails(self, intent_by_topic: Mapping[TopicId, str]) -> pa.Table:
        """Return a sorted table of SUMMED_TRAIL_SCHEMA. Trails of no topic in `intent_by_topic` have the intent ""."""
        category_names = self._name_index.categories
        topics = [(category, "", NO_INTENT) for category in range(len(category_names))]
        topics += [(category, text, intent) for (category, intent), text in intent_by_topic.items()]
        categories, texts, intents = zip(*sorted(topics), strict=True)
        topic_table = pa.table({"category": categories, "intent": intents, "rank": np.arange(len(topics))})
        result = self._database.register("topics", topic_table).sql(_SUM_TRAILS_SQL).to_arrow_table()
        ranks, entities, *other_columns = result.columns
        labels = [pa.array(category_names).take(list(categories)).take(ranks), pa.array(texts).take(ranks)]
        return pa.table([*labels, self._name_index.names.take(entities), *other_columns], SUMMED_TRAIL_SCHEMA)

    def discover_aliases(self, wordings: Iterable[str], entity_urls: pa.ChunkedArray) -> list[AliasUrl]:
        return discover_aliases(self._database, self._unmatched_spill, wordings, entity_urls, self._search_urls)

    def _segment_batch(self, trails: pa.Table) -> tuple[pa.Table, pa.Table, pa.Table]:
        """Return the trails, the segmentations of their queries, and the trails that have no segmentation.

        In the first two, `query` is a distinct query's index.
        """
        queries = pc.dictionary_encode(combine_chunks(trails["query"]))
        segmentations = segment_queries(queries.dictionary, self._name_index)
        texts = queries.dictionary.take(segmentations["query"])
        is_unmatched = np.ones(len(queries.dictionary), bool)
        is_unmatched[convert_to_int64(segmentations["query"])] = False
        unmatched_trails = trails.drop_columns("clicked_url").filter(is_unmatched[queries.indices])
        return set_columns(trails, query=queries.indices), set_columns(segmentations, text=texts), unmatched_trails

    def _match_batch(
        self, trails: pa.Table, segmentations: pa.Table, support: IntentSupport, requested_intents: Collection[int]
    ) -> tuple[pa.Table, pa.Table]:
        """Return a row for each trail and each entity that it names, and a row for each matched query."""
        queries, query_indices = select_segmentations(segmentations, support), convert_to_int64(trails["query"])
        intents, matched_indices = convert_to_int64(queries["intent"]), convert_to_int64(queries["query"])
        may_be_topic = convert_to_int64(queries["support"]) >= MIN_ENTITY_COUNT
        may_be_topic |= np.isin(intents, list(requested_intents))
        counts = np.bincount(query_indices, convert_to_int64(trails["count"])).astype(np.int64)
        queries = set_columns(queries, intent=intents * may_be_topic, count=counts[matched_indices])

        row_by_query = np.full(len(counts), -1)
        row_by_query[matched_indices] = np.arange(len(queries))
        trail_rows = np.flatnonzero(row_by_query[query_indices] >= 0)
        query_rows = row_by_query[query_indices[trail_rows]]
        positions, entities = self._name_index.find_entities(convert_to_int64(queries["key"])[query_rows])
        query_rows = query_rows[positions]
        trails = set_columns(
            trails.take(trail_rows[positions]),
            query=queries["text"].take(query_rows),
            is_bare_name=(intents == NO_INTENT)[query_rows],
            intent=queries["intent"].take(query_rows),
            entity=entities,
            category=self._name_index.category_indices[entities],
        )
        trails = clean_urls(trails, self._search_urls)
        # Only a query with non-ASCII characters shows more of the intent's spelling than `phrase` does.
        queries = set_columns(queries, text=pc.if_else(pc.string_is_ascii(queries["text"]), "", queries["text"]))
        queries = queries.select(["query", "key", "intent", "phrase", "text", "count"])
        return drop_rows(trails, pc.equal(trails["result_url"], "")), queries

    def _read_topic_queries(self, topics: Collection[TopicId]) -> Iterator[pa.Table]:
        """Yield a row for each query and each of `topics` that it belongs to, ordered by query within a table."""
        topic_hashes = np.array([category ^ intent for category, intent in topics], np.int64)
        for queries in self._query_spill:
            positions, entities = self._name_index.find_entities(convert_to_int64(queries["key"]))
            categories = self._name_index.category_indices[entities]
            mask = np.isin(categories ^ convert_to_int64(queries["intent"])[positions], topic_hashes)
            yield set_columns(queries.take(positions[mask]), category=categories[mask])


def _make_schema(*names: str) -> pa.Schema:
    text_names = ("result_url", "clicked_url", "phrase", "text")
    return pa.schema((name, pa.string() if name in text_names else pa.int64()) for name in names)
