import json
from pathlib import Path

import pytest

import struclick
from struclick.api import runs
from struclick_shared.errors import StruclickError
from struclick_shared.models.report import RunReport
from tests.support.published import read_code_blocks


@pytest.fixture
def calls(monkeypatch):
    """The request, store and worker count of each run that a command starts."""
    calls = []
    monkeypatch.setattr(runs, "execute_run", lambda *arguments: calls.append(arguments) or RunReport(run="r"))
    return calls


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param("--config project/nightly.toml run", id="before-the-command"),
        pytest.param("run --config project/nightly.toml", id="after-the-command"),
        pytest.param("run --config=project/nightly.toml", id="with-equals-sign"),
    ],
)
def test_keys_are_options_and_paths_are_relative_to_the_file(tmp_path, invoke, calls, arguments):
    project = tmp_path / "project"
    project.mkdir()
    (project / "nightly.toml").write_text(
        'trails = "logs"\npages = ["a.warc", "s3://bucket/b"]\ninclude = "*/band/*"\nlisted-only = true\n'
        'column = { query = "term" }\nworkers = 1\nport = 80\n[run]\nworkers = 3\n[refresh]\nworkers = 2\n'
    )
    invoke(*arguments.split())
    [(request, store, workers)] = calls
    assert (request.trails, request.pages) == ((f"{project}/logs",), (f"{project}/a.warc", "s3://bucket/b"))
    assert (request.include, request.listed_only) == (("*/band/*",), True)
    assert (request.trail_options.columns, store, workers) == ({"query": "term"}, f"{project}/struclick-store", 3)


def test_command_line_and_environment_override_the_file(tmp_path, invoke, calls, monkeypatch):
    Path("struclick.toml").write_text('pages = ["a", "b"]\nforce = true\nworkers = 3\nstore = "file"')
    monkeypatch.setenv("STRUCLICK_STORE", "environment")
    invoke("refresh", "--pages", "c", "--no-force", "--workers", 1)
    [(request, *others)] = calls
    assert (request.pages, request.force, others) == ((f"{tmp_path}/c",), False, ["environment", 1])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        pytest.param('trials = "a"', "unknown key `trials`; did you mean `trails`", id="misspelled-key"),
        pytest.param("min_f1 = 0.9", "did you mean `min-f1`", id="underscore"),
        pytest.param('topics = ["a:b"]', "did you mean `topic`", id="command-name-as-key"),
        pytest.param("[exprot]\nx = 1", "did you mean `export`", id="misspelled-table"),
        pytest.param("[export]\nworkers = 1", r"unknown key `workers` in \[export\]", id="other-commands-key"),
        pytest.param('force = "no"', "`force` must be true or false", id="text-for-switch"),
        pytest.param("workers = 0", "invalid value for `workers`", id="out-of-range"),
        pytest.param('store = ["a"]', "`store` must be one text", id="list-for-single-value"),
        pytest.param('pages = ""', "`pages` must be text", id="empty-path"),
        pytest.param("pages = [", "invalid TOML", id="syntax-error"),
    ],
)
def test_invalid_file_is_an_error_in_any_command(invoke, content, expected):
    Path("struclick.toml").write_text(content)
    with pytest.raises(StruclickError, match=f"struclick.toml: .*{expected}"):
        invoke("ask", "Adele songs")


def test_corrections_inherit_only_the_store(tmp_path, store, invoke):
    Path(store.location).rename("answers")
    Path("struclick.toml").write_text('store = "answers"\ntopic = ["musician:albums"]\njson = true')
    assert json.loads(invoke("ask", "Adele songs"))["entity"] == "Adele"
    assert "is rejected" in invoke("wrappers", "reject", "w-lyrics")
    invoke("block", "Adele")
    with pytest.raises(struclick.NoAnswer):
        struclick.ask("Adele songs", store="answers")


def test_documented_file_is_valid(invoke, calls):
    Path("struclick.toml").write_text(read_code_blocks("configuration.md", "toml")[0])
    invoke("run")
    assert calls[0][0].min_f1 == 0.9
