"""The queries of a search log, including those after which no result was opened."""

from collections import Counter
from collections.abc import Iterable, Sequence

import pyarrow as pa

from struclick_shared.errors import InputError
from struclick_shared.models.request import TrailOptions
from struclick_shared.storage.input_files import find_input_files
from struclick_summarizer.tabular.input_file import TableFile
from struclick_summarizer.tabular.record_reader import list_fields
from struclick_summarizer.tabular.tables import TableReader
from struclick_summarizer.trails.reader import TrailReader
from struclick_summarizer.trails.structured_log import is_structured_log
from struclick_summarizer.trails.table_reader import find_columns, parse_count, read_json_rows, read_parquet_rows


def count_queries(paths: Sequence[str], options: TrailOptions) -> Counter[str]:
    """Return the search count of each query in tables with a query column, `.txt` files and trail logs."""
    counts: Counter[str] = Counter()
    log_paths = []
    for path in find_input_files(paths)[0]:
        file = TableFile(path)
        if (tables := _read_query_tables(file, options)) is None:
            log_paths.append(path)
            continue
        for table in tables:
            texts = table["count"].to_pylist() if "count" in table.column_names else ["1"] * len(table)
            for row, query, text in zip(table["row"].to_pylist(), table["query"].to_pylist(), texts, strict=True):
                if (count := parse_count(text.strip())) is None:
                    raise InputError(f"{path}: the count in row {row} is not a whole number; correct that row")
                counts[query.strip()] += count
        if file.counter.malformed_counts:
            raise InputError(f"{path}: {file.counter.describe_main_defect()}; correct that row")
    for trails in TrailReader(log_paths, options) if log_paths else ():
        for query, count in zip(trails["query"].to_pylist(), trails["count"].to_pylist(), strict=True):
            counts[query] += count
    del counts[""]
    return +counts


def _read_query_tables(file: TableFile, options: TrailOptions) -> Iterable[pa.Table] | None:
    """Return tables with `row`, `query` and perhaps `count`, or None if the queries must be derived from events."""

    def select_columns(names: Sequence[str]) -> dict[str, str]:
        columns = find_columns(names, options.columns)
        return {name: columns[name] for name in ("query", "count") if name in columns and "query" in columns}

    if options.format in ("access-log", "ga4"):
        return None
    if fields := list_fields(file):
        if not (columns := select_columns(fields)) or (not file.is_parquet and is_structured_log(file)):
            return None
        return read_parquet_rows(file, columns) if file.is_parquet else read_json_rows(file, options.columns)
    reader = TableReader(file)
    header = reader.find_header(lambda names: bool(select_columns(names)))
    if file.path.removesuffix(".gz").endswith(".txt") and not (header and header.row == 1):
        return (lines.rename_columns({"line": "query"}) for lines in file.read_lines())
    return header and reader.read_batches(header, select_columns(header.names))
