from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_shared.models.wrapper import ItemRule, parse_rule
from struclick_shared.pages.parsing import parse_page

PAGE = parse_page(
    "https://films.example/big",
    "<table><tr><td>Ann</td><td>Sue</td><td><a href=/ann>More</a></td></tr><tr><td>Bob</td><td></td></tr></table>",
)


def select_items(**rule):
    return [(i.name, i.urls, i.fields) for i in ItemSelector(ItemRule(**rule).rule_text).select_items(PAGE)]


def test_plain_link_rule_is_identified_by_its_xpath():
    assert ItemRule(xpath="//a").rule_text == "//a"
    rule = ItemRule(xpath="//a", field_xpaths={"role": ".."})
    assert parse_rule(rule.rule_text) == rule


def test_link_takes_its_name_and_url_from_relative_xpaths():
    expected = [("Ann", ["https://films.example/ann"], {})]
    assert select_items(xpath="//a", name_xpath="ancestor::tr/td[1]") == expected
    assert select_items(xpath="//tr", name_xpath="td[1]", url_xpath=".//a/@href") == expected


def test_text_item_has_fields_and_needs_no_url():
    items = select_items(xpath="//td[1]", kind="text", field_xpaths={"role": "../td[2]"})
    assert items == [("Ann", [], {"role": "Sue"}), ("Bob", [], {})]
