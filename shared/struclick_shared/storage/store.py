"""The directory or bucket that holds all results. Every write is atomic."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import BaseModel

from struclick_shared.errors import StruclickError
from struclick_shared.storage.input_files import validate_path_encoding
from struclick_shared.storage.local_backend import LocalBackend
lazy from struclick_shared.storage.s3_backend import S3Backend

FORMAT_VERSION = "2"
_READABLE_VERSIONS = ("1", FORMAT_VERSION)
DEFAULT_STORE = "struclick-store"


class Store:
    """Names are relative to the store's root, with `/` between their parts."""

    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        self._backend = _open_backend(os.fspath(location or os.environ.get("STRUCLICK_STORE") or DEFAULT_STORE))
        self.location = self._backend.location
        self._version = self.read_bytes("format").decode(errors="replace").strip() if self.exists("format") else None
        if self._version not in (None, *_READABLE_VERSIONS):
            raise StruclickError(
                f"{self.location}: the store has format {self._version!s:.20}; expected {FORMAT_VERSION}"
            )

    def create(self) -> None:
        """Mark the store with the current format. Files of an older format remain, and are converted on reading."""
        try:
            if self._version != FORMAT_VERSION:
                self.write_bytes("format", FORMAT_VERSION.encode())
        except FileExistsError, NotADirectoryError:
            raise StruclickError(f"{self.location}: expected a directory for the store, but found a file") from None

    def exists(self, name: str) -> bool:
        return self._backend.exists(name)

    def list_names(self, directory: str) -> list[str]:
        """Return the sorted names in `directory`, without hidden ones; an empty list if it does not exist."""
        return sorted(name for name in self._backend.list_names(directory) if name[0] != ".")

    def list_modification_times(self, directory: str) -> dict[str, float]:
        """Return the modification time of each file below `directory`, temporary files included, by name."""
        return self._backend.list_modification_times(directory)

    def get_local_path(self, name: str) -> Path:
        """Return a read-only local path to the file's current content. Open it soon: a cached copy can be evicted."""
        return self._backend.get_local_path(name)

    def write_atomically(self, name: str) -> AbstractContextManager[Path]:
        """Yield a local path to write to. Unless the block raises, the file then atomically becomes `name`."""
        return self._backend.write_atomically(name)

    def remove(self, name: str) -> None:
        """Remove a file or a directory, if it exists. Raises `OSError` if any file could not be removed."""
        self._backend.remove(name)

    def read_bytes(self, name: str) -> bytes:
        return self._backend.read_bytes(name)

    def write_bytes(self, name: str, data: bytes) -> None:
        with self.write_atomically(name) as path:
            path.write_bytes(data)

    def read_model[M: BaseModel](self, name: str, model: type[M]) -> M:
        return model.model_validate_json(self.read_bytes(name))

    def write_model(self, name: str, record: BaseModel) -> None:
        self.write_bytes(name, record.model_dump_json().encode())


def _open_backend(location: str) -> LocalBackend | S3Backend:
    if location.startswith("s3://"):
        return S3Backend(location)
    # Path("s3://bucket") reads "s3:/bucket", which would otherwise be taken for a local directory.
    if "://" in location or location.startswith("s3:/"):
        raise StruclickError(f"{location}: a store must be a directory or an s3:// URL")
    validate_path_encoding(location)
    return LocalBackend(location)
