"""Rows of delimited text, with their line numbers.

Arrow parses a block in which each line is one well-formed row, and the `csv` module any other block. DuckDB's reader
is not used: it does not number the rows that it accepts, and an unclosed quote makes it lose the following rows.
"""

import csv
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.csv

from struclick_summarizer.tabular.input_file import TableFile
from struclick_summarizer.tabular.row_counter import RowCounter

SEPARATORS = ",;\t|"
_MAX_RECORD_LINE_COUNT = 100
type NumberedRow = tuple[int, list[str]]


def split_line(line: str, separator: str) -> list[str]:
    """Return the fields of one line, tolerating unbalanced quotes."""
    try:
        return next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def read_csv_batches(
    file: TableFile, header_row: int, separator: str, width: int, indices: Mapping[str, int]
) -> Iterator[pa.Table]:
    """Yield the rows below `header_row`, as `build_batch` returns them."""
    pending_text, line_number = "", header_row + 1
    for block_line_number, block in chain(file.read_blocks(), [(line_number, "")]):
        text = pending_text + block.split("\n", max(header_row + 1 - block_line_number, 0))[-1]
        if not text:
            continue
        table, pending_text = _parse_regular_block(text, line_number, separator, width, indices), ""
        line_count = 0 if table is None else len(table)
        if table is None:
            lines = [f"{line}\n" for line in text[:-1].split("\n")]
            rows, line_count = _parse_lines(lines, line_number, separator, is_last_block=not block)
            table, pending_text = build_batch(rows, width, indices, file.counter), "".join(lines[line_count:])
        line_number += line_count
        yield table


def build_batch(rows: Sequence[NumberedRow], width: int, indices: Mapping[str, int], counter: RowCounter) -> pa.Table:
    """Return a table with `row` and a text column for each of `indices`. Rows wider than `width` are skipped."""
    wide_numbers = {number for number, cells in rows if len(cells) > width and any(map(str.strip, cells[width:]))}
    counter.add("more fields than the header has", list(wide_numbers), is_malformed=True)
    rows = [row for row in rows if row[0] not in wide_numbers]
    columns = {
        name: pa.array([cells[index] if index < len(cells) else "" for _, cells in rows], pa.string())
        for name, index in indices.items()
    }
    return pa.table({"row": pa.array([number for number, _ in rows], pa.int64()), **columns})


def _parse_regular_block(
    text: str, line_number: int, separator: str, width: int, indices: Mapping[str, int]
) -> pa.Table | None:
    """Return the rows of `text`, or None unless each line is one row of `width` fields."""
    has_quotes = '"' in text
    if has_quotes and (f'{separator} "' in text or text.count('"', text.rfind("\n", 0, -1) + 1) % 2):
        return None
    data, names = text.encode(), [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[index] for index in indices.values()],
            ),
        )
    except pa.ArrowInvalid:
        return None
    if has_quotes and len(table) != text.count("\n"):
        return None
    return pa.table([np.arange(line_number, line_number + len(table)), *table.columns], ["row", *indices])


def _parse_lines(
    lines: Sequence[str], line_number: int, separator: str, is_last_block: bool
) -> tuple[list[NumberedRow], int]:
    """Return the rows, and the number of lines consumed. A quoted field that may end in the next block is left."""
    rows, index = [], 0
    while index < len(lines):
        cells, line_count = lines[index][:-1].split(separator), 1
        if '"' in lines[index]:
            window = lines[index : index + _MAX_RECORD_LINE_COUNT]
            reader = csv.reader(window, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                cells, line_count = next(reader), reader.line_num
            except csv.Error:
                if len(window) < _MAX_RECORD_LINE_COUNT and not is_last_block:
                    break
                cells = split_line(lines[index], separator)
        rows.append((line_number + index, cells))
        index += line_count
    return rows, index
