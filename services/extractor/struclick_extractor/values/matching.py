"""Comparison of extracted texts with expected ones, across spellings and number formats."""

import math
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from struclick_shared.text.values import Value, parse_value

CURRENCY_SYMBOLS = "$€£¥₹"
_EQUAL_VALUE_FIT = 0.9
_RECUT_FIT = 0.95


class _FoldingTable(dict[int, str]):
    def __missing__(self, code: int) -> str:
        characters = unicodedata.normalize("NFKD", chr(code)).casefold()
        self[code] = "".join(each for each in characters if unicodedata.category(each)[0] in "LNS")
        return self[code]


_FOLDING_TABLE = _FoldingTable()


def fold_text(text: str) -> str:
    """Return the letters, digits and symbols of `text` in lower case. Each character is folded independently."""
    return text.translate(_FOLDING_TABLE)


@lru_cache(maxsize=50_000)
def make_text_key(text: str) -> str:
    """An amount is equal with and without its currency symbol."""
    key = fold_text(text)
    return number if (number := key.strip(CURRENCY_SYMBOLS)).isdecimal() else key or text


def read_expected_value(text: str) -> Value | None:
    """An example's author writes "1,234" for a thousand."""
    return parse_value(text, "en") or ({"number": int(text)} if text.isdecimal() else None)


def have_equal_values(expected: str, actual: str) -> bool:
    """Return True for "25000000" and "$25 million". A unit must be equal only if both texts have one."""
    if not (first := read_expected_value(expected)):
        return False
    return any(
        all(second.get(key, value if key == "unit" else None) == value for key, value in first.items())
        for language in ("en", "de")
        if (second := parse_value(actual, language))
    )


def compute_fit(expected: Sequence[str], actual: Sequence[str], recall_weight: float = 1.0) -> float:
    """Return the F-score of `actual` against `expected`. `recall_weight` is beta squared, and may be infinite."""
    if not actual:
        return 0.0
    expected_keys, actual_keys = set(map(make_text_key, expected)), set(map(make_text_key, actual))
    hit_count: float = len(expected_keys & actual_keys)
    if not hit_count and len(expected) == len(actual):
        hit_count = _EQUAL_VALUE_FIT * min(
            len(expected_keys), sum(map(have_equal_values, expected, actual, strict=True))
        )
    recall, precision = hit_count / len(expected_keys), min(1.0, hit_count / len(actual_keys))
    if math.isinf(recall_weight):
        return recall
    score = (1 + recall_weight) * precision * recall / (recall_weight * precision + recall) if hit_count else 0.0
    is_recut = score < 1 and "".join(map(make_text_key, expected)) == "".join(map(make_text_key, actual))
    return max(score, _RECUT_FIT * is_recut)


@lru_cache(maxsize=50_000)
def _measure_text(text: str) -> tuple[float, float]:
    key = make_text_key(text)
    return sum(map(str.isdigit, key)) / len(key), math.log(len(key) + 3)


def compute_resemblance(texts: Sequence[str], examples: Sequence[str]) -> float:
    """Return from 0 to 1 how much `texts` resemble `examples` in their share of digits and their length."""
    profiles, total = [_measure_text(example) for example in examples[:: len(examples) // 20 + 1]], 0.0
    ends = [*texts[:3], *texts[3:][-3:]]
    for text in ends:
        digit_share, log_length = _measure_text(text)
        distance = min(
            3 * max(0.0, abs(digit_share - share) - 0.1) + max(0.0, abs(log_length - length) - 0.8)
            for share, length in profiles
        )
        total += math.exp(-distance - 2 * text.endswith(":"))
    return total / len(ends)
