"""The status of the cluster's workers, and of each run's topics and patterns."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from struclick.runners import retention
from struclick.runners.run_report import build_run_report
from struclick_shared.errors import StruclickError
from struclick_shared.models.base import Model
from struclick_shared.models.report import TopicReport
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.task import STAGES
from struclick_shared.storage.store import Store
lazy from struclick.runners.cluster.ledger import Ledger, RunRecord
lazy from struclick.runners.cluster.settings import ClusterSettings
lazy from struclick.runners.cluster.task_records import TaskRecord

RunState = Literal["queued", "running", "done", "incomplete", "failed", "cancelled", "lost"]
LOST_RUN_MESSAGE = "was lost: Redis has no record of it. Enqueue it again"
MAX_LISTED_ENDED_RUNS = 10


class TaskGroupStatus(Model):
    """The combined state of the tasks of one topic or pattern."""

    name: str
    state: str
    """waiting, queued, running, done, failed or cancelled; for a topic that is done, its outcome."""
    reason: str = ""
    tasks: int = 0
    tasks_done: int = 0


class PatternStatus(TaskGroupStatus):
    id: str
    """The pattern id that appears in the logs."""


class RunStatus(Model):
    run: str
    state: RunState
    reason: str = ""
    topics: tuple[TaskGroupStatus, ...] = ()
    patterns: tuple[PatternStatus, ...] = ()


class ClusterStatus(Model):
    workers: dict[str, int]
    runs: tuple[RunStatus, ...]
    """Oldest first."""


def read_cluster_status(run: str | None, store: Store, broker: str | None) -> ClusterStatus:
    """Return the worker counts and the status of `run`; by default, of the active, lost and latest ended runs."""
    ledger = Ledger(ClusterSettings.read(broker))
    if run:
        run_ids = {run}
    else:
        running = set(ledger.list_runs(only_running=True))
        run_ids = running | set([name for name in ledger.list_runs() if name not in running][-MAX_LISTED_ENDED_RUNS:])
        run_ids |= {name for name in store.list_names("runs") if retention.is_queued(Run(store, name))}
    runs = tuple(filter(None, (_read_run_status(ledger, Run(store, name)) for name in sorted(run_ids))))
    if run and not runs:
        raise StruclickError(f"the ledger has no run {run}: `struclick status` lists the known runs")
    worker_stages = [worker.stage for worker in ledger.list_workers()]
    return ClusterStatus(workers={stage: worker_stages.count(stage) for stage in STAGES}, runs=runs)


def _read_run_status(ledger: Ledger, run: Run) -> RunStatus | None:
    if (run_record := ledger.read_run(run.id)) is None:
        return (
            RunStatus(run=run.id, state="lost", reason=f"it {LOST_RUN_MESSAGE}") if retention.is_queued(run) else None
        )
    records = ledger.read_tasks(run.id)
    by_topic: dict[str, list[TaskRecord]] = defaultdict(list)
    by_pattern: dict[str, list[TaskRecord]] = defaultdict(list)
    for record in records:
        task = record.task
        if task.stage == "extractor":
            by_pattern[task.pattern].append(record)
        elif task.topic:
            by_topic[task.topic].append(record)
    reports = {report.topic: report for report in build_run_report(run, []).topics}
    pattern_texts = {
        pattern_report.pattern.id: pattern_report.pattern.text
        for report in reports.values()
        for pattern_report in report.patterns
    }
    has_ended = run_record.state != "running"
    topics = tuple(
        _apply_topic_outcome(_summarize_tasks(name, by_topic[name], has_ended), reports.get(name))
        for name in sorted(by_topic)
    )
    patterns = [
        PatternStatus(
            id=pattern, **dict(_summarize_tasks(pattern_texts.get(pattern, pattern), pattern_records, has_ended))
        )
        for pattern, pattern_records in by_pattern.items()
        # Pooled wordings are learned again under new pattern ids.
        if pattern in pattern_texts or any(record.state != "done" for record in pattern_records)
    ]
    return RunStatus(
        run=run.id,
        state=_get_run_state(run_record, topics),
        reason=run_record.reason or _get_failure_reason([record for record in records if record.stage == "summarizer"]),
        topics=topics,
        patterns=tuple(sorted(patterns, key=lambda pattern: (pattern.name, pattern.id))),
    )


def _get_run_state(run_record: RunRecord, topics: Sequence[TaskGroupStatus]) -> RunState:
    if run_record.state == "running":
        return "queued" if run_record.counts == {("summarizer", "due"): 1} else "running"
    if run_record.state == "ended":
        return "done" if run_record.ok and all(topic.state != "held" for topic in topics) else "incomplete"
    return run_record.state


def _summarize_tasks(name: str, records: Sequence[TaskRecord], has_ended: bool) -> TaskGroupStatus:
    states = {record.state for record in records}
    if "failed" in states:
        state = "failed"
    elif states == {"done"}:
        state = "done"
    elif has_ended:
        state = "cancelled"
    else:
        state = "running" if "running" in states else "queued" if "due" in states else "waiting"
    done = sum(record.state in ("joining", "done") for record in records)
    return TaskGroupStatus(
        name=name, state=state, reason=_get_failure_reason(records), tasks=len(records), tasks_done=done
    )


def _get_failure_reason(records: Sequence[TaskRecord]) -> str:
    """Return the error of a failed task, else that of a task that is being retried, else an empty string."""
    for record in sorted(records, key=lambda record: record.state != "failed"):
        if record.error:
            return record.error if record.state == "failed" else f"an attempt failed: {record.error}"
    return ""


def _apply_topic_outcome(group: TaskGroupStatus, report: TopicReport | None) -> TaskGroupStatus:
    if group.state != "done" or report is None:
        return group
    return group.model_copy(update={"state": report.outcome, "reason": report.reason})
