"""What the merger needs to know about one topic's pages and entity keys. It reads the lists themselves."""

from collections.abc import Collection

from struclick_authority.soft_404 import prepare_soft_404_query
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import ITEMS_PER_SPLIT
from struclick_shared.storage.database import Database

_SAMPLE_LIST_COUNT = 1000
_ITEMS_PER_LIST = 10
"""What a list itself costs the merger, in items."""
_SELECT_ROLES = f"""
    SELECT page_key, 'namesake' AS role FROM pages
    WHERE entity <> '' AND key IN (SELECT key FROM pages GROUP BY key, pattern_id HAVING count(*) > 1)
    UNION ALL (
        SELECT page_key, 'sample' FROM summaries WHERE wrapper IN ({{indexes}})
        ORDER BY hash(page_key), page_key LIMIT {_SAMPLE_LIST_COUNT}
    )
"""
_SELECT_SPLIT_KEYS = f"""
    SELECT min(key) FROM (
        SELECT key, sum(item_count + {_ITEMS_PER_LIST}) OVER (ORDER BY key) AS total FROM summaries
        WHERE wrapper IN ({{indexes}})
    ) GROUP BY total // {{item_count}} ORDER BY ALL
"""


def write_page_roles(
    run: Run, name: str, database: Database, wrapper_indexes: Collection[int], check_pages: bool
) -> tuple[str, ...]:
    """Write the `PageRole` rows for the given wrappers to `name`, and return `WrapperSelection.split_keys`."""
    indexes = ", ".join(map(str, [-1, *wrapper_indexes]))
    query = _SELECT_ROLES.format(indexes=indexes)
    if check_pages:
        query += f" UNION ALL SELECT page_key, 'excluded' FROM ({prepare_soft_404_query(database)})"
    with run.store.write_atomically(name) as path:
        database.execute(f"COPY ({query}) TO ? (FORMAT parquet)", [str(path)])
    rows = database.execute(_SELECT_SPLIT_KEYS.format(indexes=indexes, item_count=ITEMS_PER_SPLIT)).fetchall()
    return tuple(key for (key,) in rows)
