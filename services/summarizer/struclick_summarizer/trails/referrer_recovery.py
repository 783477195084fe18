"""Recovery of the referrers that browsers reduce to an origin when a link leads to another origin."""

import re
from collections.abc import Iterable, Iterator

from struclick_shared.urls.domains import get_site
from struclick_summarizer.trails.events import IDLE_TIMEOUT_MICROSECONDS, Event, EventKind
from struclick_summarizer.trails.search_urls import SearchUrlParser

ORIGIN_ONLY_REGEX = r"^https?://[^/?#]+/?$"
_HOST = re.compile(r"https?://([^/?#]*)|")


def get_url_host(url: str) -> str:
    """Return the host and port of an absolute URL as written, or "" for any other text."""
    return (_HOST.findall(url)[0] or "").lower()


def recover_referrers(
    events: Iterable[Event], inferred_host_flags: Iterable[bool], search_urls: SearchUrlParser
) -> Iterator[Event]:
    """Yield one visit's events, with each origin-only referrer replaced by the last page viewed on that origin.

    A search whose host was inferred, because the log has no hosts, is assigned to the origin in the next page's
    referrer if that is another host of the same site.
    """
    last_view_by_host: dict[str, tuple[int, str]] = {}
    hostless_search: tuple[int, str] | None = None
    for (time, kind, url, referrer, query), is_host_inferred in zip(events, inferred_host_flags, strict=True):
        host, referrer_host = get_url_host(url), get_url_host(referrer)
        is_search = is_host_inferred and search_urls.is_search_page(url)
        if kind != EventKind.CLICK and referrer_host != host and re.match(ORIGIN_ONLY_REGEX, referrer):
            if hostless_search and not is_search and get_site(referrer_host) == get_site(host):
                last_view_by_host[referrer_host] = hostless_search
            view_time, view_url = last_view_by_host.get(referrer_host, (time, referrer))
            if time - view_time <= IDLE_TIMEOUT_MICROSECONDS:
                referrer = view_url
        if kind == EventKind.VIEW:
            last_view_by_host[host] = time, url
            hostless_search = (time, url) if is_search else None
        yield time, kind, url, referrer, query
