"""From a live site to the right answers, by way of fetch or of wget. The clicks are simulated."""

import subprocess

import pytest

import struclick
from benchmarks.product import run_and_export
from struclick_shared.publications import open_active_publications
from struclick_shared.storage.store import Store
from tests.support import web
from tests.support.loopback import LoopbackServer
from tests.support.programs import require_program


@pytest.fixture
def live_site(tmp_path, monkeypatch):
    with LoopbackServer() as server:
        monkeypatch.setattr(web, "SITE", server.url)
        music = web.Site()
        links = []
        for band in music.generate_bands():
            server.routes[f"/band/{band.slug}"] = music.render_page(band, music.render_songs(band))
            server.routes.update({music.get_href(band, n): f"<h1>{band.songs[n]}</h1>" for n in band.song_indices})
            links.append(f'<a href="/band/{band.slug}">{band.name}</a>')
        server.routes.update({"/": '<a href="/charts">Charts</a>', "/charts": web.render_list(links)})
        inputs = music.write_inputs(tmp_path)
        del inputs["pages"]
        yield server, inputs, [truth.build_export_row() for truth in music.build_truth()]


def test_fetch_then_run(tmp_path, live_site):
    server, inputs, truth = live_site
    report = struclick.fetch(**inputs, store=tmp_path / "store", allow_hosts=server.host, delay=0, max_hubs=5)
    web.assert_answers_match(truth, run_and_export(tmp_path / "store", **inputs, pages=report.output))


def test_wget_then_run_and_refresh(tmp_path, live_site):
    server, inputs, truth = live_site
    mirror, store = tmp_path / "mirror", tmp_path / "store"
    command = [require_program("wget"), "--no-config", "--no-proxy", "-q", "-m", "-E", "-k", "-P", mirror, server.url]
    subprocess.run(command, timeout=60)
    web.assert_answers_match(truth, run_and_export(store, **inputs, pages=mirror))
    before = list(open_active_publications(Store(store))["band:songs"].iter_rows())
    [topic] = struclick.refresh(pages=mirror, store=store).topics
    assert topic.outcome == "published"
    after = list(open_active_publications(Store(store))["band:songs"].iter_rows())
    assert {row.entity: (sorted((item.name, item.urls) for item in row.items), row.sources) for row in after} == {
        row.entity: (sorted((item.name, item.urls) for item in row.items), row.sources) for row in before
    }
