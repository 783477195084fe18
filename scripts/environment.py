"""The checkout's virtual environment, which demo.py and test.py share. Standard library only."""

import hashlib
import subprocess
import sys
from pathlib import Path

# Checked on import, and in syntax that old versions parse, so that they print this message and not a SyntaxError.
if sys.version_info < (3, 15):  # noqa: UP036
    sys.exit(f"STRUCLICK needs Python 3.15 or later, but {sys.executable} is {sys.version.split()[0]}")

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
LOCK_FILE = ROOT / "requirements.lock"


def run_command(*command: object) -> None:
    """Run `command` in the checkout, and exit with its status if it fails."""
    if status := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(status)


def install_project(extras: str = "") -> None:
    """Install the project into .venv at the locked versions, unless these requirements are already installed."""
    requirements = (ROOT / "pyproject.toml").read_bytes() + LOCK_FILE.read_bytes() + f"{ROOT}{extras}".encode()
    marker_path = VENV / f"installed-{hashlib.sha256(requirements).hexdigest()[:12]}"
    if marker_path.exists() and PYTHON.exists():
        return
    print(f"Installing STRUCLICK into {VENV}", flush=True)
    if not _is_venv_usable():
        run_command(sys.executable, "-m", "venv", "--clear", VENV)
    pip_install = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    run_command(*pip_install, "--constraint", LOCK_FILE.name, "--editable", f".{extras}")
    marker_path.touch()


def _is_venv_usable() -> bool:
    """Return True if .venv has pip and the version of Python that runs this script."""
    check = f"import pip, sys; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})"
    return PYTHON.exists() and subprocess.run([PYTHON, "-c", check], capture_output=True).returncode == 0
