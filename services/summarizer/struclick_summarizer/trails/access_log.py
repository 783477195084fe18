"""Conversion of the HTTP requests in an access log of any format to visitor events."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from urllib.parse import parse_qsl

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from struclick_summarizer.tabular.arrow_operations import convert_to_int64, drop_rows, map_distinct, set_columns
from struclick_summarizer.tabular.row_counter import RowCounter
from struclick_summarizer.trails.events import EVENT_SCHEMA, MICROSECONDS_PER_SECOND, EventKind
from struclick_summarizer.trails.search_urls import SearchUrlParser

REQUEST_SCHEMA = pa.schema(
    (name, pa.int64() if name == "row" else pa.string())
    for name in ("row", "time", "address", "agent", "method", "host", "url", "status", "referrer", "purpose")
)
"""The fields as logged, with "" for a missing value. `purpose` is text that may contain the Sec-Purpose header."""
IP_ADDRESS_REGEX = r"(?:\d{1,3}(?:\.\d{1,3}){3}|[\da-f:]*::[\da-f:.]*|[\da-f]+(?::[\da-f]+){7})"
_ADDRESS_WITH_PORT = re.compile(r"\[(.*)\](?::\d+)?|([\d.]+):\d+")
_TRACKER_URL = r"^[^?]*/struclick-click\?"
_ASSET_URL = (
    r"(?i)^[^?]*(?:\.(?:css|m?js|map|json|xml|rss|atom|png|jpe?g|gif|webp|avif|svg|ico|bmp|woff2?|[ot]tf|eot|wasm"
    r"|webmanifest|m3u8|m4s|vtt)(?:\?|$)|/(?:_next|cdn-cgi|wp-json|graphql|\.well-known|socket\.io|ajax)(?:[/?]|$)"
    r"|/(?:admin-ajax|load|matomo|piwik)\.php)|[?&]_rsc=|^/api/v\d+/"
)
_BOT_AGENT = re.compile(
    r"(?i)^-?$|(?<!cu)bot\b|bot[/_-]|crawl|spider|slurp|scrap|fetch|preview|monitor|lighthouse|pingdom|https?:"
    r"|facebookexternalhit|google-|googleother|python|^(?:curl|wget|java|go-http|libwww|axios|node|ruby|php|apache-http)"
)
# A whole field, so that a host such as preview.example.org does not match.
_PREFETCH_PURPOSE = r'(?i)(?:^|\s|(?:purpose|moz)[=:])"?pre(?:fetch|render|view)(?:[;"\s]|$)'
_PAGE_STATUSES = pa.array(["200", "203", "206", "304"])
_REDIRECT_STATUSES = pa.array(["301", "302", "303", "307", "308"])
_MONTHS = {name: f"{n:02}" for n, name in enumerate(re.findall("...", "JanFebMarAprMayJunJulAugSepOctNovDec"), 1)}


def select_page_requests(requests: pa.Table, counter: RowCounter) -> tuple[pa.Table, int]:
    """Return the requests of browsers for anything but assets, as events with the other fields of REQUEST_SCHEMA.

    Also return the number of rows that were not counted as skipped.
    """
    requests = set_columns(requests, time=map_distinct(_parse_time, requests["time"], pa.int64()))
    reason = "the time is not like 01/Mar/2026:10:00:00 +0000, ISO 8601 or a Unix time"
    requests = counter.skip_rows(requests, pc.is_null(requests["time"]), reason, is_malformed=True)
    row_count = len(requests)
    is_page = pc.and_not(
        pc.match_substring_regex(requests["url"], "^(?:/|https?://)"),
        pc.match_substring_regex(requests["url"], _ASSET_URL),
    )
    requests = requests.filter(pc.and_(is_page, pc.is_in(requests["method"], pa.array(["GET", "POST"]))))
    is_bot = map_distinct(_is_bot_agent, requests["agent"], pa.bool_())
    requests = counter.skip_rows(requests, is_bot, "a bot's request")
    addresses = map_distinct(_parse_client_address, requests["address"], pa.string())
    visitors = pc.binary_join_element_wise(addresses, requests["agent"], " ")
    empty = pa.repeat("", len(requests))
    requests = set_columns(requests, visitor=visitors, sequence=requests["row"], session=empty, query=empty)
    return requests, row_count - is_bot.true_count


def extract_page_events(requests: pa.Table) -> pa.Table:
    requests = drop_rows(requests, pc.match_substring_regex(requests["url"], _TRACKER_URL))
    is_redirect = np.asarray(pc.is_in(requests["status"], _REDIRECT_STATUSES), bool)
    is_prefetch = np.asarray(pc.match_substring_regex(requests["purpose"], _PREFETCH_PURPOSE), bool)
    kinds = np.select([is_prefetch, is_redirect], [EventKind.PREFETCH, EventKind.REDIRECT], EventKind.VIEW)
    events = set_columns(requests, kind=convert_to_int64(kinds)).select(EVENT_SCHEMA.names)
    is_page = pc.or_(pc.is_in(requests["status"], _PAGE_STATUSES), is_redirect & ~is_prefetch)
    pages = events.filter(pc.and_(is_page, pc.equal(requests["method"], "GET")))
    is_headless = pc.match_substring_regex(requests["agent"], "Headless")
    robots = events.filter(pc.or_(pc.equal(requests["url"], "/robots.txt"), is_headless))
    return pa.concat_tables([pages, set_columns(robots, kind=np.full(len(robots), EventKind.ROBOT, np.int64))])


def extract_tracker_events(requests: pa.Table, search_urls: SearchUrlParser) -> pa.Table:
    """Return the clicks that the tracker reported. The status is ignored: an unconfigured server logs a 404."""
    events = []
    for request in requests.filter(pc.match_substring_regex(requests["url"], _TRACKER_URL)).to_pylist():
        parameters = dict(parse_qsl(request["url"].partition("?")[2]))
        page, link, referrer = (parameters.get(name, "") for name in ("page", "link", "referrer"))
        if search_urls.extract_query(referrer):  # A cache may have served the result, so that the log lacks it.
            events.append(request | {"kind": EventKind.VIEW, "url": page, "referrer": referrer})
        events.append(request | {"kind": EventKind.CLICK, "url": link, "referrer": page})
    return pa.Table.from_pylist(events, EVENT_SCHEMA)


@lru_cache(1 << 12)
def _is_bot_agent(agent: str) -> bool:
    return bool(_BOT_AGENT.search(agent))


def _parse_client_address(addresses: str) -> str:
    """Return the first address in an X-Forwarded-For list, without its port."""
    address = addresses.partition(",")[0].strip()
    match = _ADDRESS_WITH_PORT.fullmatch(address) if ":" in address else None
    return match[1] or match[2] or "" if match else address


def _parse_time(text: str) -> int | None:
    """Return microseconds since the epoch, or None. A Unix time may be in any unit from seconds to nanoseconds."""
    if month := _MONTHS.get(text[3:6].title()):
        text = f"{text[7:11]}-{month}-{text[:2]}T{text[12:].replace(' ', '')}"
    try:
        if re.fullmatch(r"[\d.]{9,30}", text):
            seconds = float(text) / 1e3 ** max((len(text.partition(".")[0]) - 9) // 3, 0)
        else:
            time = datetime.fromisoformat(text.replace("/", "-"))
            seconds = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    except ValueError, OverflowError:
        return None
    return round(seconds * MICROSECONDS_PER_SECOND)
