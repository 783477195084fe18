"""URL forms of the later pages of a list, such as `?page=2`, `/page/2`, `-2.html`, `?after=x` and `/songs`."""

import re
from collections import Counter
from enum import IntEnum
from functools import cache
from typing import NamedTuple

MAX_PAGES_PER_LIST = 200
_NUMBER = re.compile(r"(?<![^\W_])[^\W\d_]*(\d{1,5})(?![^\W_])")
_EXTENSION = r"(\.\w{3,5})?$"
_WORD = "[-_/,.][A-Za-z]+[-_/]?"
_LEADING_PARAMETERS = [rf"^([^?]*\?(?:[^&]*&){{{count}}}" for count in range(4)]


class Derivation(IntEnum):
    """How the key of a first page follows from that of a later one, from the most to the least specific."""

    REMOVAL = 0
    """A parameter or a final number is removed."""
    RESET = 1
    """A number is set to 0 or 1."""
    ANCESTOR = 2
    """The query and up to three path segments are removed."""


class FirstPageRule(NamedTuple):
    """A substitution on page keys that is valid for Python and for RE2."""

    derivation: Derivation
    regex: str
    replacement: str


FIRST_PAGE_RULES = [
    FirstPageRule(Derivation.REMOVAL, r"^([^?]*)\?[^&]*$", r"\1"),
    FirstPageRule(Derivation.REMOVAL, r"^([^?]*\?.*)&[^&]*$", r"\1"),
    *(FirstPageRule(Derivation.REMOVAL, rf"{start})[^&]*&(.*)$", r"\1\2") for start in _LEADING_PARAMETERS),
    *(
        FirstPageRule(Derivation.REMOVAL, rf"^([^?]*/[^?]+){separator}\d{{1,4}}{_EXTENSION}", replacement)
        for separator in ("[-_/,.]", _WORD)
        for replacement in (r"\1\2", r"\1")
    ),
    *(
        FirstPageRule(Derivation.RESET, rf"{start}[^&=]*)=\d{{1,5}}(&.*)?$", rf"\1={number}\2")
        for start in _LEADING_PARAMETERS
        for number in (0, 1)
    ),
    FirstPageRule(Derivation.RESET, rf"^([^?]*/[^?]+{_WORD})\d{{1,4}}{_EXTENSION}", r"\11\2"),
    *(FirstPageRule(Derivation.ANCESTOR, rf"^([^?]*)(?:/[^/?]+){{{n}}}(?:\?.*)?$", r"\1") for n in range(4)),
]


def guess_first_pages(key: str, max_derivation: Derivation = Derivation.RESET) -> list[str]:
    """Return the keys that could be the first page if `key` continues a list, the most likely first."""
    rules = (rule for rule in FIRST_PAGE_RULES if rule.derivation <= max_derivation)
    guesses = (re.sub(rule.regex, _convert_replacement(rule.replacement), key) for rule in rules)
    return [guess for guess in dict.fromkeys(guesses) if guess != key]


def has_added_number(key: str, first_key: str) -> bool:
    """Return True if `key` has a short number that `first_key` lacks."""
    return bool(Counter(_NUMBER.findall(key)) - Counter(_NUMBER.findall(first_key)))


@cache
def _convert_replacement(replacement: str) -> str:
    """RE2 has only one-digit group references, so it reads `\\11` as group 1 and the digit 1."""
    return re.sub(r"\\(\d)", r"\\g<\1>", replacement)
