import random

import pytest

from struclick_shared.urls.equivalence import get_location, learn_equivalence, list_locations


def make_samples(click, *links):
    return [([click.format(n)], {link.format(n) for link in links}) for n in range(1, 9)]


@pytest.mark.parametrize(
    ("click", "link"),
    [
        pytest.param("a.example/s/{}", "a.example/s/{}/ref=list", id="path parameter"),
        pytest.param("a.example/s/{}", "a.example/s/{}.html", id="extension"),
        pytest.param("a.example/s/x/y{}", "a.example/s/x%2Fy{}", id="reserved escape"),
        pytest.param("b.example/s/{}", "a.example/go/https:%2F%2Fb.example%2Fs%2F{}", id="URL in the path"),
        pytest.param("a.example/s/{}", "a.example/go?next=/s/{}", id="relative target"),
        pytest.param("a.example/s/x{}", "a.example/s/X{}?back=/band/1", id="parameter that is no target"),
    ],
)
def test_a_recurring_difference_is_learned(click, link):
    equivalence = learn_equivalence(make_samples(click, link, "a.example/other"))
    known_keys = {link.format(20), link.format(21)}
    assert equivalence.match_keys([click.format(20), click.format(22)], known_keys) == {
        click.format(20): [link.format(20)]
    }


def test_an_id_parameter_is_not_ignored_when_the_clicked_links_are_missing():
    assert not learn_equivalence(make_samples("a.example/person?id=9{}", "a.example/person?id={}"))


def test_a_parameter_that_mostly_agrees_is_not_ignored():
    stale = make_samples("a.example/{}?track=7", "a.example/{}?track=1")
    assert learn_equivalence(stale)
    assert not learn_equivalence(stale + 2 * make_samples("a.example/{}?track=1", "a.example/{}?track=1"))


def test_the_indexed_location_of_a_key_is_the_one_that_is_looked_up():
    rng, parts = (
        random.Random(1),
        ["en", "Band", "/", "/", "-", "_", "br", ".html", ".php", ";a=1", "%2F", "É", "?id=1"],
    )
    for _ in range(3000):
        key = "m.a.example/" + "".join(rng.choices(parts, k=rng.randint(0, 5)))
        assert get_location(key) in list_locations(key), key
