"""DuckDB views of a topic's extracted lists, for sorts and joins that may not fit in memory."""

import glob
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from struclick_shared.models.report import TopicReport
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.storage.database import Database

IN_PARAMETER_LINES = "IN (SELECT unnest(string_split($1, chr(10))))"
"""A membership test against the lines of the first parameter. Binding a Python list is much slower."""
_FETCH_ROWS = 100


def create_item_views(database: Database, run: Run, report: TopicReport, list_files: Sequence[str]) -> None:
    """Create `pages` and `lists`: the `ExtractedList` rows of `list_files` with no wrapper, and with a used one.

    Both have `key`, the entity's key after alias resolution. `pages` has `is_listed` and no items. `lists` has
    `wrapper`, an index into the used wrappers; each query on it reads the files. Also create `summaries`, which is
    `lists` without the items, and `listed`, which has `EntityKeyRow` values.
    """

    def scan_files(names: Sequence[str]) -> str:
        paths = ", ".join(_quote_literal(glob.escape(str(run.store.get_local_path(name)))) for name in names)
        return f"read_parquet([{paths}], hive_partitioning = false)"

    extracted, listed = scan_files(list_files), scan_files([run.get_category_file(report.category, "keys.parquet")])
    wrapper_rows = ", ".join(
        f"({index}, {_quote_literal(entry.wrapper.pattern_id)}, {_quote_literal(entry.wrapper.rule_text)})"
        for index, entry in enumerate(report.used_wrappers)
    )
    database.execute(f"""
        CREATE OR REPLACE TEMP TABLE listed AS FROM {listed};
        CREATE OR REPLACE TEMP TABLE pages AS
            SELECT pattern_id, page_key, url, page_size, entity, entity_key, error,
                coalesce(main_key, entity_key) AS key, main_key IS NOT NULL AS is_listed
            FROM {extracted} LEFT JOIN listed ON key = entity_key WHERE xpath = '';
        CREATE OR REPLACE TEMP VIEW lists AS
            SELECT extracted.*, wrapper, coalesce(main_key, entity_key) AS key FROM {extracted} extracted
            JOIN (VALUES {wrapper_rows or "(0, '', '')"}) wrappers(wrapper, pattern_id, xpath) USING (pattern_id, xpath)
            LEFT JOIN (FROM listed WHERE key <> main_key) ON key = entity_key;
        CREATE OR REPLACE TEMP TABLE summaries AS
            SELECT pattern_id, page_key, page_size, page_index, entity, key, wrapper, item_count,
                hash(wrapper, checksum, item_count) AS list, key IN (SELECT main_key FROM listed) AS is_listed
            FROM lists
    """)


def stream_rows(database: Database, query: str, *parameters: object) -> Iterator[tuple[Any, ...]]:
    """Yield the result of `query` in bounded memory. `database` must run no other query meanwhile."""
    database.execute(query, parameters)
    return chain.from_iterable(iter(lambda: database.fetchmany(_FETCH_ROWS), []))


def _quote_literal(value: str) -> str:
    """Views take no parameters, so their values are written as SQL literals."""
    return "'" + value.replace("'", "''") + "'"
