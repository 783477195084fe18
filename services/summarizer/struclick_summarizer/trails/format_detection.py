"""Detection of a trail file's format from its first lines. No message quotes the file, which may be personal data."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from struclick_shared.errors import InputError
from struclick_shared.models.request import TrailOptions
from struclick_shared.storage.input_files import find_input_files, list_input_files
from struclick_shared.text.digests import compute_digest
from struclick_summarizer.tabular.input_file import TableFile
from struclick_summarizer.tabular.record_reader import list_fields
from struclick_summarizer.tabular.tables import TableHeader, TableReader
from struclick_summarizer.trails import ga4
from struclick_summarizer.trails.combined_log import COMBINED_LINE_REGEX, COMMON_LINE_REGEX
from struclick_summarizer.trails.structured_log import is_structured_log
from struclick_summarizer.trails.table_reader import COLUMN_NAMES, REQUIRED_COLUMNS, find_columns


class TrailFile(NamedTuple):
    path: str
    format: Literal["table", "jsonl", "parquet", "combined-log", "structured-log", "ga4"]
    columns: dict[str, str] = {}  # noqa: RUF012
    header: TableHeader | None = None


def detect_trail_files(paths: Sequence[str], options: TrailOptions) -> tuple[list[TrailFile], list[str]]:
    """Return the non-empty files with their formats, and a warning for each backup or copy that is left out."""
    if unknown_columns := sorted(options.columns.keys() - COLUMN_NAMES.keys()):
        raise InputError(f"trails have no column {unknown_columns[0]}; their columns are {', '.join(COLUMN_NAMES)}")
    file_paths, warnings = find_input_files(paths)
    files_by_digest: dict[str, list[TrailFile]] = {}
    for path in file_paths:
        file = TableFile(path)
        if not file.is_text or any(map(str.strip, file.first_lines)):  # A log is empty just after rotation.
            trail_file = _detect_format(file, options)
            # Repeated events give no additional trail, but repeated rows would.
            digest = _compute_leading_digest(file) if trail_file.columns else path
            files_by_digest.setdefault(digest, []).append(trail_file)
    if not files_by_digest:
        raise InputError(f"{file_paths[0]}: the file is empty" if file_paths else "no trails were given; pass --trails")
    trail_files = []
    for files in files_by_digest.values():
        if len(files) > 1:
            files.sort(key=lambda file: (-list_input_files(file.path)[0].size, len(file.path)))
        trail_files.append(files[0])
        warnings += [
            f"{copy.path}: ignored, because it starts with the same rows as {files[0].path}" for copy in files[1:]
        ]
    return trail_files, warnings


def _compute_leading_digest(file: TableFile) -> str:
    with file.open_bytes() as stream:
        return compute_digest("".join(file.first_lines) or stream.read(1 << 20).hex())


def _detect_format(file: TableFile, options: TrailOptions) -> TrailFile:
    path, requested_format = file.path, options.format
    if requested_format not in (None, "ga4") and file.is_parquet != (requested_format == "parquet"):
        raise InputError(f"{path}: the file is {'' if file.is_parquet else 'not '}Parquet; omit --trail-format")
    fields = list_fields(file) if requested_format != "csv" else []
    if requested_format == "ga4" or (not requested_format and ga4.is_ga4_export(fields)):
        if missing_fields := [name for name in ga4.REQUIRED_FIELDS if name not in fields]:
            raise InputError(f"{path}: a GA4 export needs the field {missing_fields[0]}")
        return TrailFile(path, "ga4")
    if requested_format == "access-log" or (
        not requested_format and "result_url" not in find_columns(fields, options.columns)
    ):
        if is_structured_log(file):
            return TrailFile(path, "structured-log")
        if requested_format or _has_matching_line(file, COMBINED_LINE_REGEX):
            return TrailFile(path, "combined-log")
    if file.is_parquet:
        return TrailFile(path, "parquet", _require_columns(path, fields, options, REQUIRED_COLUMNS))
    if fields or requested_format == "jsonl":  # A JSON object may omit clicked_url.
        return TrailFile(path, "jsonl", _require_columns(path, fields, options, REQUIRED_COLUMNS[:2]))

    reader = TableReader(file)
    for min_count in (len(REQUIRED_COLUMNS), 2, 1):
        if header := reader.find_header(lambda names, n=min_count: len(find_columns(names, options.columns)) >= n):  # type: ignore[misc]
            return TrailFile(path, "table", _require_columns(path, header.names, options, REQUIRED_COLUMNS), header)
    if _has_matching_line(file, COMMON_LINE_REGEX):
        raise InputError(f"{path}: the access log has no referrers; configure the combined log format")
    if "".join(file.first_lines).lstrip().startswith(("[", "{")):
        raise InputError(f"{path}: the JSON does not have one whole object a line; convert it with `jq -c '.[]'`")
    raise InputError(
        f"{path}: neither an access log, a GA4 export, nor a table with the columns {', '.join(REQUIRED_COLUMNS)}; "
        "name other columns with --column"
    )


def _has_matching_line(file: TableFile, regex: str) -> bool:
    return any(re.match(regex, line[:10_000].replace('\\"', "")) for line in file.first_lines)


def _require_columns(path: str, names: Sequence[str], options: TrailOptions, required: Sequence[str]) -> dict[str, str]:
    columns = find_columns(names, options.columns)
    for column in (*options.columns, *required):
        if column in options.columns and column not in columns:
            raise InputError(f"{path}: there is no column {options.columns[column]}; check --column {column}")
        if column not in columns:
            raise InputError(f"{path}: there is no column {column}; name it with --column {column}=YOUR_COLUMN")
    return columns
