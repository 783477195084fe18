import pytest

from struclick_extractor.page_format.learner import EntityNameExtractor, UnvisitedSample, learn_page_format
from struclick_extractor.page_format.name_rules import LabelledPage
from struclick_shared.models.request import Method
from struclick_shared.pages import parse_page
from struclick_shared.text.names import make_entity_key

NAMES = [f"{first} {second}" for first in ("Amber", "Brisk", "Cedar", "Dusky") for second in ("Fox", "Owl", "Elk")]


def parse_root(html):
    return parse_page("https://a.example/", html).root


def learn_format(template, method="default", unvisited=()):
    pages = [LabelledPage(parse_root(template.format(name)), {make_entity_key(name)}) for name in NAMES]
    sample = UnvisitedSample(map(parse_root, unvisited), len(NAMES) / max(1, len(unvisited)))
    return learn_page_format(pages, sample, set(map(make_entity_key, NAMES)).intersection, Method.from_preset(method))


def extract_name(page_format, html):
    return EntityNameExtractor(page_format).extract_name(parse_root(html))


def test_the_papers_name_wrapper_keeps_the_surrounding_text():
    page_format = learn_format("<title>{} – AOL Music</title>", "paper")
    assert page_format.name_xpath == "substring-before(normalize-space(/html/head/title), ' – AOL Music')"
    assert extract_name(page_format, "<title>Britney Spears – AOL Music</title>") == "Britney Spears"
    assert extract_name(page_format, "<title>Sign in</title>") == ""


@pytest.mark.parametrize(
    "template",
    [
        "<title>Songs by {} - Tunes</title>",
        "<title>Tunes</title><h1>{}</h1>",
        "<title>Tunes</title><h1>{} <small>band</small></h1>",
        '<title>Tunes</title><div class="top"><span class="who">{}</span></div>',
        '<title>It\'s "{}" on Tunes</title>',
    ],
)
def test_the_whole_name_is_extracted_from_any_element(template):
    assert extract_name(learn_format(template), template.format("Salt - Ash")) == "Salt - Ash"


def test_pages_that_do_not_name_the_entity_have_no_format():
    assert learn_format("<title>Tunes</title><h1>Welcome</h1>") is None


FULL_TEMPLATE = (
    "<title>{}</title><div class='page nav foot'><p class='bio genre tracks'></p><p class='awards'></p></div>"
)


def test_pages_with_another_template_are_excluded():
    song = "<title>Song {}</title><div class='page'><p class='lyrics player'></p></div>"
    page_format = learn_format(FULL_TEMPLATE, unvisited=[song.format(index) for index in range(20)])
    assert extract_name(page_format, song.format("x")) == ""
    assert extract_name(page_format, FULL_TEMPLATE.format("New Band")) == "New Band"


def test_pages_that_only_lack_what_popular_entities_have_are_accepted():
    sparse = FULL_TEMPLATE.replace("awards", "").replace("genre", "")
    page_format = learn_format(FULL_TEMPLATE, unvisited=[sparse.format(f"Unlisted {index}") for index in range(40)])
    assert extract_name(page_format, sparse.format("New Band")) == "New Band"


@pytest.mark.parametrize(
    "title", ["Tunes - {}", "{}: songs and albums - TunesHub", "{} songs | Tunes"], ids=["reordered", "new", "longer"]
)
def test_unvisited_pages_may_have_another_title_format(title):
    template = "<title>{0} | Tunes</title><h1>{0}</h1><h2>Songs</h2><h2>Albums</h2>"
    changed = template.replace("{0} | Tunes", title.format("{0}"))
    page_format = learn_format(template, unvisited=[changed.format(f"New {name}") for name in NAMES])
    assert extract_name(page_format, changed.format("Salt Ash")) == "Salt Ash"
    assert extract_name(page_format, template.format("Salt Ash")) == "Salt Ash"
