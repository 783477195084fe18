"""Fixtures for a real S3-compatible server, SeaweedFS, on loopback."""

import json
import os
import uuid
from contextlib import ExitStack
from functools import partial
from socket import create_server

import pytest
lazy import s3fs

from tests.support.programs import require_program
lazy from benchmarks.local_cluster import kill_process, spawn_process, wait_until

KEY, SECRET = "test-key", "test-secret"
_PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """The server's URL. It has one bucket, `test`."""
    directory = tmp_path_factory.mktemp("s3")
    user = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (directory / "s3.json").write_text(json.dumps({"identities": [user]}))
    with ExitStack() as sockets:
        ports = {name: sockets.enter_context(create_server(("127.0.0.1", 0))).getsockname()[1] for name in _PORTS}
    options = ports | {
        "dir": directory,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 100,
        "volume.max": 20,
        "volume.minFreeSpace": "10MiB",
        "filer.localSocket": "filer.sock",
        "s3.localSocket": "s3.sock",
        "s3.config": directory / "s3.json",
        "s3.port.iceberg": 0,
    }
    command = [require_program("weed"), "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    process = spawn_process(
        command, directory / "log", cwd=directory, env={"PATH": os.environ["PATH"], "HOME": str(directory)}
    )
    try:
        wait_until(
            lambda: process.poll() is not None or "Start Seaweed S3 API Server" in (directory / "log").read_text()
        )
        assert process.poll() is None, (directory / "log").read_text()
        url = f"http://127.0.0.1:{ports['s3.port']}"
        s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=url, skip_instance_cache=True).mkdir("test")
        yield url
    finally:
        kill_process(process)


@pytest.fixture
def use_s3_endpoint(tmp_path, monkeypatch):
    """A function that points this process and its children at one S3 endpoint, and at no other server or account."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    environment = {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
        "XDG_CACHE_HOME": str(tmp_path / "cache-home"),
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    yield partial(monkeypatch.setenv, "AWS_ENDPOINT_URL")
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def bucket(s3_server, use_s3_endpoint):
    """The URL of an empty key prefix on the SeaweedFS server."""
    use_s3_endpoint(s3_server)
    return f"s3://test/{uuid.uuid4().hex}"
