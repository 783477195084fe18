"""The supervisor's handle on the consumer's process."""

import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from struclick.runners.cluster.consumer import ClaimedTask, Consumer
from struclick.runners.cluster.settings import ClusterSettings
from struclick_shared.errors import StruclickError
from struclick_shared.pipeline.task import Stage
from struclick_shared.storage.store import Store

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


class ConsumerProcess:
    """A consumer in its own process group, and its last reported state."""

    def __init__(self, stage: Stage, store_location: str | None, settings: ClusterSettings) -> None:
        self.is_ready = False
        self.claimed: ClaimedTask | None = None
        self.claimed_at = 0.0
        self.store_error: Exception | None = None
        context = multiprocessing.get_context("fork")
        self._receiver, sender = context.Pipe(duplex=False)
        self.process = context.Process(target=_run_consumer, args=(stage, store_location, settings, sender))
        self.process.start()
        sender.close()

    def poll_state(self, timeout: float = 0) -> None:
        """Wait up to `timeout` seconds for a report or the process's exit, and update the attributes."""
        wait([self._receiver, self.process.sentinel], timeout)
        with suppress(EOFError, OSError):
            while self._receiver.poll():
                if isinstance(report := self._receiver.recv(), Exception):
                    self.store_error = report
                else:
                    self.claimed, self.claimed_at, self.is_ready = report, time.monotonic(), True

    def kill(self) -> ClaimedTask | None:
        """Kill the process group, and return the task that this interrupted."""
        assert self.process.pid
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.join()
        self.poll_state()
        return self.claimed


def _run_consumer(stage: Stage, store_location: str | None, settings: ClusterSettings, sender: Connection) -> None:
    os.setpgid(0, 0)
    for signal_number in STOP_SIGNALS:
        signal.signal(signal_number, signal.SIG_DFL)
    threading.Thread(target=_exit_with_supervisor, daemon=True).start()
    # Celery's worker modules read more of these variables than `create_celery_app` can override.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    try:
        store = Store(store_location)
        store.create()  # Shows `status` that a cluster uses this store, before its first run.
    except (StruclickError, OSError) as error:
        sender.send(error)
    else:
        Consumer(store, settings, sender.send).consume_queue(stage)


def _exit_with_supervisor() -> None:
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os.killpg(0, signal.SIGKILL)
