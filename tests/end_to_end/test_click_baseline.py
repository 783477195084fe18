"""Whole runs, in this process, on simulated searchers who click the menu and the main list whatever they asked for."""

import random
import subprocess
from typing import NamedTuple

import pytest

import struclick
from benchmarks.product import COMMAND, read_export_rows, read_topic_reports, run_in_process
from struclick.api.request_builder import make_request
from struclick.runners import dispatch
from struclick_shared.errors import StruclickError
from struclick_shared.storage.store import Store
from struclick_summarizer.topics.discovery import discover_topics
from tests.support.web import SITE, Site, assert_answers_match


class Searchers(NamedTuple):
    wording: str
    kind: str
    """The list that they want, if any."""
    count: int = 120
    share: float = 0.7
    decay: float = 0.6
    click_rate: float = 1.0


BARE_NAMES = Searchers("", "", 400)


class HabitSite(Site):
    """Two fifths of the clicks that follow no intent are on the songs."""

    def __init__(self, *searchers):
        self.searchers = searchers

    def get_song_url(self, band, index):
        return f"{SITE}/t/{band.id}-{index}"

    def list_urls(self, band):
        return {
            "menu": [f"{SITE}/", f"{SITE}/charts"],
            "songs": [self.get_song_url(band, index) for index in band.song_indices],
            "albums": [f"{SITE}/album/{band.id}-{index}" for index in range(3)],
            "related": [f"{SITE}/t/{100 + band.id}-{index}" for index in range(3)],
        }

    def build_trails(self):
        rng, bands, trails = random.Random(3), self.generate_bands()[:20], []
        for wording, kind, count, share, decay, click_rate in self.searchers:
            for band in rng.choices(bands, k=count):
                urls, is_aimed = self.list_urls(band), kind and rng.random() < share
                links = urls[kind if is_aimed else rng.choices(list(urls), [50, 40, 5, 5])[0]]
                (click,) = rng.choices(links, [(rank + 1) ** -decay for rank in range(len(links))])
                trails.append(self.build_trail(band, wording, click if rng.random() < click_rate else ""))
        return trails


def run_site(directory, *searchers):
    """Return the list that each published intent has on every page."""
    site = HabitSite(*searchers)
    site.write_inputs(directory)
    run_in_process(directory, dispatch.execute_task, Store(str(directory / "store")))
    bands, kinds = {band.name: band for band in site.generate_bands()}, {}
    for row in read_export_rows(directory / "store") if read_topic_reports(str(directory / "store")) else ():
        urls = {item["urls"][0] for item in row["items"]}
        kind = next((k for k, links in site.list_urls(bands[row["entity"]]).items() if set(links) == urls), "wrong")
        assert kinds.setdefault(row["intent"], kind) == kind
    return kinds


def read_wordings(directory):
    return {report.intent: set(report.wordings) for report in read_topic_reports(str(directory / "store"))}


@pytest.mark.parametrize(
    ("searchers", "expected"),
    [
        pytest.param([Searchers("coupons", "", 300)], {}, id="an unserved intent"),
        pytest.param([Searchers("lps", "albums", 400, 0.2)], {"lps": "albums"}, id="a minority of the clicks"),
        pytest.param([Searchers("hits", "songs", decay=2.5)], {"hits": "songs"}, id="a steep decay"),
        pytest.param([Searchers("tracks", "")], {"tracks": "songs"}, id="a label and no surplus"),
    ],
)
def test_a_list_is_published_only_if_the_intent_explains_its_clicks(tmp_path, searchers, expected):
    assert run_site(tmp_path, BARE_NAMES, *searchers) == expected


def test_other_intents_are_the_baseline_without_bare_names(tmp_path):
    searchers = [Searchers("coupons", "", 200), Searchers("lps", "albums", 300, 0.5), Searchers("hits", "songs")]
    assert run_site(tmp_path, *searchers) == {"lps": "albums", "hits": "songs"}


def test_a_far_higher_click_rate_shows_the_intent(tmp_path):
    searchers = [Searchers("", "", 2000, click_rate=0.15), Searchers("coupons", "", 600, click_rate=0.2)]
    assert run_site(tmp_path, *searchers, Searchers("hits", "", 200)) == {"hits": "songs"}


def test_the_reason_names_the_baseline(tmp_path):
    (report,) = struclick.run(
        store=tmp_path / "store", **HabitSite(BARE_NAMES, Searchers("coupons", "")).write_inputs(tmp_path)
    ).topics
    assert "clicked about as often after other queries" in report.reason


WORDINGS = [
    BARE_NAMES,
    Searchers("lps", "albums"),
    Searchers("discografia", "albums", 12),
    Searchers("recordings", "albums", 40),
    Searchers("hits", "songs"),
    Searchers("coupons", ""),
]


def test_wordings_are_pooled_and_keep_their_published_name(tmp_path):
    assert run_site(tmp_path, *WORDINGS) == {"lps": "albums", "hits": "songs"}
    assert read_wordings(tmp_path) == {"lps": {"discografia", "recordings"}, "hits": set()}
    band = Site().generate_bands()[30].name
    assert struclick.ask(f"{band} discografia", store=tmp_path / "store").intent == "lps"
    later = [BARE_NAMES, Searchers("recordings", "albums"), Searchers("platten", "albums", 30)]
    assert run_site(tmp_path, *later) == {"lps": "albums", "hits": "songs"}
    assert read_wordings(tmp_path)["lps"] == {"discografia", "recordings", "platten"}


def test_a_topic_that_a_later_run_pools_is_no_longer_served(tmp_path):
    run_site(tmp_path, BARE_NAMES, Searchers("recordings", "albums"))
    run_site(tmp_path, BARE_NAMES, Searchers("lps", "albums"))
    assert run_site(tmp_path, *WORDINGS) == {"lps": "albums", "hits": "songs"}


def test_users_join_and_separate_wordings(tmp_path):
    run_site(tmp_path, *WORDINGS)
    store = tmp_path / "store"
    struclick.join_wording("band:discografia", "recordings", separate=True, store=store)
    struclick.join_wording("band:hits", "coupons", store=store)
    assert run_site(tmp_path, *WORDINGS) == {"lps": "albums", "recordings": "albums", "hits": "songs"}
    assert read_wordings(tmp_path) == {"lps": {"discografia"}, "recordings": set(), "hits": {"coupons"}}
    with pytest.raises(StruclickError, match="neither joined"):
        struclick.join_wording("band:hits", "tunes", undo=True, store=store)


def test_a_withdrawn_topic_does_not_return_under_another_wording(tmp_path):
    run_site(tmp_path, *WORDINGS)
    struclick.withdraw("band:recordings", store=tmp_path / "store")
    assert run_site(tmp_path, *WORDINGS) == {"hits": "songs"}


def test_a_pinned_wording_names_the_topic_that_it_joins(tmp_path):
    store = tmp_path / "store"
    run_site(tmp_path, BARE_NAMES, Searchers("recordings", "albums"), Searchers("hits", "songs"))
    struclick.pin("band:hits", "tunes.example", "//ul[3]//a", store=store)
    struclick.join_wording("band:hits", "recordings", store=store)
    assert run_site(tmp_path, BARE_NAMES, Searchers("recordings", "albums"), Searchers("hits", "songs")) == {
        "hits": "related"
    }


def test_a_topic_can_be_requested_under_any_wording(tmp_path):
    run_site(tmp_path, *WORDINGS)
    options = HabitSite(*WORDINGS).write_inputs(tmp_path)
    (report,) = struclick.run(store=tmp_path / "store", topics="band:discografia", **options).topics
    assert (report.topic, report.funnel.trails, report.outcome) == ("band:lps", 172, "published")


class SiteWithSearchLinks(Site):
    def get_song_url(self, band, index):
        return f"{SITE}/search?q=track+{band.id}+{index}"


def test_links_to_a_search_are_learned_without_storing_the_clicked_queries(tmp_path):
    site = SiteWithSearchLinks()
    options = site.write_inputs(tmp_path)
    assert not any("track" in url for url in discover_topics(make_request(**options)).trails["clicked_url"].to_pylist())
    run_in_process(tmp_path, dispatch.execute_task, Store(str(tmp_path / "store")))
    assert_answers_match(
        [truth.build_export_row() for truth in site.build_truth()], read_export_rows(tmp_path / "store")
    )


def test_the_commands_show_and_change_wordings(tmp_path):
    run_site(tmp_path, *WORDINGS)

    def run_command(*arguments):
        command = [*COMMAND, *arguments, f"--store={tmp_path / 'store'}"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    assert "is not a wording of band:lps" in run_command("separate", "band:recordings", "discografia")
    output = run_command("topics", f"--trails={tmp_path / 'trails.csv'}", f"--entities={tmp_path / 'entities'}")
    assert "also: recordings\n" in output
    assert "band:discografia" in output
