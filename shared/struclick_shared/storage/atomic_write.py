"""Atomic replacement of a local file through a temporary file in the same directory."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STALE_TEMPORARY_FILE_SECONDS = 24 * 3600
"""A temporary file that is unmodified for this long was left by a process that died."""


def is_temporary_file(name: str) -> bool:
    """Return True if the relative path `name` is, or is below, a path from `create_temporary_path`."""
    return re.search(r"(^|/)\.[0-9a-f]{32}\.part", name) is not None


@contextmanager
def create_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield a unique hidden path in `directory`, and delete any file at that path on exit."""
    directory.mkdir(parents=True, exist_ok=True)
    temporary_path = directory / f".{uuid.uuid4().hex}.part"
    try:
        yield temporary_path
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def replace_atomically(target: Path) -> Iterator[Path]:
    """Yield a temporary path to write to. Unless the block raises, the file is synced and renamed to `target`."""
    with create_temporary_path(target.parent) as temporary_path:
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        temporary_path.replace(target)
