"""The records that are written to a publication and read from it."""

from typing import NamedTuple

import msgspec
from pydantic_core import from_json

from struclick_shared.models.base import Model
from struclick_shared.models.item import Item, decode_items
lazy from struclick_shared.urls.keys import make_page_key


class AnswerRow(NamedTuple):
    """One entity's answer, as the merger produces it."""

    entity: str
    entity_id: str
    listed: bool
    confidence: float
    popularity: float
    """Orders namesakes and completions. Its integer part is the entity's visit count."""
    aliases: tuple[str, ...]
    items: list[Item]
    sources: list[tuple[str, str, str]]
    """Page URL, site and wrapper id."""
    learned_aliases: tuple[str, ...] = ()


class EncodedAnswer(NamedTuple):
    """An answer in the form in which it is written. Partitions encode their answers in parallel."""

    record: tuple[str, str, str, bool, float, float, bool, str, str, str]
    """The columns of the table `answers`, after `number`."""
    names: list[tuple[str, int, str]]
    """Each key under which a query finds the answer, with its `NameKind` and spelling."""
    item_hashes: bytes
    """The result of `hash_item_names`, as 32-bit little-endian integers."""


class SamplePage(Model):
    """A redacted page on which a wrapper selects items."""

    wrapper: str
    url: str
    html: str
    clicked: tuple[str, ...] = ()
    """Link keys."""


class _Source(msgspec.Struct, gc=False):
    url: str
    site: str
    wrapper: str


_decode_sources = msgspec.json.Decoder(list[_Source]).decode


class StoredAnswer(NamedTuple):
    """An answer whose lists are still JSON text, so that serving it parses nothing."""

    number: int
    key: str
    entity: str
    entity_id: str
    listed: bool
    confidence: float
    popularity: float
    aliases: str
    sources: str
    items: str

    def list_page_keys(self) -> list[str]:
        """Return the page keys of the sources."""
        return [key for source in _decode_sources(self.sources) if (key := make_page_key(source.url))]

    def decode_row(self) -> AnswerRow:
        sources = [(source.url, source.site, source.wrapper) for source in _decode_sources(self.sources)]
        scalars = (self.entity, self.entity_id, bool(self.listed), self.confidence, self.popularity)
        return AnswerRow(*scalars, tuple(from_json(self.aliases)), decode_items(self.items), sources)

    def list_entity_urls(self) -> list[str]:
        """Return the URLs of the entity's pages: each wrapper's first source, as the others continue its list."""
        url_by_wrapper: dict[str, str] = {}
        for source in _decode_sources(self.sources):
            url_by_wrapper.setdefault(source.wrapper, source.url)
        return list(dict.fromkeys(url_by_wrapper.values()))


class NameMatch(NamedTuple):
    """An entity that a name key refers to."""

    key: str
    kind: int
    """A `NameKind`."""
    spelling: str
    number: int
    entity: str
    entity_id: str
    popularity: float
    answered: bool
