"""A worker is two processes: the Celery consumer, and a supervisor that holds its lease.

A separate process renews the lease because a task may hold the GIL for minutes. It also detects a crash at once,
and can kill a task that hangs or was cancelled.
"""

import logging
import math
import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import closing, suppress

from struclick.fork_safety import is_fork_safe
from struclick.runners import dispatch
from struclick.runners.cluster import log_context
from struclick.runners.cluster.broker import TaskQueues
from struclick.runners.cluster.consumer import ClaimedTask
from struclick.runners.cluster.consumer_process import STOP_SIGNALS, ConsumerProcess
from struclick.runners.cluster.ledger import BrokerError, Ledger, WorkerId
from struclick.runners.cluster.settings import ClusterSettings
from struclick.runners.cluster.sweeper import Sweeper
from struclick.runners.fork_server import ForkServer
from struclick_shared.errors import StruclickError
from struclick_shared.pipeline.task import STAGES, Stage

_HEARTBEAT_TTL_SECONDS = 15

log = logging.getLogger(__name__)


def work(stage: Stage, *, store: str | os.PathLike[str] | None = None, broker: str | None = None) -> None:
    """Run one worker of `stage` until SIGTERM or SIGINT. Call it from the main thread."""
    if stage not in STAGES:
        raise StruclickError(f"unknown stage {stage!r}; expected one of {', '.join(STAGES)}")
    arguments = stage, os.fspath(store) if store else None, ClusterSettings.read(broker)
    if is_fork_safe():
        return _supervise_stage(*arguments, lambda: None)
    # In its own process group, the server receives each stop signal once: from this process.
    with closing(ForkServer(process_group=0)) as server:
        for signal_number in STOP_SIGNALS:
            signal.signal(signal_number, lambda *_: server.process.terminate())
        return server.call(_supervise_stage, *arguments, callback=lambda: None)


def _supervise_stage(
    stage: Stage, store_location: str | None, settings: ClusterSettings, on_tick: Callable[[], None]
) -> None:
    log_context.start_logging(stage)
    dispatch.preload_stage(stage)
    dispatch.build_model_validators()
    dispatch.configure_worker_memory()
    Supervisor(stage, store_location, settings, on_tick).run()


class Supervisor:
    """It forks consumers, so it never opens the store: the S3 client starts a thread."""

    def __init__(
        self, stage: Stage, store_location: str | None, settings: ClusterSettings, on_tick: Callable[[], None]
    ) -> None:
        self._stage = stage
        self._store_location = store_location
        self._on_tick = on_tick
        self._settings = settings
        self._worker_id = WorkerId(stage, socket.gethostname(), str(os.getpid()))
        self._ledger = Ledger(settings)
        self._queues = TaskQueues(settings)
        self._sweeper = Sweeper(self._ledger, self._queues, settings.lease_seconds)
        self._stop_deadline = math.inf
        self._in_outage = False

    def run(self) -> None:
        for signal_number in STOP_SIGNALS:
            signal.signal(signal_number, self._handle_stop_signal)
        log.info("starting, with Redis at %s", self._settings.broker_address)
        was_ready = False
        while not self._is_stopping:
            consumer = ConsumerProcess(self._stage, self._store_location, self._settings)
            try:
                failures = self._monitor_consumer(consumer)
            finally:
                claimed = consumer.kill()
            was_ready |= consumer.is_ready
            if consumer.store_error:
                if not was_ready:
                    raise consumer.store_error
                log.warning("the consumer could not open the store: %s", consumer.store_error)
            if claimed:
                self._abandon_task(claimed, failures.get(claimed))
            elif not self._is_stopping:
                time.sleep(self._settings.tick_seconds)  # Limits the rate of restarts.
        with suppress(BrokerError):
            self._ledger.record_heartbeat(self._worker_id, 0)
        log.info("stopped")

    @property
    def _is_stopping(self) -> bool:
        return self._stop_deadline < math.inf

    def _handle_stop_signal(self, *_: object) -> None:
        self._stop_deadline = 0 if self._is_stopping else time.monotonic() + self._settings.stop_seconds

    def _monitor_consumer(self, consumer: ConsumerProcess) -> dict[ClaimedTask | None, str]:
        """Return once the consumer must be killed. If its task is the cause, map that task to the failure reason."""
        next_tick, is_terminated = 0.0, False
        while True:
            consumer.poll_state(max(0.0, next_tick - time.monotonic()))
            now = time.monotonic()
            if (code := consumer.process.exitcode) is not None:
                consumer.poll_state()
                return {consumer.claimed: f"its process {_describe_exit_code(code)}"}
            if consumer.claimed and now - consumer.claimed_at > self._settings.task_seconds:
                return {consumer.claimed: f"it exceeded the time limit of {self._settings.task_seconds:g} s"}
            if now >= self._stop_deadline:
                return {}
            if self._is_stopping and not is_terminated:
                consumer.process.terminate()
                is_terminated = True
            if now >= next_tick:
                next_tick = now + self._settings.tick_seconds
                self._on_tick()
                if not self._renew_and_sweep(consumer):
                    return {}

    def _renew_and_sweep(self, consumer: ConsumerProcess) -> bool:
        """Renew the lease, record a heartbeat and sweep. Return False if the consumer's task has lost its lease."""
        try:
            if (claimed := consumer.claimed) and not self._ledger.renew_lease(claimed.claim):
                # The consumer may have finished the task and not yet reported it.
                consumer.poll_state(self._settings.tick_seconds)
                if consumer.claimed is claimed:
                    return False
            if consumer.is_ready:
                self._ledger.record_heartbeat(
                    self._worker_id, min(_HEARTBEAT_TTL_SECONDS, self._settings.lease_seconds)
                )
            self._sweeper.sweep()
        except BrokerError as error:
            if not self._in_outage:
                log.warning("waiting for %s", error)
            self._in_outage = True
        else:
            if self._in_outage:
                log.info("Redis is reachable again")
            self._in_outage = False
        return True

    def _abandon_task(self, claimed: ClaimedTask, failure: str | None) -> None:
        """Record `failure`, or release the task if it is None. If Redis is unreachable, the lease expires instead."""
        with log_context.set_log_context(claimed.task), suppress(BrokerError):
            if failure:
                log.error("failed: %s", failure)
                self._queues.send_messages(self._ledger.fail_task(claimed.claim, failure))
            else:
                log.info("released" if self._is_stopping else "dropped: the task was cancelled or reassigned")
                self._queues.send_messages(self._ledger.release_task(claimed.claim))


def _describe_exit_code(code: int) -> str:
    if code == -signal.SIGKILL:
        return "was killed, possibly by the out-of-memory killer"
    return f"died of signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
