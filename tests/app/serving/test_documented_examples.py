"""The documented examples and corrections, on the store of a real run on the music example."""

import json
import shutil
import subprocess
import sys
from functools import partial
from types import SimpleNamespace
from urllib.parse import urljoin

import pytest
from parsel import Selector

import struclick
from struclick_shared.pages.redaction import MASK_CHARACTER
from struclick_shared.publications import open_active_publications
from struclick_shared.storage.store import Store
from struclick_shared.text.names import make_entity_key
from tests.support.published import MUSIC, read_code_blocks, read_music_pages, run_shell

INPUTS = f"--trails '{MUSIC}/trails.csv' --pages '{MUSIC}/pages.warc.gz' --entities '{MUSIC}/entities'"


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    working_directory = tmp_path_factory.mktemp("run_directory")
    run_shell(f"struclick run {INPUTS}", working_directory)
    return working_directory


@pytest.fixture
def working_directory(run_directory, tmp_path, monkeypatch):
    """A working directory with a copy of the store under its default name."""
    shutil.copytree(run_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STRUCLICK_STORE", raising=False)
    return tmp_path


def test_answers_page_examples_run(working_directory):
    commands = [line for line in read_code_blocks("answers.md", "sh")[0].splitlines() if " serve" not in line]
    assert "Sunday Canyon" in run_shell("\n".join(commands), working_directory)
    [script] = read_code_blocks("answers.md", "python")
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "unknown_entity Velvet Harbor songs" in output
    assert json.loads(read_code_blocks("answers.md", "json")[0]).keys() == struclick.Answer.model_fields.keys()


def test_exported_wrappers_select_the_same_links_in_parsel(working_directory):
    run_shell(read_code_blocks("corrections.md", "sh")[-1], working_directory)
    spider = {}
    exec(read_code_blocks("corrections.md", "python")[0], spider)
    responses = [
        SimpleNamespace(url=url, xpath=Selector(html).xpath, urljoin=partial(urljoin, url))
        for url, html in read_music_pages().items()
    ]
    scraped = {
        (make_entity_key(record["entity"]), record["url"])
        for response in responses
        for record in spider["parse"](response)
    }
    answers = map(json.loads, run_shell("struclick export --topic band:songs", working_directory).splitlines())
    published = {(make_entity_key(a["entity"]), url) for a in answers for item in a["items"] for url in item["urls"]}
    assert len(published) > 300
    assert scraped == published


def test_partial_crawl_is_held_back_and_refresh_applies_a_pin(working_directory):
    before = run_shell("struclick export", working_directory)
    partial_run = f"struclick run {INPUTS} --include '*bandbook.example/*'"
    assert "would lose" in run_shell(f"if {partial_run} 2>&1; then exit 1; fi", working_directory)
    assert run_shell("struclick export", working_directory) == before
    struclick.pin("band:songs", "tunes.example", "//nav/a[1]")
    run_shell(f"struclick refresh --pages '{MUSIC}/pages.warc.gz'", working_directory)
    assert "Charts" in [item.name for item in struclick.ask("Velvet Harbor songs").items]


def test_corrections_apply_in_a_later_run(working_directory):
    run_shell(read_code_blocks("corrections.md", "sh")[0], working_directory)
    [rejected] = [record for record in struclick.wrappers(topics=["band:albums"]) if record.site == "tunes.example"]
    struclick.reject(rejected.id)
    struclick.pin("band:songs", "tunes.example", "//nav/a[1]")
    run_shell(f"struclick run {INPUTS}", working_directory)
    assert rejected.xpath not in [record.xpath for record in struclick.wrappers(topics=["band:albums"])]
    assert "Charts" in [item.name for item in struclick.ask("Velvet Harbor songs").items]
    with pytest.raises(struclick.NoAnswer):
        struclick.ask("Cobalt Picnic albums")
    struclick.rollback("band:songs")
    assert "Charts" not in [item.name for item in struclick.ask("Velvet Harbor songs").items]


def test_export_page_examples_run(working_directory):
    run_shell("".join(block for block in read_code_blocks("export.md", "sh") if "curl" not in block), working_directory)
    expected_lines = read_code_blocks("export.md", "text")[0].splitlines()
    lines = (working_directory / "answers.csv").read_text(encoding="utf-8").splitlines()
    assert lines[0] == expected_lines[0]
    lines = (working_directory / "bands.csv").read_text(encoding="utf-8").splitlines()
    assert lines[0] == read_code_blocks("export.md", "text")[1].splitlines()[0]


def test_evaluate_page_examples_run(working_directory):
    (working_directory / "truth").mkdir()
    (working_directory / "truth" / "band.csv").write_text(read_code_blocks("evaluate.md", "csv")[0])
    assert (
        run_shell(read_code_blocks("evaluate.md", "sh")[0], working_directory)
        == read_code_blocks("evaluate.md", "text")[0]
    )


def test_run_stores_redacted_samples(working_directory):
    publication = open_active_publications(Store())["band:songs"]
    samples = [publication.get_sample(sample_id) for sample_id, _, _ in publication.list_samples()]
    pages = read_music_pages()
    assert len(samples) == 3
    [wiki_sample] = [sample for sample in samples if "bandbook.example" in sample.url]
    assert (
        Selector(pages[wiki_sample.url]).xpath("normalize-space(//main/p)").get()
        not in Selector(wiki_sample.html).xpath("normalize-space()").get()
    )
    assert all(MASK_CHARACTER in sample.html for sample in samples)


def test_mcp_page_example_runs(working_directory):
    script = read_code_blocks("mcp.md", "python")[0].replace(
        '"struclick", args=[', f'{sys.executable!r}, args=["-m", "struclick", '
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Sunday Canyon\n"
