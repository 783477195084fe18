import pytest
from playwright.sync_api import expect

from tests.support.loopback import LoopbackServer
from tests.support.published import start_server


@pytest.fixture(scope="module")
def servers(store):
    with LoopbackServer({}) as site, start_server(store, "--api-only", "--allow-origin", site.url) as service_url:
        yield site, service_url


@pytest.fixture
def open_widget(tab, servers):
    """Return a function that opens a page of another origin, with the widget and a policy against inline code."""
    site, service_url = servers

    def open_page(attributes="", path="/search"):
        policy = f"default-src 'self' {service_url}"
        site.routes[path] = (
            f'<!doctype html><meta http-equiv=Content-Security-Policy content="{policy}">'
            f'<script src="{service_url}/widget.js" async></script><struclick-answer {attributes}></struclick-answer>'
        )
        tab.goto(site.url + path)
        return tab.locator("struclick-answer")

    return open_page


def test_widget_answers_the_page_query_and_expands_by_keyboard(tab, open_widget):
    tab.set_viewport_size({"width": 340, "height": 700})
    region = open_widget("limit=2", "/search?q=adele+songs").get_by_role("region", name="Adele songs")
    expect(region.get_by_role("link")).to_have_text(["Hello", "Skyfall"])
    region.get_by_role("button", name="Show all 3").press("Enter")
    expect(region.get_by_role("listitem").nth(2)).to_be_focused()
    expect(tab.get_by_role("status")).to_have_text("Adele songs: 3 shown")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 340


def test_widget_follows_its_query_attribute_and_takes_no_space_on_a_miss(open_widget):
    widget = open_widget('query="alien cast"')
    expect(widget.get_by_role("listitem")).to_have_text("Ian Holmrole: Ash")
    expect(widget.get_by_role("link")).to_have_count(0)
    widget.evaluate("element => element.setAttribute('query', 'alien budget')")
    expect(widget.get_by_role("listitem")).to_have_text("$11 million11,000,000 USD")
    widget.evaluate("element => element.setAttribute('query', 'nothing at all')")
    expect(widget).to_be_hidden()


def test_widget_switches_to_a_namesake(open_widget):
    widget = open_widget('query="dune cast"')
    widget.get_by_role("button", name="dune-1984").click()
    expect(widget.get_by_role("listitem")).to_have_text("Actor of 1984")


def test_widget_shows_markup_as_text_and_takes_css_variables(open_widget):
    widget = open_widget('query="Evil <img src=x onerror=document.title=1> songs"')
    expect(widget.get_by_role("link")).to_contain_text("<img src=x")
    expect(widget.locator("img")).to_have_count(0)
    widget.evaluate("() => document.body.style.setProperty('--struclick-accent-color', 'rgb(1, 2, 3)')")
    expect(widget.get_by_role("link")).to_have_css("color", "rgb(1, 2, 3)")
