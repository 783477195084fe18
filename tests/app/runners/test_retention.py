import json
import os
import time

import pytest

from struclick.runners.retention import MAX_ENDED_RUNS, MAX_FAILED_RUNS, QUEUED, clean_store, mark_run_ended
from struclick_shared.models.request import Request
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.storage.store import Store
from struclick_shared.text.digests import compute_digest

HOUR, DAY = 3600, 24 * 3600


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def set_file_age(store, directory, seconds):
    for name in store.list_modification_times(directory):
        os.utime(store.get_local_path(name), (time.time() - seconds,) * 2)


def add_run(store, *, ok=None, cache="shared", age_seconds=HOUR, queued=False):
    run = Run.create(store, Request())
    if cache:
        store.write_bytes(f"cache/{compute_digest(cache)}/index", b"")
        store.write_bytes(
            f"{run.directory}/pages.json", json.dumps({"folder": f"cache/{compute_digest(cache)}"}).encode()
        )
    if queued:
        store.write_bytes(f"{run.directory}/{QUEUED}", b"")
    if ok is not None:
        mark_run_ended(run, ok)
    set_file_age(store, run.directory, age_seconds)
    return run.id


def test_the_newest_runs_and_their_caches_are_kept(store):
    failed = [add_run(store, ok=False, cache="failed") for _ in range(MAX_FAILED_RUNS + 1)]
    succeeded = [add_run(store, ok=True, cache=str(index)) for index in range(MAX_ENDED_RUNS + 2)]
    clean_store(store)
    assert store.list_names("runs") == failed[1:] + succeeded[2:]
    assert set(store.list_names("cache")) == {
        compute_digest(name) for name in ["failed", *map(str, range(2, MAX_ENDED_RUNS + 2))]
    }


def test_a_run_in_progress_or_just_ended_stays_however_many_follow(store):
    runs = [add_run(store, cache="slow", age_seconds=DAY), add_run(store, ok=True, age_seconds=0)]
    runs += [add_run(store, ok=True) for _ in range(MAX_ENDED_RUNS)]
    clean_store(store)
    assert store.list_names("runs") == runs
    assert compute_digest("slow") in store.list_names("cache")


def test_no_cache_is_removed_until_every_active_run_has_recorded_its_cache(store):
    store.write_bytes(f"cache/{compute_digest('being built')}/index", b"")
    run = add_run(store, cache=None)
    clean_store(store)
    assert store.list_names("cache") == [compute_digest("being built")]
    mark_run_ended(Run(store, run), ok=False)
    clean_store(store)
    assert store.list_names("cache") == []


def test_cached_lists_stay_while_a_run_refers_to_them_or_extracts_their_pattern(store):
    used, unused, pending = (f"cache/lists/{pattern}/1-{shard}.parquet" for pattern, shard in ["a1", "a2", "b1"])
    ended, active = Run(store, add_run(store, ok=True)), Run(store, add_run(store))
    store.write_bytes(ended.get_extraction_file("a", 1), json.dumps({"files_by_topic": {"t": [used]}}).encode())
    for name in (used, unused, pending, active.plan_file, active.get_seeds_file("b")):
        store.write_bytes(name, b"")
    clean_store(store)
    assert store.list_modification_times("cache/lists").keys() == {used, pending}
    mark_run_ended(active, ok=True)
    clean_store(store)
    assert store.list_modification_times("cache/lists").keys() == {used}


def test_a_dead_run_is_removed_but_only_the_ledger_can_tell_that_a_queued_one_is_dead(store):
    _killed, lost, waiting = [add_run(store, age_seconds=30 * DAY, queued=queued) for queued in (False, True, True)]
    clean_store(store)
    assert store.list_names("runs") == [lost, waiting]
    clean_store(store, running=[waiting])
    assert store.list_names("runs") == [waiting]


def test_only_stale_temporary_files_are_removed(store):
    others = ["publications/topic/1.sqlite", "runs/my-notes/a.txt", "cache/pip/a.whl", ".video.mp4.part"]
    for name in [*others, f"publications/topic/.{'0' * 32}.part"]:
        store.write_bytes(name, b"")
    set_file_age(store, "", 400 * DAY)
    with store.write_atomically("publications/topic/2.sqlite") as temporary_path:
        temporary_path.write_bytes(b"")
        clean_store(store)
    assert store.list_modification_times("").keys() == {*others, "publications/topic/2.sqlite"}
