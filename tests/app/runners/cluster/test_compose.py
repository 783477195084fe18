"""The Docker files, checked as far as they can be with no Docker engine."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
from contextlib import ExitStack

import pytest

from benchmarks.local_cluster import RedisServer, find_free_port, kill_process, spawn_process, wait_until
from struclick.runners.cluster.settings import ClusterSettings
from struclick_shared.pipeline.task import STAGES
from tests.support.commands import read_export
from tests.support.programs import require_program
from tests.support.published import ROOT

DOCKERFILE = [line.split(" ", 1) for line in re.findall(r"^[A-Z]+ .*", (ROOT / "Dockerfile").read_text(), re.M)]


def get_instructions(kind):
    return [arguments for name, arguments in DOCKERFILE if name == kind]


@pytest.fixture(scope="module")
def compose_directory(tmp_path_factory):
    """The file with none of the developer's own .env or s3.env, which may name real servers."""
    directory = tmp_path_factory.mktemp("compose")
    shutil.copy(ROOT / "docker-compose.yml", directory)
    shutil.copytree(ROOT / "examples", directory / "examples")
    return directory


def resolve_services(compose_directory, **variables):
    command = [require_program("docker-compose"), "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(compose_directory)} | variables
    return json.loads(subprocess.check_output(command, cwd=compose_directory, env=environment))["services"]


@pytest.fixture(scope="module")
def services(compose_directory):
    return resolve_services(compose_directory)


@pytest.mark.parametrize("path", ["data", "./data", "my data/2027"], ids=["bare name", "dot prefix", "nested"])
def test_a_relative_inputs_path_is_mounted_as_a_directory(compose_directory, path):
    mount = resolve_services(compose_directory, STRUCLICK_INPUTS=path)["summarizer"]["volumes"][-1]
    assert (mount["type"], mount["source"], mount["read_only"]) == ("bind", str(compose_directory / path), True)


def test_the_compose_version_that_an_optional_env_file_needs_is_documented():
    assert "required: false" in (ROOT / "docker-compose.yml").read_text()
    assert all("Compose 2.24" in (ROOT / name).read_text() for name in ("docker-compose.yml", "docs/cluster.md"))


def test_hadolint_accepts_the_dockerfile_and_its_user_is_not_root():
    subprocess.run([require_program("hadolint"), ROOT / "Dockerfile"], check=True)
    assert int(get_instructions("USER")[-1]) > 0


def test_the_services_restart_scale_and_publish_only_the_web_on_loopback(services):
    assert set(services) == {"redis", "web", *STAGES}
    for service in services.values():
        assert service["restart"] == "unless-stopped"
        assert service["healthcheck"]["test"]
        assert "container_name" not in service
    ports = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])]
    assert ports == [("web", "127.0.0.1")]
    assert [(volume["type"], volume["target"]) for volume in services["redis"]["volumes"]] == [("volume", "/data")]
    for stage in STAGES:
        assert int(services[stage]["stop_grace_period"][:-1]) > ClusterSettings.model_fields["stop_seconds"].default
        assert [volume.get("read_only") for volume in services[stage]["volumes"]] == [None, True]


def run_dockerfile_install(directory):
    """Copy what .dockerignore lets through, run the pip step in a clean environment, and return its `bin`."""
    included = [line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")]
    for *sources, target in map(shlex.split, get_instructions("COPY")):
        for source in sources:
            assert source in included
            (directory / "src" / target).mkdir(parents=True, exist_ok=True)
            if (ROOT / source).is_dir():
                shutil.copytree(ROOT / source, directory / "src" / target, dirs_exist_ok=True)
            else:
                shutil.copy(ROOT / source, directory / "src" / target)
    subprocess.run([sys.executable, "-m", "venv", directory / "venv"], check=True)
    [step] = [step for step in get_instructions("RUN") if "pip install" in step]
    path = f"{directory}/venv/bin{os.pathsep}{os.environ['PATH']}"
    # The image has no compiler, so every library must come as a wheel. Byte code is left out, to save time.
    environment = os.environ | {"PATH": path, "PIP_ONLY_BINARY": ":all:", "PIP_NO_COMPILE": "0"}
    subprocess.run(step, shell=True, check=True, cwd=directory / "src", env=environment)
    return directory / "venv/bin"


def test_each_services_command_runs_from_a_clean_install(services, expected_export, tmp_path):
    require_program("redis-server")
    bin_directory = run_dockerfile_install(tmp_path)
    entry_point = json.loads(get_instructions("ENTRYPOINT")[0])
    [inputs] = [volume["source"] for volume in services["summarizer"]["volumes"] if volume["target"] == "/inputs"]
    assert get_instructions("WORKDIR")[-1] == "/inputs"
    port = find_free_port()

    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(tmp_path / "redis", services["redis"]["command"]))
        assert redis.client.config_get("appendonly") == {"appendonly": "yes"}
        # What the containers' network and mounts would provide.
        substitutes = {"redis://redis:6379/0": redis.url, "/store": str(tmp_path / "store"), "0.0.0.0": "127.0.0.1"}

        def emulate_container(name, command):
            service_environment = services[name]["environment"]
            assert {
                service_environment["STRUCLICK_BROKER_URL"],
                service_environment["STRUCLICK_STORE"],
            } <= substitutes.keys()
            environment = {key: substitutes.get(value, value) for key, value in service_environment.items()}
            arguments = [substitutes.get(part, part).replace("8000", str(port)) for part in command]
            return arguments, {"env": environment | {"PATH": str(bin_directory)}, "cwd": inputs}

        def is_successful(name, command):
            arguments, options = emulate_container(name, command)
            return subprocess.run(arguments, **options, timeout=180).returncode == 0

        checks = {name: services[name]["healthcheck"]["test"][1:] for name in ("web", *STAGES)}
        assert not is_successful("web", checks["web"])
        assert not is_successful("merger", checks["merger"])
        for name in checks:
            arguments, options = emulate_container(name, entry_point + services[name]["command"])
            stack.callback(kill_process, spawn_process(arguments, tmp_path / f"{name}.log", **options))

        documented = re.search(r"exec summarizer (.*)", (ROOT / "docker-compose.yml").read_text())[1]
        assert is_successful("summarizer", shlex.split(documented))
        for name, check in checks.items():
            wait_until(lambda name=name, check=check: is_successful(name, check))
        assert is_successful("summarizer", ["python", str(tmp_path / "src/scripts/enqueue_topics.py"), "--help"])
        assert is_successful("summarizer", ["python", "-c", "import s3fs"])
        assert read_export(tmp_path / "store") == expected_export
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with browser.open(f"http://127.0.0.1:{port}/api/answer?q=velvet+harbor+songs") as response:
            assert json.load(response)["entity"] == "Velvet Harbor"
