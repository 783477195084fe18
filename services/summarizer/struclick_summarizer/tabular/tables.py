"""One interface to the tables that have a header row: delimited text and workbooks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from struclick_shared.errors import InputError
from struclick_summarizer.tabular.csv_reader import SEPARATORS, NumberedRow, build_batch, read_csv_batches, split_line
from struclick_summarizer.tabular.input_file import TableFile
from struclick_summarizer.tabular.workbook_reader import read_sheets

_MAX_HEADER_LENGTH = 20_000
_MAX_HEADER_ROW = 200
type HeaderPredicate = Callable[[list[str]], bool]


class TableHeader(NamedTuple):
    row: int
    names: list[str]
    separator: str = ""
    sheet: str = ""


class TableReader:
    def __init__(self, file: TableFile) -> None:
        self._file = file
        self.sheets = read_sheets(file) if file.is_workbook else {}
        file.validate_encoding("".join(file.first_lines))

    def find_header(self, is_header: HeaderPredicate) -> TableHeader | None:
        """Return the first row that satisfies `is_header`, split by the separator that gives the most columns."""
        for sheet, rows in self.sheets.items():
            for row, names in enumerate(rows[:_MAX_HEADER_ROW], 1):
                if is_header(names):
                    return TableHeader(row, names, sheet=sheet)
        for row, line in enumerate(self._file.first_lines, 1):
            separators = [separator for separator in SEPARATORS if separator in line] or SEPARATORS[:1]
            headers = (TableHeader(row, split_line(line[:_MAX_HEADER_LENGTH], each), each) for each in separators)
            if accepted := [header for header in headers if is_header(header.names)]:
                return max(accepted, key=lambda header: len(header.names))
        return None

    def read_batches(self, header: TableHeader, columns: Mapping[str, str]) -> Iterator[pa.Table]:
        """Yield the rows below `header`: `row`, and as text each of `columns` (output name -> name in the header)."""
        return self._read_columns(header, {name: header.names.index(source) for name, source in columns.items()})

    def read_rows(self, header: TableHeader) -> list[NumberedRow]:
        """Return the non-blank rows below `header`, each with its number and one stripped cell for each column."""
        batches = self._read_columns(header, {str(index): index for index in range(len(header.names))})
        rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
        return [(number, [cell.strip() for cell in cells]) for number, *cells in rows if any(map(str.strip, cells))]

    def _read_columns(self, header: TableHeader, indices: Mapping[str, int]) -> Iterator[pa.Table]:
        if not header.sheet:
            yield from read_csv_batches(self._file, header.row, header.separator, len(header.names), indices)
            return
        if other_sheets := [sheet for sheet in self.sheets if sheet != header.sheet]:
            self._file.counter.warnings.append(
                f"{self._file.path}: only the sheet {header.sheet} was read; "
                f"to use {', '.join(other_sheets)}, save each as its own file"
            )
        rows = list(enumerate(self.sheets[header.sheet], 1))[header.row :]
        yield build_batch(rows, len(header.names), indices, self._file.counter)


def read_small_table(path: str, is_header: HeaderPredicate) -> tuple[Sequence[str], list[NumberedRow]] | None:
    """Return the column names and numbered rows of a CSV file or workbook, or None if no row satisfies `is_header`.

    Raise InputError for the first malformed row.
    """
    reader = TableReader(file := TableFile(path))
    if not (header := reader.find_header(is_header)):
        return None
    rows = reader.read_rows(header)
    if file.counter.malformed_counts:
        raise InputError(f"{path}: {file.counter.describe_main_defect()}; correct that row")
    return [name.strip() for name in header.names], rows
