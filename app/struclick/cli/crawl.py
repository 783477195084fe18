"""`struclick fetch`."""

from typing import Annotated, Any

import typer
lazy from rich.console import Console

from struclick.cli.run_options import TRAIL_OPTIONS, add_options
from struclick.cli.run_summary import print_warnings
from struclick.cli.terminal import StoreOption, sanitize_terminal_text
from struclick.crawl.options import FetchOptions
from struclick_shared.models.request import Request
lazy from struclick.crawl.api import fetch_pages, resolve_warc_path, validate_options

_DEFAULTS = FetchOptions()


def _make_option(text: str, *flags: str, **settings: Any) -> Any:
    return typer.Option(*flags, help=text, **settings)


@add_options(*TRAIL_OPTIONS, "examples", "include", "exclude", "excluded_domains")
def fetch(
    request: Request,
    output: Annotated[
        str | None, _make_option("A .warc.gz file, or a directory for one.", metavar="PATH", show_default="STORE/pages")
    ] = None,
    store: StoreOption = None,
    allow_hosts: Annotated[
        list[str] | None, _make_option("Allow this host at a private address. Repeats.", "--allow-host", metavar="HOST")
    ] = None,
    contact: Annotated[str, _make_option("Your URL or email address, for the User-Agent header.")] = "",
    delay: Annotated[float, _make_option("Seconds between requests to one host.")] = _DEFAULTS.delay,
    max_pages: Annotated[int, _make_option("Stop after requesting this many pages.")] = _DEFAULTS.max_pages,
    max_total_mb: Annotated[float, _make_option("Stop after this many megabytes.")] = _DEFAULTS.max_total_mb,
    max_seconds: Annotated[float, _make_option("Stop after this many seconds.")] = _DEFAULTS.max_seconds,
    max_hubs: Annotated[int, _make_option("Pages for each host that may yield no new page.")] = _DEFAULTS.max_hubs,
    max_page_mb: Annotated[float, _make_option("Skip a page larger than this.")] = _DEFAULTS.max_page_mb,
    timeout: Annotated[float, _make_option("Seconds for one whole request.")] = _DEFAULTS.timeout,
    max_redirects: Annotated[int, _make_option("Redirects to follow from one URL.")] = _DEFAULTS.max_redirects,
    max_age_hours: Annotated[float, _make_option("Reuse pages younger than this.")] = _DEFAULTS.max_age_hours,
) -> None:
    """Fetch the pages of the trails, the examples or --site, then the other pages of their patterns, into a WARC file.

    Example: struclick fetch --trails trails.csv --entities entities --output pages.warc.gz
    """
    provided_options = {name: value for name, value in locals().items() if name in FetchOptions.model_fields}
    with Console(stderr=True).status("Reading the inputs") as status:
        path, options = resolve_warc_path(output, store), validate_options(provided_options)
        report = fetch_pages(request, path, options, lambda pages: status.update(f"{pages:,} pages"))
    stopped = [f"stopped at the limit of {report.limit}; run the same command to resume"] if report.limit else []
    print_warnings(report.skipped, [*report.warnings, *stopped])
    for pattern in report.patterns:
        print(sanitize_terminal_text(f"pattern {pattern}"))
    print(f"{report.fetched:,} fetched, {report.unchanged:,} unchanged, {report.kept:,} kept, {report.gone:,} gone")
    print(sanitize_terminal_text(f"For a run: --pages {report.output}"))
