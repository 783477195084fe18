"""Whole runs on variants of log formats and simulated click behaviour."""

import csv

from benchmarks.access_log import write_access_log
from benchmarks.files import Truth
from tests.support.web import SITE, Case


class TestTrackingParameters(Case):
    def build_trail(self, band, intent, click):
        result = f"{self.get_band_url(band)}?utm_source=search&gclid=a{band.id}"
        return [f"{band.name} {intent}", result, f"{click}?utm_medium=web"]


class TestSessionIds(Case):
    def build_trail(self, band, intent, click):
        session = f"{band.id:032X}"
        return [
            f"{band.name} {intent}",
            f"{self.get_band_url(band)};jsessionid={session}",
            f"{click}?PHPSESSID={session}",
        ]


class TestNonCanonicalUrls(Case):
    def build_trail(self, band, intent, click):
        result, click = (url.replace(SITE, "http://Tunes.example") for url in (self.get_band_url(band), click))
        return [f"  {intent.upper()}  {band.name.lower()} ", f"{result}#:~:text=tracks", click]


class TestSpreadsheetTrails(Case):
    encoding, delimiter = "utf-8-sig", ";"
    header_rows = (["Search trails, March", "", ""], ["", "", ""], ["Query", "Result URL", "Clicked URL"])

    def write_trails(self, path, rows):
        with path.open("w", newline="", encoding=self.encoding) as file:
            csv.writer(file, delimiter=self.delimiter).writerows([*self.header_rows, *rows, ["", "", ""]])


class TestUtf16SpreadsheetTrails(TestSpreadsheetTrails):
    encoding, delimiter, trails_file = "utf-16", "\t", "trails.txt"


class TestSeparatorLine(TestSpreadsheetTrails):
    def write_trails(self, path, rows):
        lines = ["sep=;", "query;result_url;clicked_url", *map(";".join, rows)]
        path.write_bytes("\r\n".join(lines).encode())


class TestAccessLog(Case):
    trails_file = "trails.log"

    def write_trails(self, path, rows):
        write_access_log(path, SITE, rows)


class TestAccessLogWithSearchesOnlyAsReferrers(TestAccessLog):
    def write_trails(self, path, rows):
        super().write_trails(path, rows)
        lines = path.read_text().splitlines()
        path.write_text("".join(f'{line} "-" rt=0.012\n' for line in lines if "GET /search" not in line))


class TestTwoWordingsOfOneList(Case):
    def build_trails(self):
        trails = super().build_trails()
        return trails + [[query.removesuffix("songs") + "greatest hits", *urls] for query, *urls in trails]


class TestIntentThatNamesAnotherList(Case):
    """Clicks outweigh a heading that repeats the intent."""

    def render_sections(self, band, songs):
        titles = ["Top tracks", "Albums", "Songs by other bands"]
        return dict(zip(titles, super().render_sections(band, songs).values(), strict=True))


class TestTwoListsForTwoIntents(Case):
    def get_album_urls(self, band):
        return {f"Record {band.id}{index}": [f"{SITE}/album/{band.id}-{index}"] for index in range(3)}

    def build_trails(self):
        clicked = [
            (band, urls[0]) for band in self.generate_bands()[5:15] for urls in self.get_album_urls(band).values()
        ]
        return super().build_trails() + [self.build_trail(band, "records", url) for band, url in clicked]

    def build_truth(self):
        return super().build_truth() + [
            Truth("band", "records", band.name, self.get_album_urls(band)) for band in self.generate_bands()
        ]


class TestIntentThatNoPageServes(Case):
    def build_trails(self):
        def list_page_links(band):
            songs = [self.get_song_url(band, index) for index in band.song_indices]
            others = [f"{SITE}/song/{100 + band.id}-{index}" for index in range(3)]
            albums = [f"{SITE}/album/{band.id}-{index}" for index in range(3)]
            return [f"{SITE}/", f"{SITE}/charts", *songs, *albums, *others]

        random_clicks = [
            (band, url) for band in self.generate_bands()[:18] for url in list_page_links(band)[band.id % 3 :: 3]
        ]
        return super().build_trails() + [self.build_trail(band, "tickets", url) for band, url in random_clicks]


class TestClicksOnlyOnFirstItems(Case):
    def simulate_clicks(self, band):
        return [self.get_song_url(band, index) for index in (0, 0, 0, 1)]


class TestRepeatedClicksOfOneVisitor(Case):
    def simulate_clicks(self, band):
        return super().simulate_clicks(band) + [f"{SITE}/album/0-1"] * 200 * (band.id == 0)


class TestLongListBesideShortListsWithNoiseClicks(Case):
    """Noise clicks go to the first link of the short lists, so that a link there is clicked as often as a song."""

    song_counts = (18, 22)

    def render_layout(self, band, main):
        return (
            super()
            .render_layout(band, main)
            .replace("</nav>", "".join(f'<a href="/m{index}">Menu {index}</a>' for index in range(12)) + "</nav>")
        )

    def simulate_clicks(self, band):
        songs = [self.get_song_url(band, index) for index in (0, 0, 1, 2, 3, 5, 8, 12, 17)]
        return [*songs, f"{SITE}/album/{band.id}-0", f"{SITE}/song/{100 + band.id}-0", f"{SITE}/charts"]


class TestTrailsFromTheMobileHost(Case):
    def build_trail(self, band, intent, click):
        return [cell.replace("//www.", "//m.") for cell in super().build_trail(band, intent, click)]
