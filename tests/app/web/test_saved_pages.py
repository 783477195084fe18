import shutil

import pytest
import requests

import struclick
from struclick_shared.storage.store import Store
from tests.support.published import MUSIC, start_server


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("saved")
    pages = shutil.copy(MUSIC / "pages.warc.gz", directory)
    struclick.run(trails=MUSIC / "trails.csv", pages=pages, entities=MUSIC / "entities", store=directory / "store")
    return Store(directory / "store")


def test_saved_page_says_why_it_is_unavailable(store):
    def request_page(**changes):
        parameters = {"topic": "band:songs", "entity_id": answer.entity_id, "url": answer.sources[0].url} | changes
        return requests.get(f"{base_url}/saved", parameters, timeout=30)

    answer, other = (struclick.ask(f"{name} songs", store=store) for name in ("Velvet Harbor", "Cobalt Picnic"))
    archive = store.get_local_path("format").parents[1] / "pages.warc.gz"
    with start_server(store) as base_url:
        assert request_page().ok
        assert request_page(url=other.sources[0].url).status_code == 404
        archive.write_bytes(archive.read_bytes()[7:])
        assert "input file was moved" in request_page().text
        archive.unlink()
        assert "input file was moved" in (text := request_page().text)
        assert str(archive.parent) not in text
        store.remove("runs")
        assert "page index" in request_page().text
