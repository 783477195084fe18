"""Whole runs on sites whose lists have foreign rows, or whose pages have several layouts."""

from tests.support.web import Band, Case, render_list


class TestDecoysAdvertisementsAndPlaceholders(Case):
    def render_songs(self, band):
        rows = [f"<li>{link}</li>" for link in self.render_links(band)]
        rows.insert(1, f'<li hidden><a href="/song/{band.id}-97">Decoy {band.id}</a></li>')
        if band.id % 3 == 0:
            rows.insert(2, f'<li><a rel="nofollow sponsored" href="/song/{band.id}-98">Paid {band.id}</a></li>')
        return f'<ul>{"".join(rows)}<li><a href="/song/{{{{ song.id }}}}">{{{{ song.title }}}}</a></li></ul>'


class TestCollapsedRowsThatNobodyClicks(Case):
    def render_songs(self, band):
        links = enumerate(self.render_links(band))
        return f"<ul>{''.join(f'<li{" hidden" * (index > 2)}>{link}</li>' for index, link in links)}</ul>"

    def simulate_clicks(self, band):
        return [self.get_song_url(band, index) for index in (0, 1, 2)]


class TestColumnAfterARowspan(Case):
    def render_songs(self, band):
        rows = "<tr><th>Year</th><th>Title</th><th>Samples</th></tr>"
        for index, link in enumerate(self.render_links(band)):
            year = f'<td rowspan="2">{2001 + index}</td>' * (index % 2 == 0)
            rows += (
                f'<tr>{year}<td>{link}</td><td><a href="/song/{band.id}-9{index}">Sample {band.id}{index}</a></td></tr>'
            )
        return f"<table>{rows}</table>"


class TestTabsBoundByAria(Case):
    tab = '<button id="tab-{0}">{1}</button>'
    panel = '<div id="panel-{0}" aria-labelledby="tab-{0}">{1}</div>'

    def render_main(self, band, songs):
        sections = list(self.render_sections(band, songs).items())
        sections = list(enumerate(sections[band.id % 3 :] + sections[: band.id % 3]))
        tabs = render_list(self.tab.format(index, title) for index, (title, _) in sections)
        return tabs + "".join(self.panel.format(index, body) for index, (_, body) in sections)


class TestTabsBoundByFragment(TestTabsBoundByAria):
    tab = '<a href="#panel-{0}">{1}</a>'
    panel = '<div id="panel-{0}">{1}</div>'


class TestListsDistinguishedByQueryParameter(Case):
    def get_song_url(self, band, index):
        return f"https://www.tunes.example/item?id={band.id}-{index}&kind={'own' if band.id < 100 else 'cover'}"

    def render_main(self, band, songs):
        return render_list(sorted(self.render_links(band) + self.render_related_links(band), key=lambda link: link[-7]))


class TestEditLinksMissingOnProtectedPages(Case):
    def render_page(self, band, songs):
        edit_link = '<span>[<a href="?action=edit">bearbeiten</a>]</span>' * (band.id < 35)
        return super().render_page(band, songs).replace("</h2>", f"{edit_link}</h2>")


class TestRedesignedPages(Case):
    """Some unclicked pages have another list layout, and others another title format."""

    def render_head(self, band):
        return super().render_head(band) if band.id < 28 else f"<title>Tunes - {band.name}</title>"

    def render_page(self, band, songs):
        if band.id < 12 or band.id % 4:
            return super().render_page(band, songs)
        tiles = "".join(f"<div>{link}</div>" for link in self.render_links(band))
        section = f"<section><header><h3>Top tracks</h3></header><div>{tiles}</div></section>"
        return super().render_page(band, "@").replace("<h2>Top tracks</h2>@", section)


class TestIndexPagesWithTheEntityTemplate(Case):
    index_pages = tuple(Band(500 + index, name, ["One", "Two"]) for index, name in enumerate(["Trending", "Fresh"]))

    def render_layout(self, band, main):
        menu = "".join(f'<a href="/band/{page.slug}">{page.name}</a>' for page in self.index_pages)
        # These entities are unlisted and on every page too.
        featured = render_list(f'<a href="/band/{other.slug}">{other.name}</a>' for other in self.generate_bands()[-2:])
        return super().render_layout(band, main).replace("</nav>", f"{menu}</nav><aside>{featured}</aside>")

    def build_responses(self, band):
        pages = [band, *self.index_pages * (band.id == 0)]
        return [response for page in pages for response in Case.build_responses(self, page)]


class TestRowsThatOnlyTheirLabelMarksAsForeign(Case):
    def render_songs(self, band):
        links = self.render_links(band)
        links.insert(1 + band.id % 3, f'<a href="/song/{band.id}-97">{band.name} Mix</a> <small>Anzeige</small>')
        return render_list(links)
