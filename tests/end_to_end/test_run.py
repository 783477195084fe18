import contextlib
import os
import pty
import signal
import subprocess
import sys
import time

import lxml.html
import pyarrow.parquet as pq
import pytest

import struclick
from benchmarks.product import (
    COMMAND,
    make_input_arguments,
    make_input_options,
    read_export_rows,
    run_and_export,
    run_in_process,
)
from struclick.runners.dispatch import execute_task
from struclick_shared.pages import limits
from struclick_shared.storage.store import Store
from struclick_summarizer.patterns import sampling
from tests.support.commands import read_export, run_struclick
from tests.support.published import MUSIC
from tests.support.web import SITE, Site, assert_answers_match


def test_the_same_inputs_give_the_same_export_with_any_workers_and_hash_seed(tmp_path):
    for number in (1, 2):
        environment = {**os.environ, "PYTHONHASHSEED": str(number)}
        result = run_struclick(
            "run",
            *make_input_arguments(MUSIC),
            "--store",
            tmp_path / f"[{number}]=it's",
            "--workers",
            number,
            env=environment,
        )
        assert result.returncode == 0, result.stderr
    assert read_export(tmp_path / "[1]=it's") == read_export(tmp_path / "[2]=it's") != b""


def test_naming_a_topic_does_not_change_its_answers(tmp_path):
    all_rows = run_and_export(tmp_path / "all", **make_input_options(MUSIC))
    songs = run_and_export(tmp_path / "one", topics="Band:Song", **make_input_options(MUSIC))
    assert songs == [row for row in all_rows if row["intent"] == "songs"]


def test_listed_only_and_excluded_domains_filter_the_answers(tmp_path):
    rows = run_and_export(tmp_path / "all", **make_input_options(MUSIC))
    site = rows[0]["sources"][0]["site"]
    filtered_rows = run_and_export(
        tmp_path / "few", listed_only=True, excluded_domains=site, **make_input_options(MUSIC)
    )
    assert {row["listed"] for row in rows} == {True, False}
    assert {row["listed"] for row in filtered_rows} == {True}
    assert site not in {source["site"] for row in filtered_rows for source in row["sources"]}


def test_plain_lxml_gets_an_answers_links_from_its_wrapper(tmp_path):
    site = Site()
    rows = run_and_export(tmp_path / "store", **site.write_inputs(tmp_path))
    (wrapper,) = (wrapper for wrapper in struclick.wrappers(store=tmp_path / "store") if not wrapper.dropped)
    for band in site.generate_bands():
        links = lxml.html.fromstring(site.render_page(band, site.render_songs(band))).xpath(wrapper.xpath)
        (row,) = (row for row in rows if row["entity"] == band.name)
        assert sorted(SITE + link.get("href") for link in links) == sorted(item["urls"][0] for item in row["items"])


def test_the_sample_is_bounded_and_keeps_the_most_clicked_pages(tmp_path, monkeypatch):
    class ManyVisited(Site):
        def build_trails(self):
            return super().build_trails() + [
                self.build_trail(band, "songs", "") for band in self.generate_bands()[12:20]
            ]

    monkeypatch.setattr(sampling, "MAX_VISITED_PAGES", 4)
    site = ManyVisited()
    site.write_inputs(tmp_path)
    run_in_process(tmp_path, execute_task, Store(tmp_path / "store"))  # The patched limit holds only in this process.
    assert_answers_match(
        [truth.build_export_row() for truth in site.build_truth()], read_export_rows(tmp_path / "store")
    )
    sample = pq.read_table(*tmp_path.glob("store/runs/*/patterns/*/sample.parquet")).to_pylist()
    visited, clicked = (
        {row["url"] for row in sample if row["is_visited"]},
        set(map(site.get_band_url, site.generate_bands()[:12])),
    )
    assert clicked <= visited
    assert len(visited) <= len(clicked) + 4


def test_the_summary_gives_each_topics_funnel(tmp_path):
    Site().write_inputs(tmp_path)
    assert run_struclick("run", *make_input_arguments(tmp_path), "--store", tmp_path / "store").stdout.splitlines() == [
        "band:songs: 40 entities, 239 items",
        "  42 trails, 42 clicks (100% found as a link on their page), 1 pattern, 1 wrapper kept",
    ]


def test_a_terminal_shows_progress(tmp_path):
    controller, terminal = pty.openpty()
    command = [*COMMAND, "run", *make_input_arguments(MUSIC), "--store", tmp_path]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=terminal, env={**os.environ, "TERM": "xterm"}
    ) as run:
        os.close(terminal)
        output = b""
        with contextlib.suppress(OSError):
            while block := os.read(controller, 4096):
                output += block
    os.close(controller)
    assert run.returncode == 0
    assert b"extractor" in output and b"tasks" in output


@pytest.mark.parametrize(
    ("trail", "reason"),
    [
        (lambda query, result, click: [query, result.replace("tunes", "other"), click], "lost at the pages"),
        (lambda query, result, click: [query, result, ""], "lost at the trails: none has a follow-up click"),
        (
            lambda query, result, click: [query, result, click + "-gone"],
            "0 of 42 clicked URLs are links on their saved page",
        ),
    ],
)
def test_a_topic_with_no_answers_says_where_they_were_lost(tmp_path, trail, reason):
    site = Site()
    options = site.write_inputs(tmp_path)
    site.write_trails(tmp_path / "trails.csv", [trail(*row) for row in site.build_trails()])
    (topic,) = struclick.run(store=tmp_path / "store", **options).topics
    assert topic.outcome == "empty"
    assert reason in topic.reason


@pytest.mark.parametrize("option", ["trails", "pages", "entities"])
def test_a_missing_input_gets_one_line_that_names_it(tmp_path, option):
    result = run_struclick(
        "run",
        *make_input_arguments(MUSIC),
        f"--{option}",
        tmp_path / "absent.txt",
        "--store",
        tmp_path / "store",
        fails=True,
    )
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert "absent.txt" in line


def test_a_page_past_a_limit_is_counted_and_named_and_the_run_continues(tmp_path):
    class OneDeepPage(Site):
        def render_main(self, band, songs):
            return "<div>" * (limits.MAX_DEPTH + 9) * (band.id == 30) + super().render_main(band, songs)

    site = OneDeepPage()
    report = struclick.run(store=tmp_path / "store", **site.write_inputs(tmp_path))
    (skipped,) = report.skipped
    assert (skipped.count, skipped.examples) == (1, (site.get_band_url(site.generate_bands()[30]),))
    assert report.topics[0].funnel.entities == 39


@pytest.mark.parametrize(
    "last_file", ["pages.json", "plan.json", "patterns/*/extraction-1.json", "topics/*/selection-1.json"]
)
def test_a_killed_run_leaves_the_previous_answers_intact(tmp_path, last_file):
    previous = struclick.run(store=tmp_path, **make_input_options(MUSIC))
    before = read_export(tmp_path)
    command = [*COMMAND, "run", *make_input_arguments(MUSIC), "--store", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as run:
        while all(previous.run in str(path) for path in tmp_path.glob(f"runs/*/{last_file}")):
            assert run.poll() is None
            time.sleep(0.002)
        os.killpg(run.pid, signal.SIGKILL)
    assert read_export(tmp_path) == before
    assert struclick.run(store=tmp_path, **make_input_options(MUSIC)).ok


def test_topics_needs_no_pages_and_gives_the_shares():
    result = run_struclick("topics", "--trails", MUSIC / "trails.csv", "--entities", MUSIC / "entities")
    assert "band:songs" in result.stdout
    assert "matched a topic" in result.stdout.splitlines()[-1]


def test_an_interrupt_during_a_fork_stops_the_run(tmp_path):
    script = (
        "import os, signal; from struclick.cli import main; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT)); main()"
    )
    options = make_input_arguments(MUSIC)
    result = subprocess.run(
        [sys.executable, "-c", script, "run", *options], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout, result.stderr.strip()) == (130, "", "")


def test_a_mirrors_file_names_are_read_in_an_ascii_locale(tmp_path):
    trails, site = ["query,result_url,clicked_url"], tmp_path / "site" / "tunes.example" / "band"
    site.mkdir(parents=True)
    names = [f"Zoë{letter}" for letter in "abcdefghijkl"]
    for name in names:
        links = "".join(f'<li><a href="/song/{name}-{n}">Song {n} of {name}</a></li>' for n in range(4))
        page = f'<meta charset="utf-8"><h1>{name}</h1><a href="/">Home</a><ul>{links}</ul>'
        (site / f"{name}.html").write_text(page, encoding="utf-8")
        trails += [f"{name} songs,https://tunes.example/band/{name}.html,/song/{name}-{n}" for n in range(3)]
    (tmp_path / "trails.csv").write_text("\n".join(trails), encoding="utf-8")
    (tmp_path / "band.txt").write_text("\n".join(names), encoding="utf-8")
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = run_struclick(
        "run", "--trails=trails.csv", "--entities=band.txt", "--pages=site", cwd=tmp_path, env=environment
    )
    assert "band:songs: 12 entities, 48 items" in result.stdout, result.stderr
