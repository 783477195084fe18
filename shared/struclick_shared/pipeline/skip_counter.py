"""Counting of the rows or pages that are skipped in one input."""

from collections import Counter
from collections.abc import Sequence
from heapq import nsmallest
from threading import Lock

from struclick_shared.models.report import SkippedInput

MAX_EXAMPLE_COUNT = 3


class SkipCounter[Location: int | str]:
    """Thread-safe counts by reason, each with its smallest locations as examples.

    A location is a row number or a URL without credentials, never a row's text, which may be personal data.
    `unit` precedes each location in reports, as in "line 7".
    """

    def __init__(self, file: str, unit: str = "") -> None:
        self.file, self.unit = file, unit
        self.counts: Counter[str] = Counter()
        self.malformed_counts: Counter[str] = Counter()
        self._examples: dict[str, list[Location]] = {}
        self._lock = Lock()

    def add(self, reason: str, locations: Sequence[Location], *, is_malformed: bool = False) -> None:
        """Count `locations` as skipped. `is_malformed` distinguishes damaged input from valid but unusable input."""
        if not locations:
            return
        with self._lock:
            self.counts[reason] += len(locations)
            self._examples[reason] = nsmallest(MAX_EXAMPLE_COUNT, [*self._examples.get(reason, ()), *locations])
            if is_malformed:
                self.malformed_counts[reason] += len(locations)

    def describe_main_defect(self) -> str:
        """Return the most frequent reason for malformed input and an example, as in "invalid URL (line 7)"."""
        reason = max(sorted(self.malformed_counts), key=self.malformed_counts.__getitem__)
        return f"{reason} ({self._format_examples(reason)[0]})"

    def build_reports(self) -> list[SkippedInput]:
        return [
            SkippedInput(file=self.file, reason=reason, count=count, examples=self._format_examples(reason))
            for reason, count in sorted(self.counts.items())
        ]

    def _format_examples(self, reason: str) -> tuple[str, ...]:
        return tuple(f"{self.unit} {location}".lstrip() for location in self._examples[reason])
