"""A store's files in a directory of a local or shared file system."""

import os
import shutil
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from struclick_shared.storage.atomic_write import create_temporary_path, replace_atomically


class LocalBackend:
    def __init__(self, path: str) -> None:
        self._root = Path(path).expanduser().absolute()
        self.location = str(self._root)

    def exists(self, name: str) -> bool:
        return (self._root / name).exists()

    def list_names(self, directory: str) -> list[str]:
        try:
            return os.listdir(self._root / directory)  # noqa: PTH208 (`iterdir` takes several times as long)
        except FileNotFoundError, NotADirectoryError:
            return []

    def list_modification_times(self, directory: str) -> dict[str, float]:
        times = {}
        for parent, _, files in os.walk(self._root / directory):
            for path in (Path(parent, file) for file in files):
                with suppress(FileNotFoundError):
                    times[path.relative_to(self._root).as_posix()] = path.lstat().st_mtime
        return times

    def get_local_path(self, name: str) -> Path:
        return self._root / name

    def read_bytes(self, name: str) -> bytes:
        return (self._root / name).read_bytes()

    def write_atomically(self, name: str) -> AbstractContextManager[Path]:
        return replace_atomically(self._root / name)

    def remove(self, name: str) -> None:
        path = self._root / name
        if not path.is_dir():
            path.unlink(missing_ok=True)
            return
        # The rename is atomic, so no reader sees a partly deleted directory.
        with create_temporary_path(path.parent) as temporary_path, suppress(FileNotFoundError):
            shutil.rmtree(path.rename(temporary_path))
