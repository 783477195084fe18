import json
import re
import shlex
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from struclick_shared.models.wrapper import WrapperStatus

PATHS = [
    "/",
    "/?q=adele+songs",
    "/?q=adele+weather",
    "/topic?name=musician:songs",
    "/docs",
    "/corrections",
    "/?q=psycho+cast",
    "/entity?topic=musician:songs&entity=Adele",
]
SAMPLE_PATH = "/page?topic=musician:songs&number=1"


def test_search_works_with_only_the_keyboard(tab, base_url):
    tab.goto(base_url)
    expect(tab.get_by_role("combobox")).to_be_focused()
    tab.keyboard.type("ade")
    expect(tab.get_by_role("option")).to_have_text(["Adele songsmusician", "Adema songsmusician"])
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("listbox")).to_be_hidden()
    tab.keyboard.press("ArrowDown")
    expect(tab.get_by_role("option")).to_have_count(2)
    for key in ("ArrowUp", "ArrowUp", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("h1")).to_have_text("Adele songs")
    skyfall = tab.locator(".items li").nth(1).get_by_role("link")
    expect(skyfall).to_have_text(["Skyfall", "tunes.example", "lyrics.example"])


def test_links_lead_from_a_miss_to_the_answer_wrapper_and_sample(tab, base_url):
    tab.goto(f"{base_url}/?q=adele+weather")
    tab.get_by_role("link", name="Adele songs").click()
    tab.get_by_role("link", name="Why this list?").click()
    tab.get_by_role("link", name="Wrapper w-tunes").click()
    expect(tab.locator(":target")).to_contain_text("//ul[@id='w-tunes']//a")
    expect(tab.locator("#w-lyrics")).to_contain_text(f"Dropped: {WrapperStatus.BELOW_BASELINE.drop_reason}")
    expect(tab.get_by_role("row", name="Matched to a link")).to_contain_text("25")
    tab.get_by_role("link", name="Sample page").click()
    expect(tab.locator("article .selected")).to_have_text(["Hello", "Skyfall"])
    expect(tab.locator("article .clicked")).to_have_text(["Shop", "Hello"])


def test_sample_page_runs_and_loads_nothing_without_csp(browser, base_url):
    with browser.new_context(bypass_csp=True) as context:
        tab, requested_paths = context.new_page(), []
        tab.on("request", lambda request: requested_paths.append(request.url.removeprefix(base_url)))
        response = tab.goto(base_url + SAMPLE_PATH)
        assert "script-src" not in response.headers["content-security-policy"]
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert set(requested_paths) == {SAMPLE_PATH, "/static/style.css", "/static/icon.svg"}
        assert tab.title() == "Sample page · STRUCLICK"
        attributes = "[...document.querySelectorAll('article *')].flatMap(e => e.getAttributeNames())"
        assert set(tab.evaluate(attributes)) == {"class", "id"}
        expect(tab.locator("article")).to_contain_text("</article><script>document.title=1</script>")


def test_markup_in_names_and_queries_is_escaped(tab, base_url):
    tab.goto(base_url)
    tab.get_by_role("combobox").fill("evil")
    tab.get_by_role("option", name="Evil <img src=x").click()
    expect(tab.locator(".items .name")).to_contain_text("<img src=x")
    for path in (tab.url, f'{base_url}/?q="><img src=x>', f"{base_url}/topic?name=<img src=x>", base_url + PATHS[3]):
        tab.goto(path)
        expect(tab.locator("img[src=x]")).to_have_count(0)


def test_pages_fit_a_narrow_viewport(tab, base_url):
    tab.set_viewport_size({"width": 340, "height": 700})
    for path in [*PATHS, SAMPLE_PATH]:
        tab.goto(base_url + path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 340, path


def test_empty_topic_shows_the_reason(tab, base_url):
    tab.goto(base_url)
    tab.get_by_role("link", name="musician:coupons").click()
    expect(tab.locator(".notice")).to_contain_text("No list explains the clicks")


def test_api_reference_form_sends_a_request(tab, base_url):
    tab.goto(f"{base_url}/docs")
    tab.get_by_label("An entity and an intent").fill("Adele songs")
    with tab.expect_response(lambda response: "/api/answer" in response.url) as response_info:
        tab.keyboard.press("Enter")
    assert response_info.value.status == 200


@pytest.mark.parametrize("query", ["Zebra songs", "Adele weather", "Silent Sam songs", "nothing at all"])
def test_miss_uses_no_operator_terms(tab, base_url, query):
    tab.goto(f"{base_url}/?{urlencode({'q': query})}")
    expect(tab.locator("h1")).to_contain_text("No answer")
    expect(tab.locator("main")).not_to_contain_text(re.compile("entit|intent|wrapper|topic", re.IGNORECASE))


@pytest.mark.parametrize(
    ("name", "qualifiers"), [("Psycho", ["1960 film", "1998 film"]), ("Dune", ["1984", "2021"])], ids=["name", "url"]
)
def test_namesakes_are_above_the_answer_with_qualifiers(tab, base_url, name, qualifiers):
    tab.goto(f"{base_url}/?q={name}+cast")
    expect(tab.locator(".namesakes small")).to_have_text(qualifiers)
    assert tab.locator(".namesakes").bounding_box()["y"] < tab.locator("h1").bounding_box()["y"]


def test_search_retains_the_chosen_namesake_only_while_the_name_fits(tab, base_url):
    tab.goto(f"{base_url}/?q=dune+cast")
    tab.get_by_role("link", name="Dune 1984").click()
    for query, expected in [("Dune cast", "of 1984"), ("cast of dune", "of 1984"), ("Alien cast", "Ian Holm")]:
        tab.get_by_role("combobox").fill(query)
        with tab.expect_navigation():
            tab.get_by_role("button", name="Search").click()
        expect(tab.locator(".items")).to_contain_text(expected)


@pytest.mark.parametrize("typed", ["m", "l"], ids=["option-in-response", "option-not-in-response"])
def test_late_completion_response_retains_the_keyboard_selection(tab, base_url, typed):
    tab.goto(base_url)
    tab.get_by_role("combobox").fill("ade")
    expect(tab.get_by_role("option")).to_have_count(2)
    tab.evaluate("""() => {
        const [send, gate] = [fetch, Promise.withResolvers()];
        window.releaseResponse = gate.resolve;
        window.fetch = (...parameters) => gate.promise.then(() => send(...parameters));
    }""")
    tab.keyboard.type(typed)
    tab.keyboard.press("ArrowUp")
    expect(tab.get_by_role("option", selected=True)).to_contain_text("Adema")
    tab.evaluate("releaseResponse()")
    expect(tab.get_by_role("option").first).to_contain_text("Adema")
    tab.keyboard.press("Enter")
    expect(tab.locator("h1")).to_have_text("Adema songs")


def test_fields_and_values_are_shown_without_a_link(tab, base_url):
    tab.goto(f"{base_url}/?q=alien+cast")
    expect(tab.locator(".item")).to_have_text(re.compile(r"Ian Holm\s*roleAsh"))
    expect(tab.locator(".item a")).to_have_count(0)
    tab.get_by_role("link", name="budget").click()
    expect(tab.locator(".item")).to_have_text("$11 million 11,000,000 USD")


def test_unknown_address_gets_a_styled_page(tab, base_url):
    assert tab.goto(f"{base_url}/no/such/page").status == 404
    expect(tab.locator("h1")).to_have_text("Page not found")
    expect(tab.locator(".hero")).to_have_css("text-align", "center")
    tab.get_by_role("link", name="Go to the search page").click()
    expect(tab).to_have_url(f"{base_url}/")


def test_api_reference_has_a_working_example_to_copy(tab, base_url):
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.goto(f"{base_url}/docs")
    tab.get_by_role("button", name="Copy").first.click()
    expect(tab.get_by_role("button", name="Copied")).to_be_visible()
    program, url = shlex.split(tab.evaluate("navigator.clipboard.readText()"))
    assert program == "curl"
    assert tab.request.get(url).json() == json.loads(tab.locator(".response").first.inner_text())


def test_bare_name_shows_all_lists_of_the_entity(tab, base_url):
    tab.goto(f"{base_url}/?q=alien")
    assert sorted(tab.locator(".lists h2").all_inner_texts()) == ["Budget", "Cast"]
    expect(tab.locator(".lists")).to_contain_text("Ian Holm")
    expect(tab.locator(".lists")).to_contain_text("$11 million")


def test_corrected_query_is_shown(tab, base_url):
    tab.goto(f"{base_url}/?q=adelle+songs")
    expect(tab.locator(".corrected")).to_have_text("Showing results for Adele songs")
