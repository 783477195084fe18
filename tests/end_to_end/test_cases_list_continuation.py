"""Whole runs on lists that continue on another saved page, and on links that only appear to continue one."""

from dataclasses import replace

from tests.support.web import SITE, Band, Case, render_list


class PreviewCase(Case):
    """A band's page has its first three songs and a link, which the clicks on all other songs go to."""

    def get_more_url(self, band):
        return f"{self.get_band_url(band)}/songs"

    def render_preview(self, band):
        return render_list(self.render_links(band)[:3]) + f'<p><a href="{self.get_more_url(band)}">Alle Titel</a></p>'

    def render_more(self, band):
        rows = "".join(f"<tr><td>{link}</td></tr>" for link in self.render_links(band))
        related = render_list(self.render_related_links(band))
        return self.render_layout(band, f"<h2>Titel</h2><table>{rows}</table><h2>Fans also like</h2>{related}")

    def build_responses(self, band):
        return [
            self.build_response(self.get_band_url(band), self.render_page(band, self.render_preview(band))),
            self.build_response(self.get_more_url(band), self.render_more(band)),
        ]

    def simulate_clicks(self, band):
        hidden_urls = [self.get_song_url(band, index) for index in band.song_indices[3:]]
        return [self.get_more_url(band) if url in hidden_urls else url for url in super().simulate_clicks(band)]


class TestFullListBelowTheEntityUrl(PreviewCase):
    def simulate_clicks(self, band):
        return super().simulate_clicks(band) + [self.get_more_url(band)] * 3


class TestFullListAtAnUnrelatedUrl(PreviewCase):
    """The link precedes the list, and the page's title extends the band's name."""

    def get_more_url(self, band):
        return f"{SITE}/tracklist.php?artist={900 + band.id}"

    def render_preview(self, band):
        return f'<a href="{self.get_more_url(band)}">Tout voir</a>{render_list(self.render_links(band)[:3])}'

    def render_more(self, band):
        return super().render_more(replace(band, name=f"Les titres de {band.name}"))


class TestFragmentBehindAButton(PreviewCase):
    def get_more_url(self, band, offset=3):
        return f"{SITE}/ajax/rows?artist={band.id}&offset={offset}"

    def render_button(self, band, offset):
        return f'<button data-url="{self.get_more_url(band, offset)}">もっと</button>' * (offset < len(band.songs))

    def render_preview(self, band):
        return render_list(self.render_links(band)[:3]) + self.render_button(band, 3)

    def build_responses(self, band):
        rows = [f"<li>{link}</li>" for link in self.render_links(band)]
        return super().build_responses(band)[:1] + [
            self.build_response(
                self.get_more_url(band, offset),
                "".join(rows[offset : offset + 3]) + self.render_button(band, offset + 3),
            )
            for offset in range(3, len(rows), 3)
        ]


class TestNextPageOnAnotherPathWithoutHeading(PreviewCase):
    def get_more_url(self, band):
        return f"{self.get_band_url(band)}/tracks?seite=2"

    def render_more(self, band):
        related = render_list(self.render_related_links(Band(50 + band.id, "", [])))
        return self.render_layout(band, f"{render_list(self.render_links(band)[3:])}<h2>Fans also like</h2>{related}")


class TestAdjacentLinkToAnotherList(PreviewCase):
    """The linked page has the same template, but its list is not the band's songs."""

    song_counts = (3, 3)

    def get_more_url(self, band):
        return f"{self.get_band_url(band)}?tab=covers"

    def render_more(self, band):
        covers = self.render_songs(replace(band, id=200 + band.id, songs=["Cover One", "Cover Two"]))
        return self.render_layout(band, f"<h2>Covers by fans</h2>{covers}")


class TestListInAFrame(Case):
    def build_responses(self, band):
        frame_url = f"{SITE}/embed/{band.id}/list"
        frame = f'<!doctype html><base href="/song/">{self.render_songs(band).replace("/song/", "")}'
        page = self.render_page(band, f'<iframe src="{frame_url}"></iframe>')
        return [self.build_response(self.get_band_url(band), page), self.build_response(frame_url, frame)]
