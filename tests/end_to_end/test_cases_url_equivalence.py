"""Whole runs in which the trails spell a URL differently from the saved pages."""

from base64 import urlsafe_b64encode
from urllib.parse import quote

from benchmarks.product import run_and_export
from tests.support.web import SITE, Site, assert_answers_match


class EquivalenceCase(Site):
    """`get_song_url` and `get_band_url` give the saved URLs, and `log_click` and `log_result` those in the trails."""

    def log_click(self, band, url):
        return url

    def log_result(self, band, url):
        return url

    def build_trail(self, band, intent, click):
        is_song = any(click == self.get_song_url(band, index) for index in band.song_indices)
        result = self.log_result(band, self.get_band_url(band))
        return [f"{band.name} {intent}", result, self.log_click(band, click) if is_song else click]

    def test_answers_have_the_saved_urls_and_all_clicks(self, tmp_path):
        rows = run_and_export(tmp_path / "store", **self.write_inputs(tmp_path))
        assert_answers_match([truth.build_export_row() for truth in self.build_truth()], rows)
        items = [item for row in rows for item in row["items"]]
        expected_urls = {self.get_song_url(band, n) for band in self.generate_bands() for n in band.song_indices}
        assert {url for item in items for url in item["urls"]} == expected_urls
        assert sum(item["clicks"] for item in items) == 36


class TestLinksThroughARedirector(EquivalenceCase):
    def get_song_url(self, band, index):
        return f"{SITE}/out?pos={index}&to={quote(super().get_song_url(band, index), safe='')}"

    def log_click(self, band, url):
        return f"{SITE}/song/{url.rpartition('%2F')[2]}"


class TestTrailsThroughRedirectors(EquivalenceCase):
    def log_click(self, band, url):
        return f"https://clicks.example/c?u=a1{urlsafe_b64encode(url.encode()).decode().rstrip('=')}"

    def log_result(self, band, url):
        return f"https://search.example/url?q={quote(url, safe='')}&rank={band.id}"


class TestPerRequestParameterBesideAnId(EquivalenceCase):
    def get_band_url(self, band):
        return f"{SITE}/band.php?id={band.id}"

    def get_song_url(self, band, index):
        return f"{SITE}/song.php?id={band.id * 10 + index}&rid=crawl{band.id}"

    def log_click(self, band, url):
        return url.replace("crawl", "visit")

    def log_result(self, band, url):
        return f"{url}&search={band.id * 977}"


class TestClicksWithoutQueryAndFragment(EquivalenceCase):
    def get_song_url(self, band, index):
        return f"{super().get_song_url(band, index)}?from=artist&position={index}#player"

    def log_click(self, band, url):
        return url.partition("?")[0]


class TestLowercaseTrails(EquivalenceCase):
    def get_band_url(self, band):
        return f"{SITE}/Band/{band.name.replace(' ', '')}.aspx"

    def get_song_url(self, band, index):
        return f"{SITE}/Song.aspx?TrackID={band.id * 10 + index}"

    def log_click(self, band, url):
        return url.lower()

    log_result = log_click


class TestTrailsFromAnUnsavedLocaleAndSubdomain(EquivalenceCase):
    def log_click(self, band, url):
        return url.replace(SITE, "https://amp.tunes.example/pt-br")

    log_result = log_click


class TestClicksInUtf8OnALegacyPage(EquivalenceCase):
    words = "берег ветер город дождь звезда искра камень луна море небо огонь поле река сова туман утро"
    charset = "windows-1251"

    def get_song_url(self, band, index):
        return f"{SITE}/song?t={quote(band.songs[index], encoding=self.charset)}"

    def log_click(self, band, url):
        index = [self.get_song_url(band, index) for index in band.song_indices].index(url)
        return f"{SITE}/song?t={quote(band.songs[index])}"


class TestResultsAtTheCanonicalUrl(EquivalenceCase):
    """Each page is saved under two ids, and neither is its canonical URL."""

    def render_head(self, band):
        return f'{super().render_head(band)}<link href="/band/{band.slug}" rel="canonical">'

    def build_responses(self, band):
        page = self.render_page(band, self.render_songs(band))
        return [self.build_response(f"{SITE}/artist.php?id={start + band.id}", page) for start in (300, 7000)]


class TestArchiveReplayUrls(EquivalenceCase):
    def add_prefix(self, band, url):
        return f"https://archive.example/web/202603011200{band.id:02}/{url}"

    def get_song_url(self, band, index):
        return self.add_prefix(band, super().get_song_url(band, index))

    def get_href(self, band, index):
        return self.get_song_url(band, index).removeprefix("https://archive.example")

    def log_click(self, band, url):
        return url[url.index(SITE) :]

    def build_responses(self, band):
        url = self.add_prefix(band, self.get_band_url(band))
        return [self.build_response(url, self.render_page(band, self.render_songs(band)))]
