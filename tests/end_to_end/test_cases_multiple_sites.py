"""Whole runs on two sites with different URLs and markup, whose lists must be merged."""

from dataclasses import replace

from tests.support.web import Case, Site

SECOND_SITE = "https://records.example"


class SecondSite(Site):
    def get_band_url(self, band):
        return f"{SECOND_SITE}/act/{700 + band.id}"

    def get_song_url(self, band, index):
        return f"{SECOND_SITE}/t/{band.id}x{index}"

    def render_head(self, band):
        return f"<title>Records - {band.name}</title>"

    def render_main(self, band, songs):
        lists = {
            "Releases": self.render_album_links(band),
            "Played": self.render_links(band),
            "Covered": self.render_related_links(band),
        }
        rows = (f"<tr><th>{label}</th><td>{' / '.join(links)}</td></tr>" for label, links in lists.items())
        return f"<table>{''.join(rows)}</table>"

    def simulate_clicks(self, band):
        return super().simulate_clicks(band)[:3]


class TestTwoSites(Case):
    second_site = SecondSite()

    def get_second_site_band(self, band):
        """Return `band` as the second site spells it."""
        return band

    def build_responses(self, band):
        return super().build_responses(band) + self.second_site.build_responses(self.get_second_site_band(band))

    def simulate_second_site_clicks(self, band):
        return self.second_site.simulate_clicks(band)

    def build_trails(self):
        return super().build_trails() + [
            [f"{band.name} songs", self.second_site.get_band_url(band), click]
            for band in self.generate_bands()[6:18]
            for click in self.simulate_second_site_clicks(band)
        ]

    def build_truth(self):
        answers = super().build_truth()
        for band, answer in zip(self.generate_bands(), answers, strict=True):
            for index, name in enumerate(band.songs):
                answer.items[name].append(self.second_site.get_song_url(band, index))
        return answers


class TestNoClicksOnTheSecondSite(TestTwoSites):
    def simulate_second_site_clicks(self, band):
        return ["", ""]


class TestOnlyNoiseClicksOnTheSecondSite(TestTwoSites):
    def simulate_second_site_clicks(self, band):
        return ["", f"{SECOND_SITE}/album/{band.id}-0" if band.id in (7, 9) else ""]


class TestNamesInCapitals(TestNoClicksOnTheSecondSite):
    def get_second_site_band(self, band):
        return replace(band, name=band.name.upper(), songs=[song.upper() for song in band.songs])


class TestNamesWithAQualifier(TestNoClicksOnTheSecondSite):
    def get_second_site_band(self, band):
        songs = [f"{song} ({1970 + index})" for index, song in enumerate(band.songs)]
        return replace(band, name=f"{band.name} (band)", songs=songs)


class TestNamesakesOnBothSites(TestTwoSites):
    """Only shared songs can match the namesakes across sites."""

    def generate_bands(self):
        bands = super().generate_bands()
        return [*bands[:38], replace(bands[38], name=bands[8].name), replace(bands[39], name=bands[30].name)]

    def get_band_url(self, band):
        return f"{super().get_band_url(band)}-{99 - band.id}"
