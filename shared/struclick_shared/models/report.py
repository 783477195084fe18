"""Reports on a run's inputs and topics."""

from enum import IntEnum
from typing import Literal

from struclick_shared.models.base import Model
from struclick_shared.models.evaluation import TopicEvaluation
from struclick_shared.models.pattern import PageFormat, Pattern
from struclick_shared.models.request import Filters, Method
from struclick_shared.models.wrapper import WrapperReport

Outcome = Literal["published", "empty", "held", "incomplete", "failed"]


class ExitStatus(IntEnum):
    OK = 0
    FAILED = 1
    """An input is unusable, a task failed, or a topic was held back."""
    NO_ANSWERS = 3
    """No topic has answers, or a topic that was named in `--topic` has none."""
    STALE = 4
    """Answers were published, but some could not be updated from the pages."""


class SkippedInput(Model):
    """Rows or pages of one file that were skipped for one reason."""

    file: str
    reason: str
    count: int
    examples: tuple[str, ...] = ()
    """Line numbers or page URLs. Never a row's text, which may be personal."""


class TopicStatistics(Model):
    """A row of the paper's Table 1."""

    category: str
    intent: str
    trails: int
    clicks: int
    entities: int
    wordings: tuple[str, ...] = ()
    category_nouns: tuple[str, ...] = ()

    @property
    def topic(self) -> str:
        return f"{self.category}:{self.intent}"


class OfferedIntent(Model):
    """An intent that the pages' schema.org markup or labels name."""

    intent: str
    origin: Literal["markup", "label"]
    sites: tuple[str, ...]
    samples: tuple[str, ...]
    """The values on a few pages of the first site."""


class DemandReport(Model):
    """The topics in the trails. The three shares are fractions of all trails, and sum to one."""

    trails: int = 0
    topic_share: float = 0.0
    entity_share: float = 0.0
    unmatched_share: float = 0.0
    topics: tuple[TopicStatistics, ...] = ()
    offered: tuple[OfferedIntent, ...] = ()
    skipped: tuple[SkippedInput, ...] = ()
    warnings: tuple[str, ...] = ()
    blind_spot: str = ""
    """A sentence on the clicks that these logs cannot record. Empty if they record all."""


class Funnel(Model):
    """Counts at each step from trails to answers, as in the paper's Table 6."""

    trails: int = 0
    clicks: int = 0
    clicks_on_saved_pages: int = 0
    clicks_sampled: int = 0
    clicks_matched: int = 0
    """The sampled clicks whose URL is a link on their page."""
    clicked_entities: int = 0
    clicked_items: int = 0
    extracted_entities: int = 0
    extracted_items: int = 0
    entities: int = 0
    items: int = 0


class PatternReport(Model):
    pattern: Pattern
    format: PageFormat | None = None
    entity_pages: int = 0
    failed: bool = False
    note: str = ""
    """Why the pattern has no wrapper in use."""


class ChangeSample(Model):
    entity: str
    entity_id: str
    item: str = ""
    """Empty in a sample of entities."""

    def describe(self) -> str:
        return f"{self.item} of {self.entity}" if self.item else self.entity


class Change(Model):
    count: int
    samples: tuple[ChangeSample, ...]


class PublicationChanges(Model):
    """The difference from the answers that were served. The items include those of gained and lost entities."""

    previous_run: str
    entities_gained: Change
    entities_lost: Change
    items_gained: Change
    items_lost: Change


class TopicReport(Model):
    category: str
    intent: str
    wordings: tuple[str, ...] = ()
    """The other ways in which searchers type the intent, the most frequent first. Queries and commands accept each."""
    category_nouns: tuple[str, ...] = ()
    """Words that searchers add to a name to state its category, such as "movie" for `film`."""
    run: str
    outcome: Outcome = "published"
    """`empty`: no answers were found. `held`: too much would be lost, or F1 is too low.

    `incomplete`: a task failed.
    """
    reason: str = ""
    """For an outcome other than `published`: the step at which the answers were lost, and why."""
    is_stale: bool = False
    """Many pages kept their previous items, or new items were withheld. The warnings give the details."""
    filters: Filters | None = None
    """None in a publication of store format 1, which did not record them."""
    method: Method = Method()
    funnel: Funnel = Funnel()
    changes: PublicationChanges | None = None
    """None if no earlier answers were served. For a topic that was held back, what would have changed."""
    evaluation: TopicEvaluation | None = None
    """None if the run had no truth for this topic."""
    patterns: tuple[PatternReport, ...] = ()
    wrappers: tuple[WrapperReport, ...] = ()
    agreeing_patterns: tuple[tuple[str, str], ...] = ()
    """Pairs of pattern ids whose lists for one entity nearly always have an item in common."""
    skipped: tuple[SkippedInput, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def topic(self) -> str:
        return f"{self.category}:{self.intent}"

    @property
    def used_wrappers(self) -> list[WrapperReport]:
        return [report for report in self.wrappers if report.is_used]


class RunReport(Model):
    run: str
    topics: tuple[TopicReport, ...] = ()
    pages: int = 0
    skipped: tuple[SkippedInput, ...] = ()
    warnings: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    exit_status: ExitStatus = ExitStatus.OK

    @property
    def ok(self) -> bool:
        return self.exit_status is ExitStatus.OK
