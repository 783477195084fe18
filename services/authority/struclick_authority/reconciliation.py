"""Reconciliation of the extracted lists with the previous publication.

A page keeps its previous items if it was replaced by an interstitial, or if its whole pattern no longer gives lists.
A reused wrapper's new items are withheld if they do not look like its published ones.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from copy import replace
from functools import cached_property
from typing import NamedTuple

from pydantic_core import from_json

from struclick_authority.item_profile import ItemProfile, Verdict
from struclick_authority.item_views import stream_rows
from struclick_authority.soft_404 import NOT_FOUND_TITLE
from struclick_shared.models.item import Item, decode_items, match_items
from struclick_shared.models.pattern import PageFormat
from struclick_shared.models.report import TopicReport
from struclick_shared.models.request import Filters
from struclick_shared.models.wrapper import WrapperReport, WrapperStatus
from struclick_shared.pages import PageError, PageIndex, PageReader, PageRef
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import RunPlan
from struclick_shared.pipeline.tables import ExtractedList
from struclick_shared.publications import Publication
from struclick_shared.publications.correction_filter import CorrectedPublication
from struclick_shared.publications.schema import StoredAnswer
from struclick_shared.storage.correction_files import read_corrections
from struclick_shared.storage.database import Database
from struclick_shared.storage.parquet import read_rows
from struclick_shared.text.names import make_entity_key
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.domains import get_site, is_in_domains
from struclick_shared.urls.globs import UrlGlobs
from struclick_shared.urls.keys import make_page_key

_MAX_LOST_PAGE_FRACTION = 0.15
"""If more of a pattern's pages lose their list, the cause is taken to be the wrapper or the crawl."""
_MAX_PROFILE_PAGES = 2000
_COLUMNS = ", ".join(ExtractedList._fields)


class _PreviousSource(NamedTuple):
    answer_number: int
    source_index: int
    wrapper_id: str
    url: str


class Reconciliation:
    """The constructor compares the lists. If `has_changes`, `read_lists` replaces the rows of `database`."""

    def __init__(self, run: Run, plan: RunPlan, report: TopicReport, database: Database) -> None:
        self._run, self._report, self._database = run, report, database
        self._plans = {entry.pattern.id: plan.get_pattern(entry.pattern.id) for entry in report.patterns}
        self._previous = Publication(run.store.get_local_path(plan.previous_publications[report.topic]))
        self.wrappers = {entry.wrapper.id: entry for entry in report.wrappers}
        self.warnings: list[str] = []
        self.is_stale = False
        self._retained: list[tuple[str, WrapperReport]] = []
        self._filtered: dict[tuple[str, int, str], list[Item]] = {}
        self._retain_lost_lists()
        if not run.read_request().force:
            self._withhold_foreign_items()

    @property
    def has_changes(self) -> bool:
        return bool(self._retained or self._filtered)

    def read_lists(self) -> Iterator[ExtractedList]:
        query = f"SELECT {', '.join(ExtractedList._fields[:6])}, error FROM pages"
        for *columns, error in stream_rows(self._database, query):
            yield ExtractedList(*columns)._replace(error=error)
        for row in map(ExtractedList._make, stream_rows(self._database, f"SELECT {_COLUMNS} FROM lists")):
            items = self._filtered.get((row.page_key, row.page_index, row.xpath))
            if items != []:
                yield row.set_items(items) if items else row
        for page_key, report in self._retained:
            for page_index, source in enumerate(self._sources[page_key]):
                answer, url = self._read_answer(source), strip_credentials(source.url)
                row = ExtractedList(report.wrapper.pattern_id, page_key, url, 0, answer.entity, answer.key, page_index)
                yield row._replace(xpath=report.wrapper.rule_text).set_items(_get_source_items(answer, source))

    def _read_answer(self, source: _PreviousSource) -> StoredAnswer:
        answer = self._previous.get_answer(source.answer_number)
        assert answer
        return answer

    @cached_property
    def _sources(self) -> dict[str, list[_PreviousSource]]:
        """Map the key of each list's first page to its sources, except those that the user has since excluded."""
        filters, corrections = self._report.filters or Filters(), read_corrections(self._run.store)
        globs, rejected = (
            UrlGlobs(filters.include, filters.exclude),
            CorrectedPublication(self._previous, corrections).rejected_ids,
        )
        redirects = self._run.store.read_model(self._run.pages_file, PageIndex).read_redirects(self._run.store)
        sources = defaultdict(list)
        for answer in self._previous.iter_answers():
            first_keys: dict[str, str] = {}
            for index, source in enumerate(from_json(answer.sources)):
                url, wrapper_id = source["url"], source["wrapper"]
                key = first_keys.setdefault(wrapper_id, make_capture_key(url))
                if (
                    wrapper_id not in rejected
                    and globs.is_allowed(url)
                    and not is_in_domains(key, filters.excluded_domains)
                ):
                    sources[redirects.get(key, key)].append(_PreviousSource(answer.number, index, wrapper_id, url))
        return sources

    def _retain_lost_lists(self) -> None:
        query = """SELECT page_key, pattern_id, entity_key FROM pages
            ANTI JOIN summaries USING (page_key) ORDER BY page_key"""
        lost_pages = defaultdict[str, dict[str, str]](dict)
        for page_key, pattern_id, entity_key in stream_rows(self._database, query):
            if page_key in self._sources:
                lost_pages[pattern_id][page_key] = entity_key
        rows = stream_rows(self._database, "SELECT page_key, pattern_id FROM pages") if lost_pages else ()
        page_counts = Counter(pattern_id for page_key, pattern_id in rows if page_key in self._sources)
        for pattern_id, plan in self._plans.items():
            wrappers = [report for report in self._report.wrappers if report.wrapper.pattern_id == pattern_id]
            used = next((report for report in wrappers if report.is_used), None)
            lost, text = lost_pages[pattern_id], plan.pattern.text
            # A new pin may select less than its predecessor, and an invalid one is reported as such.
            previous = {} if any(self._is_new_pin(report) for report in wrappers) else self._get_previous(pattern_id)
            if previous and not plan.pattern.page_count:
                keys = [key for key in self._sources if re.fullmatch(plan.pattern.regex, key)]
                self._retain_as_stale(keys, previous, f"the pages include none of {text}")
            elif previous and len(lost) > _MAX_LOST_PAGE_FRACTION * page_counts[pattern_id]:
                cause = f"{len(lost):,} of {page_counts[pattern_id]:,} pages of {text} no longer give a list"
                self._retain_as_stale(list(lost), previous, cause)
            elif used and lost and (keys := self._find_interstitials(pattern_id, lost)):
                self._retained += [(key, used) for key in keys]
                self.is_stale |= len(keys) > _MAX_LOST_PAGE_FRACTION * page_counts[pattern_id]
                self.warnings.append(
                    f"{len(keys):,} pages of {text} show something other than their entity, such as a bot challenge "
                    f"({strip_credentials(self._sources[keys[0]][0].url)}); they keep their previous items"
                )

    def _is_new_pin(self, report: WrapperReport) -> bool:
        previous = self._get_previous(report.wrapper.pattern_id)
        return report.status is WrapperStatus.PINNED and report.wrapper.id not in previous

    def _get_previous(self, pattern_id: str) -> dict[str, WrapperReport]:
        """Return by id the published wrappers of this topic that the run was given for `pattern_id`."""
        wrappers = self._plans[pattern_id].previous_wrappers
        return {report.wrapper.id: report for report in wrappers if report.wrapper.topic == self._report.topic}

    def _retain_as_stale(self, page_keys: list[str], previous: dict[str, WrapperReport], cause: str) -> None:
        retained = [(key, previous[id_]) for key in page_keys if (id_ := self._sources[key][0].wrapper_id) in previous]
        if retained:
            self._retained += retained
            self.wrappers |= {report.wrapper.id: report.set_status(WrapperStatus.STALE) for _, report in retained}
            self.is_stale = True
            self.warnings.append(f"stale: {cause}; {len(retained):,} pages keep their previous items")

    def _find_interstitials(self, pattern_id: str, entity_keys: dict[str, str]) -> list[str]:
        """Return those of the pages in `entity_keys` that no longer name their entity, and do not say "not found"."""
        answers = {key: self._read_answer(self._sources[key][0]) for key in entity_keys}
        names = {key: {a.key, *map(make_entity_key, from_json(a.aliases))} for key, a in answers.items()}
        candidates = [key for key, entity_key in entity_keys.items() if entity_key not in names[key]]
        formats = {entry.pattern.id: entry.format for entry in self._previous.report.patterns}
        format_by_wrapper = {r.wrapper.id: formats.get(r.wrapper.pattern_id) for r in self._previous.report.wrappers}
        refs = read_rows(self._run.store, self._run.get_shards_file(pattern_id), PageRef, key=candidates)
        with PageReader(self._run.store) as reader:
            return [
                ref.key
                for ref in dict.fromkeys(refs)
                if _is_interstitial(
                    reader, ref, format_by_wrapper[self._sources[ref.key][0].wrapper_id], names[ref.key]
                )
            ]

    def _withhold_foreign_items(self) -> None:
        for index, report in enumerate(self._report.used_wrappers):
            if not self._get_previous(report.wrapper.pattern_id) or self._is_new_pin(report):
                continue
            pattern, profile, changed = self._plans[report.wrapper.pattern_id].pattern, ItemProfile(), []
            query = "SELECT page_key, page_index, items FROM lists WHERE wrapper = ? ORDER BY page_key, page_index"
            for number, (page_key, page_index, items) in enumerate(stream_rows(self._database, query, index)):
                published, new = self._partition_items(page_key, items)
                profile.add_new_items(new)
                if number % (pattern.page_count // _MAX_PROFILE_PAGES + 1) == 0:
                    profile.add_published_items(page_key, published)
                if new:
                    changed.append((page_key, page_index, items))
            withheld: dict[str, Verdict] = {}
            for page_key, page_index, items in changed:
                published, new = self._partition_items(page_key, items)
                verdicts = {item.name: profile.classify_item(page_key, item, published) for item in new}
                if foreign := {name: verdict for name, verdict in verdicts.items() if verdict is not Verdict.ITEM}:
                    retained = [item for item in decode_items(items) if item.name not in foreign]
                    self._filtered[page_key, page_index, report.wrapper.rule_text] = retained
                    withheld |= foreign
            if withheld:
                self.is_stale |= Verdict.DOUBTFUL in withheld.values()
                self.warnings.append(
                    f"{len(withheld):,} new links on {pattern.text} are withheld, because they do not look like the "
                    f"published items (such as {'; '.join(list(withheld)[:3])}); pass --force to publish them"
                )

    def _partition_items(self, page_key: str, items_json: str) -> tuple[list[Item], list[Item]]:
        """Return the items of a page that its entity's previous answer has, and those that it lacks."""
        items = decode_items(items_json)
        previous_json = self._read_answer(self._sources[page_key][0]).items if page_key in self._sources else "[]"
        if previous_json == items_json:
            return items, []
        matches = match_items(items, decode_items(previous_json))
        return [item for item in items if item.name in matches], [item for item in items if item.name not in matches]


def _get_source_items(answer: StoredAnswer, source: _PreviousSource) -> list[Item]:
    """Return the items of `answer` that `source` provided, without the URLs on the answer's other sites."""
    other_sites = {entry["site"] for entry in from_json(answer.sources)} - {get_site(make_page_key(source.url))}
    items = []
    for item in decode_items(answer.items):
        if source.source_index in item.sources:
            urls = [url for url in item.urls if get_site(make_page_key(url)) not in other_sites] or item.urls
            items.append(replace(item, urls=list(map(strip_credentials, urls)), clicks=0, sources=[0]))
    return items


def _is_interstitial(reader: PageReader, ref: PageRef, page_format: PageFormat | None, entity_keys: set[str]) -> bool:
    """`page_format` is the previous run's, so that a page which only a newly learned format rejects does not count."""
    with suppress(PageError):
        root = reader.read(ref).root
        if any(re.search(NOT_FOUND_TITLE, root.xpath(f"normalize-space(//{tag})")) for tag in ("title", "h1")):
            return False
        if page_format and root.xpath(f"boolean({page_format.check_xpath})"):
            return make_entity_key(root.xpath(page_format.name_xpath)) not in entity_keys
    return True
