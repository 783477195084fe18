import pytest
from lxml import etree

from struclick_extractor.xpath.expressions import get_class_stem, quote_literal


@pytest.mark.parametrize("text", ["plain", "it's", 'a "b"', "'\"", "')] | //*[('\""])
def test_a_quoted_literal_evaluates_to_its_text(text):
    assert etree.Element("p").xpath(quote_literal(text)) == text


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("Track_row__x7Kq2", "Track_row__"),
        ("css-1a2b3c", "css-"),
        ("sc-bdVaJa", "sc-"),
        ("col-md-6", ""),
        ("track-listItem", ""),
    ],
)
def test_only_a_hashed_class_has_a_stem(token, expected):
    assert get_class_stem(token) == expected
