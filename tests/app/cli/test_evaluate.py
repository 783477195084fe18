import json
from pathlib import Path

import pytest

import struclick
from tests.support.published import make_row, publish_rows


def get_counts(score):
    return score.expected, score.returned, score.correct


def test_scores_and_mismatches_by_topic_and_site(store, invoke):
    Path("musician.csv").write_text(
        "name,song,albums\nAdele Adkins,HELLO|Skyfall|Rumour,\nAdele,,19|21\nPrince,One|Two,\nSilent Sam,Hush,\n"
    )
    evaluation = struclick.evaluate("musician.csv", min_f1=0.9)
    albums, songs = evaluation.topics
    assert (get_counts(albums), get_counts(songs), get_counts(evaluation)) == ((2, 2, 2), (6, 5, 4), (8, 7, 6))
    assert (songs.precision, songs.recall, songs.f1) == pytest.approx((4 / 5, 4 / 6, 8 / 11))
    assert {site.site: get_counts(site) for site in songs.sites} == {
        "tunes.example": (5, 4, 4),
        "lyrics.example": (5, 2, 1),
    }
    assert [(m.entity, m.answered, m.missing, m.unexpected) for m in songs.mismatches] == [
        ("Adele Adkins", True, ("Rumour",), ("Tour dates",)),
        ("Silent Sam", False, ("Hush",), ()),
    ]
    output = invoke("evaluate", "--truth", "musician.csv", "--min-f1", 0.9, status=1)
    assert "Adele Adkins: 1 missing (Rumour), 1 unexpected (Tour dates)" in output
    struclick.block("Adele", item="Tour dates")
    report = json.loads(invoke("evaluate", "--truth", "musician.csv", "--min-f1", 0.8, "--json"))
    assert (report["topics"][1]["precision"], report["failed_topics"]) == (1, [])


@pytest.mark.parametrize(
    ("name", "url", "expected_item"),
    [
        pytest.param("Psycho", "", "Janet Leigh", id="most-popular-namesake"),
        pytest.param("Psycho (1998)", "", "Vince Vaughn", id="qualifier"),
        pytest.param("Psycho", "http://www.tunes.example/artist/psycho1998film", "Vince Vaughn", id="url"),
        pytest.param("Remake", "https://tunes.example/artist/psycho1998film", "Vince Vaughn", id="url-and-other-name"),
        pytest.param("Psycho", "https://other.example/psycho", "Janet Leigh", id="url-of-another-site"),
        pytest.param("Psycho (2030 film)", "", None, id="unknown-qualifier"),
        pytest.param("Psycho", "https://tunes.example/artist/psycho2030", None, id="unknown-page-of-the-site"),
    ],
)
def test_row_selects_its_entity(store, name, url, expected_item):
    Path("film.csv").write_text(f"name,url,cast\n{name},{url},Other\n")
    [mismatch] = struclick.evaluate("film.csv").topics[0].mismatches
    assert mismatch.unexpected == ((expected_item,) if expected_item else ())


def test_fields_are_scored_separately(store):
    row = make_row("Alien", ["Weaver", "Hurt", "Holm"])
    row.items[0].fields["role"], row.items[1].fields["role"] = "Ripley", "Dallas"
    publish_rows(store, [row], "movie:cast")
    Path("movie.csv").write_text("name,cast,cast.role\nAlien,Weaver|Hurt|Holm,ripley|Kane|Ash\n")
    [topic] = struclick.evaluate("movie.csv").topics
    assert (topic.f1, get_counts(topic.fields["role"])) == (1, (3, 2, 1))


def test_unpublished_topic_scores_zero_unless_other_topics_are_selected(store):
    Path("musician.csv").write_text("name,albums,label\nAdele,19|21,XL\n")
    assert struclick.evaluate("musician.csv", min_f1=0.5).failed_topics == ("musician:label",)
    assert struclick.evaluate("musician.csv", min_f1=0.5, topics=["musician:albums"]).ok


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        pytest.param("name,songs\nAdele,Hello\n", "answers for truth:songs, but the topics are", id="wrong-category"),
        pytest.param("name,songs\nAdele,\n", "no cell holds a known answer", id="empty-cells"),
    ],
)
def test_truth_that_tests_nothing_is_an_error(store, content, expected):
    Path("truth.csv").write_text(content)
    with pytest.raises(struclick.InputError, match=expected):
        struclick.evaluate("truth.csv")
