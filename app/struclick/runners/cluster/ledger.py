"""The ledger in Redis, which records which tasks are due, which worker holds each, and how each ended.

Only the ledger decides what is executed, so a lost message can be resent and a duplicate has no effect.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from struclick.runners.cluster.settings import ClusterSettings
from struclick.runners.cluster.task_records import (
    TaskRecord,
    make_cleanup_task,
    make_task_records,
    reset_failed_records,
)
from struclick_shared.errors import StruclickError
from struclick_shared.pipeline.task import Stage, Task

MAX_RUN_AGE_SECONDS = 7 * 24 * 3600
MAX_RETAINED_RUNS = 1000
TIMEOUT_SECONDS = 5


class BrokerError(StruclickError):
    """Redis is unreachable or rejected a command."""


class TaskMessage(NamedTuple):
    stage: Stage
    run: str
    task: str


class TaskClaim(NamedTuple):
    run: str
    task: str
    owner: str
    """Identifies one consumer process, which holds one task at a time."""


class WorkerId(NamedTuple):
    stage: str
    host: str
    pid: str


class RunRecord(NamedTuple):
    """The ledger's summary of one run."""

    state: Literal["running", "ended", "failed", "cancelled"]
    reason: str
    store: str
    counts: dict[tuple[str, str], int]
    """The number of tasks by stage and state."""

    @property
    def ok(self) -> bool:
        return self.state == "ended" and all(state != "failed" for _, state in self.counts)


class Ledger:
    """A method that makes tasks due returns their messages, for the caller to send."""

    def __init__(self, settings: ClusterSettings) -> None:
        self._settings = settings
        self._redis: Any = redis.Redis.from_url(
            settings.broker_url,
            decode_responses=True,
            encoding_errors="backslashreplace",
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )
        self._script = self._redis.register_script(files(__package__).joinpath("ledger.lua").read_text("utf-8"))

    def submit_run(self, first_task: Task, store: str) -> list[TaskMessage]:
        cleanup_record = make_task_records([make_cleanup_task(first_task.run)])[0].model_dump_json(exclude_none=True)
        return _parse_messages(
            self._call_script(
                "submit_run", first_task.run, store, _serialize_records(make_task_records([first_task])), cleanup_record
            )
        )

    def claim_task(self, claim: TaskClaim) -> TaskRecord | None:
        """Lease a task to `claim.owner` and count an attempt. Return None if the task is not due."""
        record = self._call_script("claim_task", *claim, self._settings.lease_seconds)
        return TaskRecord.model_validate_json(record) if record else None

    def renew_lease(self, claim: TaskClaim) -> bool:
        """Extend the lease. Return False if the owner has lost the task; its results are then ignored."""
        return bool(self._call_script("renew_lease", *claim, self._settings.lease_seconds))

    def finish_task(self, claim: TaskClaim, children: Sequence[TaskRecord]) -> list[TaskMessage]:
        return _parse_messages(self._call_script("finish_task", *claim, _serialize_records(children)))

    def fail_task(self, claim: TaskClaim, reason: str, final: bool = False) -> list[TaskMessage]:
        """Record a failed attempt. Unless it is `final` or the third, the task becomes due again, with no message."""
        return _parse_messages(self._call_script("fail_task", *claim, reason, int(final)))

    def release_task(self, claim: TaskClaim) -> list[TaskMessage]:
        """Make a claimed task due again, without counting the attempt."""
        return _parse_messages(self._call_script("release_task", *claim))

    def cancel_run(self, run: str) -> list[TaskMessage]:
        if (messages := self._call_script("cancel_run", run)) is None:
            raise StruclickError(f"run {run} is not in progress")
        return _parse_messages(messages)

    def reopen_run(self, run: str) -> list[TaskMessage]:
        """Make the failed and cancelled tasks of an ended run due again."""
        with self._translate_errors():
            ended = self._redis.hget(f"struclick:run:{run}", "ended")
        records = self.read_tasks(run)
        if ended != "0" and not any(record.state in ("failed", "cancelled") for record in records):
            raise StruclickError(f"run {run} has no failed task to retry")
        if (
            ended == "0"
            or (
                messages := self._call_script(
                    "reopen_run", run, ended, _serialize_records(reset_failed_records(records))
                )
            )
            is None
        ):
            raise StruclickError(f"run {run} is still in progress; wait for it or cancel it")
        return _parse_messages(messages)

    def expire_leases(self) -> list[TaskMessage]:
        """Fail the attempts whose lease has expired."""
        return _parse_messages(self._call_script("expire_leases"))

    def take_overdue_messages(self, seconds: float) -> list[TaskMessage]:
        """Return the messages of the tasks that have been unclaimed for `seconds`, and restart their timers."""
        return _parse_messages(self._call_script("take_overdue_messages", seconds))

    def delete_old_runs(self, seconds: float = MAX_RUN_AGE_SECONDS, max_count: int = MAX_RETAINED_RUNS) -> None:
        """Delete the runs that ended over `seconds` ago, and all but the newest `max_count` ended runs."""
        self._call_script("delete_old_runs", seconds, max_count)

    def record_heartbeat(self, worker: WorkerId, seconds: float) -> None:
        self._call_script("record_heartbeat", " ".join(worker), seconds)

    def list_workers(self) -> list[WorkerId]:
        return sorted(WorkerId(*name.split(" ")) for name in self._call_script("list_workers"))

    def list_runs(self, only_running: bool = False) -> list[str]:
        """Return the run ids, oldest first."""
        with self._translate_errors():
            return sorted(self._redis.zunion(["struclick:running", *([] if only_running else ["struclick:ended"])]))

    def read_run(self, run: str) -> RunRecord | None:
        with self._translate_errors():
            fields = self._redis.hgetall(f"struclick:run:{run}")
        counts = {tuple(name.split(" ")): int(count) for name, count in fields.items() if " " in name and count != "0"}
        return RunRecord(fields["state"], fields["reason"], fields["store"], counts) if fields else None

    def read_tasks(self, run: str) -> list[TaskRecord]:
        """Return the run's task records sorted by id, without the cleanup task."""
        with self._translate_errors():
            texts = self._redis.hgetall(f"struclick:tasks:{run}")
        texts.pop(make_cleanup_task(run).id, None)
        return [TaskRecord.model_validate_json(texts[task]) for task in sorted(texts)]

    def list_queued_messages(self, queue: str) -> list[str]:
        """Return the raw messages in a Celery queue."""
        with self._translate_errors():
            return list(self._redis.lrange(queue, 0, -1))

    def _call_script(self, *arguments: str | float) -> Any:
        with self._translate_errors():
            return self._script(args=arguments)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise BrokerError(f"Redis at {self._settings.broker_address} (STRUCLICK_BROKER_URL): {error}") from None


def _serialize_records(records: Iterable[TaskRecord]) -> str:
    return f"[{','.join(record.model_dump_json(exclude_none=True) for record in records)}]"


def _parse_messages(rows: list[list[Any]]) -> list[TaskMessage]:
    return [TaskMessage(*row) for row in rows]
