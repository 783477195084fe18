"""An in-memory filter of a small publication's name keys.

A query with no answer looks for its names in every topic, so with many topics nearly all lookups find nothing.
"""

from collections.abc import Callable, Iterable

_MAX_KEY_COUNT = 20_000
_SLOTS_PER_KEY = 16
_MIN_LOOKUP_COUNT = 50


class KeyFilter:
    """A Bloom filter with one hash. It is built once the lookups have cost more than reading the keys will."""

    def __init__(self, entity_count: int) -> None:
        self._remaining_lookups = _MIN_LOOKUP_COUNT + entity_count
        self._slots = b"\1"

    def may_contain(self, keys: Iterable[str], read_keys: Callable[[int], list[str]]) -> bool:
        """Return False only if none of `keys` is present. `read_keys` returns all keys, up to the given limit."""
        self._remaining_lookups -= 1
        if not self._remaining_lookups and len(all_keys := read_keys(_MAX_KEY_COUNT + 1)) <= _MAX_KEY_COUNT:
            new_slots = bytearray(_SLOTS_PER_KEY * len(all_keys) + 1)
            for key in all_keys:
                new_slots[hash(key) % len(new_slots)] = 1
            self._slots = bytes(new_slots)
        slots = self._slots
        for key in keys:  # noqa: SIM110 (a generator would double the time)
            if slots[hash(key) % len(slots)]:
                return True
        return False
