"""The retention policy: which runs, caches and temporary files are removed from the store."""

import logging
import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress

from struclick_shared.pipeline.run_paths import Run
from struclick_shared.storage.atomic_write import STALE_TEMPORARY_FILE_SECONDS, is_temporary_file
from struclick_shared.storage.store import Store

MAX_ENDED_RUNS = 3
MAX_FAILED_RUNS = 10
"""More failed runs are kept, because they can be retried."""
MIN_RETENTION_SECONDS = 60
"""The minimum time that an ended run's files are kept, so that a waiting client can read its report."""
MAX_IDLE_SECONDS = 7 * 24 * 3600
"""A run that has not ended and has written nothing for this long is considered dead."""

QUEUED, ENDED, FAILED = "queued", "ended", "failed"
"""Marker files in a run's directory: it was submitted to the cluster; it succeeded; it failed or was cancelled."""

RUN_ID = re.compile(r"\d{8}T\d{12}-[0-9a-f]+")

_CACHE_NAME = re.compile(r"cache/(?:[0-9a-f]{12,}|lists/[0-9a-f]+/[0-9a-f-]+\.parquet)")
_REFERRING_FILE = re.compile(r"pages\.json|patterns/\w+/extraction-\d+\.json")

log = logging.getLogger(__name__)


def mark_run_ended(run: Run, ok: bool) -> None:
    """Record that no task of `run` is executing, which makes its files eligible for removal."""
    try:
        run.store.write_bytes(f"{run.directory}/{ENDED if ok else FAILED}", b"")
    except OSError as error:  # On a full disk, the clean-up that follows is needed most.
        log.warning("the run was not marked as ended: %s", error)


def is_queued(run: Run) -> bool:
    """Return True if the store shows that `run` was submitted to the cluster and has not ended."""
    files = run.store.list_names(run.directory)
    return QUEUED in files and not _has_ended(files)


def clean_store(store: Store, running: Collection[str] | None = None) -> None:
    """Remove expired runs, unused caches and stale temporary files. An `OSError` is only logged.

    `running` holds the ids of the ledger's active runs. If it is None, every queued run is assumed to be active.
    """
    try:
        for name in _find_expired_runs(store, running):
            store.remove(f"runs/{name}")
        for name in _find_unused_caches(store):
            store.remove(name)
        for name, modified_at in store.list_modification_times("").items():
            if is_temporary_file(name) and time.time() - modified_at > STALE_TEMPORARY_FILE_SECONDS:
                store.remove(name)
    except OSError as error:
        log.warning("old files were not removed: %s", error)


def _read_file_ages(store: Store) -> dict[str, dict[str, float]]:
    """Return run id -> file name -> age in seconds, ignoring the user's own files in the store's directory."""
    runs: dict[str, dict[str, float]] = {}
    for name, modified_at in store.list_modification_times("runs").items():
        if match := re.fullmatch(f"runs/({RUN_ID.pattern})/(.+)", name):
            runs.setdefault(match[1], {})[match[2]] = time.time() - modified_at
    return runs


def _find_expired_runs(store: Store, running: Collection[str] | None) -> Iterator[str]:
    runs = {run: ages for run, ages in _read_file_ages(store).items() if run not in (running or ())}
    for marker, max_count in ((ENDED, MAX_ENDED_RUNS), (FAILED, MAX_FAILED_RUNS)):
        newest_first = sorted((run for run in runs if marker in runs[run]), reverse=True)
        yield from (run for run in newest_first[max_count:] if runs[run][marker] > MIN_RETENTION_SECONDS)
    for run, ages in runs.items():
        may_be_waiting = QUEUED in ages and running is None
        if not (_has_ended(ages) or may_be_waiting) and min(ages.values()) > MAX_IDLE_SECONDS:
            yield run


def _find_unused_caches(store: Store) -> list[str]:
    """Return the cache directories and the cached lists that no retained run refers to, or can still refer to."""
    # Listed before the runs are, so that a cache created concurrently by a new run is not among them.
    names = [*(f"cache/{name}" for name in store.list_names("cache")), *store.list_modification_times("cache/lists")]
    used_names, reserved_prefixes = set[str](), set[str]()
    for run, ages in _read_file_ages(store).items():
        for name in filter(_REFERRING_FILE.fullmatch, ages):
            with suppress(FileNotFoundError):
                used_names.update(_CACHE_NAME.findall(store.read_bytes(f"runs/{run}/{name}").decode()))
        if _has_ended(ages):
            continue
        if "plan.json" in ages:
            reserved_prefixes |= {f"cache/lists/{name.split('/')[1]}/" for name in ages if name.startswith("patterns/")}
        else:
            reserved_prefixes.add("cache/lists/" if "pages.json" in ages else "cache/")
    unused_names = (name for name in names if _CACHE_NAME.fullmatch(name) and name not in used_names)
    return [name for name in unused_names if not name.startswith(tuple(reserved_prefixes))]


def _has_ended(files: Collection[str]) -> bool:
    return ENDED in files or FAILED in files
