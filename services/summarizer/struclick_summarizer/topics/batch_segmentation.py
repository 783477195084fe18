"""`segment_query` for a batch of queries at once, restricted to the segmentations that name a listed entity."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b, shake_128

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from struclick_shared.models.entity import Entity
from struclick_shared.text.intents import normalize_intent
from struclick_shared.text.names import (
    NameKind,
    iterate_name_forms,
    make_entity_key,
    split_words,
    strip_article,
)
from struclick_shared.text.query_segmentation import MAX_QUERY_WORDS, list_name_spans
from struclick_summarizer.tabular.arrow_operations import (
    Int64Array,
    combine_chunks,
    convert_to_int64,
    expand_ranges,
    get_string_buffers,
    map_distinct,
    map_masked_strings,
    set_columns,
)

_ASCII_WORD_BYTES = bytes(ord(chr(code).lower()) if chr(code).isalnum() else 32 for code in range(128)) + b" " * 128
_NEEDS_FULL_TOKENIZER = r"[^\x00-\x7f]|[+#]|^[^a-zA-Z0-9]*$"
_AMBIGUOUS = -1
_BYTE_CHECKSUMS = np.frombuffer(shake_128().digest(4 * 256), np.uint32)
_CHECKSUM_MASK = (1 << 23) - 1
_SPANS_BY_LENGTH = [list_name_spans(word_count) for word_count in range(MAX_QUERY_WORDS + 2)]
_SPAN_COUNTS = np.array([len(spans) for spans in _SPANS_BY_LENGTH])
_SPAN_STARTS, _SPAN_ENDS = np.array([span for spans in _SPANS_BY_LENGTH for span in spans]).T.copy()


class EntityNameIndex:
    """Maps the keys of names and aliases to indices in `entities`."""

    def __init__(self, entities: Sequence[Entity]) -> None:
        self.categories = sorted({entity.category for entity in entities})
        self.names = pa.array([entity.name for entity in entities], pa.string())
        index_by_category = {category: index for index, category in enumerate(self.categories)}
        self.category_indices = np.array([index_by_category[entity.category] for entity in entities], np.int64)
        entity_by_key = _resolve_name_keys(entities)
        encoded = pc.dictionary_encode(pa.array([key for _, key in entity_by_key], pa.string()))
        self.keys = encoded.dictionary
        self._is_key_checksum = np.zeros(_CHECKSUM_MASK + 1, bool)
        self._is_key_checksum[np.diff(_accumulate_checksums(self.keys)) & _CHECKSUM_MASK] = True
        self._counts = np.bincount(convert_to_int64(encoded.indices))
        self._starts = np.cumsum(self._counts) - self._counts
        order = np.argsort(convert_to_int64(encoded.indices), kind="stable")
        self._entity_indices = np.array(list(entity_by_key.values()), np.int64)[order]

    def find_possible_keys(self, words: pa.Array, starts: Int64Array, ends: Int64Array) -> Int64Array:
        """Return the positions of the ranges of `words` whose concatenation has a key's checksum. Few others do."""
        totals = _accumulate_checksums(words)
        return np.flatnonzero(self._is_key_checksum[(totals[ends] - totals[starts]) & _CHECKSUM_MASK])

    def find_entities(self, key_indices: Int64Array) -> tuple[Int64Array, Int64Array]:
        """Return pairs of a position in `key_indices` and an entity index. A key has at most one in each category."""
        positions, members = expand_ranges(self._starts[key_indices], self._counts[key_indices])
        return positions, self._entity_indices[members]


def _accumulate_checksums(texts: pa.Array) -> NDArray[np.uint32]:
    """Return the checksum of all texts before each offset. A concatenation's checksum is the sum of its parts'."""
    offsets, data = get_string_buffers(texts)
    totals = np.zeros(len(data) + 1, np.uint32)
    np.cumsum(_BYTE_CHECKSUMS.take(data), out=totals[1:])
    return totals[offsets]


def _resolve_name_keys(entities: Sequence[Entity]) -> dict[tuple[str, str], int]:
    """Return the entity index of each (category, key).

    A full name has the highest priority, then each `NameKind`, then a form without its "The". An alias that entities
    with different names share refers to none of them.
    """
    full_names: dict[tuple[str, str], int] = {}
    without_article: dict[tuple[str, str], int] = {}
    by_kind: list[dict[tuple[str, str], int]] = [{} for _ in NameKind]
    first_indices: dict[tuple[str, str], int] = {}
    for index, entity in enumerate(entities):
        index = first_indices.setdefault(entity[:2], index)  # Trails cannot distinguish two entities of one name.
        for key, kind, spelling in iterate_name_forms(entity.name, entity.aliases):
            tier = full_names if spelling == entity.name else by_kind[kind]
            owner = tier.setdefault((entity.category, key), index)
            is_shared_alias = kind == NameKind.ALIAS and owner not in (index, _AMBIGUOUS)
            if is_shared_alias and make_entity_key(entities[owner].name) != make_entity_key(entity.name):
                tier[entity.category, key] = _AMBIGUOUS
            if spelling and key.startswith("the"):
                without_article.setdefault((entity.category, "".join(strip_article(split_words(spelling)))), index)
    for tier in [*reversed(by_kind), full_names]:
        without_article |= tier
    return {key: index for key, index in without_article.items() if index != _AMBIGUOUS}


def segment_queries(queries: pa.Array, name_index: EntityNameIndex) -> pa.Table:
    """Return a row for each segmentation of `queries` that names an entity, ordered by query.

    The columns are `query` (index in `queries`), `key` (index in `name_index.keys`), `name_length` (in words),
    `is_name_first`, `is_name_inside` (intent words on both sides), `phrase` (the intent words) and `intent`
    (`hash_intent` of the phrase). A lone "the" before the name is not an intent word. A name inside the query is
    omitted if a longer one is at either end, so "Tom Hanks movies" is never about Hanks.
    """
    word_lists = split_query_words(queries)
    words, offsets = word_lists.values, convert_to_int64(word_lists.offsets)
    word_counts = np.minimum(np.diff(offsets), MAX_QUERY_WORDS + 1)
    starts_with_article = np.append(np.asarray(pc.equal(words, "the"), bool), False)[offsets[:-1]]

    query, span = expand_ranges((np.cumsum(_SPAN_COUNTS) - _SPAN_COUNTS)[word_counts], _SPAN_COUNTS[word_counts])
    first_words = offsets[query]
    possible = name_index.find_possible_keys(words, first_words + _SPAN_STARTS[span], first_words + _SPAN_ENDS[span])
    query, span = query[possible], span[possible]
    start, name_length = _SPAN_STARTS[span], (_SPAN_ENDS - _SPAN_STARTS)[span]
    is_first = start <= starts_with_article[query]
    is_inside = ~is_first & (start + name_length < word_counts[query])
    start = start + offsets[query]
    names = _join_words(words, start[:, None], name_length[:, None], "")
    keys = convert_to_int64(pc.fill_null(pc.index_in(names, name_index.keys), -1))
    is_at_edge, min_inside_length = (keys >= 0) & ~is_inside, np.zeros(len(word_counts), np.int64)
    np.maximum.at(min_inside_length, query[is_at_edge], name_length[is_at_edge])

    matches = np.flatnonzero((keys >= 0) & (~is_inside | (name_length >= min_inside_length[query])))
    query, start, name_length, is_first = query[matches], start[matches], name_length[matches], is_first[matches]
    starts = np.column_stack([offsets[query], start + name_length])
    lengths = np.column_stack([np.where(is_first, 0, start - offsets[query]), offsets[query + 1] - starts[:, 1]])
    phrases = _join_words(words, starts, lengths, " ")
    table = pa.table({"query": query, "key": keys[matches], "name_length": name_length, "is_name_first": is_first})
    intents = map_distinct(hash_intent, phrases, pa.int64())
    return set_columns(table, is_name_inside=is_inside[matches], phrase=phrases, intent=intents)


@lru_cache(1 << 18)
def hash_intent(phrase: str) -> int:
    """Return a signed 64-bit hash of the phrase's normalized intent, equal in every process, or 0 if it has none."""
    intent_key = normalize_intent(tuple(phrase.split()))
    return int.from_bytes(blake2b(intent_key.encode(), digest_size=8).digest(), signed=True) if intent_key else 0


def split_query_words(queries: pa.Array) -> pa.ListArray:
    """Return `split_words` of each query. Plain ASCII needs only a byte translation."""
    queries = combine_chunks(queries)
    _, offsets, data = queries.buffers()
    translated = pa.py_buffer((data.to_pybytes() if data else b"").translate(_ASCII_WORD_BYTES))
    ascii_words = pa.StringArray.from_buffers(len(queries), offsets, translated, offset=queries.offset)
    mask = pc.match_substring_regex(queries, _NEEDS_FULL_TOKENIZER)
    spaced = map_masked_strings(
        pc.if_else(mask, queries, ascii_words), mask, lambda query: " ".join(split_words(query))
    )
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(spaced))


def _join_words(words: pa.Array, starts: Int64Array, lengths: Int64Array, separator: str) -> pa.Array:
    """Return a text for each row of `starts` and `lengths`, which have a column for each range of `words`."""
    offsets = np.concatenate([[0], np.cumsum(lengths.ravel())[lengths.shape[1] - 1 :: lengths.shape[1]]])
    selected = words.take(expand_ranges(starts.ravel(), lengths.ravel())[1])
    return pc.binary_join(pa.ListArray.from_arrays(offsets.astype(np.int32), selected), separator)
