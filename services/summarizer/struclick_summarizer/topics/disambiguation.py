"""Select each query's segmentation by the statistics of the whole log.

"Dune cast" can be the film Dune with the intent "cast", or the film Cast with the intent "dune". The intent with the
higher support (the number of entities that it occurs with) wins, then the longer name.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from struclick_summarizer.tabular.arrow_operations import (
    Int64Array,
    combine_chunks,
    convert_to_int64,
    drop_rows,
    map_distinct,
    set_columns,
)
from struclick_summarizer.topics.batch_segmentation import hash_intent
from struclick_summarizer.topics.selection import MIN_ENTITY_COUNT

_NUMBER = r"\d{1,2}|i{2,3}|iv|vi{1,3}|ix"
_SEQUEL_PREFIX = rf"^(?:\d{{4}}|{_NUMBER}|(?:part|chapter|vol|volume) (?:{_NUMBER}|i|v|one|two|three))(?: |$)"


class IntentSupport:
    """The number of entities that each intent occurs with; 0 for an intent that is not in `intents`."""

    def __init__(self, intents: Int64Array, supports: Int64Array) -> None:
        # The empty intent has the highest support: a query that is a listed name means that entity.
        intents, supports = np.append(intents, 0), np.append(supports, np.iinfo(np.int32).max)
        order = np.argsort(intents)
        self._intents, self._supports = intents[order], supports[order]

    def get_supports(self, intents: pa.Array) -> Int64Array:
        encoded = pc.dictionary_encode(combine_chunks(intents))
        distinct = convert_to_int64(encoded.dictionary)
        indices = np.minimum(np.searchsorted(self._intents, distinct), len(self._intents) - 1)
        return np.where(self._intents[indices] == distinct, self._supports[indices], 0)[np.asarray(encoded.indices)]


def select_segmentations(rows: pa.Table, support: IntentSupport) -> pa.Table:
    """Return the best of the `segment_queries` rows for each query that has a valid one, with a `support` column."""
    supports = support.get_supports(rows["intent"])
    # A name between other words is often part of a longer name, so its intent must be common.
    is_invalid = np.asarray(rows["is_name_inside"], bool) & (
        (supports < MIN_ENTITY_COUNT) | (convert_to_int64(rows["intent"]) == 0)
    )
    rows = set_columns(rows, support=np.where(is_invalid, -1, supports))
    starts_query = np.diff(convert_to_int64(rows["query"]), prepend=-1) > 0
    if not starts_query.all():
        is_first, lengths, supports = (convert_to_int64(rows[n]) for n in ("is_name_first", "name_length", "support"))
        scores, groups = supports << 16 | lengths << 1 | is_first, np.cumsum(starts_query) - 1
        best = np.flatnonzero(scores == np.maximum.reduceat(scores, np.flatnonzero(starts_query))[groups])
        rows = rows.take(best[np.diff(groups[best], prepend=-1) > 0])
    return drop_rows(rows, _find_unlisted_sequels(rows, support) | (convert_to_int64(rows["support"]) < 0))


def _find_unlisted_sequels(rows: pa.Table, support: IntentSupport) -> np.typing.NDArray[np.bool_]:
    """Mark the rows whose number belongs to the name: "Dune 2 cast" is not about Dune, unlike "Oslo 5 star hotels"."""
    mask = np.array(pc.and_(rows["is_name_first"], pc.match_substring_regex(rows["phrase"], _SEQUEL_PREFIX)), bool)
    numbered_rows = rows.filter(mask)
    remainders = pc.replace_substring_regex(numbered_rows["phrase"], _SEQUEL_PREFIX, "", max_replacements=1)
    remainder_supports = support.get_supports(map_distinct(hash_intent, remainders, pa.int64()))
    starts_with_year = pc.match_substring_regex(numbered_rows["phrase"], r"^\d{4}")
    is_one_word = np.asarray(pc.and_not(pc.match_substring_regex(remainders, r"^\S*$"), starts_with_year), bool)
    mask[mask] = is_one_word | (remainder_supports >= np.maximum(convert_to_int64(numbered_rows["support"]), 1))
    return mask
