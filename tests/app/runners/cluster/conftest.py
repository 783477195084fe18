from contextlib import ExitStack

import pytest

from benchmarks.local_cluster import RedisServer, start_local_cluster
from tests.app.runners.cluster import faulty_worker
from tests.app.runners.cluster.driver import EXAMPLE_ARGUMENTS, LEASE_SECONDS, ClusterDriver
from tests.support.commands import read_export, run_struclick
from tests.support.programs import require_program


@pytest.fixture
def redis_server(tmp_path):
    require_program("redis-server")
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture(scope="session")
def expected_export(tmp_path_factory):
    """The export after `struclick run` on the example."""
    store = tmp_path_factory.mktemp("embedded")
    run_struclick("run", *EXAMPLE_ARGUMENTS, "--store", store)
    exported = read_export(store)
    assert exported.count(b"\n") > 50
    return exported


@pytest.fixture
def start_cluster(tmp_path):
    """A function that starts a cluster with fault injection. The workers' logs are shown if the test fails."""
    require_program("redis-server")
    with ExitStack() as stack:

        def start_cluster(settings=None, **options):
            faults = faulty_worker.FaultInjector(tmp_path / "faults")
            settings = {
                "STRUCLICK_LEASE_SECONDS": str(LEASE_SECONDS),
                "FAULTS": str(faults.directory),
                "PYTHONWARNINGS": "default::DeprecationWarning",
                **(settings or {}),
            }
            cluster = start_local_cluster(tmp_path, command=faulty_worker.COMMAND, settings=settings, **options)
            return ClusterDriver(stack.enter_context(cluster), faults)

        yield start_cluster
    for log in sorted(tmp_path.glob("*.log")):
        print(f"--- {log.name}\n{log.read_text()}")
        assert "DeprecationWarning" not in log.read_text()
