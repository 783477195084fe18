"""Seeds, entity pages and URL patterns from examples files, and for topics that have neither examples nor trails."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import replace
from pathlib import PurePath

import numpy as np

from struclick_shared.models.correction import Corrections
from struclick_shared.models.entity import Entity
from struclick_shared.models.report import SkippedInput, TopicReport
from struclick_shared.models.seed import EntityPage, Seed, SeedOrigin
from struclick_shared.models.topic import make_topic_key, parse_topic
from struclick_shared.pages import PageError, PageReader, PageRef
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.storage.parquet import convert_to_rows
from struclick_shared.text.names import make_entity_key
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.domains import get_host
from struclick_summarizer.patterns.assignment import IndexedPages
from struclick_summarizer.patterns.generalization import find_similar_pages, generalize_pages, make_prefix_pattern
from struclick_summarizer.patterns.subdomains import generalize_site, group_hosts, merge_keys
from struclick_summarizer.seeds.name_search import find_named_pages
from struclick_summarizer.seeds.topic_group import TopicGroup
from struclick_summarizer.tabular.example_reader import ExampleRow

_MAX_NAMED_PAGES = 60
"""For each host."""
_MAX_TEMPLATE_PAGES = 30
_MAX_REPORTED_ROWS = 20


def list_example_topics(rows: Iterable[ExampleRow]) -> list[str]:
    """A column with no value is a topic too, which is learned from markup and labels."""
    return list(dict.fromkeys(f"{row.category}:{intent}" for row in rows for intent in row.intents))


def add_selected_examples(group: TopicGroup, corrections: Corrections, pages: IndexedPages) -> TopicGroup:
    """Return `group` with a seed for each example that a user selected on one of the indexed pages."""
    seeds, entity_pages = [], []
    for report in group.topics:
        for example in corrections.list_examples(report.topic):
            if (key := pages.follow_redirects(make_capture_key(example.page_url))) in pages:
                source = f"the selection on {example.page_url}"
                seeds.append(Seed(report.topic, "", key, example.name, [], 1, SeedOrigin.SELECTION, source))
                entity_pages.append(EntityPage(report.topic, example.entity, key, 0, SeedOrigin.SELECTION))
    return (
        group._replace(seeds=[*group.seeds, *seeds], entity_pages=[*group.entity_pages, *entity_pages])
        if seeds
        else group
    )


class ExampleSource:
    """Adds examples, and the pages that they or a topic's name lead to, to the topic groups of the trails."""

    def __init__(self, run: Run, pages: IndexedPages, reader: PageReader) -> None:
        self._run, self._request, self._pages, self._reader = run, run.read_request(), pages, reader
        self.skipped: list[SkippedInput] = []
        keys = (
            pages.table["key"].take(pages.filter_rows(np.arange(len(pages.table)), self._request.filters)).to_pylist()
        )
        self._keys_by_host: dict[str, list[str]] = defaultdict(list)
        for key in merge_keys([keys]):
            self._keys_by_host[get_host(key)].append(key)

    def extend_group(
        self, group: TopicGroup, topics: Sequence[str], rows: Sequence[ExampleRow], entities: Sequence[Entity]
    ) -> TopicGroup:
        """Return `group`, which may be empty, with `topics` and the seeds of `rows`. All are of one category."""
        reports = {make_topic_key(report.topic): report for report in group.topics}
        category = group.topics[0].category if group.topics else parse_topic(topics[0]).category
        for topic in topics:
            new_report = TopicReport(
                category=category,
                intent=parse_topic(topic).intent,
                run=self._run.id,
                filters=self._request.filters,
                method=self._request.method,
            )
            reports[make_topic_key(topic)] = replace(reports.get(make_topic_key(topic), new_report), reason="")
        topic_by_key = {key: report.topic for key, report in reports.items()}
        first_topic, patterns, entity_pages = (
            next(iter(topic_by_key.values())),
            [*group.patterns],
            [*group.entity_pages],
        )
        rows_by_page, names_by_host = self._locate_rows(rows, entities)
        match_clicked = re.compile("|".join(pattern.regex for pattern in group.patterns)).fullmatch
        example_keys = [key for key, page_rows in rows_by_page.items() if page_rows and not match_clicked(key)]
        for hosts in group_hosts(self._keys_by_host, example_keys, self._read_html):
            names = {**names_by_host[host] for host in hosts}
            keys = merge_keys(self._keys_by_host[host] for host in hosts)
            new_keys = [key for key in names if not match_clicked(key)]
            entity_pages += [EntityPage(first_topic, name, key, 0, SeedOrigin.EXAMPLE) for key, name in names.items()]
            if new_keys:
                template_keys = find_similar_pages(new_keys, keys, self._read_html)
                patterns += (generalize_pages if len(hosts) == 1 else generalize_site)(new_keys, template_keys, keys)
            elif names or self._request.trails:
                continue
            else:
                template_keys = keys
                patterns.append(make_prefix_pattern(hosts[0]))
            template_keys = [key for key in template_keys if not match_clicked(key)][:_MAX_TEMPLATE_PAGES] or new_keys
            entity_pages += [EntityPage(first_topic, "", key, 0, SeedOrigin.TEMPLATE) for key in template_keys]
        seeds = [*_make_seeds(row, key, topic_by_key) for key, page_rows in rows_by_page.items() for row in page_rows]
        if not patterns:
            reason = "lost at the pages: no page is left to learn from; check --pages, --include and --exclude"
            reports = {key: replace(report, reason=report.reason or reason) for key, report in reports.items()}
        return TopicGroup(list(reports.values()), patterns, entity_pages, [*group.seeds, *seeds])

    def _locate_rows(
        self, rows: Sequence[ExampleRow], entities: Sequence[Entity]
    ) -> tuple[dict[str, list[ExampleRow]], dict[str, dict[str, str]]]:
        """Return the rows of each page, and for each host the entity name of each page that is known to have one."""
        rows_by_page: dict[str, list[ExampleRow]] = defaultdict(list)
        rows_by_entity: dict[str, list[ExampleRow]] = defaultdict(list)
        names_by_host: dict[str, dict[str, str]] = {host: {} for host in sorted(self._keys_by_host)}
        allowed_keys, missing_rows = {*keys for keys in self._keys_by_host.values()}, []
        for row in rows:
            if not row.url:
                rows_by_entity[make_entity_key(row.name)].append(row)
            elif (key := self._pages.follow_redirects(make_capture_key(row.url))) in allowed_keys:
                rows_by_page[key].append(row)
                names_by_host[get_host(key)][key] = row.name
            else:
                missing_rows.append(row)
        self._report_rows(
            missing_rows, "the row's URL is not among the pages; save it with `struclick fetch --examples`"
        )
        row_names = {make_entity_key(row.name): row.name for row in rows}
        listed_names = {make_entity_key(entity.name): entity.name for entity in entities}
        found_keys, is_complete = set[str](), True
        for host, names in names_by_host.items():
            keys = self._keys_by_host[host]
            if rows_by_entity:
                found, is_host_complete = find_named_pages(keys, row_names, self._read_html, _MAX_NAMED_PAGES)
                is_complete &= is_host_complete
                for key, name in found.items():
                    rows_by_page[key] += rows_by_entity.get(make_entity_key(name), [])
                    found_keys.add(make_entity_key(name))
                    names.setdefault(key, name)
            if not names and not self._request.trails and (known_names := listed_names | row_names):
                names |= find_named_pages(keys, known_names, self._read_html, _MAX_TEMPLATE_PAGES)[0]
        if is_complete:
            unmatched_rows = [*entity_rows for key, entity_rows in rows_by_entity.items() if key not in found_keys]
            self._report_rows(unmatched_rows, "no page has the row's name as its title; add the page's URL")
        return rows_by_page, names_by_host

    def _report_rows(self, rows: Sequence[ExampleRow], reason: str) -> None:
        for path in dict.fromkeys(row.path for row in rows):
            numbers = [f"row {row.row_number}" for row in rows if row.path == path]
            examples = tuple(numbers[:_MAX_REPORTED_ROWS])
            self.skipped.append(SkippedInput(file=path, reason=reason, count=len(numbers), examples=examples))

    def _read_html(self, key: str) -> bytes:
        """An unreadable page is empty here. Its shard reports it."""
        try:
            return self._reader.read_html(
                convert_to_rows(PageRef, self._pages.table.slice(self._pages.find_row(key), 1))[0]
            ).utf8
        except PageError:
            return b""


def _make_seeds(row: ExampleRow, page_key: str, topic_by_key: dict[str, str]) -> Iterator[Seed]:
    origin = SeedOrigin.EXAMPLE if row.url else SeedOrigin.CATALOG
    source = f"{PurePath(row.path).name}, row {row.row_number}"
    for intent, items in row.items_by_intent.items():
        if topic := topic_by_key.get(make_topic_key(f"{row.category}:{intent}")):
            for item in items:
                yield Seed(topic, "", page_key, item.name, [], 1, origin, source, json.dumps(item.fields))
