"""Downloads and generated inputs, kept between runs in the user's cache directory."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

CACHE_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "struclick-benchmarks"


def get_cached_directory(name: str, write_files: Callable[[Path], object]) -> Path:
    """Return the cache directory `name`. On a miss, `write_files` fills it, and it is created atomically."""
    directory = CACHE_DIRECTORY / name
    if not directory.exists():
        directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory.parent) as temporary_directory:
            temporary_path = Path(temporary_directory) / "contents"
            temporary_path.mkdir()
            write_files(temporary_path)
            temporary_path.rename(directory)
    return directory


def compute_source_digest(*modules: str) -> str:
    """Return a digest of the source of the benchmark `modules`, to use as a cache key for their output."""
    source = b"".join(Path(__file__).with_name(f"{module}.py").read_bytes() for module in modules)
    return hashlib.sha256(source).hexdigest()[:8]


def unpack_debian_package(package: str) -> Path:
    """Return a directory with the files of a Debian package, without installing it."""

    def unpack_package(directory: Path) -> None:
        if not shutil.which("apt-get"):
            raise SystemExit(f"{package} is a Debian package, and this machine has no apt-get")
        result = subprocess.run(["apt-get", "download", "-qq", package], cwd=directory, capture_output=True, text=True)
        if result.returncode:
            raise SystemExit(f"{package} could not be downloaded (try `apt-get update`): {result.stderr.strip()}")
        (deb,) = directory.glob("*.deb")
        subprocess.run(["dpkg-deb", "-x", deb, directory], check=True)
        deb.unlink()

    return get_cached_directory(f"debian/{package}", unpack_package)
