"""An entity's page on one site, with the items that the selected wrappers extracted from it."""

from typing import NamedTuple

from struclick_shared.models.item import Item


class SelectedWrapper(NamedTuple):
    id: str
    site: str
    relevance: float
    confidence: float


class SourceList(NamedTuple):
    """The items of one wrapper on one URL. It becomes one of the answer's sources."""

    url: str
    wrapper: SelectedWrapper
    items: list[Item]


class PageLists(NamedTuple):
    """One topic's lists on one page: one for each wrapper and continuation page."""

    page_key: str
    lists: list[SourceList]

    @property
    def items(self) -> list[Item]:
        return self.lists[0].items if len(self.lists) == 1 else [*source.items for source in self.lists]


class NamedPage(NamedTuple):
    """A page that names an entity, with the lists of every topic that has one there."""

    pattern_id: str
    page_key: str
    url: str
    entity: str
    topics: dict[str, PageLists]
