"""The embedded runner's pool of worker processes."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import wait

from struclick.runners.dispatch import preload_stage
from struclick.runners.local.worker_process import TaskResult, WorkerProcess
from struclick_shared.pipeline.task import Task


class WorkerPool:
    """As in the cluster, a worker serves one stage. Replacing it for the next stage frees its memory."""

    def __init__(self, store_location: str) -> None:
        self.running: dict[WorkerProcess, Task] = {}
        self._idle: dict[WorkerProcess, Task] = {}
        """Each idle worker's previous task."""
        self._store_location = store_location

    def submit(self, task: Task) -> None:
        worker = next((worker for worker, previous in self._idle.items() if previous.stage == task.stage), None)
        if worker:
            del self._idle[worker]
        elif self._idle:
            self._idle.popitem()[0].close()
        preload_stage(task.stage)
        with _defer_interrupt():
            worker = worker or WorkerProcess(self._store_location)
            self.running[worker] = task
        worker.send_task(task)

    def collect_results(self, timeout: float) -> Iterator[tuple[Task, TaskResult]]:
        """Wait up to `timeout` seconds for a task to finish, and yield each finished task with its result."""
        ready = wait([worker.connection for worker in self.running], timeout)
        for worker in [worker for worker in self.running if worker.connection in ready]:
            result, task = worker.receive_result(), self.running.pop(worker)
            if isinstance(result, Exception):
                worker.close()
            else:
                self._idle[worker] = task
            yield task, result

    def close(self) -> None:
        for worker in self.running | self._idle:
            worker.close()


@contextmanager
def _defer_interrupt() -> Iterator[None]:
    """Deliver SIGINT after the block. Python discards a `KeyboardInterrupt` that is raised in a fork hook."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler):
        yield
        return
    received: list[int] = []
    signal.signal(signal.SIGINT, lambda signal_number, _: received.append(signal_number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if received:
        signal.raise_signal(signal.SIGINT)
