"""The commands that learn on this machine: run, refresh and topics."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer
lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from struclick.cli.run_options import TRAIL_OPTIONS, add_options, takes_request
from struclick.cli.run_summary import finish_run, print_warnings
from struclick.cli.terminal import JsonOption, StoreOption, print_json, print_lines, sanitize_terminal_text
from struclick_shared.models.report import OfferedIntent, RunReport
from struclick_shared.models.request import Request
lazy from struclick.api import runs as learning

WorkersOption = Annotated[int | None, typer.Option(min=1, show_default="all cores", help="Processes to work with.")]
_NO_OFFERED_INTENTS = "The pages have no schema.org markup and no labels with values; pass --examples to a run."


@takes_request
def run(
    request: Request, store: StoreOption = None, workers: WorkersOption = None, as_json: JsonOption = False
) -> None:
    """Learn answers from pages, with trails, examples or a topic's name, and publish them.

    Example: struclick run --trails trails.csv --pages pages.warc.gz --entities entities/

    Example: struclick run --examples book.csv --pages pages.warc.gz
    """
    finish_run(_execute_with_progress(request, store, workers), as_json)


@add_options("pages", "topics", "include", "exclude", "listed_only", "truth", "min_f1", "force")
def refresh(
    request: Request, store: StoreOption = None, workers: WorkersOption = None, as_json: JsonOption = False
) -> None:
    """Apply the published wrappers to a newer crawl, with no trails.

    Example: struclick refresh --pages tonight.warc.gz
    """
    finish_run(_execute_with_progress(request.model_copy(update={"refresh": True}), store, workers), as_json)


@add_options(*TRAIL_OPTIONS, "pages")
def topics(
    request: Request,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the popular intents in the trails, or the intents that the pages' markup and labels offer. Stores nothing.

    Example: struclick topics --trails trails.csv --entities entities/

    Example: struclick topics --pages pages.warc.gz
    """
    report = learning.report_topics(request, store)
    if as_json:
        print_json(report.model_dump_json())
        return
    print_warnings(report.skipped, filter(None, [*report.warnings, report.blind_spot]))
    if not request.trails:
        _print_offered_intents(report.offered)
        return
    width = max((len(topic.topic) for topic in report.topics), default=5)
    print(f"{'topic':{width}} {'trails':>10} {'clicks':>10} {'entities':>10}")
    for topic in report.topics:
        print(
            f"{sanitize_terminal_text(topic.topic):{width}} {topic.trails:10,} {topic.clicks:10,} {topic.entities:10,}"
        )
        if topic.wordings:
            print(sanitize_terminal_text(f"  also: {', '.join(topic.wordings)}"))
    print(
        f"\nOf {report.trails:,} trails, {report.topic_share:.0%} matched a topic, "
        f"{report.entity_share:.0%} an entity alone and {report.unmatched_share:.0%} nothing."
    )


def _print_offered_intents(offers: Sequence[OfferedIntent]) -> None:
    width = max([len("intent"), *(len(offer.intent) for offer in offers)])
    lines = [f"{offer.intent:{width}}  {offer.origin:6} {len(offer.sites):6,}  {offer.samples[0]}" for offer in offers]
    if lines:
        print_lines(f"{'intent':{width}}  {'from':6} {'sites':>6}  sample", *lines, "")
    print("Learn one with: struclick run --pages PATH --topic CATEGORY:INTENT" if lines else _NO_OFFERED_INTENTS)


def _execute_with_progress(request: Request, store: str | None, workers: int | None) -> RunReport:
    if not sys.stderr.isatty():
        return learning.execute_run(request, store, workers)
    # No refreshing thread: the runner forks.
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), "tasks", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True) as bar:
        line = bar.add_task("starting")

        def show_progress(stage: str, done: int, total: int) -> None:
            bar.update(line, description=stage, completed=done, total=total, refresh=True)

        return learning.execute_run(request, store, workers, show_progress)
