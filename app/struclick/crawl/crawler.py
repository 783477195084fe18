"""Selection of the pages to fetch: first the result pages, then the other pages of their patterns."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing
from itertools import groupby

from struclick.crawl.frontier import FetchJob
from struclick.crawl.http_client import HttpResponse
from struclick.crawl.link_extraction import (
    extract_links,
    find_redirect_target,
    get_origin,
    get_url_host,
    make_request_url,
)
from struclick.crawl.scheduler import Scheduler
from struclick.crawl.sitemaps import parse_sitemap
from struclick.crawl.warc_writer import CrawlArchive
from struclick_shared.models.request import Request
from struclick_shared.pages import PageError
from struclick_shared.pages.redirects import REDIRECT_STATUSES, resolve_redirect_chains
from struclick_shared.urls.domains import get_host, is_in_domains
from struclick_shared.urls.globs import UrlGlobs
from struclick_shared.urls.keys import make_page_key, resolve_url
from struclick_shared.urls.pagination import MAX_PAGES_PER_LIST
from struclick_summarizer.api import UrlPattern, find_patterns, make_prefix_pattern

_MAX_URL_COUNT = 2_000_000
_MAX_HUB_COUNT = 50_000
_MAX_SITEMAPS_PER_HOST = 1000
_MAX_HUB_DEPTH = 3


class Crawler:
    def __init__(self, request: Request, scheduler: Scheduler, archive: CrawlArchive, max_redirects: int) -> None:
        self.patterns: list[UrlPattern] = []
        self.warnings: dict[str, None] = {}
        self._scheduler, self._archive, self._max_redirects = scheduler, archive, max_redirects
        self._page_globs = UrlGlobs(request.include, request.exclude)
        self._exclude_globs = UrlGlobs(exclude=request.exclude)
        self._excluded_domains = request.excluded_domains
        self._seen_keys: set[str] = set()
        self._hub_keys: set[str] = set()
        self._sitemap_counts: Counter[str] = Counter()
        self._redirects: dict[str, str] = {}
        self._result_urls_by_key: dict[str, str] = {}
        self._regex_by_host: dict[str, re.Pattern[str]] = {}

    def crawl_sites(self, result_urls: dict[str, list[str]], prefixes: dict[str, str]) -> None:
        """Fetch each category's `result_urls` in order, then the other pages of their patterns.

        `prefixes` gives, by page key, the pages to fetch for a result page that has no pattern.
        """
        for url in (make_request_url(url) for urls in result_urls.values() for url in urls):
            if url and self._page_globs.is_allowed(url):
                self._enqueue_job(FetchJob(url, "result"))
        self._process_jobs()
        if not self._scheduler.reached_limit:
            self._discover_patterns(result_urls.values(), prefixes)
            self._enqueue_entry_points()
            self._process_jobs()

    def _discover_patterns(self, urls_by_category: Iterable[list[str]], prefixes: dict[str, str]) -> None:
        targets = resolve_redirect_chains(self._redirects)
        patterns_by_host: dict[str, set[UrlPattern]] = defaultdict(set)
        for urls in urls_by_category:
            final_keys = {targets.get(key, key) for key in map(make_page_key, map(make_request_url, urls))}
            for host, keys in groupby(sorted(final_keys & self._result_urls_by_key.keys()), get_host):
                patterns_by_host[host].update(find_patterns(keys))
        for key, prefix in prefixes.items():
            host = get_host(target := targets.get(key, key))
            is_covered = any(re.fullmatch(pattern.regex, target) for pattern in patterns_by_host[host])
            if target in self._result_urls_by_key and not is_covered:
                patterns_by_host[host].add(make_prefix_pattern(prefix if host == get_host(key) else host))
        self.patterns = sorted(pattern for patterns in patterns_by_host.values() for pattern in patterns)
        for host, patterns in patterns_by_host.items():
            if patterns:
                self._regex_by_host[host] = re.compile("|".join(pattern.regex for pattern in patterns))

    def _enqueue_entry_points(self) -> None:
        urls = [url for url in self._result_urls_by_key.values() if get_url_host(url) in self._regex_by_host]
        for origin in dict.fromkeys(map(get_origin, urls)):
            self._scheduler.add_job(FetchJob(f"{origin}/robots.txt", "robots"))
            self._enqueue_hub(f"{origin}/", 1)
        for url in urls:
            self._follow_links(FetchJob(url, "page"), self._archive.load_response(url))
            self._enqueue_hub(resolve_url(url.rstrip("/"), "./"), 1)
        # An archived page is requested even if nothing links to it now, so that its removal is detected.
        for url in self._archive.list_urls():
            self._enqueue_page(url, make_page_key(url))

    def _process_jobs(self) -> None:
        with closing(self._scheduler.run_jobs()) as results:
            for job, response in results:
                if target := find_redirect_target(job.url, response):
                    self._follow_redirect(job, target)
                elif response.status in REDIRECT_STATUSES:
                    self._scheduler.skip_job(job, "redirects to an invalid or non-HTTP URL")
                elif response.status != 200:
                    continue
                elif job.kind == "result":
                    self._result_urls_by_key[make_page_key(job.url)] = job.url
                elif job.kind in ("robots", "sitemap"):
                    self._follow_sitemap(job, response)
                else:
                    self._follow_links(job, response)

    def _follow_redirect(self, job: FetchJob, target: str) -> None:
        chain, key = (*job.redirect_chain, job.url), make_page_key(target)
        next_job = job._replace(url=target, redirect_chain=chain)
        if key != make_page_key(job.url):
            self._redirects[make_page_key(job.url)] = key
        if target in chain or len(chain) > self._max_redirects:
            self._scheduler.skip_job(job._replace(url=chain[0]), "too many redirects")
        elif key in map(make_page_key, chain):
            # Another URL for a key in the chain, as after a redirect from http to https.
            self._redirects.pop(key, None)
            self._scheduler.add_job(next_job)
        elif job.kind != "hub" or get_host(key) == get_url_host(job.url):
            self._enqueue_job(next_job)

    def _follow_sitemap(self, job: FetchJob, response: HttpResponse) -> None:
        host, is_empty = get_url_host(job.url), True
        for url, is_sitemap in parse_sitemap(job.url, response.body):
            is_empty = False
            if is_sitemap or job.kind == "robots":
                self._sitemap_counts[host] += 1
                if self._sitemap_counts[host] <= _MAX_SITEMAPS_PER_HOST:
                    self._enqueue_job(FetchJob(url, "sitemap"))
                else:
                    self.warnings[f"{host}: only the first {_MAX_SITEMAPS_PER_HOST:,} sitemaps were read"] = None
            elif self._enqueue_page(url, make_page_key(url)):
                self._scheduler.get_frontier(url).has_sitemap = True
        if is_empty:
            self._scheduler.skip_job(job, "sitemap with no URLs in XML, RSS, Atom or text format")

    def _follow_links(self, job: FetchJob, response: HttpResponse) -> None:
        try:
            links = list(extract_links(job.url, response, is_first_page=job.kind == "page" and not job.depth))
        except PageError as error:
            self._scheduler.skip_job(job, error.reason)
            return
        host = get_url_host(job.url)
        new_page_count = sum(self._enqueue_page(link.url, link.key) for link in links)
        if job.kind == "hub" and new_page_count:
            self._scheduler.get_frontier(job.url).mark_productive(job)
        for link in links:
            if link.key in self._seen_keys or get_host(link.key) != host:
                continue
            if job.kind == "page" and link.is_pagination and job.depth < MAX_PAGES_PER_LIST:
                self._enqueue_job(FetchJob(link.url, "page", job.depth + 1))
            elif job.kind == "page" or new_page_count:
                self._enqueue_hub(link.url, 1)
            else:
                self._enqueue_hub(link.url, job.depth + (not link.is_pagination))

    def _enqueue_page(self, url: str, key: str) -> bool:
        """Enqueue `url` and return True if it is a new page of a pattern."""
        is_candidate = key not in self._seen_keys and self._is_pattern_page(key) and self._page_globs.is_allowed(url)
        return is_candidate and self._enqueue_job(FetchJob(url, "page"))

    def _enqueue_hub(self, url: str, depth: int) -> None:
        key = make_page_key(url)
        is_new = key not in self._hub_keys and key not in self._seen_keys and len(self._hub_keys) < _MAX_HUB_COUNT
        is_hub = get_host(key) in self._regex_by_host and not self._is_pattern_page(key)
        if is_new and is_hub and depth <= _MAX_HUB_DEPTH and self._exclude_globs.is_allowed(url):
            self._hub_keys.add(key)
            self._scheduler.add_job(FetchJob(url, "hub", depth))

    def _is_pattern_page(self, key: str) -> bool:
        regex = self._regex_by_host.get(get_host(key))
        return bool(regex and regex.fullmatch(key))

    def _enqueue_job(self, job: FetchJob) -> bool:
        """Enqueue `job` and return True, unless its page was already seen or is excluded."""
        key = make_page_key(job.url)
        if key in self._seen_keys or not self._exclude_globs.is_allowed(job.url):
            return False
        if is_in_domains(key, self._excluded_domains):
            return False
        if len(self._seen_keys) >= _MAX_URL_COUNT:
            self.warnings[f"only the first {_MAX_URL_COUNT:,} URLs were considered; narrow them with --include"] = None
            return False
        self._seen_keys.add(key)
        self._scheduler.add_job(job)
        return True
