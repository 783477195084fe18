"""The status of a store, and of the cluster if the store has one."""

import os

from struclick.api.request_builder import Location
from struclick.runners import retention
from struclick.runners.cluster.status import ClusterStatus, RunState, RunStatus, TaskGroupStatus, read_cluster_status
from struclick.serving.snapshot import StoreSnapshot
from struclick.serving.topic_summary import TopicSummary, summarize_topics
from struclick_shared.errors import StruclickError
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.storage.store import Store


class StoreStatus(ClusterStatus):
    """Without a cluster, `workers` is empty and `runs` has the last run."""

    topics: tuple[TopicSummary, ...]
    """The topics that are served."""


def status(run: str | None = None, *, store: Location | None = None, broker: str | None = None) -> StoreStatus:
    """Return the served topics, the workers, and the status of `run` or of the recent runs.

    Redis is contacted only if a broker is configured, or if the store shows that a cluster works on it.
    """
    opened_store = Store(store)
    snapshot = StoreSnapshot.load(opened_store)
    topics = tuple(summarize_topics(snapshot))
    run_ids = [name for name in opened_store.list_names("runs") if retention.RUN_ID.fullmatch(name)]
    selected = [Run(opened_store, name) for name in ([run] if run else run_ids[-1:])]
    if broker or os.environ.get("STRUCLICK_BROKER_URL") or _has_cluster(opened_store, run_ids, selected):
        return StoreStatus(**dict(read_cluster_status(run, opened_store, broker)), topics=topics)
    if run and run not in run_ids:
        raise StruclickError(f"{opened_store.location} has no run {run}: `struclick status` shows the last run")
    return StoreStatus(workers={}, runs=tuple(_read_local_run(run, snapshot) for run in selected), topics=topics)


def _has_cluster(store: Store, run_ids: list[str], selected: list[Run]) -> bool:
    if not run_ids:
        return store.exists("format")  # A worker has created the store.
    return any(retention.QUEUED in store.list_names(run.directory) for run in selected) or any(
        retention.is_queued(Run(store, name)) for name in run_ids
    )


def _read_local_run(run: Run, snapshot: StoreSnapshot) -> RunStatus:
    publications = [*snapshot.open_unpublished_reports().values(), *(t.publication for t in snapshot.topics.values())]
    reports = {
        publication.topic: publication.report for publication in publications if publication.report.run == run.id
    }
    topics = [TaskGroupStatus(name=name, state=r.outcome, reason=r.reason) for name, r in sorted(reports.items())]
    files = run.store.list_names(run.directory)
    state: RunState = "running"
    reason = "it is in progress, or its process was killed"
    if retention.FAILED in files:
        state, reason = "incomplete" if topics else "failed", "it was interrupted, or it printed an error"
    elif retention.ENDED in files:
        state, reason = "incomplete" if any(topic.state == "held" for topic in topics) else "done", ""
    return RunStatus(run=run.id, state=state, reason=reason, topics=tuple(topics))
