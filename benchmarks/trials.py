"""A trial: one method, and one transformation of the log's intents."""

import csv
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.clicks import UNSERVED_INTENT
from benchmarks.files import write_trails
from benchmarks.habits import UNSERVED_INTENTS
from benchmarks.product import make_input_options, read_topic_reports, run_and_export
from struclick_shared.models.request import Method
from struclick_shared.storage.store import Store


class Trial(NamedTuple):
    name: str
    method: Method
    nonsense_intents: bool = False
    """No heading can then repeat the intent's word."""
    single_intent: bool = False
    """Each intent is run alone, so that no other intent's clicks can help it."""


def make_ablation_trials(method: Method) -> list[Trial]:
    return [
        Trial(f"without {flag}", method.model_copy(update={flag: False})) for flag, is_enabled in method if is_enabled
    ]


def make_nonsense_word(intent: str) -> str:
    rng = random.Random(intent)
    return "".join(rng.choice("bdgkmptvz") + rng.choice("aiou") for _ in range(4))


def reword_trails(log: Path, words: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each trail's intent, if any, and the trail with that intent replaced as in `words`.

    An intent is a query's last or first word.
    """
    with log.open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    for query, *urls in rows:
        parts = query.split(" ")
        index = -1 if parts[-1] in words else 0
        intent = parts[index] if parts[index] in words else ""
        parts[index] = words.get(intent, parts[index])
        yield intent, [" ".join(parts), *urls]


def run_trial(trial: Trial, log: Path, intents: set[str], temporary_directory: Path) -> list[dict]:
    """Return the exported answers, labelled with the suite's original intents."""
    words = {
        intent: make_nonsense_word(intent) if trial.nonsense_intents else intent
        for intent in {*intents, UNSERVED_INTENT}
    }
    trails = list(reword_trails(log, words))
    groups = [{intent} for intent in sorted(words.keys() & dict(trails))] if trial.single_intent else [{"", *words}]
    rows = []
    for group in groups:
        write_trails(temporary_directory / "trails.csv", (trail for intent, trail in trails if intent in group))
        _clear_store_except_cache(temporary_directory / "store")
        rows += run_and_export(
            temporary_directory / "store",
            method=trial.method,
            **make_input_options(log.parent, temporary_directory / "trails.csv"),
        )
        # An intent that no page serves is also answered if it has become a wording of another topic.
        for report in read_topic_reports(str(temporary_directory / "store")) if rows else ():
            for wording in set(report.wordings) & {words.get(intent, intent) for intent in UNSERVED_INTENTS}:
                rows += [row | {"intent": wording} for row in rows if row["intent"] == report.intent]
    intents_by_word = {word: intent for intent, word in words.items()}
    return [row | {"intent": intents_by_word.get(row["intent"], row["intent"])} for row in rows]


def _clear_store_except_cache(location: Path) -> None:
    """Remove an earlier trial's answers, but keep the page index for reuse."""
    store = Store(location)
    for name in set(store.list_names("")) - {"format", "cache"}:
        store.remove(name)
