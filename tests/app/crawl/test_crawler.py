import gzip

import pytest

from tests.support.loopback import make_handler
from tests.support.warcs import IndexedPages


def render_sitemap(kind, urls):
    entries = "".join(f"<{kind}><loc>\n{url}</loc></{kind}>" for url in urls)
    root = {"url": "urlset", "sitemap": "sitemapindex"}[kind]
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def test_result_pages_come_first_then_the_pages_that_sitemaps_list(site):
    url = site.server.url
    site.routes["/robots.txt"] = f"Sitemap: {url}/maps.xml"
    site.routes["/maps.xml"] = render_sitemap("sitemap", [f"{url}/maps.xml", f"{url}/1.xml.gz", f"{url}/2.txt"])
    urls = [url + path for path in [*site.other_paths[:2], "/song/1", "/band/amber"]]
    site.routes["/1.xml.gz"] = make_handler(
        gzip.compress(render_sitemap("url", urls).encode()), Content_Type="application/gzip"
    )
    site.routes["/2.txt"] = f"{url}{site.other_paths[2]}\r\n"
    report = site.fetch()
    assert site.server.list_paths()[:4] == ["/robots.txt", *site.result_paths]
    assert list(site.read_archive()) == site.result_paths + site.other_paths
    assert len(set(site.server.list_paths())) == len(site.server.list_paths())
    assert "/song/1" not in site.server.list_paths()
    assert report.patterns == (f"{site.server.host}/band/*",)


def test_default_sitemap_is_read_without_entity_expansion(site):
    (site.directory / "secret").write_text("dusky")
    entity = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "file://{site.directory}/secret">]>'
    urls = render_sitemap("url", [f"{site.server.url}/band/&x;", f"{site.server.url}/band/ember"])
    site.routes["/sitemap.xml"] = urls.replace("?>", f"?>{entity}")
    site.fetch()
    assert list(site.read_archive()) == [*site.result_paths, "/band/ember"]


def test_hub_requests_are_bounded_and_find_pattern_pages(site):
    songs = [f"/song/{index}" for index in range(300)]
    site.routes.update(dict.fromkeys(songs, "<p>A song"))
    site.routes["/band/amber"] = site.render_links(*songs, "/cover.png") + '<a href="/logout" rel="nofollow">x</a>'
    site.routes["/"] = site.render_links("/browse")
    site.routes["/browse"] = site.render_links("/browse/all/a-z?page=1")
    for index, path in enumerate(site.other_paths, 1):
        site.routes[f"/browse/all/a-z?page={index}"] = site.render_links(path, f"?page={index + 1}")
    site.fetch(max_hubs=12)
    assert set(site.read_archive()) >= set(site.other_paths)
    assert 0 < sum(path in songs for path in site.server.list_paths()) < 12
    assert not {"/cover.png", "/logout"} & set(site.server.list_paths())


@pytest.mark.parametrize("form", ["?page={}", "/page/{}", "/{}", "?after=x{}"])
def test_next_pages_are_fetched(site, form):
    paths = ["/band/amber", *(f"/band/amber{form.format(index)}" for index in range(2, 7))]
    for path, next_path in zip(paths, [*paths[1:], "/"], strict=True):
        site.routes[path] = f'<a href="{next_path}">Next »</a>'
    site.fetch(max_hubs=0)
    assert set(site.read_archive()) == {*paths, *site.result_paths}


def test_patterns_come_from_where_results_redirect_to(site):
    for index, path in enumerate(site.result_paths):
        site.routes[f"/go/{index}"] = make_handler(status=301, Location=path)
    site.routes["/band/cedar"] = make_handler(status=308, Location="/band/cedar/")
    site.routes["/band/cedar/"] = site.render_links("../dusky?utm_source=x#top")
    site.routes["/go/3"] = make_handler(status=302, Location="/go/3")
    site.result_paths = [f"/go/{index}" for index in range(4)]
    report = site.fetch()
    assert list(site.read_archive()) == ["/band/amber", "/band/brisk", "/band/cedar", "/band/dusky"]
    assert (
        IndexedPages(site.directory, site.output).redirects[f"{site.server.host}/go/2"]
        == f"{site.server.host}/band/cedar"
    )
    assert [skipped.reason for skipped in report.skipped] == ["too many redirects"]


def test_excluded_urls_are_not_requested(site):
    site.routes["/band/amber"] = site.render_links(*site.other_paths, "/admin/x")
    site.fetch(exclude=["*/dusky", "/admin/*", "/band/cedar"], include="/band/*")
    assert list(site.read_archive()) == ["/band/amber", "/band/brisk", "/band/ember", "/band/fable"]
    assert not {"/band/dusky", "/admin/x", "/band/cedar"} & set(site.server.list_paths())


FEEDS = {
    "rss": "<rss><channel><link>{0}/band/ember</link><item><link>{0}/band/dusky</link></item></channel></rss>",
    "atom": '<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/band/"><link href="ember"/>'
    '<entry><link rel="edit" href="fable"/><link href="dusky"/></entry></feed>',
}


@pytest.mark.parametrize("feed", FEEDS.values(), ids=FEEDS)
def test_feed_is_read_as_a_sitemap(site, feed):
    site.routes["/sitemap.xml"] = feed.format(site.server.url)
    assert site.fetch().skipped == ()
    assert list(site.read_archive()) == [*site.result_paths, "/band/dusky"]


def test_sitemap_without_urls_is_reported(site):
    site.routes["/sitemap.xml"] = "<html><p>Sitemap"
    assert [skipped.examples for skipped in site.fetch().skipped] == [(f"{site.server.url}/sitemap.xml",)]


def test_full_lists_fragments_and_frames_are_fetched_but_no_items(site):
    rows = "".join(f'<li><a href="/band/amber/song-{name}">{name}</a></li>' for name in "abc")
    site.routes["/band/amber"] = (
        f'<h2><a href="/band/amber/songs">Titel</a></h2><ul>{rows}</ul>'
        '<button data-url="/rows?band=amber&offset=3">Mehr</button><a href="/charts">Charts</a>'
        '<h2>Alben</h2><iframe src="/embed/7"></iframe><a href="?sort=a">A</a><a href="?sort=z">Z</a>'
    )
    site.routes["/rows?band=amber&offset=3"] = f'{rows}<button data-url="/rows?band=amber&offset=6">Mehr</button>'
    site.fetch(max_hubs=0)
    expected = {"/band/amber/songs", "/embed/7", "/rows?band=amber&offset=3", "/rows?band=amber&offset=6"}
    assert set(site.server.list_paths()) - {"/robots.txt", "/sitemap.xml", *site.result_paths} == expected


@pytest.mark.parametrize("start", ["one example", "site"])
def test_crawl_without_trails_follows_the_sitemap(site, start):
    url, paths = site.server.url, site.result_paths + site.other_paths
    site.routes["/sitemap.xml"] = render_sitemap("url", [url + path for path in [*paths, "/about"]])
    site.routes["/"] = site.routes["/about"] = "<h1>Bands</h1>"
    (site.directory / "band.csv").write_text(f"name,url,genre\namber,{url}/band/amber,folk\n")
    inputs = {"site": url} if start == "site" else {"examples": site.directory / "band.csv"}
    site.fetch(trails=(), entities=(), **inputs)
    assert set(site.read_archive()) - {"/", ""} == {*paths, *["/about"] * (start == "site")}
