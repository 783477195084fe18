"""The evidence from which wrappers are learned. No stage after the summarizer reads any other form of it."""

from enum import StrEnum
from typing import NamedTuple


class SeedOrigin(StrEnum):
    CLICK = "click"
    OTHER_SITE = "other_site"
    """An item that another pattern's wrapper extracted for the same entity."""
    PUBLICATION = "publication"
    """An item of the topic's previous publication."""
    EXAMPLE = "example"
    """A row of an examples file that gives its page's URL."""
    CATALOG = "catalog"
    """A row of an examples file whose page was found by name. Some such rows are wrong."""
    SELECTION = "selection"
    """One item that a user selected on a page."""
    MARKUP = "markup"
    LABEL = "label"
    TEMPLATE = "template"
    """For a page whose entity is unknown: it resembles an example's page, or its host has no example."""


class Seed(NamedTuple):
    """Weighted evidence that an item belongs to an entity. The item is identified by name, by URL or by both."""

    topic: str
    """Empty for a click after a query with no topic."""
    entity_key: str
    page_key: str
    """Empty if the seed applies to any page of the entity."""
    name: str
    link_keys: list[str]
    """Alternative keys of the item's URL, such as both ends of a redirect."""
    weight: int
    """For a click, the number of trails."""
    origin: SeedOrigin
    source: str = ""
    """Identifies the list that a text seed is part of, such as a row of a file."""
    fields: str = ""
    """The item's fields as JSON."""


class EntityPage(NamedTuple):
    """Evidence that a page is about an entity. It trains the URL patterns and the entity name rule."""

    topic: str
    entity: str
    """Empty, like `topic`, for a page that was opened after a query with no topic."""
    page_key: str
    visit_count: int
    """Includes visits with no follow-up click."""
    origin: SeedOrigin
