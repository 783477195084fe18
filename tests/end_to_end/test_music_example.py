"""Whole runs on the synthetic sites in examples/music."""

import gzip
import re

import pytest

import struclick
from benchmarks.product import make_input_options, run_and_export
from benchmarks.score import make_entity_key, read_rows
from examples import make_music
from examples.music_sites import Tunes
from tests.support.commands import run_struclick
from tests.support.published import MUSIC
from tests.support.web import assert_answers_match


def read_files(directory):
    # Compressed bytes differ between zlib versions.
    return {
        path.relative_to(directory): gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in directory.rglob("*.*")
        if not path.name.startswith(".")
    }


def test_committed_files_match_generator_output(tmp_path):
    make_music.write_example(tmp_path)
    assert read_files(tmp_path) == read_files(MUSIC)


@pytest.fixture(scope="module")
def music_run(tmp_path_factory):
    store = tmp_path_factory.mktemp("music") / "store"
    return store, run_and_export(store, **make_input_options(MUSIC))


def test_answers_match_truth(music_run):
    assert_answers_match(read_rows(MUSIC / "truth.jsonl"), music_run[1])


def test_readme_queries_are_answered(music_run):
    queries = re.findall(r'struclick ask "(.*?)"', (MUSIC.parent / "README.md").read_text("utf-8"))
    assert queries
    for query in queries:
        answer = struclick.ask(query, store=music_run[0])
        assert make_entity_key(answer.entity) == make_entity_key(query.replace(answer.intent, ""))


def test_access_log_gives_the_lists_of_its_site(tmp_path):
    truth = [row for row in read_rows(MUSIC / "truth.jsonl") if Tunes.root in str(row["items"])]
    assert_answers_match(truth, run_and_export(tmp_path / "store", **make_input_options(MUSIC, "access.log")))


def test_three_example_rows_give_the_documented_summary(tmp_path):
    arguments = ["--examples", MUSIC / "examples", "--pages", MUSIC / "pages.warc.gz", "--store", tmp_path]
    summary = run_struclick("run", *arguments).stdout
    assert "band:albums: 32 entities" in summary
    assert summary in (MUSIC.parent.parent / "docs" / "examples.md").read_text(encoding="utf-8")


def test_examples_add_text_topics_to_a_run_with_trails(tmp_path):
    rows = run_and_export(tmp_path, examples=MUSIC / "examples", **make_input_options(MUSIC))
    formed = {row["entity"]: row["items"][0]["value"] for row in rows if row["intent"] == "formed"}
    assert formed["Otter Radio"] == {"number": 1978 + 18 * 17 % 41}
    assert_answers_match(read_rows(MUSIC / "truth.jsonl"), [row for row in rows if row["intent"] in make_music.INTENTS])
