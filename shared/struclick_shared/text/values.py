"""The number, amount or date that a text states. An ambiguous text states none."""

import re
from datetime import datetime
from decimal import Decimal
from functools import lru_cache

lazy from babel import UnknownLocaleError, numbers
lazy from dateutil import parser as date_parser

type Value = dict[str, int | float | str]

_MAX_LENGTH = 60
_MAX_NUMBER = 2**63
_MAX_PLAIN_DIGITS = 9
"""A longer number with no separator and no unit is an identifier, such as an ISBN."""
_CURRENCIES = {"US$": "USD", "$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "R$": "BRL", "A$": "AUD", "C$": "CAD"}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_CURRENCY = "|".join([*map(re.escape, _CURRENCIES), "[A-Z]{3}"])
_QUANTITY = re.compile(
    rf"(?:(?P<currency>{_CURRENCY}) ?)?(?P<number>[-−]?\d+(?:[.,]\d+| \d{{3}})*)(?: (?P<scale>{'|'.join(_SCALES)}))?"
    rf"(?: ?(?P<unit>{_CURRENCY}|%|°[CF]|[kKMGT][BW]|(?:(?:sq|square|cubic|fl) )?[a-zµ]+[²³]?(?:/[a-z]+)?)\.?)?"
)
_DURATION = re.compile(r"P(?:0D)?T(?:(\d+)H)?(?:(\d+)M)?(?:0S)?|(\d+) ?h(?:ours?|rs?)?,? ?(\d+) ?m(?:in(?:ute)?s?)?\.?")
_DATE = re.compile(
    r"(?:(?:\w+day, )?(?:\d\d?(?:st|nd|rd|th)? [A-Za-z]{3,9}\.?|[A-Za-z]{3,9}\.?(?: \d\d?(?:st|nd|rd|th)?)?),? "
    r"|\d\d?[./-]\d\d?[./-])[12]\d{3}|(?P<year_first>[12]\d{3}[./-]\d\d?[./-]\d\d?)(?:T[\d:.+Z-]+)?"
)
_NOTE = re.compile(r" \([^()]*\)$")


@lru_cache(maxsize=10_000)
def parse_value(text: str, language: str = "") -> Value | None:
    """Return the value of `text`, ignoring a final note in parentheses. `language` resolves "1,234" and "1.234"."""
    if len(text) > _MAX_LENGTH or not any(map(str.isdigit, text)):
        return None
    text = _NOTE.sub("", text)
    if match := _DURATION.fullmatch(text):
        hours, minutes = (int(match[index] or match[index + 2] or 0) for index in (1, 2))
        return {"number": 60 * hours + minutes, "unit": "minutes"}
    if (match := _DATE.fullmatch(text)) and (date := _parse_date(match["year_first"] or text, bool(match[1]))):
        return {"date": date}
    return _parse_quantity(match, language) if (match := _QUANTITY.fullmatch(text)) else None


def find_value_texts(text: str) -> list[str]:
    """Return the parts of `text` that look like a date, a duration or an amount. They may overlap."""
    return [match[0].rstrip(".") for regex in (_DATE, _DURATION, _QUANTITY) for match in regex.finditer(text)]


def _parse_date(text: str, is_year_first: bool) -> str:
    """Return a day or a month in ISO 8601. The text is parsed with two defaults and orders, which must agree."""
    try:
        first, second = (
            date_parser.parse(text, default=datetime(2000, day, day), dayfirst=day == 2 and not is_year_first)
            for day in (1, 2)
        )
    except ValueError, OverflowError:
        return ""
    if first == second:
        return first.date().isoformat()
    return f"{first:%Y-%m}" if first.month == second.month else ""


def _parse_quantity(match: re.Match[str], language: str) -> Value | None:
    digits, currency, unit = match["number"].replace("−", "-"), match["currency"], match["unit"]
    is_identifier = digits.isdigit() and len(digits) > 1 and (digits[0] == "0" or len(digits) > _MAX_PLAIN_DIGITS)
    if (currency and unit) or (is_identifier and not (currency or unit)) or unit in ("st", "nd", "rd", "th", "s"):
        return None
    unit = _CURRENCIES.get(symbol := currency or unit or "", symbol)
    is_unknown_code = unit.isupper() and len(unit) == 3 and not numbers.is_currency(unit)
    if is_unknown_code or (number := _parse_number(digits, language)) is None:
        return None
    number *= _SCALES.get(match["scale"], 1)
    if abs(number) >= _MAX_NUMBER:
        return None
    value: Value = {"number": int(number) if number == int(number) else float(number)}
    return value | {"unit": unit} if unit else value


def _parse_number(digits: str, language: str) -> Decimal | None:
    if digits.lstrip("-").isdecimal():
        return Decimal(digits)
    if re.fullmatch(r"-?0[.,]\d+", digits):
        return Decimal(digits.replace(",", "."))
    mark = _find_decimal_mark(re.sub(r"\d", "1", digits).replace(" ", "\u202f"), language)
    return Decimal(re.sub(rf"[^\d{mark}-]", "", digits).replace(mark, ".")) if mark else None


@lru_cache(maxsize=1000)
def _find_decimal_mark(number: str, language: str) -> str:
    """Return the decimal mark of the common locales in which `number` is valid, or of `language` if they differ."""
    locales = ("fr",) if "\u202f" in number and "." not in number else ("en", "de")
    marks = {_get_mark_if_valid(number, locale) for locale in locales} - {""}
    return marks.pop() if len(marks) == 1 else _get_mark_if_valid(number, language) if marks and language else ""


def _get_mark_if_valid(number: str, language: str) -> str:
    try:
        numbers.parse_decimal(number, locale=language, strict=True)
    except ValueError, UnknownLocaleError:
        return ""
    return numbers.get_decimal_symbol(language)
