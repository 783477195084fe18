"""A store of format 1 for examples/music, with blocks, a rejection, a pin and a rollback, and its export."""

import json
import tarfile

import pytest

import struclick
from benchmarks.product import make_input_options, read_export_rows
from struclick_shared.storage.store import Store
from tests.support.published import MUSIC, ROOT

REJECTED_WRAPPER = "3ee682604057"


@pytest.fixture(params=["directory", "bucket"])
def store(request, tmp_path):
    with tarfile.open(ROOT / "tests/data/store-format-1.tar.xz") as archive:
        archive.extractall(tmp_path)
    if request.param == "directory":
        return tmp_path / "store"
    location = request.getfixturevalue("bucket")
    for path in filter(lambda path: path.is_file(), (tmp_path / "store").rglob("*")):
        Store(location).write_bytes(path.relative_to(tmp_path / "store").as_posix(), path.read_bytes())
    return location


def assert_corrections_apply(store):
    rows = read_export_rows(store)
    assert {row["intent"] for row in rows if row["entity"] == "Cobalt Picnic"} == {"songs"}
    items = {(row["entity"], item["name"]) for row in rows for item in row["items"]}
    assert ("Velvet Harbor", "Sunday Canyon") in items and ("Velvet Harbor", "Golden Canyon") not in items
    assert "Waltz for a Ferry" not in {name for _, name in items}
    assert REJECTED_WRAPPER not in {source["wrapper"] for row in rows for source in row["sources"]}


def test_answers_wrappers_and_rollbacks_are_read_whole(store, tmp_path):
    expected = [json.loads(line) for line in (tmp_path / "export.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [{name: row[name] for name in expected[0]} for row in read_export_rows(store)] == expected
    assert_corrections_apply(store)
    records = {record.id: record for record in struclick.wrappers(dropped=True, store=store)}
    assert (records[REJECTED_WRAPPER].state, records["92ddf518851e"].clicks) == ("rejected", 78)
    assert struclick.rollback("band:songs", undo=True, store=store).funnel.entities == 24
    struclick.unblock("Cobalt Picnic", topic="band:albums", store=store)
    assert struclick.ask("Cobalt Picnic albums", store=store).items


@pytest.mark.parametrize("is_refresh", [True, False], ids=["refresh", "run"])
def test_corrections_still_apply_after(store, is_refresh):
    options = make_input_options(MUSIC)
    report = (
        struclick.refresh(store=store, pages=options["pages"]) if is_refresh else struclick.run(store=store, **options)
    )
    assert report.ok
    assert_corrections_apply(store)
    assert [record.site for record in struclick.wrappers(store=store) if record.pinned] == ["tunes.example"]
