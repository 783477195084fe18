"""Operations on Arrow arrays and tables that pyarrow lacks."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

type Int64Array = NDArray[np.int64]
THREAD_COUNT = 2


def map_in_threads[Batch, Result](function: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
    """Yield `function` of each batch in order, with a bounded read-ahead. Arrow and numpy release the GIL."""
    with ThreadPoolExecutor(THREAD_COUNT) as executor:
        yield from executor.map(function, batches, buffersize=THREAD_COUNT)


def map_distinct(function: Callable[[str], Any], texts: pa.Array, result_type: pa.DataType) -> pa.Array:
    """Return `function` of each text, calling it once for each distinct text."""
    encoded = pc.dictionary_encode(combine_chunks(texts))
    return pa.array(map(function, encoded.dictionary.to_pylist()), result_type).take(encoded.indices)


def map_masked_strings(texts: pa.Array, mask: pa.Array, function: Callable[..., str], *arguments: pa.Array) -> pa.Array:
    """Return `texts` with those in `mask` replaced by `function` of the text and its row's `arguments`."""
    if not pc.any(mask).as_py():
        return combine_chunks(texts)
    if arguments:
        columns = (array.filter(mask).to_pylist() for array in (texts, *arguments))
        results = pa.array(map(function, *columns, strict=True), pa.string())
    else:
        results = map_distinct(function, texts.filter(mask), pa.string())
    return pc.replace_with_mask(combine_chunks(texts), combine_chunks(mask), results)


def combine_chunks(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return `column` as one array, without a copy if it has one chunk."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def get_string_buffers(texts: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Return the offsets of `texts`, one more than there are texts, and the bytes that they index."""
    _, offsets, data = texts.buffers()
    offsets = np.frombuffer(offsets or bytes(4), np.int32, len(texts) + 1, 4 * texts.offset)
    return offsets, np.frombuffer(data or b"\0", np.uint8)


def match_rare_regex(texts: pa.Array, regex: str, is_candidate: Any) -> pa.Array:
    """Return whether each text is a candidate and matches `regex`, which is several times slower than other tests."""
    mask = np.array(is_candidate, bool)
    mask[mask] = pc.match_substring_regex(texts.filter(mask), regex)
    return pa.array(mask)


def contain_substrings(texts: pa.Array, substrings: Iterable[bytes]) -> NDArray[np.bool_]:
    """Mark at least the texts that contain one of `substrings`. It is fast if they are rare."""
    offsets, data = get_string_buffers(texts)
    data_bytes, mask = data.tobytes(), np.zeros(len(texts) + 2, bool)
    for substring in substrings:
        if substring in data_bytes:
            if len(substring) > 1:
                return ~mask[1:-1]
            mask[np.searchsorted(offsets, np.flatnonzero(data == substring[0]), "right")] = True
    return mask[1:-1]


def convert_to_int64(column: pa.Array) -> Int64Array:
    return np.asarray(column, np.int64)


def expand_ranges(starts: Int64Array, sizes: Int64Array) -> tuple[Int64Array, Int64Array]:
    """Return two parallel arrays with an element for each member of each range: the range's index, and the member."""
    range_indices = np.repeat(np.arange(len(sizes)), sizes)
    return range_indices, np.arange(len(range_indices)) + (starts - np.cumsum(sizes) + sizes)[range_indices]


def set_columns(table: pa.Table, **columns: Any) -> pa.Table:
    """Return `table` with `columns` replaced or appended."""
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def drop_rows(table: pa.Table, mask: Any) -> pa.Table:
    """Return `table` without the rows in `mask`, without a copy if there are none."""
    return table.filter(pc.invert(mask)) if pc.any(mask).as_py() else table


def merge_small_tables(tables: Iterable[pa.Table], min_bytes: int) -> Iterator[pa.Table]:
    """Yield consecutive tables concatenated, so that all but the last have at least `min_bytes`."""
    pending, byte_count = [], 0
    for table in filter(len, tables):
        pending.append(table)
        byte_count += table.nbytes
        if byte_count >= min_bytes:
            yield pa.concat_tables(pending)
            pending, byte_count = [], 0
    if pending:
        yield pa.concat_tables(pending)
