"""Whole runs on variants of links, item names and page URLs."""

from tests.support.web import SITE, Case, render_list


class TestBaseHref(Case):
    def render_head(self, band):
        return super().render_head(band) + '<base href="/song/">'

    def get_href(self, band, index):
        return f"{band.id}-{index}"


class TestBaseWithNoHref(Case):
    def render_head(self, band):
        return super().render_head(band) + '<base target="_blank">'


class TestHrefWithSpacesAndNoScheme(Case):
    def get_href(self, band, index):
        return f"\n  {self.get_song_url(band, index).removeprefix('https:')} "


class TestMalformedHref(Case):
    def render_songs(self, band):
        return render_list(['<a href="//[::1">Oops</a>', *self.render_links(band)])


class TestNonHttpLinks(Case):
    def render_songs(self, band):
        non_http_links = [
            '<a href="javascript:play()">Play all</a>',
            '<a href="mailto:a@tunes.example">Send</a>',
            "<a>Soon</a>",
        ]
        return render_list([*non_http_links, *self.render_links(band)])


class TestSongsAsFragments(Case):
    def get_song_url(self, band, index):
        return f"{self.get_band_url(band)}#track-{index}" if band.name else super().get_song_url(band, index)


class TestSongsOnAnotherSite(Case):
    def get_song_url(self, band, index):
        return f"https://player.example/watch?v={band.id}x{index}&list=tunes"


class TestImageLinks(Case):
    def render_link(self, band, index):
        return f'<a href="{self.get_href(band, index)}"><img src="/cover.png" alt="{band.songs[index]}"></a>'


class TestImageLinkBesideTextLink(Case):
    def render_link(self, band, index):
        image_link = f'<a href="{self.get_href(band, index)}"><img src="/cover.png" alt="Cover art"></a>'
        return f"{image_link} {super().render_link(band, index)}"


class TestNameInAriaLabel(Case):
    def render_link(self, band, index):
        return (
            f'<a href="{self.get_href(band, index)}" aria-label="{band.songs[index]}"><svg><path d="M0 0"/></svg></a>'
        )


class TestNameInTitle(Case):
    def render_link(self, band, index):
        return f'<a href="{self.get_href(band, index)}" title="{band.songs[index]}"><img src="/cover.png" alt=""></a>'


class TestPlayLinkBesideTheName(Case):
    def render_link(self, band, index):
        return f'<a href="{self.get_href(band, index)}">Play</a> {super().render_link(band, index)}'


class TestSimilarItemNames(Case):
    """Different songs that the paper's normal form would merge."""

    def generate_bands(self):
        return self.generate_bands_with_songs(["Alien", "Aliens", "Dune (1984)", "Dune (2021)", "Love Me", "Me Love"])


class TestNamesThatShareAStem(Case):
    def generate_bands(self):
        return self.generate_bands_with_songs(
            ["Run", "Running", "The Wall", "Wall", "Part I", "Part II", "Home", "Home (Live)"]
        )


class TestItemNamesWithSymbols(Case):
    def generate_bands(self):
        return self.generate_bands_with_songs(
            ["1999", "Rock & Roll", "<Untitled>", 'The "Blue" One', "=Sum", "夜の歌", "朝の歌"]
        )


class TestQueryStringUrls(Case):
    def get_band_url(self, band):
        return f"{SITE}/index.php?view=band&name={band.slug}"

    def get_song_url(self, band, index):
        return f"{SITE}/index.php?view=song&id={band.id}{index:02}"


class TestNumericIds(Case):
    def get_band_url(self, band):
        return f"{SITE}/b/{9000 + 37 * band.id}/"


class TestIdAndSlug(Case):
    def get_band_url(self, band):
        return f"{SITE}/artist/{9000 + 37 * band.id}-{band.slug}.html"


class TestDirectoriesByInitial(Case):
    def get_band_url(self, band):
        return f"{SITE}/bands/{band.slug[0]}/{band.slug}"


class TestEntityPagesAtSiteRoot(Case):
    def get_band_url(self, band):
        return f"{SITE}/{band.slug}"


class TestWholeCardIsTheLink(Case):
    def render_link(self, band, index):
        content = f"<h3>{band.songs[index]}</h3><p>3:{10 + index} · {index + 2}00 plays</p>"
        return f'<a href="{self.get_href(band, index)}">{content}</a>'


class TestSubdomainPerEntity(Case):
    def get_band_url(self, band):
        return f"https://{band.slug}.tunes.example/music"

    def get_href(self, band, index):
        return self.get_song_url(band, index)

    def simulate_clicks(self, band):
        return super().simulate_clicks(band)[:3]


class TestCardWithABadgeAndAPrice(Case):
    def render_link(self, band, index):
        badge = "<b>Sale!</b>" * (index % 2)
        content = f'{badge}<div class="product-title">{band.songs[index]}</div><span>${index}.99</span>'
        return f'<a href="{self.get_href(band, index)}">{content}</a>'


class TestCardWithAViewDetailsLink(Case):
    text = "View details"

    def render_link(self, band, index):
        link = f'<a href="{self.get_href(band, index)}">{self.text}</a>'
        return f'<div class="card"><h3>{band.songs[index]}</h3>{link}</div>'


class TestCardWithEmptyOverlayLink(TestCardWithAViewDetailsLink):
    text = ""
