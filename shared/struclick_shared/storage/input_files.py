"""Listing and opening of input files, on the local file system or at s3:// URLs."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from struclick_shared.errors import InputError
lazy from struclick_shared.storage.s3_backend import get_s3_client

_METADATA_FILE_NAMES = {"Thumbs.db", "desktop.ini", "__MACOSX"}
# Removing a match of these regexes from a file's name gives the name of its original.
_BACKUP_MARKER = re.compile(
    r"(?i)(?:\.~\d+)?~$|^#(?=.*#$)|#$|\.(?:bak\d*|backup|bk|orig|old|save(?:\.\d+)?|sw[a-p]|te?mp|rej|part|crdownload)$"
    r"|\.sync-conflict-[\w-]+| \([^()]*conflict(?:ed copy|-kopie|o| \d)[^()]*\)|_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+"
)
_COPY_WORDS = "copy|kopie|kopia|copie|copia|cópia|копия|副本|コピー|복사본"
_COPY_MARKER = re.compile(
    rf"(?i)^(?:{_COPY_WORDS}) (?:\(\d+\) )?(?:of|von|de|di|van) "
    rf"|(?:(?:[ ._の-]| [-—] )(?:{_COPY_WORDS}|old|bak|backup|orig|conflict[\w-]*)(?: ?\d+| \(\d+\))?"
    rf"| \((?:\w+ )?(?:{_COPY_WORDS})(?: \d+)?\))+(?=\.|$)"
)
_NUMBERED_COPY_MARKER = re.compile(r"(?: ?\(\d+\)| \d{1,2})(?=\.|$)|\.[\d_-]+$")


class InputFile(NamedTuple):
    path: str
    size: int
    version: str
    """Changes when the content does."""
    modified: float


def is_remote(path: str) -> bool:
    return path.startswith("s3://")


def validate_path_encoding(path: str) -> None:
    """Raise InputError if `path` has undecodable bytes, which reports cannot hold."""
    if not path.isascii() and any("\ud800" <= character <= "\udfff" for character in path):
        raise InputError(f"{path}: the path is not text in this locale; rename it, or set PYTHONUTF8=1")


def expand_paths(paths: Iterable[str]) -> list[str]:
    """Return the sorted files that `paths` name. A directory gives the files below it, except hidden ones."""
    file_paths = sorted({file.path for path in paths for file in list_input_files(path)})
    for path in file_paths:
        validate_path_encoding(path)
    return file_paths


def find_input_files(paths: Iterable[str], *, skip_numbered_copies: bool = False) -> tuple[list[str], list[str]]:
    """Return `expand_paths(paths)` without backups and copies, and a warning for each of those.

    A copy ("a - Copy.csv") is skipped if its original is also an input. So is a backup ("a.csv~"), which is
    also skipped without an original, unless `paths` names it. "a (1).csv" may be a different download.
    """
    paths = [path if is_remote(path) else os.fspath(Path(path)) for path in paths]
    file_paths = expand_paths(paths)
    known_paths, selected_paths, warnings = set(file_paths), [], []
    markers = [_BACKUP_MARKER, _COPY_MARKER, *[_NUMBERED_COPY_MARKER] * skip_numbered_copies]
    for path in file_paths:
        directory, slash, name = path.replace(os.sep, "/").rpartition("/")
        original_name = name
        for marker in markers:
            original_name = marker.sub("", original_name)
        has_original = original_name != name and path[: len(directory + slash)] + original_name in known_paths
        if has_original or (_BACKUP_MARKER.search(name) and path not in paths):
            warnings.append(f"{path}: ignored as a backup or copy of {original_name}; rename it to use it")
        else:
            selected_paths.append(path)
    if file_paths and not selected_paths:
        raise InputError(warnings[0])
    return selected_paths, warnings


def list_input_files(path: str) -> list[InputFile]:
    """Return the file itself, or the sorted files below a directory. Raise InputError if there are none."""
    with _convert_os_errors(path):
        files = sorted(_list_remote_files(path) if is_remote(path) else _list_local_files(os.fspath(Path(path))))
    if not files:
        raise InputError(f"{path}: the directory holds no files")
    return files


def open_input(path: str, read_ahead: int = 8 << 20) -> BinaryIO:
    """Return a seekable binary file. `read_ahead` is the minimum size of a request to a bucket, in bytes."""
    with _convert_os_errors(path):
        if is_remote(path):
            return cast(BinaryIO, get_s3_client().open(path, "rb", block_size=read_ahead))
        return Path(path).open("rb")


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _METADATA_FILE_NAMES


def _list_local_files(path: str, ancestor_inodes: frozenset[int] = frozenset()) -> Iterator[InputFile]:
    status = os.stat(path)  # noqa: PTH116 (a mirror has a million files, and Path would double the time)
    if not os.path.isdir(path):  # noqa: PTH112
        # A program can restore the modification time after a write, but not the status change time.
        yield InputFile(path, status.st_size, f"{status.st_mtime_ns}-{status.st_ctime_ns}", status.st_mtime)
    elif status.st_ino not in ancestor_inodes:  # A symbolic link may form a cycle.
        with os.scandir(path) as entries:
            child_paths = [e.path for e in entries if not _is_hidden(e.name) and (e.is_file() or e.is_dir())]
        for child_path in child_paths:
            yield from _list_local_files(child_path, ancestor_inodes | {status.st_ino})


def _list_remote_files(path: str) -> Iterator[InputFile]:
    prefix = path.removeprefix("s3://").rstrip("/")
    objects = get_s3_client().find(prefix, detail=True)
    if not objects:
        raise FileNotFoundError
    for key, metadata in objects.items():
        if not key.endswith("/") and not any(map(_is_hidden, key.removeprefix(prefix).split("/"))):
            yield InputFile(f"s3://{key}", metadata["size"], metadata["ETag"], metadata["LastModified"].timestamp())


@contextmanager
def _convert_os_errors(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file or directory") from None
    except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"{error.filename or path}: {error.strerror or error}") from None
    except Exception as error:
        if type(error).__name__ == "NoCredentialsError":  # botocore is installed only with the s3 extra.
            raise InputError(f"{path}: no AWS credentials were found") from None
        raise
