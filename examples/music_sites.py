"""Three invented music sites, each with its own URLs and markup."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from html import escape


@dataclass
class Band:
    index: int
    name: str
    genre: str
    lists: dict[str, list[str]]
    """Intent -> the names of its items."""
    namesake: bool = False

    @property
    def facts(self) -> dict[str, str]:
        return {"formed": str(1978 + self.index * 17 % 41), "listeners": f"{1200 + self.index * 7919 % 90_000:,}"}


def make_slug(name: str, space: str = "-") -> str:
    return name.lower().replace("'", "").replace(" ", space)


class Site(ABC):
    root: str
    title: str
    menu: tuple[str, ...]

    @abstractmethod
    def make_band_path(self, band: Band) -> str: ...

    @abstractmethod
    def make_item_path(self, band: Band, intent: str, name: str) -> str: ...

    @abstractmethod
    def render_body(self, band: Band, similar: list[Band]) -> str: ...

    def get_heading(self, band: Band) -> str:
        return band.name

    def render_item_links(self, band: Band, intent: str) -> list[str]:
        return [render_link(self.make_item_path(band, intent, name), name) for name in band.lists[intent]]

    def render_band_links(self, bands: list[Band]) -> list[str]:
        return [render_link(self.make_band_path(band), self.get_heading(band)) for band in bands]

    def render_page(self, heading: str, body: str) -> str:
        menu = " ".join(render_link(f"/{make_slug(entry)}", entry) for entry in self.menu)
        return (
            f'<!doctype html>\n<html lang="en">\n<head><meta charset="utf-8">'
            f"<title>{escape(self.title.format(heading))}</title></head>\n"
            f"<body>\n<nav>{menu}</nav>\n<main>\n<h1>{escape(heading)}</h1>\n{body}\n</main>\n"
            f"<footer>{render_link('/about', 'About this invented site')}</footer>\n</body>\n</html>\n"
        )


def render_link(path: str, text: str) -> str:
    return f'<a href="{escape(path)}">{escape(text)}</a>'


def render_list(links: list[str]) -> str:
    return "<ul>" + "".join(f"<li>{entry}</li>" for entry in links) + "</ul>"


class Tunes(Site):
    """Three lists with the same markup: only the heading above tells them apart."""

    root = "https://www.tunes.example"
    title = "{} | Tunes"
    menu = ("Charts", "New releases", "Radio")

    def make_band_path(self, band: Band) -> str:
        return f"/band/{make_slug(band.name)}" + (f"-{band.index}" if band.namesake else "")

    def make_item_path(self, band: Band, intent: str, name: str) -> str:
        return f"/{'track' if intent == 'songs' else 'release'}/{band.index}-{make_slug(name)}"

    def render_body(self, band: Band, similar: list[Band]) -> str:
        sections = {
            "Top tracks": self.render_item_links(band, "songs"),
            "Discography": self.render_item_links(band, "albums"),
            "Fans also like": self.render_band_links(similar),
        }
        facts = "".join(f"<b>{label.title()}:</b> {text}<br>" for label, text in band.facts.items())
        lists = (f"<h2>{heading}</h2>\n{render_list(links)}" for heading, links in sections.items() if links)
        return "\n".join([f"<p>{facts}</p>", *lists])


class RecordShop(Site):
    """Numeric ids in the query string, a striped table, and a second link beside every item."""

    root = "https://recordshop.example"
    title = "Buy music by {} - Record Shop"
    menu = ("Offers", "Gift cards", "Basket")

    def make_band_path(self, band: Band) -> str:
        return f"/artist.php?id={4100 + 7 * band.index}"

    def make_item_path(self, band: Band, intent: str, name: str) -> str:
        return f"/product.php?sku={intent[0].upper()}{band.index:02}{band.lists[intent].index(name):02}"

    def render_body(self, band: Band, similar: list[Band]) -> str:
        cards = "".join(
            f'<div class="card"><h3>{album}</h3>'
            f"<p>{render_link(f'/basket?add=A{band.index}-{n}', 'Add to basket')}</p></div>"
            for n, album in enumerate(self.render_item_links(band, "albums"))
        )
        rows = "".join(
            f'<tr class="{("odd", "even")[n % 2]}"><td>{n + 1}</td><td>{song}</td>'
            f"<td>{render_link(f'/basket?add=S{band.index}-{n}', 'Buy')}</td></tr>"
            for n, song in enumerate(self.render_item_links(band, "songs"))
        )
        return (
            f'<div class="shelf">{cards}</div>\n'
            f'<table class="downloads"><tr><th>No.</th><th>Title</th><th>MP3</th></tr>{rows}</table>\n'
            f"<aside>Customers also bought {', '.join(self.render_band_links(similar))}</aside>"
        )


class Bandbook(Site):
    """An encyclopedia: every URL has one shape, and a row's label says which list it holds."""

    root = "https://bandbook.example"
    title = "{} – Bandbook"
    menu = ("Contents", "Recent changes")

    def get_heading(self, band: Band) -> str:
        return f"{band.name} ({band.genre} band)" if band.namesake else band.name

    def make_band_path(self, band: Band) -> str:
        return f"/wiki/{self.get_heading(band).replace(' ', '_')}"

    def make_item_path(self, band: Band, intent: str, name: str) -> str:
        return f"/wiki/{make_slug(name, '_').capitalize()}"

    def render_body(self, band: Band, similar: list[Band]) -> str:
        infobox = {
            "Genre": [render_link(f"/wiki/{band.genre.capitalize()}", band.genre.capitalize())],
            "Records": self.render_item_links(band, "albums"),
            "Known for": self.render_item_links(band, "songs"),
            "Toured with": self.render_band_links(similar),
        }
        rows = "".join(
            f"<tr><th>{label}</th><td>{', '.join(links)}</td></tr>" for label, links in infobox.items() if links
        )
        return f'<table class="infobox">{rows}</table>\n<p><b>{band.name}</b> is an invented {band.genre} band.</p>'
