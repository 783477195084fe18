"""Follow docs/first-week.md, with one site of the invented web served on loopback."""

import re

import requests
from playwright.sync_api import expect

from struclick_shared.storage.store import Store
from tests.support.loopback import LoopbackServer
from tests.support.published import MUSIC, read_code_blocks, read_music_pages, run_shell, start_server

TUNES = "https://www.tunes.example"


def test_guide_works_from_access_log_to_nightly_refresh(tmp_path, page):
    topics, learn, evaluate, serve_admin, correct, serve, nightly = read_code_blocks("first-week.md", "sh")
    [configuration], [truth], [snippet] = (read_code_blocks("first-week.md", name) for name in ("toml", "csv", "html"))
    routes = {url.removeprefix(TUNES): html for url, html in read_music_pages().items() if url.startswith(TUNES)}
    store = Store(tmp_path / "struclick-store")
    with LoopbackServer(routes) as site:
        (tmp_path / "struclick.toml").write_text(f'{configuration}allow-host = "{site.host}"\ndelay = 0\n')
        for directory in ("logs", "truth"):
            (tmp_path / directory).mkdir()
        (tmp_path / "logs" / "access.log").write_text((MUSIC / "access.log").read_text().replace(TUNES, site.url))
        (tmp_path / "truth" / "band.csv").write_text(truth)
        (tmp_path / "entities").symlink_to(MUSIC / "entities")
        assert "band:songs" in run_shell(topics, tmp_path)
        assert "Golden Canyon" in run_shell(learn, tmp_path)
        assert re.search(r"band:albums +1.000 +1.000", run_shell(evaluate, tmp_path))
        with start_server(store, *serve_admin.split()[2:]) as admin_url:
            assert "Sign in" in requests.get(admin_url, timeout=60).text
        run_shell(correct, tmp_path)

        with start_server(store, *serve.replace("https://www.example.org", site.url).split()[2:]) as answers_url:
            site.routes["/search?q=velvet+harbor+songs"] = snippet.replace("https://answers.example.org", answers_url)
            page.goto(f"{site.url}/search?q=velvet+harbor+songs")
            link = page.get_by_role("link", name="Sunday Canyon")
            expect(link).to_have_attribute("href", f"{site.url}/track/0-sunday-canyon")

            new_item = "<ul><li><a href=/track/0-new>New Song</a></li>"
            site.routes["/band/velvet-harbor"] = site.routes["/band/velvet-harbor"].replace("<ul>", new_item, 1)
            assert "gained 1 item: New Song of Velvet Harbor" in run_shell(nightly, tmp_path)
            assert "New Song" in (tmp_path / "answers.ndjson").read_text(encoding="utf-8")
            page.reload()
            expect(page.get_by_role("link", name="New Song")).to_be_visible()
            expect(page.get_by_role("link", name="Golden Canyon")).to_have_count(0)
