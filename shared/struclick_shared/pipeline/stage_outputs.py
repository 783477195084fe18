"""The small records that each stage writes for the next one. Bulk data goes in Parquet tables."""

from functools import lru_cache

from struclick_shared.models.base import Model
from struclick_shared.models.pattern import PageFormat, Pattern
from struclick_shared.models.report import SkippedInput, TopicReport
from struclick_shared.models.request import Method
from struclick_shared.models.wrapper import WrapperReport
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.publications.schema import SamplePage
from struclick_shared.urls.equivalence import UrlEquivalence

ITEMS_PER_SPLIT = 10_000


class PatternPlan(Model):
    pattern: Pattern
    topics: tuple[str, ...]
    text_topics: tuple[str, ...] = ()
    """Those of `topics` that have few follow-up clicks or none, and so may be learned from markup and labels."""
    compared_wordings: tuple[str, ...] = ()
    """The discovered topics that may be wordings of `topics`. If there are any, induction precedes pooling."""
    method: Method
    visited_page_count: int = 0
    shard_digests: tuple[str, ...]
    """For each shard, a digest of its pages and of their files' versions."""
    link_index: str = ""
    """The directory of the page index, in which continuation pages are looked up. Empty if lists do not continue."""
    previous_format: PageFormat | None = None
    previous_wrappers: tuple[WrapperReport, ...] = ()
    """Published rules. The extractor reuses them if they still explain the seeds."""


class RunPlan(Model):
    """The summarizer's output. A topic's report has a `reason` already if its seeds lead to no pattern."""

    topics: tuple[TopicReport, ...]
    patterns: tuple[PatternPlan, ...]
    previous_publications: dict[str, str]
    """By topic, the name in the store of the publication that this run replaces."""
    page_count: int
    skipped: tuple[SkippedInput, ...] = ()
    warnings: tuple[str, ...] = ()

    def get_topic(self, topic: str) -> TopicReport:
        return next(report for report in self.topics if report.topic == topic)

    def get_pattern(self, pattern_id: str) -> PatternPlan:
        return next(plan for plan in self.patterns if plan.pattern.id == pattern_id)


class InductionResult(Model):
    """The extractor's wrappers for one topic on one pattern."""

    wrappers: tuple[WrapperReport, ...] = ()
    sampled_click_count: int = 0
    matched_click_count: int = 0
    note: str = ""
    """Why no wrapper is used."""
    samples: tuple[SamplePage, ...] = ()
    url_equivalence: UrlEquivalence = UrlEquivalence()
    needs_link_index: bool = False
    """Whether a list continues at a URL that does not derive from its entity's."""
    reproduced_examples: tuple[str, ...] = ()
    missed_examples: dict[str, str] = {}  # noqa: RUF012
    """By a seed's `source`, why the wrappers do not give its items."""


class WordingClicks(Model):
    """The clicks of the topic `wording` on the list of `topic`, and on the pages that have that list."""

    topic: str
    wording: str
    hits: float
    total: float
    matches_label: bool
    section_overlap: float | None = None
    """The share of the first links after a label with the wording's words that are in the list, if pages have both."""
    list_overlap: float | None = None
    """The mean Jaccard index of the list and the wording's own list, if pages have both."""


class WordingComparison(Model):
    clicks: tuple[WordingClicks, ...]


class ExtractionResult(Model):
    """The location of a pattern's `ExtractedList` rows. The files exist once the shard tasks have ended."""

    format: PageFormat | None = None
    files_by_topic: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    note: str = ""
    """Why the pattern has no format."""


class WrapperSelection(Model):
    """The authority's output for one topic."""

    report: TopicReport
    list_files: tuple[str, ...] = ()
    induction_files: tuple[str, ...] = ()
    clicks_file: str = ""
    roles_file: str = ""
    """`PageRole` rows."""
    split_keys: tuple[str, ...] = ()
    """Sorted entity keys that divide the used lists into ranges of about `ITEMS_PER_SPLIT` items."""
    second_round_patterns: tuple[str, ...] = ()


_parse_plan = lru_cache(maxsize=1)(RunPlan.model_validate_json)


def read_plan(run: Run) -> RunPlan:
    """Every task needs the plan, which grows with the number of topics, so a process parses it once."""
    return _parse_plan(run.store.read_bytes(run.plan_file))


def read_second_round_patterns(run: Run, topic: str) -> tuple[str, ...]:
    """Return the patterns that learn `topic` again from other sites' items; none if the authority's task failed."""
    name = run.get_selection_file(topic, 1)
    return run.store.read_model(name, WrapperSelection).second_round_patterns if run.store.exists(name) else ()
