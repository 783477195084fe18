"""`refresh` and later runs on a site that has changed since the first run."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import struclick
from benchmarks.files import Response, write_pages
from benchmarks.product import read_export_rows, run_and_export
from struclick_shared.models.correction import XPathCorrection
from struclick_shared.storage.correction_files import add_corrections
from struclick_shared.storage.store import Store
from tests.support.published import MUSIC, read_music_pages
from tests.support.web import Site, assert_answers_match, render_list

CHALLENGE = "<html><title>One moment</title><body><h1>Checking your browser</h1></body></html>"
MUSIC_INPUTS = {"trails": MUSIC / "trails.csv", "pages": MUSIC / "pages.warc.gz", "entities": MUSIC / "entities"}


class Grown(Site):
    def generate_bands(self):
        return [replace(band, songs=[*band.songs, f"Fresh Hit {band.id}"]) for band in super().generate_bands()]


class GrownWithBadge(Grown):
    def render_songs(self, band):
        *links, new_link = self.render_links(band)
        return render_list(links).replace("</ul>", f'<li class="new"><b>{new_link}</b></li></ul>')


class Redesigned(Grown):
    def render_head(self, band):
        return f"<title>New Tunes: listen to {band.name}</title>"

    def render_main(self, band, songs):
        lists = {
            "records": self.render_album_links(band),
            "playlist": self.render_links(band),
            "others": self.render_related_links(band),
        }
        rows = {name: "".join(f"<tr><td>{link}</td></tr>" for link in links) for name, links in lists.items()}
        return "".join(f'<table class="{name}">{cells}</table>' for name, cells in rows.items())


class HalfRedesigned(Redesigned):
    def render_head(self, band):
        return Site.render_head(self, band)

    def render_main(self, band, songs):
        return (Redesigned if band.id % 2 else Site).render_main(self, band, songs)


class AdvertisementBelowList(GrownWithBadge):
    def render_songs(self, band):
        return (
            super().render_songs(band) + f'<aside><a href="https://ads.example/{band.id}">Offer {band.id}</a></aside>'
        )


class PromotionInsideList(Grown):
    def render_songs(self, band):
        first, *others = self.render_links(band)
        return render_list([first, '<a href="/song/promoted">Promoted Song</a>', *others])


class TicketLinkInsideList(Grown):
    def render_songs(self, band):
        return render_list([*self.render_links(band), f'<a href="https://shop.example/?b={band.id}">Buy tickets</a>'])


class RecommendationsBesideList(Grown):
    def render_songs(self, band):
        links = [f'<a href="/song/{200 + band.id}-{index}">Pick {band.id}{index}</a>' for index in range(3)]
        return super().render_songs(band) + f'<div class="box">{render_list(links)}</div>'


class NextHeadingsDemoted(Grown):
    def render_main(self, band, songs):
        main = super().render_main(band, songs)
        return main.replace("<h2>Albums</h2>", "<h3>Albums</h3>").replace("<h2>Fans also like</h2>", "<h3>Fans</h3>")


class AdvertisementOnOnePage(Site):
    def render_songs(self, band):
        return render_list([*self.render_links(band), *['<a href="https://ads.example/">Loans</a>'] * (band.id == 33)])


class ListsRenderedByScript(Site):
    def render_songs(self, band):
        return '<div id="app"></div>'


class HalfMissing(Site):
    def build_responses(self, band):
        return super().build_responses(band) if band.id < 20 else []


class FivePagesReplaced(Site):
    replacement = CHALLENGE

    def render_page(self, band, songs):
        return self.replacement if band.id >= 35 else super().render_page(band, songs)


class FivePagesNotFound(FivePagesReplaced):
    replacement = "<html><title>Page not found | Tunes</title><body><p>Sorry.</p></body></html>"


class OneListRemoved(Site):
    def render_songs(self, band):
        return super().render_songs(band) if band.id != 39 else ""


@pytest.fixture(scope="module")
def first_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("first")
    struclick.run(store=directory / "store", **Site().write_inputs(directory))
    return directory / "store"


@pytest.fixture
def store(first_store, tmp_path):
    return shutil.copytree(first_store, tmp_path / "store")


def write_site(store, site):
    directory = store.parent / type(site).__name__
    directory.mkdir(exist_ok=True)
    return site.write_inputs(directory)


def refresh_store(store, site, **options):
    return struclick.refresh(store=store, pages=write_site(store, site)["pages"], **options)


def assert_serves(store, site):
    assert_answers_match([truth.build_export_row() for truth in site.build_truth()], read_export_rows(store))


def test_the_same_pages_give_the_same_answers(store):
    expected = read_export_rows(store)
    for _ in range(2):
        assert refresh_store(store, Site()).ok
        assert read_export_rows(store) == expected


@pytest.mark.parametrize("site_class", [Grown, GrownWithBadge])
def test_new_items_are_published(store, site_class):
    report = refresh_store(store, site_class())
    assert (report.ok, report.topics[0].warnings) == (True, ())
    assert_serves(store, site_class())


@pytest.mark.parametrize(
    "site_class",
    [
        Redesigned,
        HalfRedesigned,
        AdvertisementBelowList,
        PromotionInsideList,
        TicketLinkInsideList,
        RecommendationsBesideList,
        NextHeadingsDemoted,
    ],
)
def test_a_changed_template_gives_the_new_items_and_no_other_links(store, site_class):
    report = refresh_store(store, site_class())
    assert report.ok and report.topics[0].warnings
    assert_serves(store, site_class())
    refresh_store(store, site_class())
    assert_serves(store, site_class())


def test_a_doubtful_link_is_withheld_until_it_is_forced(store):
    assert refresh_store(store, AdvertisementOnOnePage()).exit_status == 4
    assert_serves(store, Site())
    assert refresh_store(store, AdvertisementOnOnePage(), force=True).topics[0].funnel.items == 240


def test_previous_items_remain_until_the_lists_return(store):
    for _ in range(2):
        report = refresh_store(store, ListsRenderedByScript())
        assert (report.exit_status, [entry.status for entry in report.topics[0].wrappers]) == (4, ["stale"])
        assert_serves(store, Site())
    assert refresh_store(store, Grown()).ok
    assert_serves(store, Grown())


@pytest.mark.parametrize("is_refresh", [True, False], ids=["refresh", "run"])
def test_an_interstitial_keeps_its_previous_items(store, is_refresh):
    options = write_site(store, FivePagesReplaced())
    for _ in range(2):
        report = (
            struclick.refresh(store=store, pages=options["pages"])
            if is_refresh
            else struclick.run(store=store, **options)
        )
        assert "5 pages" in report.topics[0].warnings[0]
        assert_serves(store, Site())


@pytest.mark.parametrize(("site_class", "entity_count"), [(FivePagesNotFound, 35), (OneListRemoved, 39)])
def test_a_removed_page_or_list_loses_its_answer(store, site_class, entity_count):
    assert refresh_store(store, site_class()).topics[0].funnel.entities == entity_count


def test_a_crawl_that_lacks_half_of_the_pages_is_held_back(store):
    report = refresh_store(store, HalfMissing())
    assert (report.exit_status, report.topics[0].outcome) == (1, "held")
    assert_serves(store, Site())


def test_a_crawl_that_lacks_a_whole_site_keeps_its_items_and_exits_with_4(tmp_path):
    expected = run_and_export(tmp_path, **MUSIC_INPUTS)
    report = struclick.refresh(store=tmp_path, pages=write_pages_without(tmp_path, "recordshop.example"))
    assert report.exit_status == 4
    assert any("recordshop.example" in warning for warning in report.topics[0].warnings)
    assert get_item_urls(read_export_rows(tmp_path)) == get_item_urls(expected)


def write_pages_without(directory, domain):
    pages = (Response(url, html.encode()) for url, html in read_music_pages().items() if domain not in url)
    write_pages(directory / "partial.warc.gz", pages)
    return directory / "partial.warc.gz"


def get_item_urls(rows):
    return {(row["entity"], url) for row in rows for item in row["items"] for url in item["urls"]}


@pytest.mark.parametrize(
    "filters",
    [
        {"listed_only": True},
        {"exclude": "*velvet*"},
        {"include": "*tunes.example*"},
        {"excluded_domains": "recordshop.example"},
    ],
    ids=lambda filters: next(iter(filters)),
)
def test_a_refresh_applies_the_filters_of_the_run(tmp_path, filters):
    expected = run_and_export(tmp_path, **MUSIC_INPUTS, **filters)
    assert struclick.refresh(store=tmp_path, pages=MUSIC_INPUTS["pages"]).ok
    assert get_item_urls(read_export_rows(tmp_path)) == get_item_urls(expected)


def test_a_topic_that_a_later_run_lacks_is_reported_and_loses_an_excluded_domain(tmp_path):
    store, trails = tmp_path / "store", tmp_path / "trails.csv"
    struclick.run(store=store, **MUSIC_INPUTS)
    lines = MUSIC_INPUTS["trails"].read_text(encoding="utf-8").splitlines(keepends=True)
    trails.write_text("".join(line for line in lines if "album" not in line.partition(",")[0].lower()), "utf-8")
    options = MUSIC_INPUTS | {"trails": trails}
    assert any("band:albums is not in these trails" in text for text in struclick.run(store=store, **options).warnings)
    rows = run_and_export(store, excluded_domains="recordshop.example", force=True, **options)
    assert {row["intent"] for row in rows} == {"songs", "albums"}
    assert "recordshop.example" not in str(rows)


def test_a_refresh_needs_a_publication(tmp_path):
    with pytest.raises(struclick.StruclickError, match="nothing is published"):
        struclick.refresh(store=tmp_path / "store", pages=Site().write_inputs(tmp_path)["pages"])


@pytest.mark.parametrize("problem", ["no trails", "unknown topic", "unknown category"])
def test_a_run_that_lacks_requested_answers_exits_with_3(store, problem):
    site, options = Site(), write_site(store, Site())
    if problem == "no trails":
        site.write_trails(Path(options["trails"][0]), [])
    else:
        options["topics"] = ["band:songs", "band:tours" if problem == "unknown topic" else "film:songs"]
    assert struclick.run(store=store, **options).exit_status == 3
    assert_serves(store, site)


def test_a_withdrawn_topic_is_not_learned_again(store):
    struclick.withdraw("band:songs", store=store)
    assert struclick.run(store=store, **write_site(store, Site())).topics == ()


def test_a_pin_applies_to_a_refresh_and_to_a_later_run(store):
    struclick.pin("band:songs", "tunes.example", "//ul[2]//a", store=store)
    assert refresh_store(store, Site()).ok
    for rows in (read_export_rows(store), run_and_export(store, **write_site(store, Site()))):
        assert {item["name"].split()[0] for row in rows for item in row["items"]} == {"Record"}


def test_a_pin_on_a_topic_with_no_answers_applies_to_a_refresh(tmp_path):
    class NoClicks(Site):
        def simulate_clicks(self, band):
            return ["https://elsewhere.example/"]

    store = tmp_path / "store"
    assert struclick.run(store=store, **write_site(store, NoClicks())).exit_status == 3
    struclick.pin("band:songs", "tunes.example", "//ul[1]//a", store=store)
    assert refresh_store(store, Site()).ok
    assert_serves(store, Site())
    assert sum(row["listed"] for row in read_export_rows(store)) == 20


@pytest.mark.parametrize("xpath", ["//title/text()", "count(//a)", "//a[unknown()]"])
def test_a_stored_invalid_pin_fails_no_task_and_no_other_topic(tmp_path, xpath):
    struclick.run(store=tmp_path, **MUSIC_INPUTS)
    wrapper = struclick.wrappers(topics=["band:songs"], store=tmp_path)[0]
    pin = XPathCorrection(topic="band:songs", site=wrapper.site, pattern=wrapper.pattern_text, xpath=xpath)
    add_corrections(Store(tmp_path), "pinned", [pin])
    report = struclick.run(store=tmp_path, **MUSIC_INPUTS)
    topics = {topic.intent: topic for topic in report.topics}
    assert (report.failures, topics["albums"].outcome) == ((), "published")
    assert "does not select links" in topics["songs"].warnings[0]


def test_a_rejected_wrapper_is_not_retained(store):
    struclick.reject(struclick.wrappers(store=store)[0].id, store=store)
    report = refresh_store(store, Site())
    assert (report.exit_status, report.topics[0].warnings, report.topics[0].funnel.items) == (3, (), 0)


def test_a_pin_that_selects_less_does_not_restore_the_replaced_wrapper(store):
    struclick.pin("band:songs", "tunes.example", "(//ul[1]//a)[1][string-length(//h1) mod 2 = 0]", store=store)
    (topic,) = refresh_store(store, Site()).topics
    assert (topic.outcome, topic.warnings) == ("published", ())
    assert 0 < topic.funnel.items == topic.funnel.entities < len(Site().generate_bands())
