"""Conversion of an answer to the values that a publication stores."""

import struct

import msgspec

from struclick_shared.models.item import encode_items
from struclick_shared.publications.item_index import hash_item_names
from struclick_shared.publications.schema import AnswerRow, EncodedAnswer
from struclick_shared.text.names import NameKind, iterate_name_forms, make_entity_key, split_qualifier, split_words

_MAX_SUFFIX_NAMES = 3


def encode_answer(row: AnswerRow, names: list[tuple[str, int, str]] | None = None) -> EncodedAnswer:
    """`names` is the result of `list_lookup_names`, if the caller has it from another topic."""
    names = names or list_lookup_names(row)
    sources = [{"url": url, "site": site, "wrapper": wrapper_id} for url, site, wrapper_id in row.sources]
    lists = encode_json(row.aliases), encode_json(sources), encode_items(row.items)
    hashes = hash_item_names([item.name for item in row.items]) if row.items else []
    record = names[0][0], *row[:5], bool(row.items), *lists
    return EncodedAnswer(record, names, struct.pack(f"<{len(hashes)}I", *hashes))


def encode_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def list_lookup_names(row: AnswerRow) -> list[tuple[str, int, str]]:
    """Return `EncodedAnswer.names`. The first has the entity key."""
    kinds: dict[tuple[str, str], int] = {}
    for key, kind, spelling in iterate_name_forms(row.entity, row.aliases):
        kinds.setdefault((key, spelling), kind)
    for alias in row.learned_aliases:
        if all(key != make_entity_key(alias) for key, _ in kinds):
            kinds[make_entity_key(alias), alias] = NameKind.LEARNED
    words = split_words(split_qualifier(row.entity)[0]) if row.items else []
    for start in range(1, min(len(words), _MAX_SUFFIX_NAMES + 1)):
        kinds.setdefault(("".join(words[start:]), ""), NameKind.TAIL)
    return [(key, int(kind), spelling) for (key, spelling), kind in kinds.items()]
