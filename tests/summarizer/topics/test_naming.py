import pytest

from struclick_shared.models.request import Request
from struclick_summarizer.topics.discovery import discover_topics

BANDS = [f"Band {letter}x" for letter in "ABCDEFGHIJKL"]


def discover_wordings(directory, bands_by_wording, topics=()):
    """Return the trail and entity counts of each topic, and the intents in the trail table."""
    lines = [
        f"{band} {wording},https://tunes.example/band/{BANDS.index(band)},https://tunes.example/song/1"
        for wording, bands in bands_by_wording.items()
        for band in bands
    ]
    trails, entities = directory / "trails.csv", directory / "band.txt"
    trails.write_text("\n".join(["query,result_url,clicked_url", *lines]))
    entities.write_text("\n".join(BANDS))
    discovery = discover_topics(Request(trails=(str(trails),), entities=(str(entities),), topics=topics))
    counts = {topic.intent: (topic.trails, topic.entities) for topic in discovery.report.topics}
    return counts, set(discovery.trails["intent"].to_pylist())


@pytest.mark.parametrize("wording", ["track list", "tour dates", "best sellers"])
def test_wordings_that_differ_in_spacing_are_one_topic(tmp_path, wording):
    bands_by_wording = {wording: BANDS[:8], wording.replace(" ", ""): BANDS[6:]}
    assert discover_wordings(tmp_path, bands_by_wording) == ({wording: (14, 12)}, {wording})


def test_requested_wording_names_the_topic_and_receives_all_its_trails(tmp_path):
    bands_by_wording = {"songs": BANDS, "best songs": BANDS[:3]}
    assert discover_wordings(tmp_path, bands_by_wording)[0] == {"songs": (15, 12)}
    assert discover_wordings(tmp_path, bands_by_wording, ("band:best songs",))[0] == {"best songs": (15, 12)}
