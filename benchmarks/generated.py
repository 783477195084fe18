"""A generated web of any size: two invented sites with a page for each band, and simulated clicks."""

import random
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import files
from benchmarks.cache import compute_source_digest, get_cached_directory

SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvwxyzc" for vowel in "aeiou"]
WORDS = [(first + second).title() for first in SYLLABLES for second in SYLLABLES]
# Site -> the URL of a band's page, and the markup of a list and of a link in it.
SITES = {
    "https://www.tunes.example": ("/band/{}", "<h2>{}</h2><ul>{}</ul>", "<li>{}</li>"),
    "https://records.example": ("/artists/{}.html", "<table><tr><th>{}</th></tr>{}</table>", "<tr><td>{}</td></tr>"),
}
MENU = ["charts", "radio", "news", "genres", "events", "videos", "about", "help", "jobs", "press", "privacy", "terms"]
NAVIGATION = "<nav>" + " ".join(f'<a href="/{entry}">{entry.title()}</a>' for entry in MENU) + "</nav>"
MAX_BANDS_PER_FILE = 25_000
MAX_SONGS_PER_FILE = 2_000_000


def make_band_name(band: int) -> str:
    return f"{WORDS[band * 7 % len(WORDS)]} {WORDS[(band // len(WORDS) + band * 113) % len(WORDS)]}n"


def make_band_path(site: str, band: int) -> str:
    return SITES[site][0].format(make_band_name(band).lower().replace(" ", "-"))


def make_item_path(intent: str, band: int, index: int | str) -> str:
    return f"/{intent}/{band}-{index}"


class GeneratedWeb(NamedTuple):
    page_count: int
    song_count: int = 20
    """For each band. At most `len(WORDS)`, so that their names differ."""

    @property
    def band_count(self) -> int:
        return self.page_count // len(SITES)

    @property
    def list_lengths(self) -> dict[str, int]:
        return {"songs": self.song_count, "albums": 3}

    def list_similar_bands(self, band: int) -> list[int]:
        return [(band + step * 101) % self.band_count for step in (1, 2, 3)]

    def render_pages(self, band: int) -> Iterator[files.Response]:
        """Yield the band's page on each site."""
        name = make_band_name(band)
        songs, albums = (render_item_links(intent, band, length) for intent, length in self.list_lengths.items())
        for site, (_, section, row) in SITES.items():
            others = self.list_similar_bands(band)
            similar = [f'<a href="{make_band_path(site, other)}">{make_band_name(other)}</a>' for other in others]
            row_start, row_end = row.split("{}")
            body = "".join(
                section.format(title, row.format((row_end + row_start).join(links)))
                for title, links in {"Tracks": songs, "Records": albums, "Fans also like": similar}.items()
            )
            text = (
                f"<!doctype html><html><head><title>{name} | Music</title></head><body>"
                f"{NAVIGATION}<h1>{name}</h1>{body}</body></html>"
            )
            yield files.Response(site + make_band_path(site, band), text.encode())

    def write_pages(self, directory: Path, bands: range) -> None:
        pages = (*self.render_pages(band) for band in bands)
        files.write_pages(directory / f"{bands.start:08}.warc.gz", pages, level=1)

    def simulate_trails(self, rng: random.Random) -> Iterator[list[str]]:
        """Yield one trail per five bands, all for listed bands. A quarter of the clicks are on a random link."""
        lengths = self.list_lengths
        for _ in range(max(500, self.band_count // 5)):
            band = int(rng.random() ** 2 * (self.band_count // 2))
            site, intent = rng.choice(list(SITES)), rng.choice(list(lengths))
            click = make_item_path(intent, band, int(rng.random() ** 2 * lengths[intent]))
            if rng.random() < 0.25:
                paths = [make_item_path(name, band, index) for name in lengths for index in range(lengths[name])]
                paths += [make_band_path(site, other) for other in self.list_similar_bands(band)]
                click = rng.choice([*paths, *(f"/{entry}" for entry in MENU)])
            yield [f"{make_band_name(band)} {intent}", site + make_band_path(site, band), site + click]

    def write_inputs(self, directory: Path) -> None:
        (directory / "pages").mkdir()
        step = min(MAX_BANDS_PER_FILE, MAX_SONGS_PER_FILE // self.song_count)
        ranges = [range(start, min(self.band_count, start + step)) for start in range(0, self.band_count, step)]
        with ProcessPoolExecutor() as pool:
            list(pool.map(partial(self.write_pages, directory / "pages"), ranges))
        files.write_entities(directory, "band", map(make_band_name, range(self.band_count // 2)))
        rng = random.Random(1)
        for log in ("trails.csv", "more-trails.csv"):
            files.write_trails(directory / log, self.simulate_trails(rng))


def list_item_names(band: int, length: int) -> list[str]:
    first, second, size = band * 31, band // 13 + length, len(WORDS)
    return [f"{WORDS[(first + index * 97) % size]} {WORDS[(second + index * 389) % size]}" for index in range(length)]


def render_item_links(intent: str, band: int, length: int) -> list[str]:
    prefix = make_item_path(intent, band, "")
    return [f'<a href="{prefix}{index}">{name}</a>' for index, name in enumerate(list_item_names(band, length))]


def generate_web(page_count: int, song_count: int = 20) -> Path:
    """Return a directory with pages/, entities/, trails.csv and more-trails.csv, generating it on first use."""
    name = f"webs-{compute_source_digest('generated', 'files')}/{page_count}-{song_count}"
    return get_cached_directory(name, GeneratedWeb(page_count, song_count).write_inputs)
