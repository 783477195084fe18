"""Whole runs in which rows, pages or sites have few or no clicks."""

from dataclasses import replace

from tests.support.web import SITE, Band, Case, Site, render_list


class TestFirstRowsAreMarkedAndGetMostClicks(Case):
    def render_songs(self, band):
        return (
            "<ul>"
            + "".join(
                f'<li class="row{" hot" * (index < 3)}">{self.render_link(band, index)}</li>'
                for index in band.song_indices
            )
            + "</ul>"
        )

    def simulate_clicks(self, band):
        return [self.get_song_url(band, index) for index in (0, 0, 1, 2, *[3] * (band.id % 3 == 0))]


class TestUnlistedEntitiesHaveMinimalPages(Case):
    def render_main(self, band, songs):
        extra_sections = (
            '<figure class="hero"></figure><dl class="facts"><dt>Formed</dt></dl><p class="bio review">Story</p>'
        )
        return extra_sections + super().render_main(band, songs) if band.id < 20 else f"<h2>Top tracks</h2>{songs}"


class TestNewerPagesWrapTheirHeadings(Case):
    def render_main(self, band, songs):
        if band.id < 28:
            return super().render_main(band, songs)
        sections = self.render_sections(band, songs).items()
        return "".join(
            f"<section><header><h2>{title}</h2></header><div>{body}</div></section>" for title, body in sections
        )


class TestUnclickedSiteHasOnlyAlbumsAndSomeAreNamedLikeSongs(Case):
    def get_second_site_url(self, band):
        return f"https://records.example/a/{band.slug}"

    def build_responses(self, band):
        names = [band.songs[0], *(f"Long Player {band.id}{letter}" for letter in "abcd")]
        albums = render_list(f'<a href="/lp/{band.id}-{index}">{name}</a>' for index, name in enumerate(names))
        return [
            *super().build_responses(band),
            self.build_response(self.get_second_site_url(band), self.render_layout(band, f"<h2>Albums</h2>{albums}")),
        ]

    def build_trails(self):
        return super().build_trails() + [
            [f"{band.name} songs", self.get_second_site_url(band), ""] for band in self.generate_bands()[:14]
        ]


class TestSingleSoft404InAnotherLanguage(Case):
    def build_responses(self, band):
        soft_404 = Band(99, "Seite nicht gefunden", ["Hit One", "Hit Two"])
        missing = self.build_response(f"{SITE}/band/alte-band", self.render_page(soft_404, self.render_songs(soft_404)))
        return super().build_responses(band) + [missing] * (band.id == 5)


class TestEachSongHasAPageWithItsBandsList(Case):
    def get_band_url(self, band):
        return f"{SITE}/music/{band.slug}"

    def build_responses(self, band):
        songs = [Band(band.id, f"{band.name} - {song}", band.songs) for song in band.songs[:3]]
        pages = (
            self.build_response(f"{SITE}/music/{song.slug}", self.render_page(song, self.render_songs(band)))
            for song in songs
        )
        return [*Site.build_responses(self, band), *pages]


class TestUnlistedNamesakesWhoseUrlsDropAnAccent(Case):
    def generate_bands(self):
        return [replace(band, name="Élan") if band.id > 37 else band for band in super().generate_bands()]

    def get_band_url(self, band):
        return f"{SITE}/band/elan_{band.id}" if band.id > 37 else super().get_band_url(band)
