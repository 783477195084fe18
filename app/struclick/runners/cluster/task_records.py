"""The ledger's representation of a run: a fork-join tree of task records."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from struclick_shared.errors import StruclickError
from struclick_shared.models.base import Model
from struclick_shared.pipeline.task import Stage, Step, Task

type TaskState = Literal["waiting", "due", "running", "joining", "done", "failed", "cancelled"]
"""A task is `waiting` for its dependencies, `due` for a worker, and `joining` while its children have not ended."""


class TaskRecord(Model):
    id: str
    stage: Stage
    task_json: str
    """Kept as text, since Lua's JSON would turn an empty list into an object."""
    state: TaskState = "waiting"
    parent: str | None = None
    followers: tuple[str, ...] | None = None
    """The ids of the tasks that depend on this one."""
    blockers: int = 0
    """The number of its dependencies that have not ended."""
    open: int = 0
    """The number of its children that have not ended."""
    attempts: int = 0
    owner: str | None = None
    error: str = ""

    @property
    def task(self) -> Task:
        return Task.model_validate_json(self.task_json)


def make_cleanup_task(run: str) -> Task:
    """Return the task that cleans the store after `run` has ended, whatever its outcome."""
    return Task(run=run, stage="merger", step=Step.CLOSE_RUN)


def make_task_records(tasks: Sequence[Task], parent: str | None = None) -> list[TaskRecord]:
    """Return records for the child `tasks` of `parent`. Raises `StruclickError` if they could never all end."""
    dependencies = {task.id: set(task.after) for task in tasks}
    for task_id, count in Counter(task.id for task in tasks).items():
        if count > 1:
            raise StruclickError(f"task {parent} returned duplicate child task {task_id}")
        if unknown_ids := dependencies[task_id] - dependencies.keys():
            raise StruclickError(f"child task {task_id} depends on unknown task {min(unknown_ids)}")
    try:
        TopologicalSorter(dependencies).prepare()
    except CycleError as error:
        raise StruclickError(f"child tasks have a dependency cycle: {' -> '.join(error.args[1])}") from None
    followers = defaultdict(list)
    for task in tasks:
        for dependency_id in dependencies[task.id]:
            followers[dependency_id].append(task.id)
    return [
        TaskRecord(
            id=task.id,
            stage=task.stage,
            task_json=task.model_dump_json(),
            parent=parent,
            followers=tuple(followers[task.id]) or None,
            blockers=len(dependencies[task.id]),
        )
        for task in tasks
    ]


def reset_failed_records(records: Sequence[TaskRecord]) -> list[TaskRecord]:
    """Return a run's records, with its failed and cancelled tasks and all their dependents reset for a retry."""
    records_by_id = {record.id: record for record in records}
    retried_ids = {record.id for record in records if record.state in ("failed", "cancelled")}
    reopened_ids: set[str] = set()
    pending = list(retried_ids)
    while pending:
        if (record := records_by_id[pending.pop()]).id not in reopened_ids:
            reopened_ids.add(record.id)
            retried_ids.update(record.followers or ())
            pending += [*(record.followers or ()), *([record.parent] if record.parent else [])]

    def is_replaced(record: TaskRecord) -> bool:
        """Return True if an ancestor is retried, which creates its children again."""
        return record.parent is not None and (record.parent in retried_ids or is_replaced(records_by_id[record.parent]))

    retained = [record for record in records if not is_replaced(record)]
    unfinished = [record for record in retained if record.id in reopened_ids]
    blockers = Counter(follower for record in unfinished for follower in record.followers or ())
    children = Counter(record.parent for record in unfinished)

    def get_updates(task_id: str) -> dict[str, object]:
        if task_id in retried_ids:
            return {"state": "waiting", "blockers": blockers[task_id], "open": 0, "attempts": 0, "error": ""}
        return {"state": "joining", "open": children[task_id]} if task_id in reopened_ids else {}

    return [record.model_copy(update=get_updates(record.id)) for record in retained]
