import math
import random
import re

import pytest

from struclick_shared.urls.keys import make_url_regex
from struclick_shared.urls.pagination import guess_first_pages, has_added_number
from struclick_summarizer.patterns.compromise import generalize_pattern, score_pattern, tokenize_path
from struclick_summarizer.patterns.discovery import find_patterns

NAMES = [f"{first}{second}" for first in ("amber", "brisk", "cedar", "dusky") for second in ("fox", "owl", "elk")]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/name/nm0000158/", "/name/nm0000*"),
        ("/name/nm2067953/", "/name/nm*"),
        ("/title/tt0051418/", "/*/*"),
        ("/video/imdb/vi3338469913/", None),
    ],
)
def test_generalization_of_the_papers_example_urls(path, expected):
    result = generalize_pattern(tokenize_path("/name/nm0000*"), tokenize_path(path))
    assert (result and "".join(result)) == expected


def test_the_score_is_equation_1():
    assert score_pattern(tokenize_path("/music/*"), 64) == pytest.approx((1 / 2 + 0.03 * 7) * math.log2(64))


def test_greedy_selection_stops_below_five_percent_uncovered():
    keys = [f"a.example/music/{n}x" for n in range(100)] + [f"a.example/help/faq/{n}" for n in "ab"]
    assert [pattern.text for pattern in find_patterns(keys, wide=False)] == ["a.example/music/*"]
    keys += [f"a.example/help/faq/{n}" for n in "cdefgh"]
    assert [pattern.text for pattern in find_patterns(keys, wide=False)] == [
        "a.example/music/*",
        "a.example/help/faq/*",
    ]


@pytest.mark.parametrize(
    ("templates", "patterns"),
    [
        (["a.example/wiki/{}_(band)", "a.example/wiki/{}.jr"], ["a.example/wiki/*"]),
        (
            ["a.example/band/{}/songs", "a.example/band/{}/albums"],
            ["a.example/band/*/albums", "a.example/band/*/songs"],
        ),
        (["a.example/songs/{}", "a.example/albums/{}"], ["a.example/albums/*", "a.example/songs/*"]),
        (
            ["a.example/{}-songs.html", "a.example/{}-albums.html"],
            ["a.example/*-albums.html", "a.example/*-songs.html"],
        ),
        (["a.example/api/x/{}1.html", "a.example/api/y/z/{}2.html"], ["a.example/api/**/*.html"]),
        (["a.example/band.php?id={}&tab=songs"], ["a.example/band.php?id=*&tab=songs"]),
        (["a.example/band/{}", "a.example/band/{0}/{0}-hit"], ["a.example/band/*/*-hit", "a.example/band/*"]),
        (["{}.a.example/music"], ["*.a.example/music"]),
    ],
    ids=["punctuation", "tail-facet", "directory-facet", "suffix-facet", "tree", "query", "child-pages", "subdomains"],
)
def test_wide_patterns(templates, patterns):
    keys = [template.format(name) for template in templates for name in NAMES]
    assert sorted(pattern.text for pattern in find_patterns(keys)) == sorted(patterns)


def test_first_names_are_not_facets():
    keys = [f"a.example/p/{name[:5]}_{name[5:]}{n}.html" for name in NAMES for n in "12"]
    assert [pattern.text for pattern in find_patterns(keys)] == ["a.example/p/*.html"]


def test_repeated_file_name_is_subsumed_by_the_tree_pattern():
    keys = [f"a.example/doc/{name[:5]}/{name}.html" for name in NAMES] + [f"a.example/doc/{n}/iter.html" for n in "xy"]
    assert [pattern.text for pattern in find_patterns(keys)] == ["a.example/doc/**/*.html"]


@pytest.mark.parametrize("wide", [True, False], ids=["slots", "compromise"])
@pytest.mark.parametrize("seed", range(25))
def test_patterns_cover_their_urls_in_any_order(seed, wide):
    rng = random.Random(seed)
    directories = ["/music", "/a+b", "/(x)", "/é", "/v1.2", "/p_q"]
    templates = [
        "".join(rng.choices(directories, k=rng.randint(0, 3))) + rng.choice(["/{}", "/{}.html", "/x?id={}"])
        for _ in "ab"
    ]
    keys = ["s.example" + rng.choice(templates).format(f"n{rng.randrange(10**6)}") for _ in range(60)]
    patterns = find_patterns(keys, wide)
    assert patterns == find_patterns(rng.sample(keys, len(keys)), wide)
    covered = [key for key in keys if any(re.fullmatch(pattern.regex, key) for pattern in patterns)]
    assert len(covered) >= 0.95 * len(keys)
    assert all(any(re.match(make_url_regex(p.regex), f"https://www.{key}") for p in patterns) for key in covered)
    assert not any(re.fullmatch(p.regex, key.replace("s.example", "t.example")) for p in patterns for key in keys)


@pytest.mark.parametrize(
    ("later", "first", "numbered"),
    [
        ("a.example/b/x?page=2", "a.example/b/x", True),
        ("a.example/b?id=7&start=20", "a.example/b?id=7", True),
        ("a.example/b/x/page/3", "a.example/b/x/page/1", True),
        ("a.example/b/x-2.html", "a.example/b/x.html", True),
        ("a.example/b/x?after=k9z", "a.example/b/x", False),
    ],
)
def test_first_page_is_derived_from_a_later_page(later, first, numbered):
    assert first in guess_first_pages(later)
    assert later not in guess_first_pages(later)
    assert has_added_number(later, first) == numbered
