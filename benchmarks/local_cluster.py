"""A cluster on this machine: a redis-server on a free loopback port, and worker processes. The tests use it too."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import redis

from benchmarks.product import COMMAND
from struclick.runners.cluster.ledger import Ledger
from struclick.runners.cluster.settings import ClusterSettings
from struclick_shared.pipeline.task import STAGES


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until[T](condition: Callable[[], T], timeout: float = 120) -> T:
    """Poll `condition`, and return its first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} was not true within {timeout} s")
        time.sleep(0.03)
    return value


def spawn_process(command: Sequence[object], log: Path, **options: object) -> subprocess.Popen:
    with log.open("ab") as output:
        arguments = [str(part) for part in command]
        return subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)


def kill_process(process: subprocess.Popen) -> None:
    process.kill()
    process.wait()


class RedisServer:
    """A context manager. It keeps its port and its data over `kill` and `start`."""

    def __init__(self, directory: Path, command: Sequence[str] = ("redis-server", "--appendonly", "yes")) -> None:
        self.directory = directory
        self.port = find_free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)
        self._command = [*command, "--bind", "127.0.0.1", "--port", self.port, "--dir", directory]

    def __enter__(self) -> RedisServer:
        self.directory.mkdir(parents=True, exist_ok=True)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        self.process = spawn_process(self._command, self.directory / "log")
        wait_until(self._is_accepting_connections)

    def kill(self) -> None:
        kill_process(self.process)

    def delete_data(self) -> None:
        """Delete the server's data. Call it while the server is stopped."""
        shutil.rmtree(self.directory)
        self.directory.mkdir()

    def _is_accepting_connections(self) -> bool:
        # The log is checked instead of the port, which another program may have bound.
        log = (self.directory / "log").read_text()
        if self.process.poll() is not None:
            raise RuntimeError(f"redis-server did not start:\n{log}")
        return any(line.startswith(f"{self.process.pid}:") and "Ready to accept" in line for line in log.splitlines())


class LocalWorker(NamedTuple):
    stage: str
    process: subprocess.Popen
    """The supervisor, whose child process executes the tasks."""
    log: Path


class LocalCluster:
    def __init__(
        self, directory: Path, server: RedisServer, command: Sequence[str], settings: Mapping[str, str]
    ) -> None:
        self.directory = directory
        self.redis = server
        self.ledger = Ledger(ClusterSettings(broker_url=server.url))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("STRUCLICK_")}
        overrides = {"STRUCLICK_BROKER_URL": server.url, "STRUCLICK_STORE": str(directory / "store")}
        self.environment = inherited | overrides | dict(settings)
        self.store = self.environment["STRUCLICK_STORE"]
        self.workers: list[LocalWorker] = []
        self._command = command

    def add_workers(self, *stages: str, **environment: str) -> list[LocalWorker]:
        """Start a worker for each of `stages`, and wait until all are ready."""
        added = []
        for stage in stages:
            log = self.directory / f"{stage}-{len(self.workers)}.log"
            process = spawn_process([*self._command, "worker", stage], log, env=self.environment | environment)
            added.append(LocalWorker(stage, process, log))
            self.workers.append(added[-1])
        wait_until(lambda: all(map(self._is_ready, added)))
        return added

    def stop(self) -> None:
        for worker in self.workers:
            kill_process(worker.process)

    def _is_ready(self, worker: LocalWorker) -> bool:
        if worker.process.poll() is not None:
            raise RuntimeError(f"the {worker.stage} worker did not start:\n{worker.log.read_text()}")
        return str(worker.process.pid) in {worker_id.pid for worker_id in self.ledger.list_workers()}


@contextmanager
def start_local_cluster(
    directory: Path,
    extractors: int = 1,
    *,
    stages: Sequence[str] = STAGES,
    command: Sequence[str] = COMMAND,
    settings: Mapping[str, str] | None = None,
) -> Iterator[LocalCluster]:
    """Start Redis and a worker for each stage, with their logs and the store in `directory`."""
    with ExitStack() as stack:
        cluster = LocalCluster(
            directory, stack.enter_context(RedisServer(directory / "redis")), command, settings or {}
        )
        stack.callback(cluster.stop)
        cluster.add_workers(*(stage for stage in stages for _ in range(extractors if stage == "extractor" else 1)))
        yield cluster
