from concurrent.futures import ThreadPoolExecutor

import pytest

import struclick
from struclick_shared.publications.versions import PublicationVersion
from tests.support.published import get_item_names, make_row, publish_rows


def test_concurrent_readers_see_complete_answers_during_publishing(store):
    reader = struclick.Reader(store)
    with ThreadPoolExecutor(4) as pool:
        for run in range(2, 9):
            futures = [pool.submit(reader.ask, "Adele albums") for _ in range(40)]
            publish_rows(store, [make_row("Adele", ["19", "21", *map(str, range(run))])], "musician:albums", f"r{run}")
            assert len(reader.ask("Adele albums").items) == 2 + run
            assert {len(future.result().items) for future in futures} <= {2, 1 + run, 2 + run}


def test_reader_serves_previous_snapshot_if_a_new_file_is_damaged(store):
    reader = struclick.Reader(store, max_age=0)
    damaged = PublicationVersion.create("musician:albums", "r2", "complete").name
    store.write_bytes(damaged, b"?" * 5000)
    assert get_item_names(reader.ask("Adele albums")) == ["19", "21"]
    assert damaged in reader.reload_error
    store.remove(damaged)
    reader.reload_snapshot()
    assert not reader.reload_error


def test_store_location_is_read_from_the_environment(store, tmp_path, monkeypatch):
    monkeypatch.setenv("STRUCLICK_STORE", store.location)
    assert struclick.ask("Adele albums").entity == "Adele"
    monkeypatch.setenv("STRUCLICK_STORE", str(tmp_path / "mistyped"))
    with pytest.raises(struclick.StruclickError, match="mistyped: no answers are published"):
        struclick.ask("Adele albums")
    assert not (tmp_path / "mistyped").exists()
