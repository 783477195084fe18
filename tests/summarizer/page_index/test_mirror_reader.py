import os
import subprocess

import pytest

from benchmarks import files
from struclick_shared.errors import InputError
from struclick_shared.pages import PageReader, parse_page
from struclick_shared.urls.keys import make_page_key, resolve_url
from tests.support.loopback import LoopbackServer, make_handler
from tests.support.programs import require_program
from tests.support.warcs import IndexedPages, read_stored_bytes

PAGE = b"<html><p>x</p></html>"


def write_pages(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(PAGE)


@pytest.mark.parametrize("root", ["", "saved.old", "saved.old/www.a.example", "saved.old/www.a.example/java.base"])
def test_host_is_found_above_or_below_the_root(tmp_path, root):
    names = ["index.html", "a b#c", "50%.htm", "list.php?id=1.html", os.fsdecode(b"\xe9.html"), "x.orig", ".hidden"]
    write_pages(tmp_path / "in/saved.old/www.a.example/java.base", *names)
    (tmp_path / "in/saved.old/www.a.example/java.base/robots.txt").write_text("User-agent: *")
    pages = IndexedPages(tmp_path, tmp_path / "in" / root)
    suffixes = ["index.html", "a%20b%23c", "50%25.htm", "list.php?id=1", "%E9.html"]
    assert {ref.url for ref in pages.refs.values()} == {
        f"https://www.a.example/java.base/{suffix}" for suffix in suffixes
    }
    assert set(pages.read_texts().values()) == {"x"}


def test_directory_without_host_is_rejected(tmp_path):
    write_pages(tmp_path / "in", "band/x.html")
    with pytest.raises(InputError, match="HOST/PATH"):
        IndexedPages(tmp_path, tmp_path / "in")


SITE = {
    "/": ["/band/a", "/band/b", "/band/%C3%A9%20c", "/docs/", "/band"],
    "/band": ["/band/a"],
    "/band/a": ["/song/1", "../song/2#live", "#top", "/band/a?page=2", "/docs/real.html", "/unsaved"],
    "/band/a?page=2": ["/song/3?v=a/b&w=1", "#top", "a"],
    "/band/b": ["/song/2", "/", "/band/%C3%A9%20c"],
    "/band/%C3%A9%20c": ["/docs/", "/band"],
    "/docs/": ["real.html", "other.html"],
    **{path: [] for path in ["/song/1", "/song/2", "/song/3?v=a/b&w=1", "/docs/real.html", "/docs/other.html"]},
}


@pytest.mark.parametrize("options", [["-E"], ["-E", "-k"], ["-E", "-k", "-K"], ["--warc-file=../crawl", "-E"]])
def test_wget_output_gives_the_original_urls_and_links(tmp_path, options):
    pages = {
        path: "<html><body>" + "".join(f'<a href="{href}">x</a>' for href in links) for path, links in SITE.items()
    }
    (tmp_path / "mirror").mkdir()
    with LoopbackServer({path: make_handler(page) for path, page in pages.items()}) as server:
        command = [require_program("wget"), "--no-config", "--no-proxy", "-q", "-r", *options, server.url]
        subprocess.run(command, cwd=tmp_path / "mirror", timeout=60)
    clicks = ["/song/1", "/docs/real.html", "/docs/"]
    files.write_trails(
        tmp_path / "trails.csv", [["Abba songs", f"{server.url}/band/a", server.url + path] for path in clicks]
    )
    files.write_entities(tmp_path, "band", ["Abba"])
    inputs = {"trails": (str(tmp_path / "trails.csv"),), "entities": (str(tmp_path / "entities"),)}
    input_path = tmp_path / ("crawl.warc.gz" if "warc" in options[0] else "mirror")
    pages = IndexedPages(tmp_path, input_path, topics=("band:songs",), **inputs)
    assert set(pages.refs) == {make_page_key(server.url + path) for path in SITE}
    for path, links in SITE.items():
        ref = pages.refs[make_page_key(server.url + path)]
        with PageReader(pages.store) as reader:
            for page in (reader.read(ref), parse_page(ref.url, reader.read_text(ref))):
                actual = [resolve_url(page.base, href).replace("%2F", "/") for href in page.root.xpath("//a/@href")]
                assert actual == [resolve_url(server.url + path, link) for link in links]


def test_session_ids_in_file_names_do_not_reach_the_store(tmp_path):
    write_pages(tmp_path / "in/a.example", "song;jsessionid=SECRET", "album.php?id=1&PHPSESSID=SECRET.html")
    (tmp_path / "in/a.example/band.php?PHPSESSID=SECRET.html").write_text(
        '<a href="album.php%3Fid=1&amp;PHPSESSID=SECRET.html">x</a>'
    )
    pages = IndexedPages(tmp_path, tmp_path / "in")
    assert pages.read_texts() == {f"a.example/{path}": "x" for path in ["song", "album.php?id=1", "band.php"]}
    assert pages.read_page("a.example/band.php").root.xpath("//@href") == ["https://a.example/album.php?id=1"]
    assert b"SECRET" not in read_stored_bytes(tmp_path / "store")
