"""Whole runs on variants of list markup. Each must give no wrong or missing item."""

import hashlib
from dataclasses import replace

from tests.support.web import SITE, Case, render_list


class TestPlainList(Case):
    pass


class TestStripedRows(Case):
    def get_row_class(self, band, index):
        return ("odd", "even")[index % 2]

    def render_songs(self, band):
        rows = (
            f'<li class="{self.get_row_class(band, index)}">{self.render_link(band, index)}</li>'
            for index in band.song_indices
        )
        return f"<ul>{''.join(rows)}</ul>"


class TestNumberedRows(TestStripedRows):
    def get_row_class(self, band, index):
        return f"row row-{index + 1}" + " first" * (index == 0) + " last" * (index == band.song_indices[-1])


class TestRowsWithStateClass(TestStripedRows):
    """Every clicked song happens to be playable."""

    def get_row_class(self, band, index):
        return "track unavailable" if band.id >= 12 and index == 2 else "track playable"


class TestHashedClasses(TestStripedRows):
    """The site was deployed again during the crawl, after the clicked pages were saved."""

    def get_row_class(self, band, index):
        return "Track_row__" + ("x7Kq2" if band.id < 25 else "b9Zt4")


class TestStyledComponents(Case):
    def render_main(self, band, songs):
        def make_class_names(title):
            digest = hashlib.sha256(f"{title}{band.id < 25}".encode()).hexdigest()
            return f"sc-{digest[:6]}-0 css-{digest[6:13]}"

        sections = self.render_sections(band, songs).items()
        return "".join(
            f'<div class="{make_class_names(title)}"><h2>{title}</h2>{body}</div>' for title, body in sections
        )


class TestEntityIdInAttributes(Case):
    def render_songs(self, band):
        return f'<div id="tracks-{band.id}" class="post-{band.id} tracks">{super().render_songs(band)}</div>'


class TestFeaturedItem(Case):
    def render_songs(self, band):
        lead, *rest = self.render_links(band)
        return f'<div class="hero"><p>{lead}</p></div>{render_list(rest)}'


class TestFeaturedItemInBold(Case):
    def render_link(self, band, index):
        return super().render_link(band, index) if index else f"<strong>{super().render_link(band, index)}</strong>"


class TestCollapsedItems(Case):
    def render_songs(self, band):
        links = self.render_links(band)
        return f"{render_list(links[:3])}<details><summary>Show more</summary>{render_list(links[3:])}</details>"


class TestListInTwoColumns(Case):
    def render_songs(self, band):
        links = self.render_links(band)
        return f'<div class="left">{render_list(links[:2])}</div><div class="right">{render_list(links[2:])}</div>'


class TestListUnderSubheadings(Case):
    def render_songs(self, band):
        links, year = self.render_links(band), 1980 + band.id
        return f"<h3>{year}</h3>{render_list(links[:2])}<h3>{year + 3}</h3>{render_list(links[2:])}"


class TestHeadingWithNameAndCount(Case):
    def render_sections(self, band, songs):
        _, *others = super().render_sections(band, songs).items()
        return dict([(f"Tracks by {band.name} ({len(band.songs)})", songs), *others])


class TestSectionsInAnyOrder(Case):
    def render_sections(self, band, songs):
        sections, rotation = list(super().render_sections(band, songs).items()), band.id % 3
        return dict(sections[rotation:] + sections[:rotation])


class TestDivHeadings(TestSectionsInAnyOrder):
    def render_main(self, band, songs):
        sections = self.render_sections(band, songs).items()
        return "".join(f'<div class="box"><div class="title">{title}</div>{body}</div>' for title, body in sections)


class TestListsWithNoHeadings(Case):
    def render_main(self, band, songs):
        return "".join(self.render_sections(band, songs).values())


class TestDefinitionList(Case):
    def render_main(self, band, songs):
        lists = {
            "Tracks": self.render_links(band),
            "Albums": self.render_album_links(band),
            "Covers": self.render_related_links(band),
        }
        groups = [f"<dt>{term}</dt>" + "".join(f"<dd>{link}</dd>" for link in links) for term, links in lists.items()]
        return f"<dl>{''.join(groups[:: -1 if band.id % 2 else 1])}</dl>"


class TestInlineLabels(Case):
    def render_main(self, band, songs):
        lists = {
            "Tracks": self.render_links(band),
            "Albums": self.render_album_links(band),
            "Covers": self.render_related_links(band),
        }
        return "<p>" + "<br>".join(f"<b>{label}:</b> {', '.join(links)}" for label, links in lists.items()) + "</p>"


class TestTabs(Case):
    def render_main(self, band, songs):
        sections = self.render_sections(band, songs)
        tabs = render_list(f'<a role="tab" href="#{title.split()[0]}">{title}</a>' for title in sections)
        return tabs + "".join(
            f'<div class="pane" id="{title.split()[0]}">{body}</div>' for title, body in sections.items()
        )


class TestTableColumns(Case):
    """The other column links to songs too."""

    def render_songs(self, band):
        rows = (
            f"<tr><td>{index + 1}</td><td>{link}</td><td>{self.render_related_links(band)[index % 3]}</td></tr>"
            for index, link in enumerate(self.render_links(band))
        )
        return f"<table><tr><th>No.</th><th>Title</th><th>Samples</th></tr>{''.join(rows)}</table>"


class TestCardsWithABuyLink(Case):
    def render_songs(self, band):
        return "".join(
            f'<div class="card">{self.render_link(band, index)} <a href="/buy/{band.id}-{index}">Buy</a></div>'
            for index in band.song_indices
        )

    def simulate_clicks(self, band):
        return super().simulate_clicks(band) + [f"{SITE}/buy/{band.id}-0"] * (band.id % 3 == 0)


class TestTrailingSeeAllLink(Case):
    def render_songs(self, band):
        return render_list([*self.render_links(band), '<a href="/charts/all">See all</a>'])


class TestUnclosedTags(Case):
    def render_page(self, band, songs):
        return super().render_page(band, songs).replace("<main>", "<font size=2>" * 400 + "<main>")


class TestUnclosedRows(Case):
    def render_songs(self, band):
        return "<div>" + "".join(f"<div class=row>{link}" for link in self.render_links(band)) + "</div>"


class TestUpperCaseAndOptionalEndTags(Case):
    def render_songs(self, band):
        rows = (f"<LI><A HREF={self.get_href(band, index)}>{band.songs[index]}</A>\r\n" for index in band.song_indices)
        return f"<UL>{''.join(rows)}</UL>"


class TestUtilityClasses(Case):
    def render_main(self, band, songs):
        box = "class=\"mt-4 md:w-1/2 [&>a]:underline before:content-['*']\""
        sections = self.render_sections(band, songs).items()
        return "".join(f"<div {box}><div><h2>{title}</h2></div><div>{body}</div></div>" for title, body in sections)


class TestListsDistinguishedByDataAttribute(TestSectionsInAnyOrder):
    def render_main(self, band, songs):
        sections = self.render_sections(band, songs).items()
        return "".join(f'<div data-testid="{title.split()[0].lower()}">{body}</div>' for title, body in sections)


class TestHeadingInTheSingular(Case):
    """Only unclicked bands have a single song."""

    def generate_bands(self):
        return [replace(band, songs=band.songs[:1]) if band.id > 33 else band for band in super().generate_bands()]

    def render_sections(self, band, songs):
        _, *others = super().render_sections(band, songs).items()
        return dict([("Track" + "s" * (len(band.songs) > 1), songs), *others])


class TestSingleItemWithoutListElement(Case):
    def generate_bands(self):
        return [replace(band, songs=band.songs[:1]) if band.id % 5 == 4 else band for band in super().generate_bands()]

    def render_songs(self, band):
        return super().render_songs(band) if band.songs[1:] else self.render_link(band, 0)


class TestFootnotesAndEditLinks(Case):
    def render_songs(self, band):
        note = '<sup><a href="#note-{0}">[{0}]</a></sup>'
        links = (link + note.format(index) * (index % 3 == 1) for index, link in enumerate(self.render_links(band)))
        return f'<span><a href="?edit=1">edit</a></span>{render_list(links)}'


class TestAdvertisementRow(Case):
    def render_songs(self, band):
        advert = '<li class="ad"><a rel="sponsored" href="https://ads.example/c?id=7">Cheap headphones</a></li>'
        return super().render_songs(band).replace("</li>", f"</li>{advert}", 1)


class TestListRepeatedForSmallScreens(Case):
    def render_songs(self, band):
        short_list = render_list(self.render_links(band)[:3])
        return f'<div class="wide">{super().render_songs(band)}</div><div class="narrow">{short_list}</div>'


class TestRowsWithTypeColumn(Case):
    """One table mixes its own songs with other bands' songs."""

    def render_main(self, band, songs):
        rows = [(link, "Single") for link in self.render_links(band)] + [
            (link, "Cover") for link in self.render_related_links(band)
        ]
        cells = (f"<tr><td>{link}</td><td>{kind}</td></tr>" for link, kind in sorted(rows, key=lambda row: row[0][-6]))
        return f"<table>{''.join(cells)}</table>"


class TestAlphabeticClassHashes(TestStripedRows):
    def get_row_class(self, band, index):
        return "sc-bdVaJa iHZvIS" if band.id < 25 else "sc-gzVnrw kTqWxe"


class TestListWithMostOfThePageLinks(Case):
    """Three quarters of the links are songs, and so are all the clicks but a few."""

    song_counts = (22, 26)

    def simulate_clicks(self, band):
        return super().simulate_clicks(band) + [self.get_song_url(band, index) for index in (0, 1, 2, 5, 9)]


class TestFeaturedItemAboveHeading(Case):
    def render_main(self, band, songs):
        lead, *rest = self.render_links(band)
        return f"<figure><figcaption>{lead}</figcaption></figure>" + super().render_main(band, render_list(rest))
