"""A bounded cache of a bucket's files, shared by the processes of one machine."""

import hashlib
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from struclick_shared.errors import StruclickError
from struclick_shared.storage.atomic_write import STALE_TEMPORARY_FILE_SECONDS, is_temporary_file, replace_atomically

# A file is not evicted sooner, because the caller that received its path may not have opened it yet.
_MIN_IDLE_SECONDS = 600


class DownloadCache(NamedTuple):
    directory: Path
    max_bytes: float
    """Recently used files are kept even beyond this size."""

    @classmethod
    def from_environment(cls) -> DownloadCache:
        gigabytes = os.environ.get("STRUCLICK_CACHE_GB") or "10"
        if not re.fullmatch(r"\d+(\.\d+)?", gigabytes):
            raise StruclickError(f"STRUCLICK_CACHE_GB must be a number, not {gigabytes!r}")
        cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return cls(cache_home.absolute() / "struclick" / "copies", float(gigabytes) * 1e9)

    def create_directory(self) -> Path:
        """Create and return the cache directory, readable only by its owner."""
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.directory

    def get_file(self, name: str, version: str, size: int, download: Callable[[Path], None]) -> Path:
        """Return the path of the cached copy of this `version` of `name`, calling `download` on a cache miss."""
        key = hashlib.sha256(f"{name}\0{version}".encode()).hexdigest()[:32]
        path = self.directory / f"{key}{PurePosixPath(name).suffix}"
        try:
            # The access time is set explicitly, because most file systems do not update it on each read.
            os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
        except FileNotFoundError:
            self._evict_files(size)
            with replace_atomically(path) as temporary_path:
                download(temporary_path)
        return path

    def _evict_files(self, required_bytes: int) -> None:
        files = []
        for path in self.create_directory().iterdir():
            with suppress(FileNotFoundError):
                status = path.stat()
                files.append((time.time() - max(status.st_atime, status.st_mtime), status.st_size, path))
        excess_bytes = required_bytes + sum(size for _, size, _ in files) - self.max_bytes
        for idle_seconds, size, path in sorted(files, reverse=True):
            is_evictable = excess_bytes > 0 and idle_seconds > _MIN_IDLE_SECONDS
            if idle_seconds > STALE_TEMPORARY_FILE_SECONDS if is_temporary_file(path.name) else is_evictable:
                path.unlink(missing_ok=True)
                excess_bytes -= size
