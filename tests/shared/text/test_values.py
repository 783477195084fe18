import pytest

from struclick_shared.text.values import parse_value

VALUES = {
    "$25,000,000": {"number": 25000000, "unit": "USD"},
    "$2.5 million (estimated)": {"number": 2500000, "unit": "USD"},
    "12,50 €": {"number": 12.5, "unit": "EUR"},
    "1.240.192 sq km": {"number": 1240192, "unit": "sq km"},
    "1 234,5 kg": {"number": 1234.5, "unit": "kg"},
    "-3.5°C": {"number": -3.5, "unit": "°C"},
    "PT1H30M": {"number": 90, "unit": "minutes"},
    "February 28th, 2003": {"date": "2003-02-28"},
    "28/02/2003": {"date": "2003-02-28"},
    "2003-02-01T10:00:00Z": {"date": "2003-02-01"},
    "March 2009": {"date": "2009-03"},
    "01/02/2003": None,
    "1,234": None,
    "9780060837372": None,
    "01234": None,
    "12 Angry Men": None,
    "1990s": None,
    "10-12 minutes": None,
    "Rocky 2003": None,
}


@pytest.mark.parametrize(("text", "expected"), VALUES.items(), ids=VALUES)
def test_unambiguous_text_has_a_value(text, expected):
    assert parse_value(text) == expected


def test_page_language_resolves_the_decimal_mark():
    numbers = [parse_value("1,234", language) for language in ("en", "de", "no such language")]
    assert numbers == [{"number": 1234}, {"number": 1.234}, None]
