"""Helpers that control a test's cluster."""

import subprocess
from contextlib import contextmanager

import struclick
from benchmarks.local_cluster import wait_until
from benchmarks.product import COMMAND
from tests.support.commands import read_export, run_struclick
from tests.support.published import MUSIC

INPUTS = {"trails": MUSIC / "trails.csv", "pages": MUSIC / "pages.warc.gz", "entities": MUSIC / "entities"}
EXAMPLE_ARGUMENTS = [f"--{option}={path}" for option, path in INPUTS.items()]
LEASE_SECONDS = 2


class ClusterDriver:
    example_arguments = EXAMPLE_ARGUMENTS

    def __init__(self, cluster, faults):
        self.cluster = cluster
        self.faults = faults
        self.connection_options = {"store": cluster.store, "broker": cluster.redis.url}

    def run_command(self, *arguments, fails=False):
        return run_struclick(*arguments, fails=fails, env=self.cluster.environment)

    @contextmanager
    def start_command(self, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*COMMAND, *arguments], env=self.cluster.environment, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def enqueue_run(self, **options):
        return struclick.enqueue(**self.connection_options, **INPUTS | options)

    def wait_for_run(self, run):
        return struclick.wait(run, **self.connection_options, timeout=150)

    def get_status(self, run):
        return struclick.status(run, **self.connection_options).runs[0]

    def read_export(self):
        return read_export(self.cluster.store)

    def wait_for_attempt(self, count=1, **fields):
        """Wait until `count` attempts with these `fields` have started, and return the last."""
        return wait_until(lambda: self.faults.list_attempts(**fields)[count - 1 :])[0]

    def get_worker(self, attempt):
        return next(worker for worker in self.cluster.workers if worker.process.pid == attempt["worker"])

    def find_repeated_task_ids(self):
        """Return the ids of the tasks that were started more than once in a run."""
        started = [(attempt["run"], attempt["id"]) for attempt in self.faults.list_attempts()]
        return {task for run, task in started if started.count((run, task)) > 1}
