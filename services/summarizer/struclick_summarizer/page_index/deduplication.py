"""Selection of each URL's current capture: the newest one that is neither an interstitial nor a non-GET response."""

import glob
from collections.abc import Iterator, Sequence
from itertools import groupby

import pyarrow as pa
from pydantic_core import to_json

from struclick_shared.errors import InputError
from struclick_shared.models.report import SkippedInput
from struclick_shared.pages import PageReader, PageRef
from struclick_shared.pages.redirects import resolve_redirect_chains
from struclick_shared.pipeline.skip_counter import SkipCounter
from struclick_shared.storage.database import Database, open_database
from struclick_shared.storage.parquet import write_tables
from struclick_shared.storage.store import Store
from struclick_summarizer.page_index.capture import NON_GET_RESPONSE
from struclick_summarizer.page_index.interstitials import MAX_SIZE_RATIO, CaptureHistory, find_interstitials

_MIN_MALFORMED_COUNT = 3
"""Fewer malformed pages never reject a file, even if it has no others."""
_MAX_PAGES_PER_CANONICAL_URL = 10
"""If more pages declare one canonical URL, their template is taken to be wrong."""
_ROW_GROUP_ROWS = 8192
_PAGE_COLUMNS = ", ".join(f'"{name}"' for name in PageRef._fields)
_LOAD_CAPTURES = """
CREATE TABLE captures AS
SELECT *, '' AS frame_index, count(*) FILTER (skip_reason = '') OVER (ROWS UNBOUNDED PRECEDING) AS id
FROM read_parquet(?, hive_partitioning = false)
"""

# A revisit takes the body of the page that it refers to by record id, digest, URL and date, or URL, in that order.
# Some crawlers truncate WARC-Refers-To-Date to seconds.
_RESOLVE_REVISITS = """
UPDATE captures SET kind = 'page', file = page.file, "offset" = page."offset", size = page.size,
    record_size = page.record_size, version = page.version, title_hash = page.title_hash,
    canonical_key = if(page.key = captures.key, page.canonical_key, '')
FROM (
    WITH revisit AS (SELECT *, coalesce(nullif(target_key, ''), key) AS page_key FROM captures WHERE kind = 'revisit'),
    page AS (FROM captures WHERE kind = 'page'),
    matches AS (
        SELECT r.id, 1 AS priority, p.id AS page_id FROM revisit r JOIN page p ON r.refers_to_id = p.record_id
        WHERE r.refers_to_id != ''
        UNION ALL
        SELECT r.id, 2, p.id FROM revisit r
        JOIN (SELECT digest, max(id) AS id FROM page WHERE digest != '' GROUP BY digest) p USING (digest)
        UNION ALL
        SELECT r.id, if(r.refers_to_date = p.date, 3, 4), p.id FROM revisit r
        JOIN page p ON p.key = r.page_key AND r.refers_to_date[:19] = p.date[:19] WHERE r.refers_to_date != ''
        UNION ALL
        SELECT r.id, 5, p.id FROM revisit r
        ASOF JOIN (SELECT key, date, max(id) AS id FROM page ANTI JOIN non_get_responses USING (id) GROUP BY ALL) p
        ON p.key = r.page_key AND r.date >= p.date WHERE r.refers_to_date = ''
    )
    SELECT best.id AS revisit_id, page.*
    FROM (SELECT id, arg_min(page_id, (priority, page_id)) AS page_id FROM matches GROUP BY id) best
    JOIN page ON page.id = best.page_id
) page WHERE captures.id = page.revisit_id
"""
# WARC-Concurrent-To links a request and its response, in either direction. Without a link, the response is an
# adjacent record with the same URL and date. Browsertrix links a revisit's request to a record that it never writes.
_FIND_NON_GET_RESPONSES = """
INSERT INTO non_get_responses
WITH request AS (FROM captures WHERE kind = 'non_get_request'),
response AS (FROM captures WHERE kind != 'non_get_request')
SELECT arg_max(r.id, (is_linked, r.id)) FROM request q JOIN response r USING (key),
    LATERAL (SELECT nullif(q.concurrent_id, '') = r.record_id IS TRUE
        OR nullif(r.concurrent_id, '') = q.record_id IS TRUE AS is_linked)
WHERE is_linked OR (
    abs(q.id - r.id) = 1 AND q.date = r.date AND r.concurrent_id = '' AND (q.concurrent_id = '' OR r.kind = 'revisit')
) GROUP BY q.id
"""
# A server that has /a/ can respond with 404 for /a, so a 404 removes a page only under the same spelling.
_SELECT_NEWEST = """
CREATE OR REPLACE TEMP TABLE newest AS FROM captures WHERE id IN (
    SELECT arg_max(id, (kind != 'gone', date, id)) FROM (
        SELECT key, unnest(max({'date': date, 'id': id, 'kind': kind})) FROM captures
        WHERE kind = 'redirect' OR (kind IN ('page', 'gone') AND is_included)
        GROUP BY key, regexp_extract(url, '^[^/]*//[^/]*/[^?#]*?(/|index\\.html?)(?:[?#]|$)', 1)
    ) GROUP BY key
)
"""
# Only these histories are parsed: the newest capture is much smaller, or its title changed to another page's title.
_SELECT_SUSPECT_HISTORIES = f"""
SELECT id, {_PAGE_COLUMNS} FROM captures WHERE kind = 'page' AND is_included AND key IN (
    SELECT key FROM (
        SELECT key, size, title_hash, count(*) OVER (PARTITION BY title_hash) AS title_count FROM newest
        WHERE kind = 'page'
    ) latest JOIN captures previous USING (key)
    WHERE previous.kind = 'page' AND (
        latest.size < {MAX_SIZE_RATIO} * previous.size OR (latest.title_hash != previous.title_hash AND title_count > 1)
    )
) ORDER BY key, date, id
"""
# The original of the pages that declare one canonical URL is the page at that URL, or else the one with the shortest.
_SELECT_ORIGINALS = f"""
CREATE TEMP TABLE originals AS SELECT page.key, page.canonical_key, canonical.kind AS canonical_kind,
    if(canonical.kind = 'page', canonical.key, first(page.key) OVER siblings) AS original_key,
    page.title_hash = if(canonical.kind = 'page', canonical.title_hash, first(page.title_hash) OVER siblings) AS is_copy
FROM newest page LEFT JOIN newest canonical ON canonical.key = page.canonical_key
WHERE page.kind = 'page' AND page.canonical_key != ''
WINDOW siblings AS (PARTITION BY page.canonical_key ORDER BY length(page.key), page.key)
QUALIFY count(*) OVER (PARTITION BY page.canonical_key) <= {_MAX_PAGES_PER_CANONICAL_URL}
"""
_WRITE_PAGES = f"""
COPY (
    SELECT {_PAGE_COLUMNS}, version, key_hash, location_hash, original_key FROM newest
    LEFT JOIN (SELECT key, original_key FROM originals WHERE is_copy AND key != original_key) USING (key)
    WHERE kind = 'page' ORDER BY key
) TO ? (FORMAT parquet, ROW_GROUP_SIZE {_ROW_GROUP_ROWS})
"""
_SELECT_REDIRECTS = """
SELECT key, target_key FROM newest WHERE kind = 'redirect'
UNION SELECT canonical_key, original_key FROM originals WHERE canonical_kind IS NULL ORDER BY ALL
"""
_SELECT_UNRESOLVED_REVISITS = """
SELECT revisit.url FROM captures revisit LEFT JOIN newest USING (key)
WHERE revisit.kind = 'revisit' AND revisit.is_included AND revisit.date > coalesce(newest.date, '')
"""


def write_index_tables(store: Store, capture_tables: Sequence[str], directory: str) -> tuple[int, list[SkippedInput]]:
    """Write the page and redirect tables to `directory` in the store. Return the page count and skipped captures."""
    skips = SkipCounter[str]("pages")
    with open_database(thread_count=1) as database:

        def skip_captures(reason: str, query: str, *parameters: object) -> None:
            skips.add(reason, [url for (url,) in database.execute(query, parameters).fetchall()])

        database.execute("SET preserve_insertion_order = true")
        database.execute(_LOAD_CAPTURES, [[glob.escape(str(store.get_local_path(name))) for name in capture_tables]])
        unusable = _remove_unusable_captures(database)
        kinds = {kind for (kind,) in database.execute("SELECT DISTINCT kind FROM captures").fetchall()}
        database.execute("CREATE TEMP TABLE non_get_responses (id BIGINT)")
        if "non_get_request" in kinds:
            database.execute(_FIND_NON_GET_RESPONSES)
        if "revisit" in kinds:
            database.execute(_RESOLVE_REVISITS)
        skip_captures(NON_GET_RESPONSE, "DELETE FROM captures WHERE id IN (FROM non_get_responses) RETURNING url")
        database.execute(_SELECT_NEWEST)
        with PageReader(store) as reader:
            interstitial_ids = find_interstitials(reader, _read_suspect_histories(database))
        if interstitial_ids:
            query = "DELETE FROM captures WHERE id IN (SELECT unnest(?::JSON::BIGINT[])) RETURNING url"
            reason = "bot challenge, consent wall or maintenance page; the previous capture is used"
            skip_captures(reason, query, to_json(interstitial_ids).decode())
            database.execute(_SELECT_NEWEST)
        if "revisit" in kinds:
            skip_captures("revisit record whose original capture is in none of the files", _SELECT_UNRESOLVED_REVISITS)
        database.execute(_SELECT_ORIGINALS)
        with store.write_atomically(f"{directory}/pages.parquet") as path:
            [(page_count,)] = database.execute(_WRITE_PAGES, [str(path)]).fetchall()
        final_targets = resolve_redirect_chains(dict(database.execute(_SELECT_REDIRECTS).fetchall()))
    write_mapping(store, f"{directory}/redirects.parquet", final_targets)
    return page_count, [*unusable, *skips.build_reports()]


def write_mapping(store: Store, name: str, mapping: dict[str, str]) -> None:
    schema = pa.schema({"key": pa.string(), "value": pa.string()})
    write_tables(store, name, schema, [pa.table([list(mapping), list(mapping.values())], schema=schema)])


def _remove_unusable_captures(database: Database) -> list[SkippedInput]:
    """Return the counts for each input. Raise `InputError` if most captures of an input are malformed."""
    query = """SELECT input, skip_reason, kind = 'malformed', list(url) FROM captures
        WHERE skip_reason != '' AND is_included GROUP BY ALL ORDER BY ALL"""
    counters: dict[str, SkipCounter[str]] = {}
    for name, reason, is_malformed, urls in database.execute(query).fetchall():
        counters.setdefault(name, SkipCounter(name)).add(reason, urls, is_malformed=is_malformed)
    database.execute("DELETE FROM captures WHERE skip_reason != ''")
    usable_counts = dict(database.execute("SELECT input, count(*) FROM captures GROUP BY input").fetchall())
    for name, skips in counters.items():
        malformed_count, usable_count = skips.malformed_counts.total(), usable_counts.get(name, 0)
        if malformed_count >= _MIN_MALFORMED_COUNT and malformed_count > usable_count:
            raise InputError(
                f"{name}: most pages are unusable ({malformed_count:,} of {usable_count + skips.counts.total():,}); "
                f"the most frequent cause is {skips.describe_main_defect()}. Crawl again, or omit this file"
            )
    return [*skips.build_reports() for skips in counters.values()]


def _read_suspect_histories(database: Database) -> Iterator[CaptureHistory]:
    if database.execute("SELECT count(*) = (SELECT count(*) FROM newest) FROM captures").fetchone() == (True,):
        return  # No URL has several captures.
    for _, rows in groupby(database.execute(_SELECT_SUSPECT_HISTORIES).fetchall(), lambda row: row[1]):
        yield {row[0]: PageRef(*row[1:]) for row in rows}
