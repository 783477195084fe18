"""The visitor events to which access logs and GA4 exports are reduced."""

from enum import IntEnum

import pyarrow as pa

MICROSECONDS_PER_SECOND = 1_000_000
IDLE_TIMEOUT_MICROSECONDS = 30 * 60 * MICROSECONDS_PER_SECOND


class EventKind(IntEnum):
    VIEW = 0
    REDIRECT = 1
    CLICK = 2
    """A click that a script reported, with the link's own URL."""
    PREFETCH = 3
    """A page that the browser fetched in advance, and that the visitor may never have seen."""
    ROBOT = 4
    """A request that identifies its visitor as a robot."""
    SEARCH_SUBMISSION = 5
    """A query that was submitted on the page at `url`, which need not show the results."""


EVENT_SCHEMA = pa.schema(
    [(name, pa.int64()) for name in ("time", "sequence", "kind")]
    + [(name, pa.string()) for name in ("visitor", "session", "host", "url", "referrer", "query")]
)
"""`time` is in microseconds, and `sequence` orders equal times. `url` is absolute, or a path on `host` (if logged).
`query` is set where the source reports the search itself."""
type Event = tuple[int, int, str, str, str]
EVENT_FIELDS = ("time", "kind", "url", "referrer", "query")
