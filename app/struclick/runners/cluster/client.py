"""The Python API that submits runs to the cluster and waits for them."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple, Unpack

from struclick.api.evaluation import create_run
from struclick.api.request_builder import Location, RunOptions, check_inputs, make_request
from struclick.runners import dispatch, retention
from struclick.runners.cluster.broker import TaskQueues
from struclick.runners.cluster.ledger import BrokerError, Ledger, RunRecord
from struclick.runners.cluster.settings import ClusterSettings
from struclick.runners.cluster.status import LOST_RUN_MESSAGE
from struclick.runners.run_report import build_run_report
from struclick_shared.errors import StruclickError
from struclick_shared.models.report import RunReport
from struclick_shared.models.request import Request
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.task import STAGES
from struclick_shared.storage.store import Store

_PROGRESS_INTERVAL_SECONDS = 0.5


class RunProgress(NamedTuple):
    stages: tuple[str, ...] = ()
    """The stages that have a task due or running."""
    ended: int = 0
    known: int = 0
    """The number of tasks created so far."""
    without_worker: tuple[str, ...] = ()
    outage: str = ""
    """The broker error, if Redis is unreachable. The other fields then keep their last values."""


def enqueue(
    *, store: Location | None = None, broker: str | None = None, refresh: bool = False, **options: Unpack[RunOptions]
) -> str:
    """Check the inputs, queue a run with the options of `struclick.run`, and return its id.

    With `refresh`, the run is that of `struclick.refresh`.
    """
    return submit_run(make_request(**options).model_copy(update={"refresh": refresh}), store, broker)


def submit_run(request: Request, store: Location | None, broker: str | None) -> str:
    settings = ClusterSettings.read(broker)
    ledger = Ledger(settings)
    check_inputs(request)
    ledger.list_workers()  # If Redis is unreachable, fails before the run directory is created.
    run = create_run(Store(store), request)
    messages = ledger.submit_run(dispatch.make_first_task(run), run.store.location)
    run.store.write_bytes(f"{run.directory}/{retention.QUEUED}", b"")
    TaskQueues(settings).send_messages(messages)
    return run.id


def wait(
    run: str,
    *,
    store: Location | None = None,
    broker: str | None = None,
    timeout: float | None = None,
    progress: Callable[[RunProgress], None] | None = None,
) -> RunReport:
    """Wait for a run to end, through any outage of Redis, and return its report.

    Raises `StruclickError` if it was cancelled or lost, or its summarizer failed, and `TimeoutError` after `timeout`
    seconds. A timeout does not stop the run.
    """
    ledger, stored_run = Ledger(ClusterSettings.read(broker)), Run(Store(store), run)
    started, next_progress, latest = time.monotonic(), _PROGRESS_INTERVAL_SECONDS, RunProgress()
    while (elapsed := time.monotonic() - started) <= (math.inf if timeout is None else timeout):
        try:
            run_record = _require_run_record(ledger, stored_run)
            if run_record.state != "running":
                return _build_report(ledger, stored_run, run_record)
            if progress and elapsed >= next_progress:
                latest = _read_progress(ledger, run_record)
        except BrokerError as error:
            latest = latest._replace(outage=str(error))
        if progress and elapsed >= next_progress:
            progress(latest)
            next_progress = elapsed + _PROGRESS_INTERVAL_SECONDS
        time.sleep(min(_PROGRESS_INTERVAL_SECONDS, 0.02 + elapsed / 500))  # Polls more often early in a run.
    raise TimeoutError(f"run {run} has not ended within {timeout:g} s")


def cancel(run: str, *, store: Location | None = None, broker: str | None = None) -> None:
    """Stop a run. Its publications stay, and `retry` resumes it."""
    settings = ClusterSettings.read(broker)
    ledger = Ledger(settings)
    _require_run_record(ledger, Run(Store(store), run))
    TaskQueues(settings).send_messages(ledger.cancel_run(run))


def retry(run: str, *, store: Location | None = None, broker: str | None = None) -> None:
    """Execute an ended run's failed or cancelled tasks again, and all tasks that depend on them."""
    settings = ClusterSettings.read(broker)
    ledger, stored_run = Ledger(settings), Run(Store(store), run)
    _require_files(stored_run, _require_run_record(ledger, stored_run))
    messages = ledger.reopen_run(run)
    stored_run.store.remove(f"{stored_run.directory}/{retention.FAILED}")
    TaskQueues(settings).send_messages(messages)


def _require_run_record(ledger: Ledger, run: Run) -> RunRecord:
    if run_record := ledger.read_run(run.id):
        return run_record
    if retention.is_queued(run):
        raise StruclickError(f"run {run.id} {LOST_RUN_MESSAGE}")
    raise StruclickError(f"the ledger has no run {run.id}: `struclick status` lists the known runs")


def _require_files(run: Run, run_record: RunRecord) -> None:
    if not run.store.exists(f"{run.directory}/request.json"):
        reason = (
            "they were cleaned up" if run_record.store == run.store.location else f"its store is {run_record.store}"
        )
        raise StruclickError(f"the files of run {run.id} are not in {run.store.location}: {reason}")


def _read_progress(ledger: Ledger, run_record: RunRecord) -> RunProgress:
    active_stages = {worker.stage for worker in ledger.list_workers()}
    return RunProgress(
        stages=tuple(stage for stage in STAGES if {(stage, "due"), (stage, "running")} & run_record.counts.keys()),
        ended=sum(count for (_, state), count in run_record.counts.items() if state in ("joining", "done", "failed")),
        known=sum(run_record.counts.values()),
        without_worker=tuple(stage for stage in STAGES if stage not in active_stages),
    )


def _build_report(ledger: Ledger, run: Run, run_record: RunRecord) -> RunReport:
    if run_record.state != "ended":
        raise StruclickError(
            f"run {run.id} " + (f"failed: {run_record.reason}" if run_record.reason else "was cancelled")
        )
    _require_files(run, run_record)
    failed = [] if run_record.ok else [record for record in ledger.read_tasks(run.id) if record.state == "failed"]
    return build_run_report(run, [f"the task {record.id} failed: {record.error}" for record in failed])
