"""Seeds, entity pages and URL patterns from a topic's previous publication."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import replace

from pydantic_core import from_json

from struclick_shared.models.item import decode_items
from struclick_shared.models.report import TopicReport
from struclick_shared.models.request import Filters
from struclick_shared.models.seed import EntityPage, Seed, SeedOrigin
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.publications import Publication
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.keys import make_link_key
from struclick_summarizer.patterns.assignment import IndexedPages
from struclick_summarizer.patterns.url_pattern import UrlPattern
from struclick_summarizer.seeds.topic_group import TopicGroup

_MAX_SEEDED_PAGES = 300
"""For each topic and pattern."""


def read_publication_seeds(
    run: Run, publications: Sequence[Publication], filters: Filters, pages: IndexedPages
) -> Iterator[TopicGroup]:
    """Yield the topics of `publications` in groups. `filters` are added to those that each was published with."""
    members_by_settings = defaultdict(list)
    for publication in publications:
        previous = publication.report
        report = TopicReport(
            category=previous.category,
            intent=previous.intent,
            wordings=previous.wordings,
            category_nouns=previous.category_nouns,
            run=run.id,
            filters=(previous.filters or _read_run_filters(Run(run.store, previous.run))).add_filters(filters),
            method=previous.method,
            funnel=replace(previous.funnel, extracted_entities=0, extracted_items=0, entities=0, items=0),
        )
        patterns = tuple(UrlPattern(entry.pattern.text, entry.pattern.regex) for entry in previous.patterns)
        members_by_settings[patterns, report.category, report.filters, report.method].append((report, publication))
    counted_entities = set[tuple[str, str]]()
    for (patterns, *_), members in members_by_settings.items():
        rows = [row for _, publication in members for row in _convert_answers(publication, pages, counted_entities)]
        yield TopicGroup(
            topics=[report for report, _ in members],
            patterns=patterns,
            entity_pages=[row for row in rows if isinstance(row, EntityPage)],
            seeds=[row for row in rows if isinstance(row, Seed)],
            previous_reports=[publication.report for _, publication in members],
        )


def _read_run_filters(run: Run) -> Filters:
    """Store format 1 has the filters only in the run's request, which clean-up may have removed."""
    return run.read_request().filters if run.store.exists(run.request_file) else Filters()


def _convert_answers(
    publication: Publication, pages: IndexedPages, counted_entities: set[tuple[str, str]]
) -> Iterator[EntityPage | Seed]:
    """Yield every click and visit count, which preserve the ranking, and the items of a bounded number of pages.

    An entity has one visit count in all topics. It is yielded only if the entity is not in `counted_entities`.
    """
    topic, regexes = publication.topic, [re.compile(entry.pattern.regex) for entry in publication.report.patterns]
    seeded_page_counts = Counter[re.Pattern[str]]()
    for answer in publication.iter_answers():
        items, seen_wrappers, entity = decode_items(answer.items), set(), (publication.category, answer.entity_id)
        visit_count = 0 if entity in counted_entities else int(answer.popularity)
        for source_index, source in enumerate(from_json(answer.sources)):
            if source["wrapper"] in seen_wrappers:  # A continuation page.
                continue
            seen_wrappers.add(source["wrapper"])
            page_key = pages.follow_redirects(make_capture_key(source["url"]))
            regex = next((regex for regex in regexes if regex.fullmatch(page_key)), None)
            if not regex or page_key not in pages:
                continue
            seeded_page_counts[regex] += 1
            is_seeded = seeded_page_counts[regex] <= _MAX_SEEDED_PAGES
            for item in items:
                if item.clicks and item.sources[0] == source_index:
                    link_keys = [make_link_key(url) for url in item.urls[:1]]
                    yield Seed(topic, answer.key, page_key, "", link_keys, item.clicks, SeedOrigin.CLICK)
                if is_seeded and source_index in item.sources:
                    link_keys, fields = list(map(make_link_key, item.urls)), json.dumps(item.fields)
                    yield Seed(topic, answer.key, page_key, item.name, link_keys, 1, SeedOrigin.PUBLICATION, "", fields)
            if is_seeded or visit_count or any(item.clicks for item in items):
                yield EntityPage(topic, answer.entity, page_key, visit_count, SeedOrigin.PUBLICATION)
            if visit_count:
                counted_entities.add(entity)
                visit_count = 0
