"""Export of all answers. The output depends only on the answers, not on the run or the time."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal, get_args

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from struclick.serving.export import entity_layout, item_layout
from struclick.serving.output_file import open_output_file, read_leading_bytes
from struclick.serving.snapshot import StoreLike, StoreSnapshot
from struclick_shared.errors import StruclickError
from struclick_shared.publications.correction_filter import CorrectedPublication
lazy from struclick.serving.export import parquet

ExportFormat = Literal["jsonl", "csv", "parquet", "bulk"]
ExportLayout = Literal["items", "entities"]
type _Writer = Callable[[Sequence[CorrectedPublication], BinaryIO], None]

_FORMATS_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), ("jsonl", "bulk")),
    **{f".{format}": (format,) for format in ("csv", "parquet", "bulk")},
}
_NEUTRAL_SUFFIXES = ("", ".txt", ".out", ".tmp", ".new", ".part")
_INDEX_NAME = re.compile(r"""(?![-_+]|\.\.?$)[^\s\\/*?"<>|,#:]{1,255}""")


def _make_json_prefix(keys: Sequence[str]) -> str:
    return r"\{" + "".join(rf'"{key}":(?:"(?:[^"\\]|\\.)*"|[\w.+-]+),' for key in keys)


_EXPORT_PREFIXES = (
    ",".join(item_layout.LEADING_COLUMNS),
    ",".join(entity_layout.COLUMNS),
    _make_json_prefix(item_layout.ANSWER_COLUMNS),
    r'(?:\{"index":.*\n)?' + _make_json_prefix(entity_layout.COLUMNS[:-1]) + r'"entity_urls":\[',
)


def export(
    output: str | os.PathLike[str] | BinaryIO,
    *,
    format: ExportFormat | None = None,
    layout: ExportLayout | None = None,
    index: str | None = None,
    topics: Sequence[str] = (),
    store: StoreLike = None,
) -> None:
    """Write the answers of `topics`, or of all topics, to a path or a binary file.

    The layout `items` has one answer per line of JSON Lines, and one item per row of CSV and Parquet. `entities` has
    one entity per line or row. `bulk` has the entities as a `_bulk` request, whose actions name `index` if it is given.
    `format` defaults to the path's suffix. An existing file is replaced only if it is empty or an earlier export.
    """
    for name, value, choices in (("format", format, ExportFormat), ("layout", layout, ExportLayout)):
        if value and value not in get_args(choices):
            raise StruclickError(f"unknown {name} {value!r}; the {name}s are {', '.join(get_args(choices))}")
    snapshot = StoreSnapshot.load(store)
    selected_topics = snapshot.select_topics(topics)
    if isinstance(output, str | os.PathLike):
        write = _choose_writer(_choose_format(Path(output), format), layout, index)
        with open_output_file(Path(output), snapshot.store, _is_export) as file:
            write(selected_topics, file)
    else:
        _choose_writer(format or "jsonl", layout, index)(selected_topics, output)


def _choose_writer(format: str, layout: str | None, index: str | None) -> _Writer:
    if format == "bulk":
        if layout == "items":
            raise StruclickError("the format bulk has one document for each entity; omit --layout")
        if index and not (_INDEX_NAME.fullmatch(index) and index == index.lower()):
            raise StruclickError(f"{index!r} is not a valid index name; use lower-case letters, digits and hyphens")
        return partial(entity_layout.write_bulk, index=index)
    if format == "parquet":
        return parquet.write_entities if layout == "entities" else parquet.write_items
    if layout == "entities":
        return entity_layout.write_csv if format == "csv" else entity_layout.write_jsonl
    return item_layout.write_csv if format == "csv" else item_layout.write_jsonl


def _choose_format(path: Path, requested_format: str | None) -> str:
    """Return the format to write. Raise StruclickError if the suffix of `path` can name another format."""
    suffix = path.suffix.lower()
    if formats := _FORMATS_BY_SUFFIX.get(suffix):
        if requested_format not in (None, *formats):
            raise StruclickError(f"{path}: the suffix {suffix} contradicts the format {requested_format}; change one")
        return requested_format or formats[0]
    # `mktemp` creates an empty file with a random suffix.
    is_temporary = requested_format and path.exists() and not path.stat().st_size
    if suffix in _NEUTRAL_SUFFIXES or is_temporary:
        return requested_format or "jsonl"
    raise StruclickError(f"{path}: unknown format {suffix[1:]!r}; use the suffix .jsonl, .csv or .parquet")


def _is_export(path: Path) -> bool:
    text = read_leading_bytes(path).decode(errors="replace")
    if text.startswith("PAR1"):
        try:
            text = ",".join(pq.read_schema(path).names)
        except pa.ArrowException, OSError:
            return False
    return any(re.match(prefix, text) for prefix in _EXPORT_PREFIXES)
