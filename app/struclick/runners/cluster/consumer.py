"""The Celery consumer. For each message, it claims the task, executes it and records the result in the ledger."""

import logging
import secrets
import signal
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from billiard.compat import mem_rss
from celery import signals

from struclick.runners import dispatch, retention
from struclick.runners.cluster import log_context
from struclick.runners.cluster.broker import TASK_NAME, TaskQueues, get_queue_name
from struclick.runners.cluster.ledger import BrokerError, Ledger, TaskClaim, TaskMessage
from struclick.runners.cluster.settings import ClusterSettings
from struclick.runners.cluster.task_records import make_cleanup_task, make_task_records
from struclick_shared.errors import StruclickError
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import RunPlan
from struclick_shared.pipeline.task import Stage, Task
from struclick_shared.storage.store import Store

MAX_IDLE_MEMORY_KILOBYTES = 1 << 20

log = logging.getLogger(__name__)


class ClaimedTask(NamedTuple):
    claim: TaskClaim
    task: Task


@lru_cache(maxsize=8)
def _read_pattern_texts(store: Store, plan_file: str) -> dict[str, str]:
    plan = store.read_model(plan_file, RunPlan)
    return {planned.pattern.id: planned.pattern.text for planned in plan.patterns}


class Consumer:
    def __init__(
        self, store: Store, settings: ClusterSettings, report_task: Callable[[ClaimedTask | None], None]
    ) -> None:
        """`report_task` is called with each task as it starts, and with None whenever the consumer is idle."""
        self._store = store
        self._settings = settings
        self._report_task = report_task
        self._ledger = Ledger(settings)
        self._queues = TaskQueues(settings)
        self._owner = secrets.token_hex(8)

    def consume_queue(self, stage: Stage) -> None:
        """Execute tasks until SIGTERM. The solo pool fetches a message only when it is idle."""
        app = self._queues.app
        log.info("the store is %s", self._store.location)

        def handle_message(run: str, task: str) -> None:
            self._process_claim(TaskClaim(run, task, self._owner))

        app.task(name=TASK_NAME, shared=False)(handle_message)
        signals.setup_logging.connect(lambda **_: None, weak=False)  # Keeps Celery from setting up its own.
        signals.worker_ready.connect(lambda **_: self._report_task(None), weak=False)
        app.Worker(
            queues=[get_queue_name(stage)],
            pool_cls="solo",
            concurrency=1,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    def _process_claim(self, claim: TaskClaim) -> None:
        record = self._retry_until_connected(partial(self._ledger.claim_task, claim))
        if record is None:
            return
        claimed = ClaimedTask(claim, record.task)
        self._report_task(claimed)
        try:
            with log_context.set_log_context(claimed.task):
                log.info("started attempt %d", record.attempts)
                messages = self._retry_until_connected(self._attempt_task(claimed))
        finally:
            self._report_task(None)
        self._queues.send_messages(messages)
        if mem_rss() > MAX_IDLE_MEMORY_KILOBYTES:
            log.info("restarting the consumer to free the memory of a large task")
            signal.raise_signal(signal.SIGTERM)

    def _attempt_task(self, claimed: ClaimedTask) -> Callable[[], list[TaskMessage]]:
        """Execute the task, and return the call that records its result in the ledger."""
        started = time.monotonic()
        try:
            children = make_task_records(self._execute_task(claimed.task), claimed.claim.task)
        except StruclickError as error:
            log.error("failed: %s", log_context.quote_log_value(str(error)))
            return partial(self._ledger.fail_task, claimed.claim, str(error), final=True)
        except Exception as error:
            log.exception("failed")
            return partial(self._ledger.fail_task, claimed.claim, f"{type(error).__name__}: {error}")
        log.info("done in %.2f s, with %d child tasks", time.monotonic() - started, len(children))
        return partial(self._ledger.finish_task, claimed.claim, children)

    def _execute_task(self, task: Task) -> list[Task]:
        run = Run(self._store, task.run)
        if not self._store.exists(f"{run.directory}/request.json"):
            raise StruclickError(
                f"the run is not in {self._store.location}, the store of a {task.stage} worker: "
                "give `enqueue` and all workers the same store"
            )
        if task.stage == "extractor":
            log.info(
                "the pattern is %s",
                log_context.quote_log_value(
                    _read_pattern_texts(self._store, Run(self._store, run.id).plan_file).get(task.pattern, "")
                ),
            )
        if task != make_cleanup_task(run.id):
            return dispatch.execute_task(self._store, task)
        self._clean_up_run(run)
        return []

    def _clean_up_run(self, run: Run) -> None:
        run_record = self._retry_until_connected(partial(self._ledger.read_run, run.id))
        if run_record and run_record.state != "running":
            retention.mark_run_ended(run, ok=run_record.ok)
        retention.clean_store(
            self._store, self._retry_until_connected(partial(self._ledger.list_runs, only_running=True))
        )

    def _retry_until_connected[T](self, call: Callable[[], T]) -> T:
        """Return `call()`, retrying through a Redis outage so that finished work is not repeated."""
        while True:
            try:
                return call()
            except BrokerError:  # The supervisor logs it.
                time.sleep(self._settings.tick_seconds)
