"""Removal of personal data from trails, and the limit on each visitor's influence."""

import re
from functools import partial
from hashlib import blake2b

import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import strip_tracking
from struclick_shared.urls.search_links import mask_search_url
from struclick_summarizer.tabular.arrow_operations import (
    combine_chunks,
    contain_substrings,
    map_distinct,
    map_masked_strings,
    match_rare_regex,
    set_columns,
)
from struclick_summarizer.trails.search_urls import TRUNCATION_MARK, SearchUrlParser

MAX_VISITOR_TRAILS_PER_ENTITY = 10
MAX_VISITOR_TRAILS_PER_TOPIC = 25
UNKNOWN_VISITOR = 0
# The trails that a visitor keeps are spread over their entities, clicked trails first.
DELETE_EXCESS_TRAILS_SQL = f"""
    DELETE FROM trails WHERE rowid IN (
        WITH frequent_visitors AS (
            SELECT visitor FROM trails WHERE visitor <> {UNKNOWN_VISITOR}
            GROUP BY visitor HAVING count(*) > {MAX_VISITOR_TRAILS_PER_ENTITY}
        ), ranked AS (
            SELECT rowid AS id, *, row_number() OVER (
                PARTITION BY visitor, category, intent, entity ORDER BY clicked_url = '', result_url, clicked_url
            ) AS entity_rank
            FROM trails SEMI JOIN frequent_visitors USING (visitor)
        )
        SELECT id FROM ranked QUALIFY entity_rank > {MAX_VISITOR_TRAILS_PER_ENTITY} OR row_number() OVER (
            PARTITION BY visitor, category, intent
            ORDER BY entity_rank > {MAX_VISITOR_TRAILS_PER_ENTITY}, clicked_url = '', entity_rank, entity
        ) > {MAX_VISITOR_TRAILS_PER_TOPIC}
    )
"""
_MAY_HOLD_PERSONAL_DATA = r"[?;@]|/\([sS]\(|#.*[=~]|/search/"
_PERSONAL_DATA_MARKS = (b"/search/", b"?", b";", b"@", b"(", b"#")
"""Every match of _MAY_HOLD_PERSONAL_DATA contains one of these."""
_ENCODED_PARAMETER_VALUE = r"=[^&#]*[^\w.&#-]"
_INCOMPLETE_ENDING = re.compile(rf"(?:[?&][^=?&#]*|%[0-9a-fA-F]?)?{TRUNCATION_MARK}$")


def hash_visitors(visitor_ids: pa.Array, key: bytes) -> pa.Array:
    """Return a 64-bit hash of each id, or UNKNOWN_VISITOR for "". Without `key`, an IP address cannot be recovered."""
    keyed_state = blake2b(key=key, digest_size=8)

    def hash_visitor(visitor_id: str) -> int:
        state = keyed_state.copy()
        state.update(visitor_id.encode())
        return int.from_bytes(state.digest(), signed=True) if visitor_id else UNKNOWN_VISITOR

    return map_distinct(hash_visitor, visitor_ids, pa.int64())


def clean_urls(trails: pa.Table, search_urls: SearchUrlParser) -> pa.Table:
    """Remove credentials, tracking parameters and queries from both URL columns.

    The URL of a search becomes "", or a short digest if it is a follow-up click on another search.
    """

    def remove_query(is_click: bool, url: str, query: str, is_bare_name: bool) -> str:
        if not search_urls.is_search_page(url):
            return _keep_truncation_mark(url, search_urls.remove_query(url, query, is_bare_name))
        next_query = search_urls.extract_query(url)
        return (
            mask_search_url(url, next_query) if is_click and next_query.casefold() != query.casefold().strip() else ""
        )

    for name in ("result_url", "clicked_url"):
        urls = combine_chunks(trails[name])
        mask = match_rare_regex(urls, _MAY_HOLD_PERSONAL_DATA, contain_substrings(urls, _PERSONAL_DATA_MARKS))
        if pc.any(mask).as_py():
            urls = map_masked_strings(urls, mask, _strip_identifiers)
            mask = pc.match_substring_regex(urls, f"{search_urls.query_regex}|{_ENCODED_PARAMETER_VALUE}")
            remove = partial(remove_query, name == "clicked_url")
            urls = map_masked_strings(urls, mask, remove, trails["query"], trails["is_bare_name"])
            trails = set_columns(trails, **{name: urls})
    return trails


def _strip_identifiers(url: str) -> str:
    return _keep_truncation_mark(url, strip_credentials(strip_tracking(_INCOMPLETE_ENDING.sub("", url))))


def _keep_truncation_mark(url: str, cleaned_url: str) -> str:
    is_truncated = cleaned_url and url.endswith(TRUNCATION_MARK)
    return cleaned_url.removesuffix(TRUNCATION_MARK) + TRUNCATION_MARK if is_truncated else cleaned_url
