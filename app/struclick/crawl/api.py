"""`struclick.fetch`."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from struclick.api.request_builder import Location, make_request, require_inputs
from struclick.crawl.address_filter import AddressFilter
from struclick.crawl.crawler import Crawler
from struclick.crawl.options import FetchOptions, FetchReport
from struclick.crawl.scheduler import Scheduler
from struclick.crawl.warc_writer import CrawlArchive
from struclick_shared.errors import InputError, StruclickError
from struclick_shared.models.request import Request
from struclick_shared.storage.store import Store
from struclick_shared.urls.keys import make_page_key
from struclick_summarizer.api import list_example_urls, rank_result_urls


def fetch(*, output: Location | None = None, store: Location | None = None, **options: Any) -> FetchReport:
    """Fetch the pages that the trails, the examples or `site` lead to, and append them to a WARC file.

    Takes the fields of `FetchOptions`, and the options of `run` for the inputs and URL filters. `output` is a
    `.warc.gz` file or a directory for one; the default is the directory `pages` in the store.
    """
    fetch_options = {name: options.pop(name) for name in FetchOptions.model_fields if name in options}
    return fetch_pages(make_request(**options), resolve_warc_path(output, store), validate_options(fetch_options))


def validate_options(options: dict[str, Any]) -> FetchOptions:
    hosts = options.get("allow_hosts") or ()
    try:
        return FetchOptions.model_validate(options | {"allow_hosts": (hosts,) if isinstance(hosts, str) else hosts})
    except ValidationError as error:
        details = error.errors()[0]
        raise InputError(f"{details['loc'][0]}: {details['msg']}") from None


def resolve_warc_path(output: Location | None, store: Location | None) -> Path:
    name = os.fspath(output or f"{Store(store).location}/pages")
    if "://" in name or name.endswith((".warc", ".wacz")):
        raise InputError(f"{name}: fetch writes to a local .warc.gz file or directory; pass one with --output")
    path = Path(name).expanduser().absolute()
    return path if name.endswith(".warc.gz") else path / "pages.warc.gz"


def _find_start_urls(request: Request) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Return each category's URLs, and by page key the prefix to crawl if the page's URL has no pattern."""
    urls, site = list_example_urls(request), request.trail_options.site
    prefixes = {}
    for key in (make_page_key(url) for category_urls in urls.values() for url in category_urls):
        # A first directory that is one word names a kind of page, as in `/book/123`. Any other may name the entity.
        host, *segments = key.partition("?")[0].split("/")
        prefixes[key] = f"{host}/{segments[0]}" if len(segments) > 1 and segments[0].isalpha() else host
    if request.trails:
        require_inputs(request, "entities")
        for category, result_urls in rank_result_urls(request).items():
            urls[category] = [*urls.get(category, ()), *result_urls]
        if not urls:
            raise InputError(
                "no query in the trails names a listed entity, so there is nothing to fetch; check --entities"
            )
    elif site:
        urls[""] = [url := site if "://" in site else f"https://{site}"]
        prefixes[make_page_key(url)] = make_page_key(url).rstrip("/")
    elif not urls:
        raise InputError("no trails, example URLs or site were given: pass --trails, --examples with URLs, or --site")
    return urls, prefixes


def fetch_pages(
    request: Request, path: Path, options: FetchOptions, report_progress: Callable[[int], None] = lambda _: None
) -> FetchReport:
    """Crawl into the WARC file at `path`. `report_progress` receives the page count after each response."""
    address_filter = AddressFilter(options.allow_hosts)
    result_urls, prefixes = _find_start_urls(request)
    with closing(CrawlArchive(path, options)) as archive:
        scheduler = Scheduler(options, address_filter, archive, report_progress)
        crawler = Crawler(request, scheduler, archive, options.max_redirects)
        crawler.crawl_sites(result_urls, prefixes)
        if not scheduler.reached_limit:
            archive.mark_finished()
    counts = {name: scheduler.counts[name] for name in ("fetched", "unchanged", "kept", "gone")}
    skipped = scheduler.list_skipped()
    if not (counts["fetched"] or counts["unchanged"] or counts["kept"] or scheduler.reached_limit):
        main_cause = max(skipped, key=lambda group: group.count, default=None)
        cause = f"{main_cause.file}: {main_cause.reason}" if main_cause else "all result pages are gone or excluded"
        raise StruclickError(f"no page could be fetched: {cause}")
    return FetchReport(
        output=str(path),
        patterns=tuple(pattern.text for pattern in crawler.patterns),
        skipped=skipped,
        warnings=tuple(crawler.warnings),
        limit=scheduler.reached_limit,
        **counts,
    )
