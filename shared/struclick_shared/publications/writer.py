"""Writing of a publication's SQLite file, in one pass and bounded memory."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import replace
from itertools import batched
from pathlib import Path

from pydantic_core import from_json

from struclick_shared.models.entity import KeyedEntity
from struclick_shared.models.report import TopicReport
from struclick_shared.publications.encoding import encode_answer, encode_json
from struclick_shared.publications.item_index import ItemIndexWriter
from struclick_shared.publications.schema import AnswerRow, EncodedAnswer, SamplePage

_BATCH_ROWS = 200
_POPULAR_ENTITY_COUNT = 2000

# The file is renamed into the store only when it is complete, so it needs no journal.
_PRAGMAS = "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -32000;"
_CREATE_TABLES = """
CREATE TABLE topic (category TEXT, intent TEXT, report TEXT);
CREATE TABLE answers (number INTEGER PRIMARY KEY, key TEXT, entity TEXT, entity_id TEXT, listed INTEGER,
    confidence REAL, popularity REAL, answered INTEGER, aliases TEXT, sources TEXT, items TEXT);
CREATE TABLE names (key TEXT, kind INTEGER, spelling TEXT, number INTEGER);
CREATE TABLE listed (category TEXT, name TEXT, id TEXT, aliases TEXT, key TEXT);
CREATE TABLE samples (wrapper TEXT, url TEXT, clicked TEXT, html TEXT);
"""
# The first index covers the queries below, so that they do not read the items.
_CREATE_ANSWER_INDEXES = """
CREATE INDEX answers_by_key ON answers (key, popularity DESC, number, answered, listed, entity);
CREATE INDEX answers_by_id ON answers (entity_id);
"""
# A listed entity's answer has its id or, without an id, its name or a spelling that is not in the list.
_CREATE_UNANSWERED = """
CREATE TEMP TABLE unanswered AS SELECT name, id, aliases FROM listed WHERE category = ? AND CASE
    WHEN id != '' THEN id NOT IN (SELECT entity_id FROM answers)
    ELSE name NOT IN (SELECT entity FROM answers)
        AND key NOT IN (SELECT key FROM answers WHERE answers.listed AND entity NOT IN (SELECT name FROM listed))
END
"""
# A short prefix matches too many names to rank, so the most popular names also have a table of their own.
_CREATE_NAME_INDEXES = f"""
CREATE INDEX names_by_key ON names (key, kind, number);
CREATE TABLE popular_names AS SELECT * FROM names WHERE number IN
    (SELECT number FROM answers WHERE answered ORDER BY popularity DESC, number LIMIT {_POPULAR_ENTITY_COUNT});
CREATE INDEX popular_names_by_key ON popular_names (key, kind, number);
"""


def write_publication(
    path: Path,
    report: TopicReport,
    answers: Iterable[EncodedAnswer],
    entities: Iterable[KeyedEntity],
    samples: Sequence[SamplePage],
) -> TopicReport:
    """Write everything except `report`, and return it with the counts of entities and items."""
    with _open_database(path) as database:
        database.executescript(_CREATE_TABLES)
        item_index = ItemIndexWriter(database)
        answer_count = _insert_answers(database, (a for a in answers if a.item_hashes), item_index, last_number=0)
        item_index.write_segment()
        database.executescript(_CREATE_ANSWER_INDEXES)
        database.executemany(
            "INSERT INTO listed VALUES (?, ?, ?, ?, ?)",
            ((*entity[:3], encode_json(entity.aliases), entity.key) for entity in entities),
        )
        if answer_count:
            _insert_answers(database, _find_unanswered(database, report.category), item_index, answer_count)
        database.executescript(_CREATE_NAME_INDEXES)
        database.executemany(
            "INSERT INTO samples VALUES (?, ?, ?, ?)",
            ((page.wrapper, page.url, encode_json(page.clicked), page.html) for page in samples),
        )
    return replace(report, funnel=replace(report.funnel, entities=answer_count, items=item_index.item_count))


def write_report(path: Path, report: TopicReport) -> None:
    with _open_database(path) as database:
        values = (report.category, report.intent, report.model_dump_json())
        database.execute("DELETE FROM topic")
        database.execute("INSERT INTO topic VALUES (?, ?, ?)", values)


@contextmanager
def _open_database(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(_PRAGMAS)
            yield database
            database.commit()
    except sqlite3.OperationalError as error:
        raise OSError(f"{path.parent}: cannot write a publication: {error}") from error


def _find_unanswered(database: sqlite3.Connection, category: str) -> Iterator[EncodedAnswer]:
    """Yield a row with no items for each listed entity that has no answer."""
    database.execute(_CREATE_UNANSWERED, (category,))
    for name, entity_id, aliases in database.execute("SELECT * FROM unanswered"):
        yield encode_answer(AnswerRow(name, entity_id, True, 0.0, 0.0, tuple(from_json(aliases)), [], []))


def _insert_answers(
    database: sqlite3.Connection, answers: Iterable[EncodedAnswer], item_index: ItemIndexWriter, last_number: int
) -> int:
    """Insert `answers`, numbered after `last_number`, and return the new last number."""
    for batch in batched(answers, _BATCH_ROWS, strict=False):
        records, names, item_hashes = zip(*batch, strict=True)
        database.executemany("INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", records)
        rows = [(*name, number) for number, own_names in enumerate(names, last_number + 1) for name in own_names]
        database.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", rows)
        item_index.add_answers(last_number + 1, item_hashes)
        last_number += len(batch)
    return last_number
