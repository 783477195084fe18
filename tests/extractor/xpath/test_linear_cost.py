"""On a wide page, libxml2 may get only tests whose cost does not depend on the number of siblings."""

import re
import sys

import pytest
from lxml import etree

from struclick_extractor.features.conditions import Condition, LabelLocator, LabelStatistics
from struclick_extractor.xpath.compiler import XPathCompiler
from struclick_shared.pages import linear_xpath, parse_page

LINK = '<a href="/song/1">One</a>'


def make_label(*locator):
    return Condition("word", "Songs", locator=LabelLocator(*locator))


CASES = {
    "rows beside their heading": ([make_label("after", "h2")], "<h2>Songs</h2>", f"<div>{LINK}</div>"),
    "repeated headings": ([make_label("after", "h3")], "", f"<h3>Songs</h3><p>{LINK}</p>"),
    "enclosed headings": ([make_label("wrapped", "h2")], "", f"<div><h2>Songs</h2></div><p>{LINK}</p>"),
    "two labels": ([make_label("after", "h2"), make_label("after", "b")], "<h2>Songs</h2><b>Songs</b>", LINK),
    "text label": ([make_label("colon")], "Songs:", f"{LINK}, "),
    "position": ([Condition("position", "1", "p", is_negated=True)], "", f"<p>{LINK}</p>"),
    "column": ([make_label("column", "th")], "<table><tr><th>Songs</th></tr>", f"<tr><td>{LINK}</td></tr>"),
}


def count_calls(function):
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        return function(), len(calls)
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize(("conditions", "start", "row"), CASES.values(), ids=CASES)
def test_work_is_linear_in_the_number_of_rows(conditions, start, row, monkeypatch):
    xpath = XPathCompiler(LabelStatistics({}, conditions)).compile_rule(conditions)
    evaluated = set()

    def compile_with_log(expression):
        compiled = etree.XPath(expression)

        def evaluate(node, **variables):
            if len(node.getroottree().getroot()):
                evaluated.add(expression)
            return compiled(node, **variables)

        return evaluate

    monkeypatch.setattr(linear_xpath, "_compile", compile_with_log)
    call_counts = []
    for row_count in (300, 600):
        root = parse_page("https://a.example/", f"<main>{start}{row * row_count}</main>").root
        links, call_count = count_calls(lambda root=root: linear_xpath.evaluate_xpath(xpath, root))
        assert links == root.xpath(xpath)
        assert len(links) >= row_count - 1
        call_counts.append(call_count)
    assert call_counts[1] < 2.1 * call_counts[0]
    assert not [expression for expression in evaluated if re.search(r"sibling::(?!node\(\)\[1\])", expression)]


@pytest.mark.parametrize(
    "xpath",
    [
        "//li/a",
        "/descendant::li[last()]/a",
        "/descendant::li[1 + 1]/a",
        "/descendant::li[position() < 3]/a/@href",
        "(/descendant::a)[2]",
        "count(/descendant::a)",
        "/descendant::a[ancestor::li/@id = 'x' or ../@id]",
        "/descendant::a[../preceding-sibling::li[last()]/@id]",
        "/descendant::a[count(../../li|../../p) = 301]",
    ],
)
def test_a_hand_written_xpath_has_lxmls_result(xpath):
    root = parse_page("https://a.example/", f"<ul><li id=x>{LINK}</li>{f'<li>{LINK}</li>' * 300}</ul>").root
    assert linear_xpath.evaluate_xpath(xpath, root) == root.xpath(xpath)
