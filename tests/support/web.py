"""A small synthetic site with simulated clicks. A subclass varies one property by overriding methods."""

import random
from dataclasses import dataclass, replace
from html import escape
from itertools import combinations
from urllib.parse import quote

from benchmarks import files
from benchmarks.files import Response, Truth
from benchmarks.product import run_and_export
from benchmarks.score import find_spurious_topics, group_by_entity, judge_items, score_answers

SITE = "https://www.tunes.example"


@dataclass
class Band:
    id: int
    name: str
    songs: list[str]

    @property
    def slug(self):
        return quote(self.name.lower().replace(" ", "-"))

    @property
    def song_indices(self):
        return range(len(self.songs))


def render_list(entries):
    return "<ul>" + "".join(f"<li>{entry}</li>" for entry in entries) + "</ul>"


class Site:
    """Forty bands, half of them listed; clicks on twelve, with a few on albums and navigation."""

    words = "amber brisk cedar dusky ember fable glade harbor ivory jolly kelp lunar maple north opal plume"
    intents = ("songs",)
    charset = "utf-8"
    content_type = "text/html"
    trails_file = "trails.csv"
    song_counts = (4, 8)

    def generate_bands(self):
        rng = random.Random(7)
        pairs = [" ".join(pair).title() for pair in combinations(self.words.split(), 2)]
        names = rng.sample(pairs, 40)
        return [
            Band(index, name, rng.sample(pairs, rng.randint(*self.song_counts))) for index, name in enumerate(names)
        ]

    def generate_bands_with_songs(self, extra_songs):
        """Return the default bands, each with `extra_songs` appended."""
        return [replace(band, songs=band.songs + extra_songs) for band in Site.generate_bands(self)]

    def get_band_url(self, band):
        return f"{SITE}/band/{band.slug}"

    def get_song_url(self, band, index):
        return f"{SITE}/song/{band.id}-{index}"

    def get_href(self, band, index):
        return self.get_song_url(band, index).removeprefix(SITE)

    def render_link(self, band, index):
        return f'<a href="{escape(self.get_href(band, index))}">{escape(band.songs[index])}</a>'

    def render_links(self, band):
        return [self.render_link(band, index) for index in band.song_indices]

    def render_songs(self, band):
        return render_list(self.render_links(band))

    def render_album_links(self, band):
        return [f'<a href="/album/{band.id}-{index}">Record {band.id}{index}</a>' for index in range(3)]

    def render_related_links(self, band):
        """Return links to other bands' songs, which differ from the band's own only in position."""
        return self.render_links(Band(100 + band.id, "", [f"Tune {band.id}{index}" for index in range(3)]))

    def render_sections(self, band, songs):
        albums, related = render_list(self.render_album_links(band)), render_list(self.render_related_links(band))
        return {"Top tracks": songs, "Albums": albums, "Fans also like": related}

    def render_main(self, band, songs):
        return "".join(f"<h2>{title}</h2>{body}" for title, body in self.render_sections(band, songs).items() if body)

    def render_head(self, band):
        return f'<meta charset="{self.charset}"><title>{escape(band.name)} | Tunes</title>'

    def render_layout(self, band, main):
        return (
            f'<!doctype html><html><head>{self.render_head(band)}</head><body><nav><a href="/">Home</a> '
            f'<a href="/charts">Charts</a></nav><main><h1>{escape(band.name)}</h1>{main}</main></body></html>'
        )

    def render_page(self, band, songs):
        return self.render_layout(band, self.render_main(band, songs))

    def build_response(self, url, text, status="200 OK"):
        return Response(url, text.encode(self.charset), status, f"Content-Type: {self.content_type}")

    def build_responses(self, band):
        return [self.build_response(self.get_band_url(band), self.render_page(band, self.render_songs(band)))]

    def simulate_clicks(self, band):
        """Return three clicks on songs, and one noise click for half of the bands."""
        song_clicks = [
            self.get_song_url(band, index)
            for index in (0, 1 + band.id % 3, len(band.songs) - 1)
            if index in band.song_indices
        ]
        return song_clicks + [f"{SITE}/album/{band.id}-0", f"{SITE}/charts"][band.id % 4 :][:1]

    def build_trail(self, band, intent, click):
        return [f"{band.name} {intent}", self.get_band_url(band), click]

    def build_trails(self):
        clicked = [(band, click) for band in self.generate_bands()[:12] for click in self.simulate_clicks(band)]
        return [self.build_trail(band, intent, click) for intent in self.intents for band, click in clicked]

    def build_truth(self):
        return [
            Truth(
                "band",
                intent,
                band.name,
                {name: [self.get_song_url(band, index)] for index, name in enumerate(band.songs)},
            )
            for intent in self.intents
            for band in self.generate_bands()
            if band.songs
        ]

    def write_trails(self, path, rows):
        files.write_trails(path, rows)

    def write_inputs(self, directory):
        """Write the three inputs, and return them as options for `struclick.run`."""
        files.write_entities(directory, "band", dict.fromkeys(band.name for band in self.generate_bands()[:20]))
        files.write_pages(
            directory / "pages.warc.gz", (page for band in self.generate_bands() for page in self.build_responses(band))
        )
        self.write_trails(directory / self.trails_file, self.build_trails())
        names = {"trails": self.trails_file, "pages": "pages.warc.gz", "entities": "entities"}
        return {option: [str(directory / name)] for option, name in names.items()}


def assert_answers_match(truth_rows, rows):
    """Assert that `rows` have exactly the expected items, in one answer per entity, namesakes included."""
    truth, answers = group_by_entity(truth_rows), group_by_entity(rows)
    assert not find_spurious_topics(truth, answers), f"unexpected topics: {find_spurious_topics(truth, answers)}"
    for topic, topic_score in score_answers(truth, answers).items():
        wrong_items = [
            (entity, item["name"])
            for entity, items in answers.get(topic, {}).items()
            for item, is_correct in zip(items, judge_items(items, truth[topic].get(entity, [])), strict=True)
            if not is_correct
        ]
        assert topic_score.f1 == 1, f"{topic}: {topic_score}, wrong items {wrong_items[:3]}"
    sizes = [sorted(len(row["items"]) for row in table) for table in (rows, truth_rows)]
    assert sizes[0] == sizes[1], f"{len(rows)} answers, expected {len(truth_rows)}: namesakes were merged or split"


class Case(Site):
    """A site that is its own test: pytest collects each subclass whose name starts with Test."""

    def test_answers_match_truth(self, tmp_path):
        rows = run_and_export(tmp_path / "store", **self.write_inputs(tmp_path))
        assert_answers_match([truth.build_export_row() for truth in self.build_truth()], rows)
