"""Read access to a publication."""

import json
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import batched, starmap
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from struclick_shared.errors import StruclickError
from struclick_shared.models.entity import Entity
from struclick_shared.models.report import TopicReport
from struclick_shared.publications.item_index import get_bucket, hash_item_names, iterate_answer_numbers
from struclick_shared.publications.key_filter import KeyFilter
from struclick_shared.publications.migration import migrate_report
from struclick_shared.publications.schema import AnswerRow, NameMatch, SamplePage, StoredAnswer
from struclick_shared.publications.versions import read_histories
from struclick_shared.storage.store import Store
from struclick_shared.text.digests import make_slug
from struclick_shared.text.names import NameKind, Words

# Validating the whole report would slow down the start of `ask`.
_TOPIC = """
SELECT category, intent, json_extract(report, '$.wordings', '$.category_nouns', '$.funnel.trails', '$.funnel.entities'),
    EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'item_index') FROM topic
"""
_COLUMNS = "number, key, entity, entity_id, listed, confidence, popularity, aliases, sources, items"
_ANSWERS = f"SELECT {_COLUMNS} FROM answers WHERE answered"
_SAME_IN_OTHER = "SELECT 1 FROM other.answers o WHERE o.key = main.answers.key AND o.items = main.answers.items"
_MATCH = "SELECT n.key, kind, spelling, number, entity, entity_id, popularity, answered"
_NAMES = f"{_MATCH} FROM names n CROSS JOIN answers USING (number)"
_IS_WHOLE_NAME = f"kind < {NameKind.TAIL:d}"
# The name index serves as a trie: each step of the recursion skips to the next letter that follows `head` in any key.
# The cost therefore depends on the alphabet and hardly on the number of names, and typing errors need no index.
_EDITED_NAMES = f"""
WITH RECURSIVE branches (head, tail, letter) AS (
    SELECT substr(?1, 1, value), substr(?1, value + 1), char(?3 - 1) FROM json_each(?2)
    UNION ALL
    SELECT head, tail, (
        SELECT substr(key, length(head) + 1, 1) FROM names
        WHERE key >= head || char(unicode(letter) + 1) AND key < head || char(?4) ORDER BY key LIMIT 1
    ) FROM branches WHERE letter IS NOT NULL
), edits (key) AS (
    SELECT head || letter || tail FROM branches WHERE unicode(letter) >= ?3
    UNION ALL SELECT head || letter || substr(tail, 2) FROM branches WHERE unicode(letter) >= ?3
    UNION ALL SELECT value FROM json_each(?5)
)
{_MATCH} FROM edits CROSS JOIN names n USING (key) CROSS JOIN answers USING (number)
WHERE {_IS_WHOLE_NAME} AND n.key != ?1 LIMIT 100
"""
_SUBTITLED_NAMES = f"""
{_NAMES} WHERE n.key > ? AND n.key < ? AND {_IS_WHOLE_NAME} AND spelling GLOB '*[:：]*'
"""
_MAX_EDITED_KEY_LENGTH = 80
_MAX_SCANNED_NAMES = 200
_PAGE_CACHE_KIB = 8000
_MAX_CHARACTER = "\U0010ffff"
_BATCH_ROWS = 500
_MAX_NAMESAKES = 20


class Publication:
    """An open SQLite file. It is thread-safe, and remains readable after the store has pruned it."""

    def __init__(self, path: Path, name: str = "") -> None:
        """`name` is the file's name in the store."""
        self.path, self.name = path, name
        self._lock = threading.Lock()
        try:
            self._database = sqlite3.connect(_make_read_only_uri(path), uri=True, check_same_thread=False)
            weakref.finalize(self, self._database.close)
            self._database.execute(f"PRAGMA cache_size = -{_PAGE_CACHE_KIB}")
            category, intent, report_fields, self._has_item_index = self._database.execute(_TOPIC).fetchone()
        except sqlite3.DatabaseError as error:
            raise StruclickError(f"{path}: cannot read this publication: {error}") from error
        self.category: str = category
        self.intent: str = intent
        self.topic = f"{category}:{intent}"
        wordings, category_nouns, trail_count, entity_count = from_json(report_fields)
        self.wordings: Words = (intent, *(wordings or ()))
        """`intent`, followed by the other wordings of the report."""
        self.category_nouns: Words = tuple(category_nouns or ())
        self.trail_count: int = trail_count
        self.entity_count: int = entity_count
        self._key_filter = KeyFilter(entity_count or 0)

    def _run_query(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._database.execute(query, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise StruclickError(f"{self.path}: cannot read this publication: {error}") from error

    @cached_property
    def report(self) -> TopicReport:
        return TopicReport.model_validate(migrate_report(from_json(self._run_query("SELECT report FROM topic")[0][0])))

    def iter_rows(self) -> Iterator[AnswerRow]:
        """Yield the answers as they were published, without corrections."""
        return map(StoredAnswer.decode_row, self.iter_answers())

    def read_entities(self) -> list[Entity]:
        """Return the user's entity list."""
        listed = self._run_query("SELECT category, name, id, aliases FROM listed ORDER BY rowid")
        return [Entity(category, name, id_, tuple(from_json(aliases))) for category, name, id_, aliases in listed]

    def iter_answers(self) -> Iterator[StoredAnswer]:
        return self._iter_batched(_ANSWERS)

    def iter_changed_answers(self, other: Publication) -> Iterator[StoredAnswer]:
        """Yield the answers for which `other` has no answer with the same key and identical items."""
        self._run_query("ATTACH ? AS other", _make_read_only_uri(other.path))
        try:
            yield from self._iter_batched(f"{_ANSWERS} AND NOT EXISTS ({_SAME_IN_OTHER})")
        finally:
            self._run_query("DETACH other")

    def _iter_batched(self, query: str) -> Iterator[StoredAnswer]:
        last_number = 0
        while batch := self._run_query(f"{query} AND number > ? ORDER BY number LIMIT {_BATCH_ROWS}", last_number):
            yield from starmap(StoredAnswer, batch)
            last_number = batch[-1][0]

    def get_answer(self, number: int) -> StoredAnswer | None:
        rows = self._run_query(f"{_ANSWERS} AND number = ?", number)
        return StoredAnswer(*rows[0]) if rows else None

    def get_entity(self, number: int) -> StoredAnswer | None:
        """Return the row `number`, which has no items if it is a listed entity without an answer."""
        rows = self._run_query(f"SELECT {_COLUMNS} FROM answers WHERE number = ?", number)
        return StoredAnswer(*rows[0]) if rows else None

    def list_confidences(self) -> list[tuple[float, int]]:
        """Return the confidence and number of each answer, the lowest confidence first."""
        return self._run_query("SELECT confidence, number FROM answers WHERE answered ORDER BY confidence, number")

    def find_answers(self, key: str, excluded_number: int = 0) -> list[StoredAnswer]:
        """Return the most popular answers with the entity key `key`, except `excluded_number`."""
        query = f"{_ANSWERS} AND key = ? AND number != ? ORDER BY popularity DESC, number LIMIT {_MAX_NAMESAKES}"
        return list(starmap(StoredAnswer, self._run_query(query, key, excluded_number)))

    def list_namesake_keys(self) -> list[str]:
        """Return the entity keys of the answers whose generated id has a namesake's suffix."""
        query = "SELECT DISTINCT substr(entity_id, 1, length(entity_id) - 9) FROM answers WHERE entity_id GLOB ?"
        return [key for (key,) in self._run_query(query, "*-" + "[0-9a-f]" * 8)]

    def find_by_id(self, entity_id: str) -> list[NameMatch]:
        columns = "key, 0, entity, number, entity, entity_id, popularity, answered"
        return self._find_names(f"SELECT {columns} FROM answers WHERE entity_id = ?", entity_id)

    def find_by_name(self, key: str, max_kind: NameKind = NameKind.SHORTENED) -> list[NameMatch]:
        """Return the entities that have `key` as a whole name or an alias, of a kind up to `max_kind`."""
        if not self._key_filter.may_contain([key], self._read_name_keys):
            return []
        return self._find_names(f"{_NAMES} WHERE n.key = ? AND kind <= ? AND kind != {NameKind.TAIL:d}", key, max_kind)

    def find_edited_names(self, key: str, first_index: int = 0) -> list[NameMatch]:
        """Return the names that differ from `key` by one insertion, deletion, substitution or transposition.

        The edit is at or after `first_index`, and a new letter is in the same 128 code points as the highest of `key`.
        """
        if not 0 < len(key) <= _MAX_EDITED_KEY_LENGTH or "\0" in key:
            return []
        indices = range(first_index, len(key) + 1)
        splits = [(key[:index], key[index:]) for index in indices]
        edits = [head + rest for head, tail in splits for rest in (tail[1:], tail[1::-1] + tail[2:])]
        block_start = ord(max(key)) & ~0x7F
        alphabet_range = (block_start or ord("0"), block_start + 0x80)
        return self._find_names(_EDITED_NAMES, key, json.dumps(list(indices)), *alphabet_range, json.dumps(edits))

    def find_subtitled_names(self, prefix: str) -> list[NameMatch]:
        """Return the names that extend `prefix` and have a colon, or none if too many names extend it."""
        bounds = (prefix, prefix + _MAX_CHARACTER)
        if self._run_query(
            f"SELECT 1 FROM names WHERE key > ? AND key < ? LIMIT 1 OFFSET {_MAX_SCANNED_NAMES}", *bounds
        ):
            return []
        return self._find_names(_SUBTITLED_NAMES, *bounds)

    def find_by_key_range(self, prefix: str, limit: int) -> list[NameMatch]:
        """Return the first `limit` names of any kind that have `prefix`, in alphabetical order."""
        query = f"{_NAMES} WHERE n.key >= ? AND n.key < ? ORDER BY n.key LIMIT ?"
        return self._find_names(query, prefix, prefix + _MAX_CHARACTER, limit)

    def iter_by_item(self, key: str) -> Iterator[StoredAnswer]:
        """Yield the answers that may have an item with the item key `key`, most popular first. Format 1 gives none."""
        if not self._has_item_index:
            return
        name_hash = hash_item_names([key])[0]
        blobs = self._run_query("SELECT postings FROM item_index WHERE bucket = ?", get_bucket(name_hash))
        numbers = [number for (blob,) in blobs for number in iterate_answer_numbers(blob, name_hash)]
        condition = "number IN (SELECT value FROM json_each(?)) ORDER BY popularity DESC, number"
        if len(numbers) > _BATCH_ROWS:
            numbers = [n for (n,) in self._run_query(f"SELECT number FROM answers WHERE {condition}", str(numbers))]
        for batch in batched(numbers, _BATCH_ROWS, strict=False):
            yield from starmap(StoredAnswer, self._run_query(f"{_ANSWERS} AND {condition}", json.dumps(batch)))

    def read_learned_aliases(self) -> list[tuple[str, str]]:
        """Return each learned alias with each page URL of its entity."""
        query = f"SELECT spelling, number FROM names WHERE kind = {NameKind.LEARNED:d}"
        answers = ((alias, self.get_answer(number)) for alias, number in self._run_query(query))
        return [(alias, url) for alias, answer in answers if answer for url in answer.list_entity_urls()]

    def _find_names(self, query: str, *values: object) -> list[NameMatch]:
        return list(map(NameMatch._make, self._run_query(query, *values)))

    def _read_name_keys(self, limit: int) -> list[str]:
        return [key for (key,) in self._run_query("SELECT key FROM names LIMIT ?", limit)]

    def find_by_names(self, keys: Iterable[str], limit: int) -> list[NameMatch]:
        if not self._key_filter.may_contain(keys := list(keys), self._read_name_keys):
            return []
        query = f"{_NAMES} WHERE n.key IN (SELECT value FROM json_each(?)) AND {_IS_WHOLE_NAME} LIMIT ?"
        return self._find_names(query, json.dumps(keys), limit)

    def find_adjacent_names(self, key: str, limit: int) -> list[NameMatch]:
        """Return up to `limit` names on each side of `key` in sort order."""
        after = self._run_query(f"{_NAMES} WHERE n.key >= ? ORDER BY n.key LIMIT ?", key, limit)
        before = self._run_query(f"{_NAMES} WHERE n.key < ? ORDER BY n.key DESC LIMIT ?", key, limit)
        return list(map(NameMatch._make, after + before))

    def find_by_prefix(self, prefix: str, limit: int) -> list[NameMatch]:
        """Return up to `limit` popular names with `prefix`, and then up to `limit` in alphabetical order."""
        parameters = (prefix, prefix + _MAX_CHARACTER, limit)
        condition = "WHERE n.key >= ? AND n.key < ? AND answered"
        popular = f"{_MATCH} FROM popular_names n CROSS JOIN answers USING (number) {condition}"
        rows = self._run_query(f"{popular} ORDER BY popularity DESC, number LIMIT ?", *parameters)
        return list(
            map(NameMatch._make, rows + self._run_query(f"{_NAMES} {condition} ORDER BY n.key LIMIT ?", *parameters))
        )

    def list_samples(self) -> list[tuple[int, str, str]]:
        """Return the number, wrapper id and URL of each sample page."""
        return self._run_query("SELECT rowid, wrapper, url FROM samples ORDER BY rowid")

    def get_sample(self, number: int) -> SamplePage | None:
        for wrapper, url, clicked, html in self._run_query("SELECT * FROM samples WHERE rowid = ?", number):
            return SamplePage(wrapper=wrapper, url=url, html=html, clicked=from_json(clicked))
        return None


def _make_read_only_uri(path: Path) -> str:
    return f"{path.absolute().as_uri()}?immutable=1&mode=ro"


def open_active_publications(store: Store, category: str = "", before_run: str = "") -> dict[str, Publication]:
    """Return the active publication of each topic, or of each topic of `category`, sorted by topic.

    With `before_run`, the publications of that run and of later ones are ignored, so that retries agree.
    """
    publications = []
    slug_prefix = make_slug(category.casefold()).rpartition("-")[0][:30].rstrip("-")
    for history in read_histories(store, slug_prefix).values():
        versions = (
            version for version in history.list_servable_versions() if not before_run or version.run < before_run
        )
        if version := next(versions, None):
            publications.append(Publication(store.get_local_path(version.name), version.name))
    return {p.topic: p for p in sorted(publications, key=lambda p: p.topic) if category in ("", p.category)}
