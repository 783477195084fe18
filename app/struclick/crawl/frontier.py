"""The queue of one host's URLs, ordered to find the pages of its patterns early."""

import heapq
import re
from collections import Counter, deque
from typing import Literal, NamedTuple

# The share of `max_hubs` for a host whose sitemap lists pages of a pattern: few other pages remain to be found.
_HUB_SHARE_WITH_SITEMAP = 0.2


class FetchJob(NamedTuple):
    url: str
    kind: Literal["result", "robots", "sitemap", "page", "hub"]
    """A `hub` is a page outside the patterns, fetched for its links."""
    depth: int = 0
    """The number of links followed since the last page of a pattern."""
    redirect_chain: tuple[str, ...] = ()
    """The URLs that redirected to this one."""


class Frontier:
    def __init__(self, max_hubs: int) -> None:
        self.has_sitemap = False
        self._max_hubs = max_hubs
        self._jobs: deque[FetchJob] = deque()
        self._hubs: list[tuple[int, int, int, FetchJob]] = []
        self._failures_by_shape: Counter[str] = Counter()
        self._failure_count = 0

    def add_job(self, job: FetchJob) -> None:
        if job.redirect_chain or job.kind in ("robots", "sitemap"):
            self._jobs.appendleft(job)
        elif job.kind == "hub":
            shape_failure_count = self._failures_by_shape[_get_url_shape(job.url)]
            heapq.heappush(self._hubs, (shape_failure_count, job.depth, job.url.count("/"), job))
        else:
            self._jobs.append(job)

    def pop_job(self) -> FetchJob | None:
        """Return the next job. Hubs come last, ordered by the failure count of hubs with the same URL shape."""
        if self._jobs:
            return self._jobs.popleft()
        max_failure_count = self._max_hubs * (_HUB_SHARE_WITH_SITEMAP if self.has_sitemap else 1)
        while self._hubs and self._failure_count < max_failure_count:
            shape_failure_count, _, _, job = heapq.heappop(self._hubs)
            if shape_failure_count >= self._failures_by_shape[_get_url_shape(job.url)]:
                # Counted as a failure until `mark_productive`, so that a failed request counts too.
                self._failures_by_shape[_get_url_shape(job.url)] += 1
                self._failure_count += 1
                return job
            self.add_job(job)
        return None

    def mark_productive(self, hub: FetchJob) -> None:
        """Record that `hub` linked to a new page of a pattern."""
        self._failures_by_shape[_get_url_shape((*hub.redirect_chain, hub.url)[0])] = 0
        self._failure_count -= 1


def _get_url_shape(url: str) -> str:
    """Return the first path segment, the path depth and the parameter names of `url`."""
    path, _, query = url.partition("?")
    segments = path.rstrip("/").split("/")[3:]
    return f"{re.sub(r'[0-9]+', '0', ''.join(segments[:1]))} {len(segments)} {re.sub('=[^&]*', '', query)}"
