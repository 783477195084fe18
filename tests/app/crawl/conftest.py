import pytest

import struclick
from benchmarks import files
from tests.support.loopback import LoopbackServer
from tests.support.warcs import IndexedPages

NAMES = ["amber", "brisk", "cedar", "dusky", "ember", "fable"]


class CrawledSite:
    """A site of six bands that do not link to each other, with trails to the first three."""

    def __init__(self, directory, server):
        self.directory, self.server, self.routes = directory, server, server.routes
        self.result_paths = [f"/band/{name}" for name in NAMES[:3]]
        self.other_paths = [f"/band/{name}" for name in NAMES[3:]]
        self.output = directory / "pages.warc.gz"
        self.routes.update({f"/band/{name}": f"<h1>{name}</h1>" for name in NAMES})

    def write_inputs(self):
        urls = [url if "://" in url else self.server.url + url for url in self.result_paths]
        rows = [[f"{NAMES[index % 6]} songs", url, f"{self.server.url}/song/{index}"] for index, url in enumerate(urls)]
        files.write_trails(self.directory / "trails.csv", rows)
        files.write_entities(self.directory, "band", NAMES)
        return {"trails": self.directory / "trails.csv", "entities": self.directory / "entities", "output": self.output}

    def fetch(self, **options):
        self.server.requests.clear()
        return struclick.fetch(**{**self.write_inputs(), "allow_hosts": self.server.host, "delay": 0, **options})

    def read_archive(self):
        """Return each archived page's text by path, as a run reads it."""
        pages = IndexedPages(self.directory, self.output)
        assert not pages.index.warnings
        return {key.removeprefix(self.server.host): text for key, text in pages.read_texts().items()}

    def render_links(self, *paths):
        return "".join(f'<a href="{path}">link</a>' for path in paths)


@pytest.fixture
def site(tmp_path):
    with LoopbackServer() as server:
        yield CrawledSite(tmp_path, server)
