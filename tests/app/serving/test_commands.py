import json
import subprocess
import sys
from importlib.metadata import version

import pytest

import struclick
from tests.support.published import MUSIC, make_row, publish_rows, run_command


def test_ask_prints_the_items_or_the_miss_reason(store):
    hit = run_command(store, "ask", "psycho", "cast")
    assert (hit.returncode, hit.stderr) == (0, "")
    assert "1. Janet Leigh  https://tunes.example/" in hit.stdout
    assert "Psycho (1998 film) (film)  --id p98" in hit.stdout
    miss = run_command(store, "ask", "Alien cast", "--json")
    assert (miss.returncode, json.loads(miss.stdout)["reason"]) == (1, "unknown_entity")
    assert "Try: Aliens cast" in miss.stderr


def test_control_characters_are_not_printed(store):
    name = "a\x1b[2Jb\x9bc\u202ed"
    publish_rows(store, [make_row("Evil", [name])], "band:hits")
    outputs = [
        run_command(store, *arguments, "Evil hits").stdout for arguments in (["ask"], ["explain"], ["ask", "--json"])
    ]
    assert all("[2Jb" in output and set(output).isdisjoint("\x1b\x9b\u202e") for output in outputs)
    assert json.loads(outputs[-1]) == struclick.ask("Evil hits", store=store).model_dump()


def test_explain_traces_an_item_to_pages_wrappers_and_clicks(store):
    text = run_command(store, "explain", "Adele songs").stdout
    assert "2. Skyfall  (2 clicks; pages [1][2])" in text
    assert "[2] https://lyrics.example/artist/adele  (wrapper w-lyrics)" in text
    assert "//ul[@id='w-lyrics']//a\n      In use: its links match 9 follow-up clicks" in text


def test_corrections_from_the_command_line(store):
    assert 'Blocked the item "Hello" of "Adele"' in run_command(store, "block", "adele", "--item", "hello").stdout
    assert "Hello" in run_command(store, "block").stdout
    assert "Hello" not in run_command(store, "export").stdout
    run_command(store, "wrappers", "pin", "musician:songs", "tunes.example", "//ol//a")
    run_command(store, "wrappers", "reject", "w-lyrics")
    listing = run_command(store, "wrappers").stdout
    assert "Pinned: musician:songs  tunes.example/artist/*  //ol//a" in listing
    assert "Rejected: w-lyrics" in listing
    refused = run_command(store, "rollback", "film:cast")
    assert (refused.returncode, refused.stderr) == (
        1,
        "struclick: film:cast has no earlier publication to go back to\n",
    )


def test_unencodable_characters_are_escaped(store, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    assert run_command(store, "ask", "Кино songs").stdout.startswith("\\u041a")
    assert json.loads(run_command(store, "ask", "Кино songs", "--json").stdout)["entity"] == "Кино"


def test_invalid_output_path_is_reported(store, tmp_path):
    assert run_command(store, "export", "-o", str(tmp_path)).stderr == f"struclick: {tmp_path}: Is a directory\n"
    assert "unknown format 'xlsx'" in run_command(store, "export", "-o", str(tmp_path / "a.xlsx")).stderr
    assert not (tmp_path / "a.xlsx").exists()


def test_invalid_store_or_input_path_is_reported(tmp_path):
    inputs = {"trails": MUSIC / "trails.csv", "entities": MUSIC / "entities", "pages": MUSIC / "pages.warc.gz"}
    (tmp_path / "file").touch()
    for store in ("file", "file/below"):
        with pytest.raises(struclick.StruclickError, match="expected a directory"):
            struclick.run(**inputs, store=tmp_path / store)
    for option in ("store", "trails"):
        with pytest.raises(struclick.StruclickError, match="not text in this locale"):
            struclick.run(**{**inputs, "store": tmp_path, option: tmp_path / "caf\udce9"})


def test_ambiguous_entity_id_requires_a_name(store):
    assert "Fargo and Lost; give the name too" in run_command(store, "block", "--id", "1").stderr
    assert run_command(store, "block", "Lost", "--id", "1").stdout == 'Blocked "Lost" (series, id 1)\n'


def test_block_with_only_a_topic_fails_and_points_to_withdraw(store):
    result = run_command(store, "block", "--topic", "film:cast")
    assert (result.returncode, result.stdout) == (1, "")
    assert "struclick withdraw" in result.stderr
    assert "film:cast is withdrawn" in run_command(store, "withdraw", "Film:Cast").stdout
    assert run_command(store, "block").stdout == "Withdrawn: film:cast\n"
    assert run_command(store, "withdraw", "film:cast", "--undo").stdout == "film:cast is no longer withdrawn.\n"


def test_wrappers_output_replaces_only_an_earlier_wrapper_export(store, tmp_path):
    path = tmp_path / "wrappers.json"
    assert [run_command(store, "wrappers", "-o", str(path)).returncode for _ in range(2)] == [0, 0]
    path.write_text('[{"name": "Adele"}]')
    assert "is not an earlier export" in run_command(store, "wrappers", "-o", str(path)).stderr
    assert path.read_text() == '[{"name": "Adele"}]'


def test_version():
    output = subprocess.check_output([sys.executable, "-m", "struclick", "--version"], text=True)
    assert output == f"struclick {version('struclick')}\n"


def test_ask_loads_no_heavy_library(store):
    command = [sys.executable, "-X", "importtime", "-m", "struclick", "ask", "Adele songs", "--store", store.location]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {entry.rpartition("|")[2].strip() for entry in log.splitlines()}
    assert "sqlite3" in loaded
    assert not loaded & {"pyarrow", "duckdb", "lxml", "numpy", "scipy", "nltk", "fastapi", "celery", "redis", "fsspec"}
