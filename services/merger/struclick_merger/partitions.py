"""Merging of all topics of a category for one range of entity keys."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from struclick_merger.answer_files import PartitionAnswers, TopicAnswers
from struclick_merger.confidence import ConfidenceEstimator, count_shapes, find_rare_shapes
from struclick_merger.entity_identity import EntityIdentifier, EntityIdentity
from struclick_merger.entity_resolution import cluster_pages
from struclick_merger.extracted_lists import NamedPage, PageLists, SelectedWrapper, SourceList
from struclick_merger.item_ranking import merge_items, sort_by_relevance
from struclick_merger.learned_aliases import LearnedAliases
from struclick_merger.list_splitting import MergePlan, SplitRow, read_partition, sum_shape_counts
from struclick_merger.published_entities import PublishedEntities
from struclick_shared.models.entity import Entity
from struclick_shared.models.item import decode_items
from struclick_shared.models.seed import EntityPage
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import WrapperSelection
from struclick_shared.pipeline.tables import LinkClicks
from struclick_shared.publications import AnswerRow, open_active_publications
from struclick_shared.publications.encoding import encode_answer, list_lookup_names
from struclick_shared.storage.parquet import convert_to_rows, read_rows, read_table
from struclick_shared.text.digests import compute_digest
from struclick_shared.text.names import split_qualifier

_CACHE_VERSION = "1"
"""Increment when merging or encoding changes, so that no answer of an earlier run is reused."""
_MAX_SAMPLE_ENTITIES = 2000
_MAX_RANKED_WRAPPERS = 10
_encode_inputs = msgspec.msgpack.Encoder().encode


def merge_partition(run: Run, selections: Sequence[WrapperSelection], plan: MergePlan, index: int) -> None:
    """Write each topic's answers in key order. An entity whose inputs are unchanged keeps its previous answers."""
    category = selections[0].report.category
    rows_by_key = read_partition(run, category, plan, index)
    merger = _EntityMerger(run, selections, plan, rows_by_key)
    output = PartitionAnswers(category, [s.report.topic for s in selections], merger.compute_context_digest())
    reusable = {}
    if rows_by_key and (previous_run := merger.published.get_latest_run()):
        reusable = output.read_reusable_answers(Run(run.store, previous_run), min(rows_by_key), max(rows_by_key))
    for key in list(rows_by_key):
        rows = rows_by_key.pop(key)
        digest = merger.compute_input_digest(key, rows)
        if merger.published.has_namesakes(key) or not (answers := reusable.get(digest)):
            identities = merger.identify_entities(key, rows)
            answers = [*merger.build_answers(identity) for identity in identities]
            # The ids of namesakes depend on the active publications.
            digest = b"" if len(identities) > 1 or merger.published.has_namesakes(key) else digest
        output.add_answers(digest, answers)
    output.write_files(run, index)


class _EntityMerger:
    """The two digests must cover every input of `identify_entities` and `build_answers`."""

    def __init__(
        self, run: Run, selections: Sequence[WrapperSelection], plan: MergePlan, rows_by_key: dict[str, list[SplitRow]]
    ) -> None:
        self._reports = reports = [selection.report for selection in selections]
        self._topics, category = [report.topic for report in reports], reports[0].category
        page_keys = pa.array({row.page_key for rows in rows_by_key.values() for row in rows}, pa.string())
        entities = read_table(run.store, run.get_category_file(category, "entities.parquet"))
        names = entities["name"][:: len(entities) // _MAX_SAMPLE_ENTITIES + 1].to_pylist()
        entity_shapes = find_rare_shapes(count_shapes(split_qualifier(name)[0] for name in names))
        self._estimators = [
            ConfidenceEstimator(entity_shapes, find_rare_shapes(counts))
            for counts in sum_shape_counts(run, category, plan)
        ]
        self._wrappers = [_list_wrappers(selection) for selection in selections]
        self._clicks = [
            _group_counts(read_rows(run.store, s.clicks_file, LinkClicks, page_key=page_keys)) for s in selections
        ]
        publications = open_active_publications(run.store, category, before_run=run.id)
        self.published = PublishedEntities(list(publications.values()), self._topics)
        self._agreeing_patterns = self.published.list_agreeing_patterns()
        self._agreeing_patterns |= {(report.topic, *pair) for report in reports for pair in report.agreeing_patterns}
        self._identifier = EntityIdentifier(
            _group_by_key(entities, rows_by_key),
            _read_visit_counts(run, {entry.pattern.id for report in reports for entry in report.patterns}, page_keys),
            self.published.find_previous_ids,
        )
        self._aliases = LearnedAliases(run, page_keys, reports)

    def compute_context_digest(self) -> str:
        """Relevance changes with every new page, but answers depend only on how its values and sums compare."""
        context = (
            [(r.topic, r.method, r.filters, r.wordings, r.category_nouns) for r in self._reports],
            [{index: w._replace(relevance=0) for index, w in wrappers.items()} for wrappers in self._wrappers],
            [_rank_sums([wrapper.relevance for wrapper in wrappers.values()]) for wrappers in self._wrappers],
            _rank_values([wrapper.relevance for wrappers in self._wrappers for wrapper in wrappers.values()]),
            self._estimators,
            sorted(self._agreeing_patterns),
            [publication.name for publication in self.published.absent_publications],
        )
        return compute_digest(_CACHE_VERSION, ascii(context))

    def compute_input_digest(self, key: str, rows: list[SplitRow]) -> bytes:
        visit_counts, aliases = self._identifier.visit_counts, self._aliases.rows_by_page
        page_inputs = [
            (self._clicks[row.topic_index].get(row.page_key), visit_counts.get(row.page_key), aliases.get(row.page_key))
            for row in rows
        ]
        return hashlib.sha256(_encode_inputs((rows, page_inputs, self._identifier.listed_entities.get(key)))).digest()

    def identify_entities(self, key: str, rows: list[SplitRow]) -> list[EntityIdentity]:
        pages_by_key: dict[str, NamedPage] = {}
        for _, topic_index, pattern_id, page_key, _, wrapper_index, url, entity, items in rows:
            if not (page := pages_by_key.get(page_key)):
                page = pages_by_key[page_key] = NamedPage(pattern_id, page_key, url, entity, {})
            if wrapper_index >= 0:
                source = SourceList(url, self._wrappers[topic_index][wrapper_index], decode_items(items))
                page.topics.setdefault(self._topics[topic_index], PageLists(page_key, [])).lists.append(source)
        pages = sorted(pages_by_key.values())
        self.published.add_absent_topics(key, pages)
        clusters = cluster_pages(pages, self._agreeing_patterns) if self._reports[0].method.careful_merge else [pages]
        return list(self._identifier.identify_entities(key, clusters))

    def build_answers(self, identity: EntityIdentity) -> TopicAnswers:
        """A topic has no answer if it has no list on the entity's pages, or if its filters exclude the entity."""
        answers: TopicAnswers = []
        learned_aliases, names = self._aliases.list_aliases(identity), None
        for index, (topic, report) in enumerate(zip(self._topics, self._reports, strict=True)):
            pages = [page.topics[topic] for page in identity.pages if topic in page.topics]
            if not pages or (not identity.listed and report.filters and report.filters.listed_only):
                continue
            pages = sort_by_relevance(pages)
            lists = [*page.lists for page in pages]
            items = merge_items(pages, self._clicks[index], report.method.careful_merge)
            confidence = self._estimators[index].estimate_confidence(identity.name, lists, items, identity.is_known)
            sources = [(source.url, source.wrapper.site, source.wrapper.id) for source in lists]
            row = AnswerRow(*identity[:3], confidence, *identity[3:5], items, sources, learned_aliases)
            names = names or list_lookup_names(row)
            answers.append((index, encode_answer(row, names)))
        return answers


def _list_wrappers(selection: WrapperSelection) -> dict[int, SelectedWrapper]:
    """Return the used wrappers by their index in the report."""
    sites = {entry.pattern.id: entry.pattern.site for entry in selection.report.patterns}
    return {
        index: SelectedWrapper(r.wrapper.id, sites[r.wrapper.pattern_id], r.decision.relevance, r.score.confidence)
        for index, r in enumerate(selection.report.wrappers)
        if r.is_used
    }


def _rank_sums(values: list[float]) -> Sequence[float]:
    """Return the rank of the sum of each subset of `values`, or `values` if there are too many subsets."""
    if len(values) > _MAX_RANKED_WRAPPERS:
        return values
    return _rank_values([math.fsum(subset) for size in range(len(values)) for subset in combinations(values, size + 1)])


def _rank_values(values: list[float]) -> list[int]:
    ranks = {value: rank for rank, value in enumerate(sorted(set(values)))}
    return [ranks[value] for value in values]


def _group_by_key(entities: pa.Table, keys: Collection[str]) -> dict[str, list[Entity]]:
    entities, groups = entities.filter(pc.is_in(entities["key"], pa.array(keys, pa.string()))), defaultdict(list)
    for key, entity in zip(entities["key"].to_pylist(), convert_to_rows(Entity, entities), strict=True):
        groups[key].append(entity)
    return groups


def _read_visit_counts(run: Run, pattern_ids: Iterable[str], page_keys: pa.Array) -> dict[str, dict[str, int]]:
    names = map(run.get_entity_pages_file, sorted(pattern_ids))
    pages = (*read_rows(run.store, name, EntityPage, page_key=page_keys) for name in names)
    return _group_counts((p.page_key, p.entity, p.visit_count) for p in pages if p.entity and p.visit_count)


def _group_counts(rows: Iterable[tuple[str, str, int]]) -> dict[str, dict[str, int]]:
    """Sum the counts by the first column, and then by the second."""
    groups: dict[str, dict[str, int]] = {}
    for page_key, name, count in rows:
        counts = groups.setdefault(page_key, {})
        counts[name] = counts.get(name, 0) + count
    return groups
