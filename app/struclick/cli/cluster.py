"""The commands of the cluster: worker, enqueue, status, cancel and retry."""

import json
import socket
import sys
import time
from collections.abc import Iterator
from typing import Annotated

import typer

from struclick.cli.run_options import takes_request
from struclick.cli.run_summary import finish_run
from struclick.cli.terminal import (
    JsonOption,
    StoreOption,
    format_count,
    print_json,
    print_lines,
    sanitize_terminal_text,
)
from struclick_shared.errors import StruclickError
from struclick_shared.models.request import Request
from struclick_shared.pipeline.task import Stage
lazy from struclick.api.status import StoreStatus, status

# These are lazy, so that `struclick --help` loads neither Celery nor Redis.
lazy from struclick.runners.cluster import client
lazy from struclick.runners.cluster.client import RunProgress
lazy from struclick.runners.cluster.ledger import Ledger
lazy from struclick.runners.cluster.settings import ClusterSettings
lazy from struclick.runners.cluster.status import TaskGroupStatus
lazy from struclick.runners.cluster.supervisor import work

RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="The id that `enqueue` and `status` print.")]
WaitOption = Annotated[bool, typer.Option("--wait", help="Show progress, and exit non-zero if the run is incomplete.")]


def start_worker(
    stage: Stage,
    store: StoreOption = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only check that such a worker is alive on this host.")
    ] = False,
) -> None:
    """Run one worker of a stage, on the Redis at STRUCLICK_BROKER_URL. Start one extractor per core.

    Example: struclick worker extractor
    """
    if check:
        if (stage, socket.gethostname()) not in {
            (worker.stage, worker.host) for worker in Ledger(ClusterSettings.read()).list_workers()
        }:
            raise StruclickError(f"no {stage} worker is alive on this host")
    else:
        work(stage, store=store)


@takes_request
def enqueue_run(
    request: Request,
    store: StoreOption = None,
    wait: WaitOption = False,
    refresh: Annotated[bool, typer.Option("--refresh", help="Queue a `refresh` instead of a `run`.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Check the inputs, queue a run for the workers, and print its id.

    Example: struclick enqueue --trails trails.csv --pages pages.warc.gz --entities entities/ --wait
    """
    if refresh:  # The configuration file can hold inputs that are meant for runs.
        request = request.model_copy(update={"refresh": True, "trails": (), "examples": (), "entities": ()})
    run = client.submit_run(request, store, None)
    _follow_run(run, store, wait, as_json)


def show_status(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Show only this run.")] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the served topics and the last run; for a cluster, the workers and the recent runs too.

    Example: struclick status
    """
    store_status = status(run, store=store)
    if as_json:
        print_json(store_status.model_dump_json())
    else:
        print_lines(*_format_status(store_status))


def cancel_run(run: RunArgument, store: StoreOption = None) -> None:
    """Stop a run. Its publications stay, and `retry` resumes it.

    Example: struclick cancel 20270104T093000123456-1a2b
    """
    client.cancel(run, store=store)
    print(f"cancelled {run}")


def retry_run(
    run: RunArgument, store: StoreOption = None, wait: WaitOption = False, as_json: JsonOption = False
) -> None:
    """Execute a run's failed or cancelled tasks again, and all tasks that depend on them.

    Example: struclick retry 20270104T093000123456-1a2b --wait
    """
    client.retry(run, store=store)
    _follow_run(run, store, wait, as_json)


def _format_status(store_status: StoreStatus) -> Iterator[str]:
    if store_status.workers:
        yield "workers: " + ", ".join(f"{stage} {count or 'none'}" for stage, count in store_status.workers.items())
    for served in store_status.topics:
        size = f"{format_count(served.entities, 'entity', 'entities')}, {format_count(served.items, 'item')}"
        yield f"{served.topic}: {size}, from run {served.run}"
    if not store_status.runs:
        yield "no runs"
    for run in store_status.runs:
        yield ""
        yield f"run {run.run}: {run.state}" + (f": {run.reason}" if run.reason else "")
        groups: list[tuple[str, TaskGroupStatus]] = [(f"topic   {topic.name}", topic) for topic in run.topics]
        groups += [(f"pattern {pattern.name}", pattern) for pattern in run.patterns]
        width = min(60, max((len(label) for label, _ in groups), default=0))
        for label, group in groups:
            line = f"  {label:{width}}  {group.state:10}"
            line += f" {group.tasks_done}/{group.tasks} tasks" if group.tasks else ""
            yield f"{line}  {group.reason}".rstrip()


def _follow_run(run: str, store: str | None, wait: bool, as_json: bool) -> None:
    """Print the id of `run`, and with `wait` its report. With `as_json`, standard output is one JSON object."""
    if not wait:
        print(json.dumps({"run": run}) if as_json else run)
        return
    typer.echo(run, err=as_json)
    display = _ProgressDisplay()
    try:
        report = client.wait(run, store=store, progress=display.show_progress)
    except KeyboardInterrupt:
        raise StruclickError(f"the run continues; `struclick cancel {run}` stops it") from None
    finally:
        display.clear()
    finish_run(report, as_json)


class _ProgressDisplay:
    """Prints progress to standard error: one redrawn line on a terminal, otherwise a line every few seconds."""

    _LOG_INTERVAL_SECONDS = 5

    def __init__(self) -> None:
        self._previous_warnings = self._line = ""
        self._next_log_time = 0.0

    def show_progress(self, progress: RunProgress) -> None:
        missing = [f"the {stage} stage has no worker (`struclick worker {stage}`)" for stage in progress.without_worker]
        warnings = [f"waiting for {progress.outage}"] if progress.outage else missing
        if "".join(warnings) != self._previous_warnings:
            self._previous_warnings = "".join(warnings)
            self.clear()
            for warning in warnings:
                typer.echo(f"struclick: {sanitize_terminal_text(warning)}", err=True)
        line = f"{', '.join(progress.stages) or 'waiting'}: {progress.ended}/{progress.known} tasks"
        if sys.stderr.isatty():
            typer.echo(f"\r\x1b[K{line}", err=True, nl=False)
        elif line != self._line and time.monotonic() >= self._next_log_time:
            self._line, self._next_log_time = line, time.monotonic() + self._LOG_INTERVAL_SECONDS
            typer.echo(line, err=True)

    def clear(self) -> None:
        if sys.stderr.isatty():
            typer.echo("\r\x1b[K", err=True, nl=False)
