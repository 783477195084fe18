"""Concurrent execution of fetch jobs, one request at a time for each host, until none remains or a limit is reached."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from urllib3 import HTTPHeaderDict

from struclick.crawl.address_filter import AddressFilter, NotFetchedError
from struclick.crawl.frontier import FetchJob, Frontier
from struclick.crawl.http_client import HttpResponse
from struclick.crawl.link_extraction import get_url_host
from struclick.crawl.options import FetchOptions
from struclick.crawl.politeness import HostFetcher
from struclick.crawl.warc_writer import CrawlArchive
from struclick_shared.models.report import SkippedInput
from struclick_shared.pages.redirects import REDIRECT_STATUSES
from struclick_shared.pipeline.skip_counter import SkipCounter
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import resolve_url

_MAX_CONCURRENT_HOSTS = 8
_OUTCOME_BY_STATUS = {200: "fetched", 404: "gone", 410: "gone"} | dict.fromkeys(REDIRECT_STATUSES, "redirected")
_SITEMAP_KINDS = ("robots", "sitemap")


class Scheduler:
    """Only requests run on worker threads. Archiving and response handling run on the caller's thread."""

    def __init__(
        self,
        options: FetchOptions,
        address_filter: AddressFilter,
        archive: CrawlArchive,
        report_progress: Callable[[int], None],
    ) -> None:
        self.counts: Counter[str] = Counter()
        self.reached_limit = ""
        self._options, self._archive, self._report_progress = options, archive, report_progress
        self._deadline = time.monotonic() + options.max_seconds
        self._fetchers: dict[str, HostFetcher] = defaultdict(lambda: HostFetcher(options, address_filter))
        self._frontiers: dict[str, Frontier] = defaultdict(lambda: Frontier(options.max_hubs))
        self._ready_hosts: dict[str, None] = {}
        self._in_flight: dict[str, tuple[FetchJob, Future[HttpResponse]]] = {}
        self._skip_counters: dict[str, SkipCounter[str]] = {}

    def get_frontier(self, url: str) -> Frontier:
        return self._frontiers[get_url_host(url)]

    def add_job(self, job: FetchJob) -> None:
        self.get_frontier(job.url).add_job(job)
        self._ready_hosts[get_url_host(job.url)] = None

    def skip_job(self, job: FetchJob, reason: str) -> None:
        """Count `job` as skipped, unless it is speculative, as a hub is."""
        if job.kind not in ("hub", "robots"):
            host = get_url_host(job.url)
            self._skip_counters.setdefault(host, SkipCounter(host)).add(reason, [strip_credentials(job.url)])

    def list_skipped(self) -> tuple[SkippedInput, ...]:
        return tuple(report for _, skips in sorted(self._skip_counters.items()) for report in skips.build_reports())

    def run_jobs(self) -> Generator[tuple[FetchJob, HttpResponse]]:
        """Yield each job with its response, after archiving it. The caller can add jobs during iteration."""
        with ThreadPoolExecutor(_MAX_CONCURRENT_HOSTS) as pool:
            try:
                while self._in_flight or (self._ready_hosts and not self.reached_limit):
                    if self._ready_hosts and len(self._in_flight) < _MAX_CONCURRENT_HOSTS and not self.reached_limit:
                        yield from self._start_job(pool)
                    else:
                        yield from self._collect_responses()
            finally:
                for host in self._in_flight:
                    self._fetchers[host].stop()
        for fetcher in self._fetchers.values():
            fetcher.client.close()

    def _start_job(self, pool: ThreadPoolExecutor) -> Iterator[tuple[FetchJob, HttpResponse]]:
        host = next(iter(self._ready_hosts))
        del self._ready_hosts[host]
        if host in self._in_flight:
            return
        if not (job := self._frontiers[host].pop_job()):
            self._fetchers[host].client.close()
        elif job.kind not in _SITEMAP_KINDS and self._archive.is_fresh(job.url):
            self._ready_hosts[host] = None
            response = self._archive.load_response(job.url)
            self.counts["kept"] += response.status == 200
            yield job, response
        elif limit := self._find_reached_limit(job):
            self.reached_limit = limit
        else:
            headers = self._archive.make_conditional_headers(job.url)
            self._in_flight[host] = job, pool.submit(_execute_job, self._fetchers[host], job, headers)

    def _find_reached_limit(self, job: FetchJob) -> str:
        """Count the request for `job`. Return a description of the limit that forbids it, or ""."""
        options = self._options
        self.counts["requests"] += job.kind not in _SITEMAP_KINDS and not job.redirect_chain
        if self.counts["requests"] > options.max_pages:
            return f"{options.max_pages:,} pages"
        if self.counts["bytes"] >= options.max_total_mb * (1 << 20):
            return f"{options.max_total_mb:g} MB"
        return f"{options.max_seconds:g} s" if time.monotonic() >= self._deadline else ""

    def _collect_responses(self) -> Iterator[tuple[FetchJob, HttpResponse]]:
        timeout = min(max(self._deadline - time.monotonic(), 0), 1e6)
        if not wait([future for _, future in self._in_flight.values()], timeout, FIRST_COMPLETED).done:
            self.reached_limit = f"{self._options.max_seconds:g} s"
            while self._in_flight:
                self._fetchers[self._in_flight.popitem()[0]].stop()
        for host in [host for host, (_, future) in self._in_flight.items() if future.done()]:
            job, future = self._in_flight.pop(host)
            self._ready_hosts[host] = None
            try:
                response = self._archive_response(job, future.result())
            except NotFetchedError as error:
                self.skip_job(job, str(error))
            else:
                yield job, response

    def _archive_response(self, job: FetchJob, response: HttpResponse) -> HttpResponse:
        """Archive and count `response`. Return it, or the archived response if its status is 304."""
        self.counts["bytes"] += len(response.body)
        if job.kind in _SITEMAP_KINDS:
            return response
        if response.status == 304 and self._archive.make_conditional_headers(job.url):
            self._archive.write_revisit(job.url, response)
            self.counts["unchanged"] += 1
            response = self._archive.load_response(job.url)
        elif response.status in _OUTCOME_BY_STATUS:
            self._archive.write_response(job.url, response)
            self.counts[_OUTCOME_BY_STATUS[response.status]] += response.status == 200 or job.kind != "hub"
        else:
            raise NotFetchedError(f"HTTP status {response.status}")
        self._report_progress(self.counts["fetched"] + self.counts["unchanged"] + self.counts["kept"])
        return response


def _execute_job(fetcher: HostFetcher, job: FetchJob, headers: dict[str, str]) -> HttpResponse:
    if job.kind == "robots":
        # The sitemap URLs are returned as a plain-text sitemap, so that every job has a response.
        urls = "\n".join(resolve_url(job.url, sitemap) for sitemap in fetcher.list_sitemaps(job.url))
        return HttpResponse(200, HTTPHeaderDict(), urls.encode())
    return fetcher.fetch_sitemap(job.url) if job.kind == "sitemap" else fetcher.fetch_page(job.url, headers)
