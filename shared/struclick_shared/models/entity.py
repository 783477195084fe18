"""An entry of the user's entity lists."""

from typing import NamedTuple


class Entity(NamedTuple):
    category: str
    name: str
    id: str = ""
    """The user's identifier, if the list has one."""
    aliases: tuple[str, ...] = ()


class KeyedEntity(NamedTuple):
    """An `Entity` with the entity key of its name."""

    category: str
    name: str
    id: str
    aliases: tuple[str, ...]
    key: str
