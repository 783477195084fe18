import pytest
from parsel import Selector

from struclick.web.page_renderer import render_crawled_page
from struclick_shared.models.item import Item
from struclick_shared.pages import parse_page

PAGE = parse_page(
    "https://films.example/alien",
    """<h1>Alien</h1><p>Signed in as PRIVATE</p><script>SECRET</script><input value=SECRET><textarea>SECRET</textarea>
    <select><option>SECRET</select><output>SECRET</output>
    <table><tr><td>Ian Holm Jr<td>Extra<tr><td><a href="/holm?access_token=SECRET">I. Holm</a>
    <td>"Ash" &lt;b&gt;</table>""",
)


@pytest.mark.parametrize(
    "options",
    [{}, {"is_redacted": False}, {"is_redacted": False, "is_selectable": True}],
    ids=["redacted", "full", "selectable"],
)
def test_scripts_and_form_values_are_never_shown(options):
    html = render_crawled_page(PAGE, "//tr", "string(//h1)", **options).html
    assert "SECRET" not in html
    assert ("PRIVATE" in html) == bool(options)
    assert not Selector(html).css("b")


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (Item("Ian Holm", ["http://www.films.example/holm"], 0, [0]), ["I. Holm"]),
        (Item("Ian Holm Jr", [], 0, [0]), ["Ian Holm Jr"]),
        (Item("Nobody", [], 0, [0]), []),
    ],
    ids=["link", "text", "absent"],
)
def test_item_is_found_by_link_before_text(item, expected):
    rendered = render_crawled_page(PAGE, "//tr", "", item=item)
    assert Selector(rendered.html).css("tr.target#first td:first-child").xpath("normalize-space()").getall() == expected
    assert rendered.has_item == bool(expected)


def test_only_the_value_of_a_long_selected_text_is_shown():
    page = parse_page(PAGE.url, f"<h1>Alien</h1><p>{'PRIVATE ' * 50} Budget: $11 million</p>")
    html = render_crawled_page(page, "//p", "string(//h1)", item=Item("$11 million", [], 0, [0])).html
    assert "PRIVATE" not in html
    assert "$11 million" in html


def test_item_from_embedded_data_is_found_in_the_visible_text():
    page = parse_page(
        PAGE.url, "<p>Sift 2 cups flour into a large bowl.<ul><li><b>2</b> <i>cups</i> flour<li>Salt</ul>"
    )
    html = render_crawled_page(page, "", "", item=Item("2 cups flour", [], 0, [0])).html
    assert Selector(html).css("li.target").xpath("normalize-space()").getall() == ["2 cups flour"]


def test_selectable_page_has_a_button_for_each_link_and_text():
    html = render_crawled_page(PAGE, "", "", is_redacted=False, is_selectable=True).html
    values = Selector(html).css("table button::attr(value)").getall()
    assert values == ["Ian Holm Jr", "Extra", "https://films.example/holm", '"Ash" <b>']
