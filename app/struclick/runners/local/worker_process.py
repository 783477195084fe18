"""A child process that executes one task at a time, so that a page which crashes the parser fails only its task."""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from struclick.runners import dispatch
from struclick_shared.errors import StruclickError
from struclick_shared.pipeline.task import Task
from struclick_shared.storage.store import Store

type TaskResult = list[Task] | Exception
"""A task's child tasks, or the reason why it failed."""

_CONTEXT = multiprocessing.get_context("fork") if hasattr(os, "fork") else multiprocessing.get_context("spawn")


class WorkerProcess:
    def __init__(self, store_location: str) -> None:
        self.connection, child_connection = _CONTEXT.Pipe()
        self._process = _CONTEXT.Process(target=_serve_tasks, args=(store_location, child_connection))
        self._process.start()
        child_connection.close()

    def send_task(self, task: Task) -> None:
        with suppress(ConnectionError):  # `receive_result` reports a dead process.
            self.connection.send(task)

    def receive_result(self) -> TaskResult:
        try:
            result: TaskResult = self.connection.recv()
        except EOFError, ConnectionError:
            self._process.join()
            return StruclickError(
                f"a worker process died with exit code {self._process.exitcode}; "
                "if memory ran out, run again with fewer --workers"
            )
        return result

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


def _serve_tasks(store_location: str, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    dispatch.configure_worker_memory()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    while True:
        connection.send(_attempt_task(store_location, connection.recv()))
        gc.collect()


def _attempt_task(store_location: str, task: Task) -> TaskResult:
    try:
        return dispatch.execute_task(Store(store_location), task)
    except (StruclickError, OSError) as error:
        return error
    except Exception as error:
        traceback.print_exc()
        return StruclickError(f"{type(error).__name__}: {error}")


def _exit_with_parent() -> None:
    """Exit when the parent process does, so that a killed run stops publishing."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
