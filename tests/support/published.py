"""Helpers that publish small topics, and run the command line and the server on them."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from warcio import ArchiveIterator

from struclick_shared.models.entity import Entity, KeyedEntity
from struclick_shared.models.item import Item
from struclick_shared.models.pattern import PageFormat, Pattern
from struclick_shared.models.report import Funnel, PatternReport, TopicReport
from struclick_shared.models.wrapper import Wrapper, WrapperDecision, WrapperReport, WrapperScore
from struclick_shared.publications import AnswerRow, publish_answers
from struclick_shared.publications.encoding import encode_answer
from struclick_shared.text.names import make_entity_key, make_name_key

ROOT = Path(__file__).parents[2]
MUSIC = ROOT / "examples" / "music"
SITES = {"w-tunes": "tunes.example", "w-lyrics": "lyrics.example"}


def make_row(entity, items=("One", "Two"), *, id=None, popularity=1.0, aliases=(), listed=True):
    """Return an answer. Each of `items` is a (name, source indices) pair, or a name, which gets source 0."""
    key = make_name_key(entity)
    pairs = [(item, [0]) if isinstance(item, str) else item for item in items]
    sources = [(f"https://{site}/artist/{key}", site, wrapper) for wrapper, site in SITES.items()]
    links = [
        Item(name, [f"{sources[index][0]}/{name.encode().hex()}" for index in indices], 2, indices)
        for name, indices in pairs
    ]
    return AnswerRow(entity, id or entity.encode().hex(), listed, 0.9, popularity, tuple(aliases), links, sources)


def make_report(topic="musician:songs", run="r1", **fields):
    category, intent = topic.split(":")
    patterns = [
        PatternReport(
            pattern=Pattern(
                id=f"p-{site}",
                category=category,
                site=site,
                text=f"{site}/artist/*",
                regex=f"{site}/artist/[^/]+",
                url_regex=f"^https?://{site}/artist/[^/]+$",
                page_count=12,
            ),
            format=PageFormat(name_xpath="string(//h1)"),
            entity_pages=10,
        )
        for site in SITES.values()
    ]
    wrappers = [
        WrapperReport(
            wrapper=Wrapper(id=id, topic=topic, pattern_id=f"p-{site}", xpath=f"//ul[@id='{id}']//a"),
            score=WrapperScore(click_count=9),
            decision=WrapperDecision(relevance=0.5, item_count=20),
        )
        for id, site in SITES.items()
    ]
    defaults = {"patterns": patterns, "wrappers": wrappers, "funnel": Funnel(trails=40, clicks=30, clicks_matched=25)}
    return TopicReport(category=category, intent=intent, run=run, **{**defaults, **fields})


def publish_rows(store, rows, topic="musician:songs", run="r1", *, listed=(), samples=(), force=False, **fields):
    store.create()
    entities = [Entity(topic.split(":")[0], name) if isinstance(name, str) else name for name in listed]
    entities = [KeyedEntity(*entity, make_entity_key(entity.name)) for entity in entities]
    return publish_answers(store, make_report(topic, run, **fields), map(encode_answer, rows), entities, samples, force)


def publish_example_topics(store):
    """Publish five topics with aliases, namesakes and undefaults names, and return `store`."""
    musicians = ["Who", "Morrison", "Saints", "Love", "C", "C++", "!!!", "宇多田ヒカル", "Кино", "Mia", "Sigur Rós"]
    songs = [
        make_row("Adele", ["Hello", ("Skyfall", [0, 1]), ("Tour dates", [1])], popularity=9, aliases=["Adele Adkins"]),
        make_row("Adema", popularity=3),
        make_row("Beyoncé", aliases=["Queen B", "Prince"], popularity=8),
        make_row("Prince"),
        make_row("M.I.A.", popularity=5),
        make_row("Tom Waits", popularity=2),
        make_row("José"),
        *map(make_row, musicians),
    ]
    publish_rows(
        store, songs, listed=["Adele", "Silent Sam", "Jose", "José", Entity("musician", "Mute", "Q7", ("Hush",))]
    )
    publish_rows(store, [make_row("Adele", ["19", "21"], popularity=9)], "musician:albums")
    publish_rows(store, [make_row("Adele")], "musician:tour dates")
    films = [
        make_row("Aliens"),
        make_row("Model"),
        make_row("The Bucket"),
        make_row("Ocean's"),
        make_row("Psycho (1998 film)", ["Vince Vaughn"], id="p98"),
        make_row("Psycho (1960 film)", ["Janet Leigh"], id="p60", popularity=7),
        make_row("Fargo", id="1", popularity=2),
    ]
    publish_rows(store, films, "film:cast")
    publish_rows(store, [make_row("Fargo", id="2"), make_row("Lost", id="1")], "series:cast")
    return store


def run_command(store, *arguments):
    """Run `struclick` in a subprocess, and return the completed process."""
    command = [sys.executable, "-m", "struclick", *arguments, "--store", store.location]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)


@contextmanager
def start_server(store, *options, token=""):
    """Run `struclick serve` on a free port, and yield its loopback URL."""
    command = [sys.executable, "-m", "struclick", "serve", "--port", "0", "--store", store.location, *options]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"STRUCLICK_TOKEN": token}
    ) as server:
        try:
            first_line = server.stderr.readline()
            assert first_line.startswith("Serving on"), first_line + server.stderr.read()
            yield "http://127.0.0.1:" + re.search(r"http://[\d.]+:(\d+)", first_line)[1]
        finally:
            server.terminate()
        assert "Traceback" not in (errors := server.stderr.read()), errors


def get_item_names(answer):
    return [item.name for item in answer.items]


def read_code_blocks(page, language):
    """Return the code blocks in `language` of the file `page` under docs/."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_shell(script, directory):
    """Run `script` with this checkout's `struclick` as a shell function, and return its standard output."""
    alias = f'set -e; unset STRUCLICK_STORE; struclick() {{ {shlex.quote(sys.executable)} -m struclick "$@"; }}\n'
    result = subprocess.run(
        ["sh", "-c", alias + script], cwd=directory, capture_output=True, encoding="utf-8", timeout=300
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def read_music_pages():
    """Return the HTML of the music example, by URL."""
    with (MUSIC / "pages.warc.gz").open("rb") as file:
        responses = (record for record in ArchiveIterator(file) if record.rec_type == "response")
        return {record.rec_headers["WARC-Target-URI"]: record.content_stream().read().decode() for record in responses}
