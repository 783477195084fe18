"""Whole runs on pagination, soft 404s, redirects, namesakes and character sets."""

from dataclasses import replace

from benchmarks.files import Response
from tests.support.web import SITE, Band, Case, render_list

SOFT_404 = Band(99, "Page not found", ["Popular One", "Popular Two", "Popular Three"])


class TestNextPage(Case):
    """No clicked band has a second page."""

    def get_page_size(self, band):
        return 99 if band.id < 12 else 3

    def get_page_url(self, band, number):
        return self.get_band_url(band) + f"?page={number}" * (number > 1)

    def render_pager(self, band, number, last):
        return f'<p><a rel="next" href="{self.get_page_url(band, number + 1)}">More</a></p>' * (number < last)

    def build_responses(self, band):
        links, size = self.render_links(band), self.get_page_size(band)
        parts = [render_list(links[start : start + size]) for start in range(0, len(links), size)]
        return [
            self.build_response(
                self.get_page_url(band, number),
                self.render_page(band, part + self.render_pager(band, number, len(parts))),
            )
            for number, part in enumerate(parts, 1)
        ]


class TestNextPageInThePath(TestNextPage):
    def get_page_url(self, band, number):
        return self.get_band_url(band) + f"/page/{number}" * (number > 1)

    def render_pager(self, band, number, last):
        return f'<p><a href="{self.get_page_url(band, number + 1)}">Next »</a></p>' * (number < last)


class TestNumberedPages(TestNextPage):
    def render_pager(self, band, number, last):
        links = (
            f'<a href="{self.get_page_url(band, index)}">{index}</a>' if index != number else index
            for index in range(1, last + 1)
        )
        return render_list(links).replace("<ul>", '<ul class="pagination">') * (last > 1)


class TestNextPageByOffset(TestNextPage):
    """Every band has several pages, and searchers click on the first."""

    song_counts = (7, 14)

    def get_page_size(self, band):
        return 5

    def get_page_url(self, band, number):
        return self.get_band_url(band) + f"?start={5 * (number - 1)}" * (number > 1)

    def render_pager(self, band, number, last):
        return f'<a class="next" href="{self.get_page_url(band, number + 1)}">›</a>' * (number < last)

    def simulate_clicks(self, band):
        return super().simulate_clicks(replace(band, songs=band.songs[:5]))


class TestNextLinkToAnotherEntity(Case):
    def render_songs(self, band):
        next_band = self.generate_bands()[(band.id + 1) % 40]
        return f'{super().render_songs(band)}<p><a rel="next" href="{self.get_band_url(next_band)}">Next</a></p>'


class TestSoft404Pages(Case):
    """Pages of removed bands have status 200 and identical suggestions."""

    def build_extra_response(self, number):
        return self.build_response(
            f"{SITE}/band/gone-{number}", self.render_page(SOFT_404, self.render_songs(SOFT_404))
        )

    def build_responses(self, band):
        return super().build_responses(band) + [self.build_extra_response(band.id)] * (band.id % 5 == 0)


class TestSoft404PagesThatEchoTheUrl(TestSoft404Pages):
    def build_extra_response(self, number):
        soft_404 = replace(SOFT_404, name=f"No results for gone-{number}")
        return self.build_response(
            f"{SITE}/band/gone-{number}", self.render_page(soft_404, self.render_songs(soft_404))
        )


class TestErrorStatus(TestSoft404Pages):
    def build_extra_response(self, number):
        gone = Band(200 + number, f"Gone {number}", ["Old One", "Old Two"])
        return self.build_response(
            self.get_band_url(gone), self.render_page(gone, self.render_songs(gone)), "404 Not Found"
        )


class TestIndexPagesAtEntityUrls(TestSoft404Pages):
    def build_extra_response(self, number):
        chart = Band(200 + number, f"Best of {1980 + number}", [f"Hit {number}{index}" for index in range(5)])
        text = self.render_layout(chart, f"<h2>Top tracks</h2>{self.render_songs(chart)}")
        return self.build_response(self.get_band_url(chart), text.replace(" | Tunes", " - yearly charts"))


class TestSubpagesOfABand(Case):
    def build_responses(self, band):
        text = self.render_layout(band, f"<h2>Heard on tour</h2>{render_list(self.render_related_links(band))}")
        return [*super().build_responses(band), self.build_response(f"{self.get_band_url(band)}/tour", text)]


class TestTheSamePageAtSeveralUrls(Case):
    def build_responses(self, band):
        (page,) = super().build_responses(band)
        return [page, *(page._replace(url=page.url + suffix) for suffix in ("/", "?sort=name"))]


class TestBandsWithNoSongs(Case):
    """On their pages, the first list is the albums."""

    def generate_bands(self):
        return [replace(band, songs=[]) if band.id % 7 == 6 else band for band in super().generate_bands()]

    def render_songs(self, band):
        return super().render_songs(band) if band.songs else ""


class TestEmptySection(TestBandsWithNoSongs):
    """Unvisited pages have the heading without a list."""

    def generate_bands(self):
        return [replace(band, songs=[]) if band.id in (15, 22, 31) else band for band in Case.generate_bands(self)]

    def render_songs(self, band):
        return super().render_songs(band) or "<p>Nothing yet.</p>"


class TestNamesakes(Case):
    def generate_bands(self):
        bands = super().generate_bands()
        return [*bands[:38], replace(bands[38], name=bands[3].name), replace(bands[39], name=bands[30].name)]

    def get_band_url(self, band):
        return f"{SITE}/band/{band.id}/{band.slug}"


class TestNamesakesWithAQualifier(Case):
    def generate_bands(self):
        bands = super().generate_bands()
        return [*bands[:39], replace(bands[39], name=f"{bands[3].name} (Irish band)")]


class TestTitleWithoutTheName(Case):
    def render_head(self, band):
        return "<title>Tunes: music for everyone</title>"


class TestTitleWithACount(Case):
    def render_head(self, band):
        return f"<title>{band.name}: {len(band.songs)} tracks since {1980 + band.id} | Tunes</title>"


class TestRedirect(Case):
    def build_trail(self, band, intent, click):
        return [f"{band.name} {intent}", f"{SITE}/go/b/{band.id}", click]

    def get_href(self, band, index):
        return f"../song/{band.id}-{index}"

    def get_redirects(self, band):
        return {f"{SITE}/go/b/{band.id}": self.get_band_url(band)}

    def build_responses(self, band):
        redirects = [
            Response(old, b"", "301 Moved", f"Location: {new}") for old, new in self.get_redirects(band).items()
        ]
        return redirects + super().build_responses(band)


class TestChainOfRelativeRedirects(TestRedirect):
    def get_redirects(self, band):
        return {f"{SITE}/go/b/{band.id}": f"../../old/{band.slug}", f"{SITE}/old/{band.slug}": f"/band/{band.slug}"}


class TestLegacyCharset(Case):
    words = "берег ветер город дождь звезда искра камень луна море небо огонь поле река сова туман утро"
    charset = "windows-1251"


class TestCharsetOnlyInHttpHeader(Case):
    words = "été forêt île château rivière lumière étoile rêve marée côte fenêtre océan vallée flûte crème noël"
    charset = "iso-8859-1"
    content_type = "text/html; charset=ISO-8859-1"

    def render_head(self, band):
        return f"<title>{band.name} | Tunes</title>"


class TestShiftJis(Case):
    words = "青空 夕日 海風 山道 星屑 月夜 花火 雪国 川辺 森林 朝露 雷鳴 砂丘 灯台 桜色 虹橋"
    charset = "shift_jis"


class TestSoft404PagesWithVaryingSuggestions(TestSoft404Pages):
    def build_extra_response(self, number):
        soft_404 = Band(200 + number, "Sorry, nothing here", [f"Hit {number}{index}" for index in range(4)])
        return self.build_response(
            f"{SITE}/band/gone-{number}", self.render_page(soft_404, self.render_songs(soft_404))
        )
