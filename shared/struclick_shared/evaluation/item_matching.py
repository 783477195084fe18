"""Pairing of known items with returned ones, whatever their spelling or number format."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from struclick_shared.models.item import Item, have_conflicting_qualifiers, make_item_key, make_item_label
from struclick_shared.text.names import make_name_key
from struclick_shared.text.values import Value, parse_value

_DECIMAL_FRACTION = re.compile(r"\d+\.\d+")
_LONG_INTEGER = re.compile(r"[1-9][0-9]{9,17}")
_MIN_UNIT_ABBREVIATION_LENGTH = 3


def pair_items(expected: Sequence[Item], returned: Sequence[Item]) -> dict[int, int]:
    """Map indexes of `expected` to the indexes of the equal items of `returned`. Each index occurs at most once.

    Two texts that parse are compared as values, so "$25 million" equals "$25,000,000" and "1.5" differs from "15".
    """
    if [item.name for item in expected] == [item.name for item in returned]:
        return {index: index for index in range(len(expected))}
    pairs: dict[int, int] = {}
    unpaired = dict(enumerate(returned))
    for make_key, are_equal in _RULES:
        if not unpaired or len(pairs) == len(expected):
            break
        indexes_by_key = defaultdict(list)
        for index, item in unpaired.items():
            indexes_by_key[make_key(item)].append(index)
        for index, item in enumerate(expected):
            if index not in pairs and (key := make_key(item)) is not None:
                candidates = (other for other in indexes_by_key[key] if other in unpaired)
                if (match := next((i for i in candidates if are_equal(item, unpaired[i])), None)) is not None:
                    pairs[index] = match
                    del unpaired[match]
    return pairs


def _get_value(item: Item) -> Value:
    """A text with no page language is read as English, and a long integer as a number instead of an identifier."""
    value = item.value or parse_value(item.name, "en")
    return value or ({"number": int(item.name)} if _LONG_INTEGER.fullmatch(item.name) else {})


def _get_magnitude(item: Item) -> Hashable:
    value = _get_value(item)
    return value.get("number", value.get("date"))


def _have_compatible_units(first: Item, second: Item) -> bool:
    """A number without a unit equals that number in any unit, and "mins" equals "minutes"."""
    shorter, longer = sorted((str(_get_value(item).get("unit", "")) for item in (first, second)), key=len)
    stem = shorter.removesuffix("s")
    return shorter in ("", longer) or (len(stem) >= _MIN_UNIT_ABBREVIATION_LENGTH and longer.startswith(stem))


def _have_compatible_texts(first: Item, second: Item) -> bool:
    return (
        not (_get_value(first) and _get_value(second))
        and not have_conflicting_qualifiers(first.name, second.name)
        and _DECIMAL_FRACTION.findall(first.name) == _DECIMAL_FRACTION.findall(second.name)
    )


_RULES: list[tuple[Callable[[Item], Hashable], Callable[[Item, Item], bool]]] = [
    (lambda item: make_item_label(item.name), lambda *_: True),
    (_get_magnitude, _have_compatible_units),
    (lambda item: make_name_key(item.name), _have_compatible_texts),
    (lambda item: make_item_key(item.name), _have_compatible_texts),
]
"""From the strictest: a key that equal items share, and a further condition on two items with that key."""
