"""Distribution of a category's extracted lists to partitions, which are ranges of entity keys.

Each batch of list files becomes one split file, which has a record batch for each partition. It is in Arrow's file
format, because opening a Parquet file costs time for each of its row groups.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from struclick_merger.confidence import Shape, count_shapes
from struclick_shared.models.base import Model
from struclick_shared.models.item import decode_items
from struclick_shared.pipeline.entity_index import EntityIndex
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import ITEMS_PER_SPLIT, WrapperSelection
from struclick_shared.storage.parquet import read_table

_MIN_PARTITION_ITEMS = 60_000
_MAX_PARTITION_ITEMS = 250_000
_PREFERRED_PARTITION_COUNT = 4
_MAX_BATCH_ITEMS = 500_000
_MAX_SAMPLE_ITEMS_PER_LIST = 50
_COPIED_COLUMNS = ["pattern_id", "page_key", "page_index", "url", "entity", "items"]


class SplitRow(NamedTuple):
    """The part of an `ExtractedList` that the merger reads. Rows are sorted by the columns in this order."""

    key: str
    """The entity key after alias resolution."""
    topic_index: int
    pattern_id: str
    page_key: str
    page_index: int
    wrapper_index: int
    """An index into the topic report's wrappers, or -1 for a page with no list."""
    url: str
    entity: str
    items: str


class MergePlan(Model):
    first_keys: tuple[str, ...] = ("",)
    """The lowest entity key of each partition."""
    batches: tuple[tuple[str, ...], ...] = ()
    """The list files of each split file."""


class _SplitSample(Model):
    shape_counts: list[list[tuple[Shape, int]]]
    """For each topic, the shapes of the item names on its sample pages."""


def plan_merge(selections: Sequence[WrapperSelection]) -> MergePlan:
    """Return a plan with partitions of about equal size. It depends only on `selections`."""
    keys = sorted(key for selection in selections for key in selection.split_keys)
    item_count = len(keys) * ITEMS_PER_SPLIT
    count = max(min(item_count // _MIN_PARTITION_ITEMS, _PREFERRED_PARTITION_COUNT), item_count // _MAX_PARTITION_ITEMS)
    files = list(dict.fromkeys(name for selection in selections for name in selection.list_files))
    batch_count = min(len(files), item_count // _MAX_BATCH_ITEMS + 1)
    return MergePlan(
        first_keys=tuple(sorted({"", *(keys[len(keys) * index // count] for index in range(1, count))})),
        batches=tuple(tuple(files[index::batch_count]) for index in range(batch_count)),
    )


def write_split(run: Run, selections: Sequence[WrapperSelection], plan: MergePlan, batch_index: int) -> None:
    category, parts, shape_counts = selections[0].report.category, [], []

    @cache
    def read_lists(name: str) -> pa.Table:
        return read_table(run.store, name, ["entity_key", "xpath", *_COPIED_COLUMNS])

    for topic_index, selection in enumerate(selections):
        own_files, sample_lists = set(selection.list_files), list[str]()
        if tables := [read_lists(name) for name in plan.batches[batch_index] if name in own_files]:
            rows, sample_lists = _select_topic_rows(run, selection, pa.concat_tables(tables))
            parts.append(rows.append_column("topic_index", pa.repeat(topic_index, len(rows))))
        names = [item.name for items in sample_lists for item in decode_items(items)[:_MAX_SAMPLE_ITEMS_PER_LIST]]
        shape_counts.append(list(count_shapes(names).items()))
    read_lists.cache_clear()
    table = pa.concat_tables(parts).combine_chunks()
    parts.clear()
    keys = EntityIndex(run, category).resolve_aliases(table["entity_key"])
    table = table.append_column("key", keys).select(SplitRow._fields)
    partitions = np.array([bisect_right(plan.first_keys, key) - 1 for key in keys.to_pylist()], np.int64)
    order = np.argsort(partitions, kind="stable")
    offsets = np.searchsorted(partitions[order], np.arange(len(plan.first_keys) + 1))
    name = _get_split_file(run, category, batch_index)
    run.store.write_model(f"{name}.json", _SplitSample(shape_counts=shape_counts))
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with run.store.write_atomically(name) as path, pa.ipc.new_file(str(path), table.schema, options=options) as writer:
        for start, end in pairwise(offsets):
            writer.write_batch(
                pa.record_batch([c.take(order[start:end]).combine_chunks() for c in table], table.schema)
            )


def read_partition(run: Run, category: str, plan: MergePlan, index: int) -> dict[str, list[SplitRow]]:
    """Return the rows of partition `index` by entity key, sorted."""
    rows: list[SplitRow] = []
    for name in _list_split_files(run, category, plan):
        with pa.OSFile(str(run.store.get_local_path(name))) as file:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            columns = reader.get_batch(index).to_pydict().values()
        rows += map(SplitRow._make, zip(*columns, strict=True))
    return {key: sorted(group) for key, group in groupby(sorted(rows, key=itemgetter(0)), itemgetter(0))}


def sum_shape_counts(run: Run, category: str, plan: MergePlan) -> list[Counter[Shape]]:
    """Return for each topic the shapes of the item names on its sample pages."""
    samples = (run.store.read_model(f"{name}.json", _SplitSample) for name in _list_split_files(run, category, plan))
    by_topic = zip(*(sample.shape_counts for sample in samples), strict=True)
    return [sum((Counter(dict(counts)) for counts in topic_counts), Counter()) for topic_counts in by_topic]


def _select_topic_rows(run: Run, selection: WrapperSelection, table: pa.Table) -> tuple[pa.Table, list[str]]:
    """Return the rows of `table` that the topic merges, with `wrapper_index`, and the items of its sample pages."""
    roles = read_table(run.store, selection.roles_file)

    def has_role(role: str) -> pa.Array:
        return pc.is_in(table["page_key"], roles["page_key"].filter(pc.equal(roles["role"], role)))

    rules = [f"{r.wrapper.pattern_id} {r.wrapper.rule_text}" if r.is_used else "" for r in selection.report.wrappers]
    indexes = pc.index_in(pc.binary_join_element_wise(table["pattern_id"], table["xpath"], " "), pa.array(rules))
    is_namesake = pc.and_(pc.equal(table["xpath"], ""), has_role("namesake"))
    is_merged = pc.and_not(pc.or_(indexes.is_valid(), is_namesake), has_role("excluded"))
    rows = table.drop_columns("xpath").append_column("wrapper_index", indexes.fill_null(-1)).filter(is_merged)
    return rows, table["items"].filter(pc.and_(indexes.is_valid(), has_role("sample"))).to_pylist()


def _get_split_file(run: Run, category: str, batch_index: int) -> str:
    return run.get_category_file(category, f"split-{batch_index}.arrow")


def _list_split_files(run: Run, category: str, plan: MergePlan) -> Iterator[str]:
    return (_get_split_file(run, category, index) for index in range(len(plan.batches)))
