"""The real command line, with faults injected around `dispatch.execute_task`."""

import ctypes
import json
import os
import resource
import signal
import sys
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from celery import Celery

from struclick import cli
from struclick.fork_safety import SINGLE_THREAD_ENVIRONMENT
from struclick.runners import dispatch
from struclick_shared.errors import StruclickError

COMMAND = (sys.executable, __file__)


class FaultInjector:
    """Files that a test and its workers share: the fault rules, and a journal of the attempts."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self.directory.mkdir(exist_ok=True)
        self._journal = self.directory / "journal"
        self._journal.touch()

    def inject_fault(self, fault, *, once=False, **fields):
        """Inject `fault` into the tasks that have these `fields`; with `once`, only into the first attempt."""
        temporary_path = self.directory / "rule.part"
        temporary_path.write_text(json.dumps({"fault": fault, "once": once, "fields": fields}))
        temporary_path.rename(self.directory / f"{time.time_ns()}.rule")

    def clear_faults(self):
        """Remove all rules, which also resumes the held tasks."""
        for rule in self.directory.glob("*.rule"):
            rule.unlink()

    def list_attempts(self, **fields):
        lines = self._journal.read_text().split("\n")[:-1]
        return [attempt for attempt in map(json.loads, lines) if fields.items() <= attempt.items()]

    def record_attempt(self, task, fault):
        details = {"id": task.id, "fault": fault, "time": time.time(), "pid": os.getpid(), "worker": os.getppid()}
        with self._journal.open("a") as journal:
            journal.write(json.dumps(task.model_dump() | details) + "\n")

    def find_fault(self, task):
        for path in sorted(self.directory.glob("*.rule")):
            try:
                rule = json.loads(path.read_text())
                if rule["fields"].items() <= (task.model_dump() | {"id": task.id}).items():
                    if rule["once"]:
                        path.with_suffix(".used").touch(exist_ok=False)
                    return rule["fault"], path
            except FileNotFoundError, FileExistsError:
                continue
        return None, None


@contextmanager
def simulate_full_disk():
    """The kernel refuses to let any file grow past 100 bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def execute_with_faults(store, task, execute_task=dispatch.execute_task):
    faults = FaultInjector(os.environ["FAULTS"])
    fault, rule = faults.find_fault(task)
    if fault == "hold unreported":
        children = execute_task(store, task)
    faults.record_attempt(task, fault)
    while fault in ("hold", "hold unreported") and rule.exists():
        time.sleep(0.02)
    match fault:
        case "hold unreported":
            return children
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "refuse":
            raise StruclickError("the test refuses this task")
        case "keep the GIL":
            ctypes.PyDLL(None).sleep(4 * int(os.environ["STRUCLICK_LEASE_SECONDS"]))
        case "full disk":
            with simulate_full_disk():
                return execute_task(store, task)
    return execute_task(store, task)


def send_twice(*arguments, send=Celery.send_task, **options):
    send(*arguments, **options)
    send(*arguments, **options)


if __name__ == "__main__":
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)  # Before the imports below, so that the supervisor can fork.
    dispatch.execute_task = execute_with_faults
    if os.environ.get("SEND_TWICE"):
        Celery.send_task = send_twice
    if os.environ.get("SMALL_SHARDS"):
        import_module("struclick_summarizer.patterns.sharding").MAX_SHARD_PAGES = 16
    if os.environ.get("NO_IDLE_MEMORY"):
        import_module("struclick.runners.cluster.consumer").MAX_IDLE_MEMORY_KILOBYTES = 0
    cli.main()
