"""Lookup of entity keys in a category's entity list, which may have millions of entries."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.models.entity import Entity, KeyedEntity
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.storage.parquet import convert_to_rows, read_table, write_rows
from struclick_shared.text.names import make_entity_key


class EntityKeyRow(NamedTuple):
    key: str
    main_key: str
    """The key of the entity's name. It differs from `key` for an alias."""


def write_entity_index(run: Run, category: str, entities: Sequence[Entity]) -> None:
    """Write `entities` and their keys. An alias that is also another entity's name or alias is omitted."""
    keys = [make_entity_key(entity.name) for entity in entities]
    main_keys = dict.fromkeys(keys)
    aliases = {
        EntityKeyRow(make_entity_key(alias), key)
        for entity, key in zip(entities, keys, strict=True)
        for alias in entity.aliases
    }
    owner_counts = Counter(alias.key for alias in aliases)
    rows = [EntityKeyRow(key, key) for key in main_keys]
    rows += sorted(alias for alias in aliases if owner_counts[alias.key] == 1 and alias.key not in main_keys)
    keyed_entities = (KeyedEntity(*entity, key) for entity, key in zip(entities, keys, strict=True))
    write_rows(run.store, run.get_category_file(category, "entities.parquet"), KeyedEntity, keyed_entities)
    write_rows(run.store, run.get_category_file(category, "keys.parquet"), EntityKeyRow, rows)


class EntityIndex:
    def __init__(self, run: Run, category: str) -> None:
        self._run, self._category = run, category

    @cached_property
    def _table(self) -> pa.Table:
        return read_table(self._run.store, self._run.get_category_file(self._category, "keys.parquet"))

    def _select_rows(self, column: str, keys: Iterable[str]) -> list[EntityKeyRow]:
        mask = pc.is_in(self._table[column], pa.array(list(keys), pa.string()))
        return convert_to_rows(EntityKeyRow, self._table.filter(mask))

    def resolve_aliases(self, keys: pa.ChunkedArray) -> pa.ChunkedArray:
        """Return `keys` with each listed alias replaced by the key of its entity's name."""
        aliases = self._table.filter(pc.not_equal(self._table["key"], self._table["main_key"]))
        return pc.coalesce(aliases["main_key"].take(pc.index_in(keys, aliases["key"])), keys)

    def find_main_keys(self, keys: Iterable[str]) -> dict[str, str]:
        """Map each of `keys` that is a listed name or alias to the key of its entity's name."""
        return dict(self._select_rows("key", keys))

    def find_alias_keys(self, main_keys: set[str]) -> dict[str, set[str]]:
        """Map each of `main_keys` to itself and the keys of its aliases."""
        alias_keys = {key: {key} for key in main_keys}
        for row in self._select_rows("main_key", main_keys):
            alias_keys[row.main_key].add(row.key)
        return alias_keys
