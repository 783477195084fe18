"""Entity files: one name a line, or a table with names, aliases and ids. A file's name is its category."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import PurePath

from struclick_shared.errors import InputError
from struclick_shared.models.entity import Entity
from struclick_shared.storage.input_files import find_input_files
from struclick_shared.text.names import make_name_key
from struclick_summarizer.tabular.aliases import is_comma_separated, split_aliases
from struclick_summarizer.tabular.csv_reader import SEPARATORS, split_line
from struclick_summarizer.tabular.input_file import TableFile
from struclick_summarizer.tabular.record_reader import (
    NumberedRecords,
    convert_to_text,
    list_fields,
    read_json_batches,
    read_parquet_batches,
)
from struclick_summarizer.tabular.row_counter import RowCounter
from struclick_summarizer.tabular.tables import TableHeader, TableReader

_SUFFIXES = re.compile(r"(?i)(\.[a-z]\w{1,6})?(?:\.(?:gz|bz2|xz))?$")
_INVISIBLE_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1b\u200b\ufeff\u00ad]")
_LANGUAGE_TAG = re.compile(r"@[a-z]{2,3}(?:-\w+)?$")
_NO_NAME_COLUMN = "the table has no column of names; give it the header `name`"
_MAX_SINGLE_COLUMN_HEADER_ROW = 5


def read_entities(paths: Sequence[str]) -> tuple[list[Entity], list[RowCounter]]:
    """Return the sorted entities and each file's counter. An entity that is listed again only gains aliases."""
    aliases_by_entity: dict[Entity, tuple[str, ...]] = {}
    file_paths, warnings = find_input_files(paths, skip_numbered_copies=True)
    counters = []
    for path in file_paths:
        file = TableFile(path)
        counters.append(file.counter)
        for entity, aliases in _read_file(file):
            aliases_by_entity[entity] = aliases_by_entity.get(entity, ()) + aliases
        file.counter.raise_if_mostly_malformed()
        if not file.counter.usable_count:
            raise InputError(f"{path}: the file lists no entities")
    if not counters:
        raise InputError("no entities were given; pass --entities")
    counters[0].warnings += warnings
    return sorted(
        entity._replace(aliases=tuple(sorted(set(aliases) - {entity.name}))) if aliases else entity
        for entity, aliases in aliases_by_entity.items()
    ), counters


def split_file_name(path: str) -> tuple[str, str]:
    """Return the category that names the file at `path`, and its format's suffix in lower case."""
    stem, suffix, _ = _SUFFIXES.split(PurePath(path).name, maxsplit=1)
    category = normalize_cell(stem)
    if not category or ":" in category:
        raise InputError(f"{path}: the file's name is its category, which must not be empty or contain a colon")
    return category, (suffix or "").lower()


def _read_file(file: TableFile) -> Iterator[tuple[Entity, tuple[str, ...]]]:
    category, suffix = split_file_name(file.path)
    records = list(_read_records(file, category, suffix))
    is_wikidata = any("wikidata.org/entity/" in str(record.get("id")) for _, record in records[:1])
    split_at_commas = is_comma_separated((record.get("aliases") for _, record in records), is_wikidata=is_wikidata)
    for row, record in records:
        name, entity_id = normalize_cell(record.get("name")), normalize_cell(record.get("id"))
        aliases = record.get("aliases") or []
        if entity_id.startswith("<http"):  # SPARQL's TSV format
            entity_id, name = entity_id.strip("<>"), _LANGUAGE_TAG.sub("", name)
            aliases = aliases and _LANGUAGE_TAG.sub("", convert_to_text(aliases))
        if name.startswith("```"):  # A Markdown code fence around a pasted list.
            continue
        if not name:
            file.counter.add("no name", [row] if entity_id or aliases else [], is_malformed=True)
        elif name[0] == "Q" and name[1:].isdigit() and entity_id.rpartition("/")[2] == name:
            file.counter.add("no label, only a Q-number", [row])
        else:
            if not isinstance(aliases, list):
                aliases = split_aliases(convert_to_text(aliases), name, split_at_commas=split_at_commas)
            file.counter.usable_count += 1
            yield Entity(category, name, entity_id), tuple(filter(None, map(normalize_cell, aliases)))


def _read_records(file: TableFile, category: str, suffix: str) -> NumberedRecords:
    """Return records with the key `name`, and optionally `id` and `aliases`."""
    if file.is_parquet:
        batches = read_parquet_batches(file, list(_find_columns(list_fields(file), category).values()))
        records = (pair for rows, batch in batches for pair in zip(rows.to_pylist(), batch.to_pylist(), strict=True))
        return _rename_fields(records, file, category)
    if suffix == ".json" and sum(line.startswith("{") for line in file.first_lines) < 2:
        return _rename_fields(_read_json_document(file), file, category)
    if list_fields(file):
        return _rename_fields((pair for batch in read_json_batches(file) for pair in batch), file, category)

    reader, is_table = TableReader(file), file.is_workbook or suffix in (".csv", ".tsv", ".tab")
    # In a plain list, "Name" or "Title, Artist" may be an entity, so a header needs two known columns.
    header = reader.find_header(lambda names: len(names) > 1 and len(_find_columns(names, category)) > 1)
    if is_table and not header:
        header = _find_name_only_header(reader, category)
    if file.is_workbook and not header:
        sheet, rows = next(iter(reader.sheets.items()), ("", []))
        if not rows or len(rows[0]) > 1:
            raise InputError(f"{file.path}: {_NO_NAME_COLUMN}")
        header = TableHeader(0, ["name"], sheet=sheet)
    if header and (len(header.names) > 1 or file.is_workbook):
        batches = reader.read_batches(header, _find_columns(header.names, category))
        return ((record["row"], record) for batch in batches for record in batch.to_pylist())  # type: ignore[attr-defined]
    return _read_name_lines(file, header.row if header else 0, is_table)


def _find_name_only_header(reader: TableReader, category: str) -> TableHeader | None:
    """Return a header whose only known column is the name. The category's name is tried last: it may be a title."""
    header = reader.find_header(lambda names: bool(_find_columns(names, ""))) or reader.find_header(
        lambda names: bool(_find_columns(names, category))
    )
    return header if header and (len(header.names) > 1 or header.row <= _MAX_SINGLE_COLUMN_HEADER_ROW) else None


def _find_columns(names: Sequence[str], category: str) -> dict[str, str]:
    """Map `name`, `aliases` and `id` to the file's columns. Return an empty mapping if it has no column of names."""
    name_by_key = {make_name_key(name): name for name in reversed(names) if name.strip()}
    category_key = make_name_key(category)
    # Wikidata's columns are X, XLabel and XAltLabel for a query variable X.
    variables = [key.removesuffix("label") for key in reversed(name_by_key) if key.endswith("label")]
    item = next((v for v in ("item", category_key, *variables) if v in variables and not v.endswith("alt")), "item")
    keys_by_column = {
        "name": f"name names {item}label entity entityname {category_key}name label title {category_key}",
        "aliases": f"aliases alias {item}altlabel altlabel altlabels aka alsoknownas synonyms",
        "id": f"id entityid {category_key}id {item} qid uri",
    }
    columns: dict[str, str] = {}
    for column, keys in keys_by_column.items():
        if key := next((key for key in keys.split() if key in name_by_key), None):
            columns[column] = name_by_key.pop(key)
    return columns if "name" in columns else {}


def _rename_fields(records: NumberedRecords, file: TableFile, category: str) -> NumberedRecords:
    find_columns = cache(lambda fields: _find_columns(fields, category))
    has_names = False
    for row, record in records:
        columns = find_columns(tuple(record))
        has_names = has_names or bool(columns)
        file.counter.add("no name", [] if columns else [row], is_malformed=True)
        yield row, {column: record[field] for column, field in columns.items()}
    if file.counter.counts["no name"] and not has_names:
        raise InputError(f"{file.path}: {_NO_NAME_COLUMN}")


def _read_json_document(file: TableFile) -> NumberedRecords:
    """Return the entries of a list of names or objects, or of a SPARQL result."""
    file.counter.unit = "entry"
    try:
        document = json.loads(file.read_text())
        if isinstance(document, dict) and "results" in document:
            document = [{key: cell["value"] for key, cell in row.items()} for row in document["results"]["bindings"]]
    except ValueError, RecursionError, KeyError, TypeError, AttributeError:
        raise InputError(f"{file.path}: neither a JSON list nor a SPARQL result") from None
    entries = document if isinstance(document, list) else [document]
    return enumerate((entry if isinstance(entry, dict) else {"name": entry} for entry in entries), 1)


def _read_name_lines(file: TableFile, header_row: int, is_table: bool) -> NumberedRecords:
    """Yield each line below `header_row` as one name, including its commas."""
    lines = [line for line in file.first_lines if line.strip()]
    for separator in "" if header_row else SEPARATORS if is_table else "\t":
        wide_line_count = sum(sum(bool(cell.strip()) for cell in split_line(line, separator)) > 1 for line in lines)
        if 2 * wide_line_count > len(lines):
            raise InputError(f"{file.path}: {_NO_NAME_COLUMN}")
    for first_row, block in file.read_blocks():
        for row, line in enumerate(block.split("\n"), first_row):
            name = line.strip().rstrip(SEPARATORS if is_table else "")
            # A spreadsheet quotes a name that contains a comma or a quote, even in a text file.
            if name[:1] == name[-1:] == '"' and (is_table or "," in name or '""' in name):
                name = name[1:-1].replace('""', '"')
            if row < header_row and name:
                file.counter.add("above the header", [row])
            elif row > header_row and not name.startswith(("# ", "sep=")):
                yield row, {"name": name}


def normalize_cell(value: object) -> str:
    if value is None:
        return ""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE_CHARACTER.sub("", convert_to_text(value))).split())
