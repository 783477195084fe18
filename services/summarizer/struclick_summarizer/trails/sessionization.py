"""Reconstruction of trails from one visit's events.

Events are linked by their referrers and not by their order, so tabs and the Back button do not mix up trails.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from struclick_shared.urls.keys import make_link_key, make_page_key
from struclick_summarizer.trails.events import IDLE_TIMEOUT_MICROSECONDS, MICROSECONDS_PER_SECOND, Event, EventKind
from struclick_summarizer.trails.search_urls import TRUNCATION_MARK, SearchUrlParser, has_search_path

_MAX_REDIRECT_MICROSECONDS = 2 * MICROSECONDS_PER_SECOND
_MAX_SUBMISSION_MICROSECONDS = 30 * MICROSECONDS_PER_SECOND
_GA4_REFERRER_LENGTH_LIMITS = (100, 420, 1000)
_VIEW, _REDIRECT, _CLICK, _PREFETCH, _, _SEARCH_SUBMISSION = map(int, EventKind)  # Enum members are slow to look up.
_make_page_key = lru_cache(1 << 16)(make_page_key)
type TrailTuple = tuple[str, str, str]
"""A query, the result's URL, and the clicked URL or ""."""


def reconstruct_trails(events: Iterable[Event], search_urls: SearchUrlParser) -> list[TrailTuple]:
    """Return the trails in one visit's events, which must be sorted by time."""
    state = _VisitState(search_urls)
    unlinked_events: list[Event] = []
    for event in events:
        if unlinked_events and unlinked_events[0][0] != event[0]:
            state.retry_events(unlinked_events)
            unlinked_events = []
        if not state.link_event(event):
            unlinked_events.append(event)
    state.retry_events(unlinked_events)
    return [trail for result in state.results for trail in result.build_trails()]


@dataclass(slots=True)
class _OpenedResult:
    """A search result, and the URLs that the visitor reached from it, by link key."""

    query: str
    url: str
    last_activity_time: int
    was_displayed: bool = False
    viewed_urls: dict[str, str] = field(default_factory=dict)
    reported_urls: dict[str, str] = field(default_factory=dict)
    redirect_target_keys: set[str] = field(default_factory=set)

    def build_trails(self) -> list[TrailTuple]:
        clicks = list(self.viewed_urls.values())
        if self.reported_urls:  # A reported click may also appear as a page view, which completes a truncated URL.
            reported_urls = [_complete_url(url, clicks) for url in self.reported_urls.values()]
            reported_pages = set(map(_make_page_key, reported_urls))
            clicks = [url for url in clicks if _make_page_key(url) not in reported_pages] + reported_urls
        return [(self.query, self.url, click) for click in clicks or [""] * self.was_displayed]


def _complete_url(url: str, complete_urls: Iterable[str]) -> str:
    if not url.endswith(TRUNCATION_MARK):
        return url
    return next((complete_url for complete_url in complete_urls if complete_url.startswith(url[:-1])), url)


class _VisitState:
    def __init__(self, search_urls: SearchUrlParser) -> None:
        self.results: list[_OpenedResult] = []
        self._search_urls = search_urls
        self._get_query: Callable[[str], str] = search_urls.extract_query
        self._reported_query_by_page: dict[str, str] = {}
        self._result_by_query_and_page: dict[tuple[str, str], _OpenedResult] = {}
        self._active_result_by_page: dict[str, _OpenedResult] = {}
        self._url_by_prefix: dict[str, str] = {}
        self._redirect: tuple[int, str, str] | None = None
        """The time and referrer of the last redirect, and its query if a search redirected."""
        self._submission: tuple[int, str] | None = None
        """The time and query of a search whose results page has not been viewed yet."""

    def link_event(self, event: Event) -> bool:
        """Update the state with `event`. Return False if it belongs to no trail so far."""
        time, kind, url, referrer, reported_query = event
        if len(url) > _GA4_REFERRER_LENGTH_LIMITS[0]:
            self._url_by_prefix.update({url[:length]: url for length in _GA4_REFERRER_LENGTH_LIMITS})
        referrer = self._url_by_prefix.get(referrer, referrer)
        if kind == _SEARCH_SUBMISSION and not has_search_path(url):
            self._submission = time, reported_query
            return True
        if self._submission and kind == _VIEW and has_search_path(url):
            (submission_time, submitted_query), self._submission = self._submission, None
            if time - submission_time <= _MAX_SUBMISSION_MICROSECONDS and not self._search_urls.extract_query(url):
                reported_query = reported_query or submitted_query
        if reported_query:
            self._reported_query_by_page[_make_page_key(url)] = reported_query
            self._get_query = self._get_reported_query
            return True

        # A search page is never a result, and its page key is slow to compute.
        may_follow_result = (
            self._active_result_by_page
            and referrer
            and not ("?" in referrer and self._search_urls.is_search_page(referrer))
        )
        result = self._active_result_by_page.get(_make_page_key(referrer)) if may_follow_result else None
        referrer_query = "" if result or not referrer else self._get_query(referrer)
        query = self._get_query(url) if kind != _CLICK else ""
        if query and self._is_search(url, query, referrer, referrer_query, result):
            self._redirect = (time, referrer, query) if kind == _REDIRECT else None
            return True

        redirect_query = self._follow_redirect(event) if self._redirect else None
        if result_query := redirect_query or referrer_query:
            if kind != _REDIRECT:
                self._open_result(result_query, url, time, was_displayed=kind != _PREFETCH)
            return True
        if result is None or time - result.last_activity_time > IDLE_TIMEOUT_MICROSECONDS:
            return False
        if kind != _PREFETCH:
            self._record_click(result, event, is_redirect_target=redirect_query is not None)
        return True

    def retry_events(self, events: list[Event]) -> None:
        """Retry the unlinked events of one timestamp, because a click may be logged before its result."""
        for _ in range(2 if events else 0):
            events = [event for event in events if not self.link_event(event)]
        # Clicks on a result that was reached again from another page no longer belong to its query.
        for _, kind, url, referrer, _ in events if self._active_result_by_page else ():
            if referrer and kind == _VIEW and _make_page_key(url) != _make_page_key(referrer):
                self._active_result_by_page.pop(_make_page_key(url), None)

    def _get_reported_query(self, url: str) -> str:
        return self._reported_query_by_page.get(_make_page_key(url)) or self._search_urls.extract_query(url)

    def _is_search(
        self, url: str, query: str, referrer: str, referrer_query: str, result: _OpenedResult | None
    ) -> bool:
        """Return False if `url` is a result, or a link on one, that only repeats the previous page's query."""
        if query != (result.query if result else referrer_query) or self._search_urls.is_search_page(url):
            return True
        return result is None and _make_page_key(url).partition("?")[0] == _make_page_key(referrer).partition("?")[0]

    def _follow_redirect(self, event: Event) -> str | None:
        """Return the last redirect's query, which may be "", if `event` is its target; otherwise None."""
        time, kind, _, referrer, _ = event
        if self._redirect is None or kind in (_CLICK, _PREFETCH):
            return None
        redirect_time, redirect_referrer, query = self._redirect
        if referrer != redirect_referrer or time - redirect_time > _MAX_REDIRECT_MICROSECONDS:
            return None
        self._redirect = (time, referrer, query) if kind == _REDIRECT else None
        return query

    def _open_result(self, query: str, url: str, time: int, was_displayed: bool) -> None:
        page = _make_page_key(url)
        if not page or (not was_displayed and page in self._active_result_by_page):
            return
        result = self._result_by_query_and_page.get((query, page))
        if result is None or time - result.last_activity_time > IDLE_TIMEOUT_MICROSECONDS:  # Not a reload or Back.
            result = self._result_by_query_and_page[query, page] = _OpenedResult(query, url, time)
            self.results.append(result)
        result.last_activity_time, result.was_displayed = time, result.was_displayed or was_displayed
        self._active_result_by_page[page] = result

    def _record_click(self, result: _OpenedResult, event: Event, is_redirect_target: bool) -> None:
        result.last_activity_time, kind, url, referrer, _ = event
        link_key = make_link_key(url) if "#" in url else _make_page_key(url)
        if not link_key or link_key == _make_page_key(result.url) or link_key in result.redirect_target_keys:
            return
        if kind == _CLICK:
            result.reported_urls.setdefault(link_key, url)
        elif is_redirect_target:  # The page links to the URL that redirected, not to this one.
            result.redirect_target_keys.add(link_key)
        else:
            result.viewed_urls.setdefault(link_key, url)
            self._redirect = (result.last_activity_time, referrer, "") if kind == _REDIRECT else None
