"""Output files that replace only an earlier output of the same kind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from struclick_shared.errors import StruclickError
from struclick_shared.storage.atomic_write import replace_atomically
from struclick_shared.storage.store import Store


@contextmanager
def open_output_file(path: Path, store: Store, is_earlier_output: Callable[[Path], bool]) -> Iterator[BinaryIO]:
    """Yield a file that atomically replaces `path` on success. A pipe or a device is written directly.

    Raise StruclickError if `path` belongs to `store`, or has content that `is_earlier_output` does not recognize.
    """
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
        return
    path, store_root = path.resolve(), Path(store.location).resolve()
    # The store's own files are in subdirectories, or have no suffix.
    if path.is_relative_to(store_root) and not (path.parent == store_root and path.suffix):
        raise StruclickError(f"{path} is reserved for the store's own files; choose a path outside {store_root}")
    if not path.parent.is_dir():
        raise StruclickError(f"{path}: the directory does not exist")
    if path.exists() and path.stat().st_size and not is_earlier_output(path):
        raise StruclickError(f"{path} exists and is not an earlier export; choose another path, or remove the file")
    with replace_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        if path.exists():
            temporary_path.chmod(path.stat().st_mode)
        yield file


def read_leading_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 20)
