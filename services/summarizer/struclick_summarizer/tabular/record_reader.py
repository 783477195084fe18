"""Records of JSON Lines and Parquet files."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
lazy from pyarrow.parquet import ParquetFile

from struclick_shared.errors import InputError
from struclick_shared.storage.input_files import open_input
from struclick_summarizer.tabular.input_file import TableFile

type Record = dict[str, Any]
type NumberedRecords = Iterator[tuple[int, Record]]
_PARQUET_BATCH_ROW_COUNT = 1 << 15


def parse_json_record(line: str) -> Record | None:
    try:
        record = json.loads(line.rstrip(", \n"))
    except ValueError, RecursionError:
        return None
    return record if isinstance(record, dict) else None


def list_fields(file: TableFile) -> list[str]:
    """Return the columns of a Parquet file or the keys in the first lines of JSON Lines; none for other formats."""
    if file.is_parquet:
        with _open_parquet(file) as parquet_file:
            return list(parquet_file.schema_arrow.names)
    lines = (line for line in file.first_lines if "{" in line)
    return list(dict.fromkeys(key for line in lines for key in parse_json_record(line) or ()))


def read_json_batches(file: TableFile, *, is_log: bool = False) -> Iterator[NumberedRecords]:
    """Yield batches of JSON objects, each object with its line number."""

    def parse_block(first_line_number: int, block: str) -> NumberedRecords:
        for row, line in enumerate(block.split("\n"), first_line_number):
            if (record := parse_json_record(line)) is not None:
                yield row, record
            elif line.strip():
                file.counter.add("not a JSON object", [row], is_malformed=True)

    return (parse_block(*block) for block in file.read_blocks(is_log=is_log))


def convert_to_text(value: object) -> str:
    """Return a JSON or cell value as text. Whole floats lose their ".0", and unpaired surrogates are replaced."""
    text = "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def read_parquet_batches(file: TableFile, fields: Sequence[str]) -> Iterator[tuple[pa.Array, pa.RecordBatch]]:
    """Yield the row numbers and the `fields` of each batch."""
    file.counter.unit = "row"
    first_row = 1
    with _open_parquet(file) as parquet_file:
        for batch in parquet_file.iter_batches(_PARQUET_BATCH_ROW_COUNT, columns=list(fields), use_threads=False):
            yield pa.array(np.arange(first_row, first_row + len(batch))), batch
            first_row += len(batch)


@contextmanager
def _open_parquet(file: TableFile) -> Iterator[Any]:
    with ExitStack() as stack:
        stream: Any = stack.enter_context(open_input(file.path))
        if stream.read(4) != b"PAR1":  # The reader seeks, so a compressed file is decompressed first.
            stream = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stack.enter_context(file.open_bytes()), stream)
        try:
            yield ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
        except pa.ArrowException, OSError:
            raise InputError(f"{file.path}: the Parquet file is damaged or truncated; export it again") from None
