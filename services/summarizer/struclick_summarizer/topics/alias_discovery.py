"""Discovery of aliases: texts that name no listed entity, and that several searchers typed before opening one page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from duckdb import DuckDBPyConnection

from struclick_shared.pipeline.tables import MIN_ALIAS_SHARE
from struclick_shared.text.intents import STOP_WORDS
from struclick_shared.text.names import split_words
from struclick_summarizer.tabular.arrow_operations import combine_chunks, map_distinct, set_columns
from struclick_summarizer.tabular.database import query_stream
from struclick_summarizer.tabular.spill_file import SpillFile
from struclick_summarizer.topics.batch_segmentation import split_query_words
from struclick_summarizer.topics.selection import MIN_VISITOR_COUNT, is_specific_text
from struclick_summarizer.trails.privacy import MAX_VISITOR_TRAILS_PER_TOPIC, UNKNOWN_VISITOR, clean_urls
from struclick_summarizer.trails.search_urls import SearchUrlParser

_MIN_ALIAS_LENGTH = 2
_MIN_URL_SHARE = 0.05
"""A query whose results spread over many pages is no alias, and is not stored."""
_LAST_PATH_SEGMENT = r"[^/?#]*/?(?:[?#].*)?$"
_VISITOR_COUNT = f"count(DISTINCT visitor) FILTER (visitor <> {UNKNOWN_VISITOR})"
_ANONYMOUS_COUNT = f"sum(if(visitor = {UNKNOWN_VISITOR}, count, 0))::BIGINT"
_FREQUENT_ALIASES_SQL = f"""
    SELECT alias_hash FROM stream GROUP BY alias_hash
    HAVING {_VISITOR_COUNT} >= {MIN_VISITOR_COUNT} OR {_ANONYMOUS_COUNT} > {MAX_VISITOR_TRAILS_PER_TOPIC}
"""
_RESULTS_SQL = f"""
    SELECT alias_hash, result_url, regexp_replace(result_url, '{_LAST_PATH_SEGMENT}', ''),
        {_VISITOR_COUNT} + {_ANONYMOUS_COUNT} FROM stream GROUP BY alias_hash, result_url
"""
_VISIT_SCHEMA = pa.schema((name, pa.int64()) for name in ("alias_hash", "visitor", "count"))


class AliasUrl(NamedTuple):
    alias: str
    url: str
    share: float
    """The fraction of the alias's searchers who opened `url`."""


def discover_aliases(
    database: DuckDBPyConnection,
    unmatched_trails: Iterable[pa.Table],
    wordings: Iterable[str],
    entity_urls: pa.ChunkedArray,
    search_urls: SearchUrlParser,
) -> list[AliasUrl]:
    """Return the frequent queries, without `wordings`, that mostly lead to pages in a directory of `entity_urls`.

    `database` can spill to named files, so it receives hashes of the aliases and never their text.
    """
    intent_regex = _make_intent_regex(wordings)
    alias_by_hash: dict[int, str] = {}
    with SpillFile() as spill_file:

        def generate_visits() -> Iterator[pa.Table]:
            for trails in unmatched_trails:
                spill_file.append_table(visits := _add_aliases(trails, intent_regex))
                yield visits

        def generate_frequent_visits() -> Iterator[pa.Table]:
            for visits in spill_file:
                visits = visits.filter(pc.is_in(visits["alias_hash"], frequent_hashes))
                alias_by_hash.update((hash(alias), alias) for alias in pc.unique(visits["alias"]).to_pylist())
                columns = {"clicked_url": pa.repeat("", len(visits)), "is_bare_name": np.zeros(len(visits), bool)}
                yield clean_urls(set_columns(visits, **columns), search_urls)

        frequent_hashes = query_stream(database, _FREQUENT_ALIASES_SQL, _VISIT_SCHEMA, generate_visits())["alias_hash"]
        if not len(frequent_hashes):
            return []
        schema = _VISIT_SCHEMA.append(pa.field("result_url", pa.string()))
        results = query_stream(database, _RESULTS_SQL, schema, generate_frequent_visits())
    directories = pc.replace_substring_regex(pc.unique(entity_urls), _LAST_PATH_SEGMENT, "", max_replacements=1)
    columns = [*results.columns[:2], pc.is_in(results.column(2), directories), results.column(3)]
    results_by_alias = defaultdict(list)
    for alias_hash, *result in zip(*(column.to_pylist() for column in columns), strict=True):
        results_by_alias[alias_by_hash[alias_hash]].append(result)
    aliases = []
    for alias, alias_results in results_by_alias.items():
        total = sum(count for _, _, count in alias_results)
        rows = [AliasUrl(alias, url, count / total) for url, is_entity_url, count in alias_results if is_entity_url]
        rows = [row for row in rows if row.share >= _MIN_URL_SHARE]
        may_be_personal = total <= MAX_VISITOR_TRAILS_PER_TOPIC and is_specific_text(alias.split())
        if sum(row.share for row in rows) >= MIN_ALIAS_SHARE and not may_be_personal:
            aliases += rows
    return sorted(aliases)


def _make_intent_regex(wordings: Iterable[str]) -> str:
    """Return a regex for one of `wordings` at either end of a query's words, with the stop word that connects it."""
    phrases = sorted({" ".join(split_words(wording)) for wording in wordings}, key=lambda text: (-len(text), text))
    intent = "|".join(map(re.escape, phrases))
    stop_word = "|".join(sorted(STOP_WORDS - {"the"}))
    return rf"^(?:the )?(?:{intent})(?: (?:{stop_word}))?(?: |$)|(?: s)? (?:{intent})(?: (?:{stop_word}))?$"


def _add_aliases(trails: pa.Table, intent_regex: str) -> pa.Table:
    """Return `trails` with `alias` and `alias_hash`, without those whose query is only an intent or has an "@"."""
    queries = pc.dictionary_encode(combine_chunks(trails["query"]))
    aliases = pc.binary_join(split_query_words(queries.dictionary), " ")
    aliases = pc.replace_substring_regex(aliases, intent_regex, "", max_replacements=1)
    is_usable = pc.and_not(
        pc.greater_equal(pc.binary_length(aliases), _MIN_ALIAS_LENGTH), pc.match_substring(queries.dictionary, "@")
    )
    hashes = map_distinct(hash, aliases, pa.int64())
    trails = set_columns(trails, alias=aliases.take(queries.indices), alias_hash=hashes.take(queries.indices))
    return trails.filter(is_usable.take(queries.indices))
