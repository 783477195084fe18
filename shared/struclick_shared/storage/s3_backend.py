"""A store's files in an S3 bucket, with cached local copies for libraries that need a path."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import fsspec
lazy from botocore.exceptions import BotoCoreError
lazy from s3fs.utils import FileExpired

from struclick_shared.errors import StruclickError
from struclick_shared.storage.atomic_write import create_temporary_path
from struclick_shared.storage.download_cache import DownloadCache

_MAX_DOWNLOAD_ATTEMPTS = 5
_CHUNK_BYTES = 16 << 20


def get_s3_client() -> Any:
    """Return the s3fs client, with directory listings uncached. It starts a thread, so do not fork afterwards."""
    try:
        return fsspec.filesystem("s3", use_listings_cache=False)
    except ImportError:
        raise StruclickError("s3:// URLs need the extra `s3`: run pip install '.[s3]' in the checkout") from None


class S3Backend:
    def __init__(self, url: str) -> None:
        # s3fs would read these characters as a glob, which could remove another store's files.
        if not re.fullmatch(r"s3://[^/*?\[\]][^*?\[\]]*", url):
            raise StruclickError(f"{url}: expected s3://BUCKET or s3://BUCKET/PREFIX, without * ? [ or ]")
        self.location = url.rstrip("/")
        self._root = self.location.removeprefix("s3://")
        self._cache = DownloadCache.from_environment()

    def exists(self, name: str) -> bool:
        with self._open_client(name) as (s3, key):
            return bool(s3.exists(key))

    def list_names(self, directory: str) -> list[str]:
        try:
            with self._open_client(directory) as (s3, key):
                return list({object_key.removeprefix(key).strip("/") for object_key in s3.ls(key)} - {""})
        except FileNotFoundError:
            return []

    def list_modification_times(self, directory: str) -> dict[str, float]:
        with self._open_client(directory) as (s3, key):
            return {
                object_key.removeprefix(f"{self._root}/"): metadata["LastModified"].timestamp()
                for object_key, metadata in s3.find(key, detail=True).items()
                if object_key.startswith(f"{key}/") and not object_key.endswith("/")
            }

    def get_local_path(self, name: str) -> Path:
        for _ in range(_MAX_DOWNLOAD_ATTEMPTS):
            with self._open_client(name) as (s3, key):
                try:
                    # An open file reads a single version of the object, so the copy matches its ETag.
                    with s3.open(key, "rb", cache_type="none") as remote_file:
                        return self._download_file(remote_file)
                except FileNotFoundError:
                    return self._cache.directory / "missing" / name
                except FileExpired:
                    continue
        raise OSError(f"{self.location}/{name}: the file keeps changing while it is read")

    def read_bytes(self, name: str) -> bytes:
        with self._open_client(name) as (s3, key):
            return bytes(s3.cat_file(key))

    @contextmanager
    def write_atomically(self, name: str) -> Iterator[Path]:
        with create_temporary_path(self._cache.create_directory()) as temporary_path:
            yield temporary_path
            with self._open_client(name) as (s3, key):
                s3.put_file(os.fspath(temporary_path), key, chunksize=_CHUNK_BYTES, max_concurrency=4)

    def remove(self, name: str) -> None:
        with self._open_client(name) as (s3, key):
            if keys := [
                object_key for object_key in s3.find(key) if object_key == key or object_key.startswith(f"{key}/")
            ]:
                s3.rm(keys)

    def _download_file(self, remote_file: Any) -> Path:
        def download(path: Path) -> None:
            with path.open("wb") as file:
                shutil.copyfileobj(remote_file, file, _CHUNK_BYTES)

        return self._cache.get_file(remote_file.path, remote_file.details["ETag"], remote_file.size, download)

    @contextmanager
    def _open_client(self, name: str) -> Iterator[tuple[Any, str]]:
        """Yield the client and the object key of `name`. Errors are raised as `OSError`s that name the file."""
        s3 = get_s3_client()
        try:
            yield s3, f"{self._root}/{name}".rstrip("/")
        except FileNotFoundError as error:
            reason = "no such bucket" if "bucket does not exist" in str(error) else "no such file"
            raise FileNotFoundError(f"{self.location}/{name}: {reason}") from None
        except (BotoCoreError, PermissionError) as error:
            raise OSError(f"{self.location}/{name}: {error}") from None
