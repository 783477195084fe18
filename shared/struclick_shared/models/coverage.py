"""The result of replaying a query log."""

from struclick_shared.models.answer import Reason
from struclick_shared.models.base import Model


class QueryCount(Model):
    query: str
    searches: int


class MissGroup(Model):
    """The searches that have no answer for one reason."""

    reason: Reason
    searches: int
    share: float
    queries: tuple[QueryCount, ...]
    """The most frequent queries."""


class Coverage(Model):
    """`corrected` and `reverse` count searches among those `answered`."""

    searches: int
    distinct_queries: int
    answered: int
    answered_share: float
    corrected: int
    reverse: int
    topics: dict[str, int]
    """The answered searches by topic, the most first."""
    misses: tuple[MissGroup, ...]
    """The largest group first."""
