"""The request policy for one host: robots.txt, delay, retries and Retry-After."""

import threading
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

from struclick.crawl.address_filter import AddressFilter, NotFetchedError
from struclick.crawl.http_client import HttpClient, HttpResponse, TransientError
from struclick.crawl.link_extraction import find_redirect_target, get_origin
from struclick.crawl.options import FetchOptions
from struclick.crawl.robots import RobotsRules

_MAX_WAIT_SECONDS = 300
_MAX_ATTEMPTS = 3
_MAX_CONSECUTIVE_FAILURES = 10
_MAX_ROBOTS_REDIRECTS = 5
_MAX_SITEMAP_BYTES = 50 << 20


class HostFetcher:
    """Blocks until each request is permitted. Not thread-safe, except for `stop`."""

    def __init__(self, options: FetchOptions, address_filter: AddressFilter) -> None:
        self.client = HttpClient(options, address_filter)
        self._max_page_bytes = int(options.max_page_mb * (1 << 20))
        self._delay = options.delay
        self._last_response_time = self._retry_time = float("-inf")
        self._rules_or_errors: dict[str, RobotsRules | str] = {}
        self._failure_count = 0
        self._disabled_reason = ""
        self._stop_event = threading.Event()

    def fetch_page(self, url: str, conditional_headers: dict[str, str]) -> HttpResponse:
        self._check_robots(url)
        return self._fetch_with_retries(url, self._max_page_bytes, conditional_headers, html_only=True)

    def fetch_sitemap(self, url: str) -> HttpResponse:
        self._check_robots(url)
        return self._fetch_with_retries(url, _MAX_SITEMAP_BYTES, {}, html_only=False)

    def list_sitemaps(self, url: str) -> list[str]:
        """Return the sitemaps in the robots.txt for `url`, or the conventional path if it lists none."""
        return self._get_rules(get_origin(url)).sitemaps or ["/sitemap.xml"]

    def stop(self) -> None:
        self._stop_event.set()
        self.client.abort()

    def _check_robots(self, url: str) -> None:
        if not self._get_rules(get_origin(url)).is_allowed(url):
            raise NotFetchedError("disallowed by robots.txt")

    def _get_rules(self, origin: str) -> RobotsRules:
        if origin not in self._rules_or_errors:
            try:
                self._rules_or_errors[origin] = self._fetch_rules(f"{origin}/robots.txt")
            except NotFetchedError as error:
                self._rules_or_errors[origin] = f"robots.txt could not be read: {error}"
        if isinstance(rules := self._rules_or_errors[origin], str):
            raise NotFetchedError(rules)
        return rules

    def _fetch_rules(self, url: str) -> RobotsRules:
        """Return the rules. As RFC 9309 requires, a missing file allows all URLs and a server error allows none."""
        for _ in range(_MAX_ROBOTS_REDIRECTS + 1):
            response = self._fetch_with_retries(url, _MAX_SITEMAP_BYTES, {}, html_only=False)
            if not (url := find_redirect_target(url, response)):
                break
        rules = RobotsRules(response.body)
        self._delay = max(self._delay, rules.delay_seconds)
        return rules

    def _fetch_with_retries(self, url: str, max_bytes: int, headers: dict[str, str], html_only: bool) -> HttpResponse:
        for attempt in range(_MAX_ATTEMPTS):
            self._wait_until_permitted()
            try:
                response = self.client.fetch_url(url, max_bytes, headers, html_only)
            except TransientError as error:
                reason, retry_after = str(error), None
            else:
                status = response.status
                retry_after = parse_retry_after(response.headers.get("Retry-After", "")) if status >= 300 else None
                if status < 500 and status not in (408, 429):
                    self._failure_count, self._retry_time = 0, time.monotonic() + (retry_after or 0)
                    return response
                reason = f"HTTP status {status}"
            finally:
                self._last_response_time = time.monotonic()
            backoff = min(self._delay, 30) * 2 ** (attempt + 1)
            self._retry_time = self._last_response_time + (backoff if retry_after is None else retry_after)
        self._failure_count += 1
        if self._failure_count >= _MAX_CONSECUTIVE_FAILURES:
            self._disabled_reason = f"{self._failure_count} consecutive URLs of the host failed"
        raise NotFetchedError(reason)

    def _wait_until_permitted(self) -> None:
        seconds = max(self._retry_time, self._last_response_time + self._delay) - time.monotonic()
        if seconds > _MAX_WAIT_SECONDS:
            self._disabled_reason = f"the host requires a delay of more than {_MAX_WAIT_SECONDS} s"
        if self._disabled_reason or self._stop_event.wait(max(seconds, 0)):
            raise NotFetchedError(self._disabled_reason or "stopped")


def parse_retry_after(value: str) -> float | None:
    """Return the seconds to wait for a Retry-After number or date, or None if `value` is neither."""
    if value.strip().isdecimal():
        return float(value)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return max(mktime_tz(date) - time.time(), 0)
    return None
