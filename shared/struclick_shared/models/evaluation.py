"""Known answers, and the scores of a publication against them."""

from typing import Self

from pydantic import computed_field

from struclick_shared.models.base import Model
from struclick_shared.models.item import Item


class KnownAnswer(Model):
    """One cell of a truth file."""

    topic: str
    entity: str
    url: str = ""
    items: list[Item]


class Truth(Model):
    answers: list[KnownAnswer]


class Score(Model):
    """Counts of items. A ratio whose denominator is 0 is 0."""

    expected: int = 0
    returned: int = 0
    correct: int = 0

    def __add__(self, other: Score) -> Self:
        return type(self)(**{name: getattr(self, name) + getattr(other, name) for name in Score.model_fields})

    @computed_field  # type: ignore[prop-decorator]
    @property
    def precision(self) -> float:
        return self.correct / (self.returned or 1)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def recall(self) -> float:
        return self.correct / (self.expected or 1)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.expected + self.returned or 1)


class Mismatch(Model):
    """An entity whose answer differs from the known one. The lists hold the first names, and the counts cover all."""

    entity: str
    url: str
    answered: bool
    missing_count: int
    unexpected_count: int
    missing: tuple[str, ...]
    unexpected: tuple[str, ...]


class AnswerScore(Score):
    entities: int = 0
    """The number of known answers that were compared."""
    unanswered: int = 0
    mismatches: tuple[Mismatch, ...] = ()
    """The entities with the most wrong and missing items, worst first."""


class SiteEvaluation(AnswerScore):
    """The items of one site, for the entities whose answer has a source there or whose known URL is there."""

    site: str


class TopicEvaluation(AnswerScore):
    topic: str
    published: bool = True
    """False if the store serves no such topic."""
    sites: tuple[SiteEvaluation, ...] = ()
    fields: dict[str, Score] = {}  # noqa: RUF012
    """By field name, the texts of the items for which the truth has that field. They do not count toward `f1`."""


class Evaluation(Score):
    """The totals of all topics."""

    topics: tuple[TopicEvaluation, ...] = ()
    min_f1: float | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def failed_topics(self) -> tuple[str, ...]:
        """The topics whose F1 is below `min_f1`."""
        return tuple(topic.topic for topic in self.topics if topic.f1 < (self.min_f1 or 0))

    @property
    def ok(self) -> bool:
        return not self.failed_topics
