"""The Python version and the lock file, which every way of installing must agree on."""

import re
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import struclick
from tests.support.published import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LOCK_LINES = (ROOT / "requirements.lock").read_text().splitlines()


def test_the_lock_file_holds_only_exact_versions():
    assert [line for line in LOCK_LINES if not re.fullmatch(r"[\w.-]+==[\w.]+( ; [^/\\]+)?", line)] == []


def test_the_lock_file_satisfies_every_requirement():
    """To regenerate the lock file, see docs/development.md."""
    versions = dict(line.partition(" ;")[0].split("==") for line in LOCK_LINES)
    extras = [text for texts in PROJECT["optional-dependencies"].values() for text in texts]
    for requirement in map(Requirement, PROJECT["dependencies"] + extras):
        assert requirement.specifier, f"{requirement} has no lower bound"
        assert versions.get(canonicalize_name(requirement.name), "0") in requirement.specifier, requirement


@pytest.mark.parametrize("name", ["Dockerfile", ".ci/run"])
def test_installs_use_the_lock_file(name):
    installs = re.findall(r"pip install .*", (ROOT / name).read_text())
    assert installs and all("requirements.lock" in line for line in installs)


def test_the_image_and_the_package_need_the_same_python():
    version = (ROOT / ".python-version").read_text().strip()
    assert PROJECT["requires-python"] == f">={version}"
    assert (ROOT / "Dockerfile").read_text().startswith(f"FROM python:{version}-")


def test_the_scripts_refuse_an_older_python():
    code = "import sys, hashlib, subprocess, pathlib; sys.version_info = (3, 14); import environment"
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT / "scripts", capture_output=True, text=True)
    assert result.returncode == 1
    assert "needs Python 3.15" in result.stderr


def test_every_public_name_resolves():
    assert all(getattr(struclick, name) for name in dir(struclick) if not name.startswith("_"))
