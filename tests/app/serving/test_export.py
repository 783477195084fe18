import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import struclick
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.storage.store import Store
from tests.support.published import make_row, publish_rows

SPECIAL_NAMES = ["=1+1", " @SUM(A1)", "-x", "+x", "\tx", 'a;=b,"c"\nd', "Ünï"]


def export_bytes(store, format="jsonl", **options):
    file = io.BytesIO()
    struclick.export(file, format=format, store=store, **options)
    return file.getvalue()


def test_jsonl_line_equals_the_answer_of_ask(store):
    lines = [json.loads(line) for line in export_bytes(store, topics=["Musician:Song", "film:cast"]).splitlines()]
    assert {line["intent"] for line in lines} == {"songs", "cast"}
    for line in lines:
        if line["entity"] != "Fargo":  # `ask` also names its namesake in the other category.
            answer = struclick.ask(line["intent"], entity_id=line["entity_id"], store=store)
            assert line == answer.model_dump(exclude={"other_intents", "corrected_query", "reverse", "truncated"})


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_output_does_not_depend_on_the_run(tmp_path, format):
    one, other = Store(tmp_path / "one"), Store(tmp_path / "other")
    for store, run, topics in [(one, "r1", ["a:x", "b:y"]), (other, "r2", ["b:y", "a:x"])]:
        for topic in topics:
            publish_rows(store, [make_row("A", SPECIAL_NAMES)], topic, run)
    assert export_bytes(one, format) == export_bytes(other, format) != b""


def test_csv_escapes_formulas_and_parquet_has_the_exact_text(tmp_path):
    store = Store(tmp_path / "store")
    publish_rows(store, [make_row("=cmd", [*SPECIAL_NAMES, ("Both", [0, 1])])])
    for name in ("out.csv", "out.parquet"):
        struclick.export(tmp_path / name, store=store)
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == [*("'" + name for name in SPECIAL_NAMES[:5]), *SPECIAL_NAMES[5:], "Both"]
    assert (rows[-1]["entity"], rows[-1]["rank"], rows[-1]["sites"]) == (
        "'=cmd",
        "8",
        "tunes.example lyrics.example",
    )
    table = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert (table["name"], table["urls"][-1]) == ([*SPECIAL_NAMES, "Both"], rows[-1]["urls"].split())


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_failure_during_the_write_preserves_the_earlier_export(store, tmp_path, monkeypatch, format):
    path = tmp_path / f"answers.{format}"
    struclick.export(path, store=store)
    expected, iter_answers = path.read_bytes(), CorrectedPublication.iter_answers

    def fail_after_first_answer(topic):
        yield next(iter_answers(topic))
        raise OSError("read error")

    monkeypatch.setattr(CorrectedPublication, "iter_answers", fail_after_first_answer)
    with pytest.raises(OSError, match="read error"):
        struclick.export(path, store=store)
    assert path.read_bytes() == expected
    assert {entry.name for entry in tmp_path.iterdir()} == {path.name, "store"}


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_empty_file_and_earlier_export_are_replaced_with_their_mode(store, tmp_path, format):
    path = tmp_path / f"answers.{format}"
    path.touch(0o600)
    for topic in ("film:cast", "musician:songs"):
        struclick.export(path, topics=[topic], store=store)
        assert path.read_bytes() == export_bytes(store, format, topics=[topic])
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "content"),
    [
        pytest.param("trails.csv", b"query,result_url,clicked_url\n", id="trails"),
        pytest.param("entities.jsonl", b'{"category":"band","name":"Adele"}\n', id="entities"),
        pytest.param("band.txt", b"Adele\n", id="entity-list"),
        pytest.param("damaged.parquet", b"PAR1....", id="damaged-parquet"),
        pytest.param("trails.parquet", None, id="other-parquet"),
    ],
)
def test_other_files_are_not_replaced_even_through_a_symlink(store, tmp_path, name, content):
    path, link = tmp_path / name, tmp_path / f"link-{name}"
    if content:
        path.write_bytes(content)
    else:
        pq.write_table(pa.table({"query": ["Adele songs"]}), path)
    link.symlink_to(path)
    expected = path.read_bytes()
    for output in (path, link):
        with pytest.raises(struclick.StruclickError, match="is not an earlier export"):
            struclick.export(output, store=store)
    assert path.read_bytes() == expected


@pytest.mark.parametrize("name", ["format", "changed", "corrections/blocked-1.json", "publications/a.jsonl"])
def test_store_paths_are_refused(store, name):
    with pytest.raises(struclick.StruclickError, match="reserved for the store"):
        struclick.export(store.get_local_path(name), store=store)


@pytest.mark.parametrize(
    ("name", "format"), [("a.duckdb", None), ("a.duckdb", "csv"), ("a.jsonl.gz", None), ("a.parquet", "csv")]
)
def test_suffix_of_another_format_is_refused(store, tmp_path, name, format):
    with pytest.raises(struclick.StruclickError, match=r"unknown format|contradicts"):
        struclick.export(tmp_path / name, format=format, store=store)
    assert not (tmp_path / name).exists()
