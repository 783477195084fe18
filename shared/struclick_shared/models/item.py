"""The item type that every stage uses, its JSON form, and the rule for item identity."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import msgspec
from pydantic_core import CoreSchema, core_schema

from struclick_shared.text.names import make_entity_key, make_name_key, split_qualifier

_NUMBER = re.compile(r"(?<!\w)-(?=\d)|\d+(?:[.,]\d+)*|[$€£¥₹%]")


class Item(msgspec.Struct, omit_defaults=True, gc=False):
    """One entry of an answer."""

    name: str
    urls: list[str]
    """Empty for an item that is not a link."""
    clicks: int
    sources: list[int]
    """Indexes into the answer's `sources`."""
    fields: dict[str, str] = {}
    """Named parts of the item, such as `role`."""
    value: dict[str, int | float | str] | None = None
    """The parsed form of a text item: `number` with an optional `unit`, or an ISO 8601 `date`."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        serializer = core_schema.plain_serializer_function_ser_schema(msgspec.to_builtins)
        return core_schema.no_info_plain_validator_function(
            partial(msgspec.convert, type=cls), serialization=serializer
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> dict[str, Any]:
        return dict(msgspec.json.schema_components([cls])[1][cls.__name__])


_NON_KEY_BYTES = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) != "\n")
decode_items: Callable[[str], list[Item]] = msgspec.json.Decoder(list[Item]).decode
_encode_json = msgspec.json.Encoder().encode


def encode_items(items: Sequence[Item]) -> str:
    return _encode_json(items).decode()


def count_items(items_json: str) -> int:
    return len(msgspec.json.decode(items_json, type=list[msgspec.Raw]))


def make_item_label(name: str) -> str:
    """Return `name` with case and spacing normalized. Punctuation is kept: `operator==` is not `operator<`."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def make_item_key(name: str) -> str:
    """Return the key that all spellings of an item share. `match_items` separates different items with one key."""
    return make_entity_key(name)


def make_item_keys(names: Sequence[str]) -> list[str]:
    """Return `make_item_key` of each of `names`. Plain ASCII names, the usual case, are converted all at once."""
    text = "\n".join(names)
    if text.isascii() and not any(mark in text for mark in ")+#"):
        keys = text.lower().encode().translate(None, _NON_KEY_BYTES).decode().split("\n")
        if len(keys) == len(names) and all(keys):
            return keys
    return list(map(make_item_key, names))


def have_conflicting_qualifiers(first_name: str, second_name: str) -> bool:
    """Return True for "(1984)" and "(2021)", but not for "(1984)" and "(1984 film)" or a name with no qualifier."""
    first, second = (make_name_key(split_qualifier(name)[1]) for name in (first_name, second_name))
    return first not in second and second not in first


def match_items(items: Sequence[Item], reference_items: Sequence[Item]) -> dict[str, str]:
    """Map the name of each of `items` that is also in `reference_items` to the name that it has there.

    Two items are the same if they have the same name, a common URL, or the same key. A key counts only if it is unique
    among the unmatched items on both sides, so "Dune (1984)" and "Dune (2021)" remain two items.
    """
    names, reference_names = (dict.fromkeys(item.name for item in side) for side in (items, reference_items))
    matches = {name: name for name in names if name in reference_names}
    if len(matches) in (len(names), len(reference_names)):
        return matches
    name_by_url = {url: item.name for item in reference_items if item.name not in names for url in item.urls}
    for item in items:
        if item.name not in reference_names:
            matches.update((item.name, name_by_url[url]) for url in item.urls if url in name_by_url)
    matches |= _match_values([item for item in items if item.name not in matches], reference_items)
    linked_names = {item.name for item in (*items, *reference_items) if item.urls}
    for make_key in (make_name_key, make_item_key):
        matched_names = set(matches.values())
        candidates = _group_names((name for name in reference_names if name not in matched_names), make_key)
        for key, (name, *ambiguous) in _group_names((name for name in names if name not in matches), make_key).items():
            if (
                not ambiguous
                and len(candidates[key]) == 1
                and not have_conflicting_qualifiers(name, candidates[key][0])
                and (name in linked_names or _list_numbers(name) == _list_numbers(candidates[key][0]))
            ):
                matches[name] = candidates[key][0]
    return matches


def _match_values(items: Sequence[Item], reference_items: Sequence[Item]) -> dict[str, str]:
    """Match the texts that state one value, such as "$25 million" and "$25,000,000", unless they have notes."""
    names = {str(item.value): item.name for item in reference_items if item.value and "(" not in item.name}
    return {item.name: names[str(item.value)] for item in items if str(item.value) in names and "(" not in item.name}


def _list_numbers(name: str) -> list[str]:
    """A key ignores punctuation, but "1.5" is not "15", and "$5" is not "€5"."""
    return _NUMBER.findall(split_qualifier(name)[0])


def _group_names(names: Iterable[str], make_key: Callable[[str], str]) -> defaultdict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[make_key(name)].append(name)
    return groups
