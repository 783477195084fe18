import pytest

from struclick_summarizer.patterns.generalization import find_similar_pages, generalize_pages

NAMES = [f"name{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
CASES = {
    "another template": (["/book/{}", "/author/{}x"], 1, ["/book/*"]),
    "a kind prefix": (["/api/class.{}.html", "/api/method.{}.get.html"], 2, ["/api/class.*.html"]),
    "another page of each entity": (["/band/{}/songs", "/band/{}/albums"], 1, ["/band/*/songs"]),
}


def read_html(key):
    return b'<p class="bio"><img class="portrait">' if "author" in key else b'<h1><ul class="list"><li>'


@pytest.mark.parametrize(("formats", "example_count", "expected"), CASES.values(), ids=CASES)
def test_pattern_covers_only_the_examples_kind_of_page(formats, example_count, expected):
    keys = [f"a.example{path.format(name)}" for name in NAMES for path in formats]
    examples = keys[::2][:example_count]
    patterns = generalize_pages(examples, find_similar_pages(examples, keys, read_html), keys)
    assert [pattern.text.removeprefix("a.example") for pattern in patterns] == expected
