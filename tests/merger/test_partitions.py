import pytest

from benchmarks import files
from benchmarks.product import read_export_rows, run_in_process
from struclick.runners.dispatch import execute_task
from struclick_authority import merge_input
from struclick_merger import list_splitting, partitions
from struclick_shared.storage.store import Store
from tests.support.published import MUSIC
from tests.support.web import Band, Site


def use_small_partitions(monkeypatch):
    monkeypatch.setattr(merge_input, "ITEMS_PER_SPLIT", 50)
    monkeypatch.setattr(list_splitting, "_MAX_PARTITION_ITEMS", 40_000)
    monkeypatch.setattr(list_splitting, "_MAX_BATCH_ITEMS", 100_000)


def test_the_export_does_not_depend_on_the_partitions(tmp_path, monkeypatch):
    run_in_process(MUSIC, execute_task, Store(tmp_path / "whole"))
    use_small_partitions(monkeypatch)
    run_in_process(MUSIC, execute_task, Store(tmp_path / "split"))
    assert len(list(tmp_path.glob("split/runs/*/topics/*songs*/answers-*"))) > 4
    assert len(list(tmp_path.glob("split/runs/*/categories/*/split-*.arrow"))) > 1
    assert read_export_rows(tmp_path / "split") == read_export_rows(tmp_path / "whole") != []


@pytest.mark.parametrize("change", ["nothing", "entity list", "page", "removed run"])
def test_a_second_run_merges_only_the_entities_whose_inputs_changed(tmp_path, monkeypatch, change):
    use_small_partitions(monkeypatch)
    site, store, merged_keys = Site(), Store(tmp_path / "store"), []
    site.write_inputs(tmp_path)
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages.warc.gz").rename(tmp_path / "pages/old.warc.gz")
    run_in_process(tmp_path, execute_task, store)
    rows = read_export_rows(store.location)
    name = next(row["entity"] for row in rows if not row["listed"])
    if change == "entity list":
        with next((tmp_path / "entities").iterdir()).open("a") as file:
            file.write(f"\n{name}\n")
    elif change == "page":
        files.write_pages(tmp_path / "pages/new.warc.gz", site.build_responses(Band(77, "Quill", ["One", "Two"])))
    elif change == "removed run":
        store.remove("runs")
    run_in_process(tmp_path, execute_task, Store(tmp_path / "empty store"))
    identify_entities = partitions._EntityMerger.identify_entities

    def record_key(merger, key, key_rows):
        merged_keys.append(key)
        return identify_entities(merger, key, key_rows)

    monkeypatch.setattr(partitions._EntityMerger, "identify_entities", record_key)
    run_in_process(tmp_path, execute_task, store)
    assert read_export_rows(store.location) == read_export_rows(tmp_path / "empty store")
    assert len(merged_keys) == {"nothing": 0, "removed run": len(rows)}.get(change, 1)
