"""Writes examples/music: invented bands on invented sites, with simulated clicks.

python -m examples.make_music [DIRECTORY]
"""

import csv
import random
import re
import sys
from collections.abc import Iterator
from html import unescape
from pathlib import Path

from benchmarks.access_log import write_access_log
from benchmarks.files import Response, Truth, write_entities, write_pages, write_trails, write_truth
from examples.music_sites import Band, Bandbook, RecordShop, Site, Tunes, render_link

NAMES = """Velvet Harbor, Paper Comets, The Quiet Orchards, Marmalade Skyline, Copper Foxglove, Lantern Parade,
    The Tidal Clocks, Juniper Static, Maple Telegraph, Glass Meadowlarks, Saffron Tramway, The Winter Kites,
    Cobalt Picnic, Moss Cathedral, Neon Heron, The Borrowed Maps, Driftwood Arcade, Plum Observatory, Otter Radio,
    Thimble Thunder, The Slow Ferries, Apricot Engine, Indigo Allotment, Pocket Monsoon, Bramble Signal,
    The Tin Sparrows, Lighthouse Bakery, Pebble Cinema, Honey Compass, Willow Circuit, The Amber Bicycles,
    Cloud Carpenters, Fern Carousel, Midnight Greenhouse, Satellite Teahouse, Paper Comets"""
NAMESAKE = "Paper Comets"
GENRES = ["folk", "surf", "jazz", "synthpop", "bluegrass", "shoegaze"]
INTENTS = ["songs", "albums"]
PLACES = """Harbor Orchard Station Meadow Rooftop River Garden Island Window Bridge Valley Kitchen Lighthouse Market
    Canyon Ferry Attic Boardwalk"""
TITLES = {
    "songs": """Down by the {}, {} Lights, Meet Me at the {}, Sunday {}, Waltz for a {}, Last Train to the {},
        {} in the Rain, Little Blue {}, Goodnight {}, {} Lullaby, Over the {}, Snow on the {}, Golden {},
        {} Song, Dancing past the {}, Half a Mile of {}, Moonlit {}, Back to the {}, {} Weather, Sleepy {}""",
    "albums": "Postcards from the {}, The {} Sessions, A Year at the {}, {} Almanac, Tales of the {}, {} Tapes",
}
LISTED_BAND_COUNT = 24
SEARCH_COUNT = 900
NO_CLICK_RATE, NOISE_CLICK_RATE = 0.3, 0.25


def split_entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",")]


def invent_bands(rng: random.Random) -> list[Band]:
    titles = {
        intent: [form.format(place) for form in split_entries(forms) for place in PLACES.split()]
        for intent, forms in TITLES.items()
    }
    for unused in titles.values():
        rng.shuffle(unused)
    bands = []
    for index, name in enumerate(split_entries(NAMES)):
        # Every ninth band has made no album yet.
        sizes = {"songs": rng.randint(5, 9), "albums": 0 if index % 9 == 8 else rng.randint(2, 4)}
        lists = {intent: [titles[intent].pop() for _ in range(size)] for intent, size in sizes.items()}
        bands.append(Band(index, name, GENRES[index % len(GENRES)], lists, namesake=name == NAMESAKE))
    return bands


class Web:
    def __init__(self, rng: random.Random) -> None:
        self.bands = invent_bands(rng)
        self.sites: list[Site] = [Tunes(), RecordShop(), Bandbook()]
        self.pages: dict[str, str] = {}
        for band in self.bands:
            for site in self.list_sites(band):
                others = [other for other in self.bands if other.name != band.name and site in self.list_sites(other)]
                body = site.render_body(band, rng.sample(others, 3))
                self.pages[site.root + site.make_band_path(band)] = site.render_page(site.get_heading(band), body)
                # Pages of no entity, which on Bandbook have the same kind of URL as a band's.
                for album in band.lists["albums"][:1]:
                    body = f"<p>A record by {render_link(site.make_band_path(band), band.name)}.</p>"
                    self.pages[site.root + site.make_item_path(band, "albums", album)] = site.render_page(album, body)

    def list_sites(self, band: Band) -> list[Site]:
        """Each site lacks a fifth of the bands."""
        return [site for n, site in enumerate(self.sites) if band.index % 5 != n + 2]

    def list_item_urls(self, site: Site, band: Band, intent: str) -> list[str]:
        return [site.root + site.make_item_path(band, intent, name) for name in band.lists[intent]]

    def list_expected_answers(self) -> Iterator[Truth]:
        for intent in INTENTS:
            for band in self.bands:
                by_site = [self.list_item_urls(site, band, intent) for site in self.list_sites(band)]
                if items := dict(zip(band.lists[intent], zip(*by_site, strict=True), strict=True)):
                    yield Truth("band", intent, band.name, items)

    def simulate_trail(self, rng: random.Random) -> list[str]:
        """One simulated trail. Early bands and early items are the popular ones."""
        band, intent = choose_by_rank(rng, self.bands[:LISTED_BAND_COUNT]), rng.choice(INTENTS)
        site = rng.choice(self.list_sites(band))
        result = site.root + site.make_band_path(band)
        query = rng.choice([f"{band.name} {intent}"] * 6 + [f"{intent} {band.name}", band.name])
        query = rng.choice([query, query.lower()])
        if rng.random() < NO_CLICK_RATE or not band.lists[intent]:
            return [query, result, ""]
        if rng.random() < NOISE_CLICK_RATE:
            return [query, result, site.root + unescape(rng.choice(re.findall('href="(.*?)"', self.pages[result])))]
        return [query, result, choose_by_rank(rng, self.list_item_urls(site, band, intent))]


def choose_by_rank[T](rng: random.Random, options: list[T]) -> T:
    return rng.choices(options, [(rank + 1) ** -0.6 for rank in range(len(options))])[0]


def write_truth_table(path: Path, web: Web) -> None:
    """Write the answers of every third band in the format of `--truth`."""
    rows = [[band.name, *("|".join(band.lists[intent]) for intent in INTENTS)] for band in web.bands[::3]]
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([["name", *INTENTS], *rows])


def write_examples_table(path: Path, web: Web) -> None:
    """Write three bands of one site in the format of `--examples`."""
    rows = [
        [band.name, Tunes.root + Tunes().make_band_path(band), *band.facts.values(), "|".join(band.lists["albums"])]
        for band in (web.bands[0], web.bands[3], web.bands[4])
    ]
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([["name", "url", *web.bands[0].facts, "albums"], *rows])


def write_example(directory: Path) -> None:
    rng = random.Random(1)
    web = Web(rng)
    trails = [web.simulate_trail(rng) for _ in range(SEARCH_COUNT)]
    write_entities(directory, "band", sorted(band.name for band in web.bands[:LISTED_BAND_COUNT]))
    write_pages(directory / "pages.warc.gz", (Response(url, text.encode()) for url, text in web.pages.items()))
    write_trails(directory / "trails.csv", trails)
    write_access_log(directory / "access.log", Tunes.root, (row for row in trails if row[1].startswith(Tunes.root)))
    write_truth(directory / "truth.jsonl", web.list_expected_answers())
    write_truth_table(directory / "truth" / "band.csv", web)
    write_examples_table(directory / "examples" / "band.csv", web)


if __name__ == "__main__":
    write_example(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "music")
