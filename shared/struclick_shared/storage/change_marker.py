"""A file that is rewritten whenever the served answers change, so that a reader detects a change with one `stat`."""

import secrets
from pathlib import Path

from struclick_shared.storage.store import Store

CHANGE_MARKER = "changed"


def announce_change(store: Store) -> None:
    store.write_bytes(CHANGE_MARKER, secrets.token_hex(8).encode())


def get_marker_version(marker_path: Path) -> tuple[int, int] | None:
    """Return a value that differs after each `announce_change`, or None if the marker does not exist."""
    try:
        status = marker_path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
