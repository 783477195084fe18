"""A single-node OpenSearch server on loopback."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import requests

from benchmarks.local_cluster import find_free_port, kill_process, spawn_process, wait_until
from tests.support.programs import require_program

JAVA_OPTIONS = "-Xms256m -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -javaagent:agent/opensearch-agent.jar"


@contextmanager
def start_opensearch():
    """Yield the server's URL. OpenSearch must not run as root, so root starts it as `nobody`."""
    program, port = Path(require_program("opensearch")).resolve(), find_free_port()
    installation, url = program.parents[1], f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as directory:
        # The server writes to its home directory, so it runs from a copy.
        home, log = shutil.copytree(installation, Path(directory, "home")), Path(directory, "log")
        configuration = home / "config"
        (configuration / "jvm.options").write_text("\n".join(JAVA_OPTIONS.split()))
        (configuration / "opensearch.yml").write_text(
            f"discovery.type: single-node\nnetwork.host: 127.0.0.1\nhttp.port: {port}\n"
            f"transport.port: {find_free_port()}\n"
            "cluster.routing.allocation.disk.threshold_enabled: false\n"
        )
        environment = {"PATH": os.defpath, "OPENSEARCH_TMPDIR": directory}
        if (java_home := installation.parents[1] / "lib" / "jvm").exists():  # conda-forge's layout
            environment["OPENSEARCH_JAVA_HOME"] = str(java_home)
        user = "nobody" if os.geteuid() == 0 else None
        for path in (directory, *Path(directory).rglob("*")) if user else ():
            shutil.chown(path, user)
        server = spawn_process([home / "bin" / "opensearch"], log, env=environment, user=user, cwd=directory)

        def is_ready():
            assert server.poll() is None, log.read_text()
            try:
                return requests.get(f"{url}/_cluster/health", timeout=60).ok
            except requests.ConnectionError:
                return False

        try:
            wait_until(is_ready, timeout=300)
            yield url
        finally:
            kill_process(server)
