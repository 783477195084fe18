import logging
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet
import pytest

import struclick
from struclick_shared.errors import InputError
from struclick_shared.storage.database import open_database
from struclick_summarizer.tabular import database, spill_file
from struclick_summarizer.topics import aggregation
from struclick_summarizer.trails import event_grouping
from struclick_summarizer.trails.privacy import MAX_VISITOR_TRAILS_PER_ENTITY, MAX_VISITOR_TRAILS_PER_TOPIC
from tests.support.visits import (
    BANDS,
    HEADER,
    SITE,
    PageView,
    discover_band_topics,
    format_log_line,
    list_trail_rows,
    make_band_url,
    make_ga4_event,
    make_search_url,
    make_song_trails,
    make_song_url,
    simulate_visits,
    write_csv,
    write_jsonl,
    write_text,
)

SECRETS = ["192.0.2.", "Firefox", "1772359200", "person-", "divorce", "hunter2", "S3SSION"]


def write_personal_files(directory):
    """Return a file of each format, with a person who searches for something private about every band."""
    views, trails = simulate_visits(1)
    for n, name in enumerate(BANDS):
        search_url = make_search_url(f"{name} divorce")
        result = f"{make_band_url(n)}?{search_url.partition('?')[2]}"
        views += [PageView(77, 900 + 9 * n, result, search_url), PageView(77, 903 + 9 * n, f"{SITE}/help", result)]
    views += [view._replace(url=make_search_url("my divorce"), referrer=view.url) for view in views]
    rows = [(*trail, f"person-{n}") for n, trail in enumerate(trails)]
    rows += [("Fable divorce", f"{make_band_url(0)}?q=fable+divorce", "", "person-x")]
    rows += [(f"{name} divorce", make_band_url(0), f"{SITE}/help", "person-x") for name in BANDS]
    rows += [("Fable songs", f"{make_band_url(5)}?PHPSESSID=S3SSION", make_search_url("divorce"), "person-y")]
    rows += [("Fable songs", make_band_url(5), f"{SITE}/search/divorce", "person-z")]
    rows += [
        ("Fable songs", make_band_url(5).replace("//", "//me:hunter2@"), "", "person-y"),
        ("divorce", "divorce", "", ""),
    ]
    rows += [("Fable divorce", f"{make_band_url(0)}?from=Fable%20divorce", f"{SITE}/help?t=fable+divorce", "person-x")]
    return [
        write_text(directory / "access.log", [*map(format_log_line, views), "192.0.2.9 divorce\n"]),
        write_jsonl(directory / "events.jsonl", map(make_ga4_event, views)),
        write_csv(directory / "trails.csv", rows, [*HEADER, "visitor"]),
    ]


def find_secrets(text):
    return [secret for secret in SECRETS if secret in text]


def test_nothing_personal_reaches_the_result_or_the_logs(tmp_path, monkeypatch, caplog, capfd):
    (temporary_directory := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    monkeypatch.setattr(spill_file, "MAX_MEMORY_BYTES", 100)
    caplog.set_level(logging.DEBUG)
    for path in write_personal_files(tmp_path):
        assert find_secrets(path.read_text("utf-8"))
        discovery = discover_band_topics(path)
        assert {topic.intent for topic in discovery.report.topics} == {"songs", "albums"}
        assert not find_secrets(
            f"{list_trail_rows(discovery)} {discovery.report} {caplog.text} {capfd.readouterr()}"
        ), path
    assert not list(temporary_directory.iterdir())


def test_nothing_personal_reaches_the_store(tmp_path):
    (pages := tmp_path / "mirror" / "www.tunes.example" / "band").mkdir(parents=True)
    for n, name in enumerate(BANDS):
        songs = "".join(f'<li><a href="{make_song_url(n, track)}">Song {n}{track}</a>' for track in range(9))
        menu = "".join(f'<a href="/genre/{genre}">Genre {genre}</a>' for genre in range(40))
        write_text(pages / str(n), f'<!doctype html><meta charset="utf-8">{menu}<h1>{name}</h1><ul>{songs}</ul>')
    entities, store = write_text(tmp_path / "band.txt", "\n".join(BANDS)), tmp_path / "store"
    for trails in write_personal_files(tmp_path):
        report = struclick.run(store=store, trails=trails, pages=tmp_path / "mirror", entities=entities)
        assert "published" in {topic.outcome for topic in report.topics}

    for file in filter(Path.is_file, store.rglob("*")):
        data = file.read_bytes()
        content = pyarrow.parquet.read_table(file).to_pylist() if data.startswith(b"PAR1") else data
        assert not find_secrets(str(content)), file


def test_a_killed_process_leaves_no_spill_file_behind(tmp_path):
    program = (
        "import os, signal, pyarrow as pa; from struclick_summarizer.tabular.spill_file import SpillFile\n"
        "file = SpillFile(); file.append_table(pa.table({'query': ['x' * 40_000_000]}))\n"
        "os.kill(os.getpid(), signal.SIGKILL)"
    )
    process = subprocess.run([sys.executable, "-c", program], env=os.environ | {"TMPDIR": str(tmp_path)})
    assert (process.returncode, list(tmp_path.iterdir())) == (-9, [])


@pytest.mark.parametrize(
    "content",
    [
        "divorce,192.0.2.1,person-1\n",
        "query,divorce\n",
        "query,result_url,clicked_url\ndivorce,192.0.2.1,person-1\n",
        '{"divorce": "person-1"}\n',
        format_log_line(PageView(1, 0, make_band_url(1), make_search_url("divorce")))[:-1]
        + "\n"
        + "192.0.2.1 divorce\n" * 2,
    ],
    ids=["no header", "partial header", "invalid URL", "JSON without columns", "malformed log"],
)
def test_no_error_quotes_the_file(tmp_path, content):
    with pytest.raises(InputError) as error:
        discover_band_topics(write_text(tmp_path / "trails", content))
    assert not find_secrets(str(error.value))


def test_a_topic_needs_several_visitors(tmp_path):
    def discover_topics(visitors):
        rows = [(*trail, f"v{n % visitors}") for n, trail in enumerate(make_song_trails())]
        return discover_band_topics(write_csv(tmp_path / "t.csv", rows, [*HEADER, "User ID"])).report.topics

    assert (len(discover_topics(2)), len(discover_topics(3))) == (0, 1)


def test_the_trails_of_one_visitor_are_capped(tmp_path):
    rows = [(*trail, f"v{n}", 1) for n, trail in enumerate(make_song_trails())]
    rows += [
        (f"{name} songs", make_band_url(0), f"{SITE}/spam/{n}", "spammer", 99) for name in BANDS for n in range(40)
    ]
    rows += [("Fable songs", make_band_url(5), f"{SITE}/fan/{n}", "fan", 1) for n in range(40)] * 2
    rows = list_trail_rows(discover_band_topics(write_csv(tmp_path / "t.csv", rows, [*HEADER, "visitor", "count"])))
    counts = {part: sum(row[4] for row in rows if part in row[3]) for part in ("/song/", "/spam/", "/fan/")}
    assert counts == {"/song/": 12, "/spam/": MAX_VISITOR_TRAILS_PER_TOPIC, "/fan/": MAX_VISITOR_TRAILS_PER_ENTITY}
    assert ("songs", "Fable", make_band_url(5), make_song_url(5), 1) in rows


def test_a_database_that_can_spill_to_named_files_receives_nothing_personal(tmp_path, monkeypatch):
    received = []

    @contextmanager
    def open_event_database(thread_count, may_spill):
        with open_database(thread_count=thread_count, may_spill=may_spill) as connection:
            assert connection.execute("SELECT current_setting('temp_directory')").fetchall() == [("",)]
            yield connection

    def record_stream(connection, sql, schema, tables):
        tables = list(tables)
        received.extend(table.select(schema.names).to_pylist() for table in tables)
        return database.query_stream(connection, sql, schema, tables)

    monkeypatch.setattr(event_grouping, "open_database", open_event_database)
    monkeypatch.setattr(aggregation, "query_stream", record_stream)
    for path in write_personal_files(tmp_path):
        discover_band_topics(path)
    assert make_song_url(0)[:-1] in str(received)
    assert not find_secrets(str(received))


@pytest.mark.parametrize(
    ("intent", "trail_count", "is_clicked", "visitor_count", "is_topic"),
    [
        pytest.param("divorce", 3, False, 0, False, id="three anonymous searches"),
        pytest.param("divorce", 25, False, 0, False, id="as many anonymous searches as one visitor may have"),
        pytest.param("divorce", 4, True, 0, False, id="four anonymous clicks"),
        pytest.param("tickets for jane doe today", 6, True, 0, False, id="many words"),
        pytest.param("order 5550199", 6, True, 3, False, id="many digits from three addresses"),
        pytest.param("tours", 5, True, 0, True, id="five anonymous clicks"),
        pytest.param("tours", 26, False, 0, True, id="many anonymous searches"),
        pytest.param("tours", 3, False, 3, True, id="three visitors"),
        pytest.param("tours 2025 2026", 26, True, 0, True, id="many digits in many searches"),
    ],
)
def test_a_rare_intent_is_no_topic(tmp_path, intent, trail_count, is_clicked, visitor_count, is_topic):
    rows = [(*trail, "") for trail in make_song_trails()] * 5
    for index in range(trail_count):
        click, visitor = make_song_url(0) * is_clicked, f"v{index % visitor_count}" if visitor_count else ""
        rows.append((f"{BANDS[index % len(BANDS)]} {intent}", make_band_url(0), click, visitor))
    discovery = discover_band_topics(write_csv(tmp_path / "t.csv", rows, [*HEADER, "visitor"]))
    assert (intent in f"{discovery.report} {list_trail_rows(discovery)}") == is_topic
    assert discovery.report.topic_share == (60 + is_topic * trail_count) / len(rows)
