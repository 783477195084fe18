"""The public form of an answer."""

from typing import Literal

from pydantic import Field

from struclick_shared.models.base import Model
from struclick_shared.models.item import Item


class Source(Model):
    """A page that an answer was read from."""

    url: str
    site: str
    wrapper: str


class Namesake(Model):
    category: str
    entity: str
    entity_id: str
    url: str
    """One of its pages, which distinguishes it from the other namesakes."""


class Answer(Model):
    category: str
    intent: str
    entity: str
    entity_id: str
    """The user's own id where the entity list gives one. Namesakes have different ids."""
    listed: bool
    confidence: float
    items: list[Item]
    sources: list[Source]
    namesakes: list[Namesake]
    """Other entities of this name that have an answer, most popular first."""
    entity_urls: list[str] = Field(default_factory=list)
    """The entity's own pages."""
    other_intents: list[str] = Field(default_factory=list)
    """The other intents for which this entity has an answer, the most requested first."""
    corrected_query: str | None = None
    """The query that was answered, if a typing error or a short name was corrected."""
    reverse: bool = False
    """True if `entity` is an item of the topic, and `items` are the entities that have it."""
    truncated: bool = False
    """True if more entities have the item than a reverse answer lists. It lists the most popular ones."""


class Suggestion(Model):
    """A query that has an answer."""

    query: str
    category: str
    intent: str
    entity: str
    entity_id: str


Reason = Literal["unknown_entity", "unknown_intent", "unknown_entity_and_intent", "no_answer"]


class Miss(Model):
    """The reason why a query has no answer."""

    reason: Reason
    """`no_answer`: the entity and the intent are both known, but there is no list for the two."""
    message: str
    suggestions: list[Suggestion]
