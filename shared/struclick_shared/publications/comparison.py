"""The entities and items that are gained and lost if one publication replaces another."""

from collections.abc import Container, Sequence
from copy import replace
from dataclasses import dataclass, field

from struclick_shared.models.correction import Corrections
from struclick_shared.models.item import Item, decode_items, match_items
from struclick_shared.models.report import Change, ChangeSample, PublicationChanges
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.models.wrapper import WrapperStatus
from struclick_shared.publications.correction_filter import CorrectedPublication, get_wrapper_corrections
from struclick_shared.publications.reader import Publication
from struclick_shared.publications.schema import StoredAnswer

MAX_LOSS_FRACTION = 1 / 5
_MAX_SAMPLE_COUNT = 5
_MAX_MESSAGE_SAMPLE_COUNT = 3


@dataclass
class _ChangeCounter:
    count: int = 0
    samples: list[ChangeSample] = field(default_factory=list)

    def add_change(self, count: int, answer: StoredAnswer, item_name: str = "") -> None:
        self.count += count
        if len(self.samples) < _MAX_SAMPLE_COUNT:
            self.samples.append(ChangeSample(entity=answer.entity, entity_id=answer.entity_id, item=item_name))

    def build_change(self) -> Change:
        return Change(count=self.count, samples=tuple(self.samples))

    def describe_loss(self, total_count: int, unit: str) -> str:
        samples = "; ".join(sample.describe() for sample in self.samples[:_MAX_MESSAGE_SAMPLE_COUNT])
        return f"{self.count:,} of {total_count:,} {unit}" + (f" (such as {samples})" if samples else "")


class _Difference:
    """The entities and items of `source` that `other` lacks. The answers in `skipped_numbers` are not compared."""

    def __init__(
        self, source: CorrectedPublication, other: CorrectedPublication, skipped_numbers: Container[int] = ()
    ) -> None:
        self.entities, self.items = _ChangeCounter(), _ChangeCounter()
        self.unreplaced_items = _ChangeCounter()
        """`items` without the numbers and dates that have a new value in `other`."""
        self.contained_numbers: set[int] = set()
        """The answers of `other` whose items are all in an answer of `source`."""
        changed = source.publication.iter_changed_answers(other.publication)
        for answer in filter(None, (source.apply_corrections(a) for a in changed if a.number not in skipped_numbers)):
            counterparts = _find_counterparts(answer, other)
            items = decode_items(answer.items)
            other_items = [item for counterpart in counterparts for item in decode_items(counterpart.items)]
            matches = match_items(items, other_items)
            # If `other` has fewer entities of this name, one that shares no item is among the missing.
            if not counterparts or (not matches and len(source.find_namesakes(answer.key)) > len(counterparts)):
                self.entities.add_change(1, answer)
            matched_names = set(matches.values())
            new_items = [item for item in other_items if item.name not in matched_names]
            if not new_items:
                self.contained_numbers.update(counterpart.number for counterpart in counterparts)
            if missing := [item for item in items if item.name not in matches]:
                self.items.add_change(len(missing), answer, missing[0].name)
                if _list_value_types(missing) != _list_value_types(new_items) or not all(i.value for i in missing):
                    self.unreplaced_items.add_change(len(missing), answer, missing[0].name)


class PublicationComparison:
    """Both publications are compared as they are served under `corrections`. Only changed answers are decoded."""

    def __init__(self, previous: Publication, candidate: Publication, corrections: Corrections) -> None:
        # An entered item is in no publication, so it is neither gained nor lost.
        self._corrections = corrections = replace(corrections, edited=())
        self._previous = CorrectedPublication(previous, corrections)
        self._candidate = CorrectedPublication(candidate, corrections)
        self._losses = _Difference(self._previous, self._candidate)

    def build_changes(self) -> PublicationChanges:
        losses = self._losses
        gains = _Difference(self._candidate, self._previous, losses.contained_numbers)
        return PublicationChanges(
            previous_run=self._previous.publication.report.run,
            entities_gained=gains.entities.build_change(),
            entities_lost=losses.entities.build_change(),
            items_gained=gains.items.build_change(),
            items_lost=losses.items.build_change(),
        )

    def describe_excessive_loss(self) -> str:
        """Describe the loss if it exceeds `MAX_LOSS_FRACTION` of the entities or items; else return "".

        Gains do not offset losses: a crawl of the wrong half of a site is as large as one of the right half.
        An updated number or date, and an item whose wrapper the user has replaced by a correction, are not losses.
        """
        served, losses = self._previous, self._losses
        if not losses.items.count:
            return ""
        if replaced_ids := _find_overridden_wrappers(served.publication, self._candidate.publication):
            served = CorrectedPublication(served.publication, self._corrections, replaced_ids)
            losses = _Difference(served, self._candidate)
        entities, items, totals = losses.entities, losses.unreplaced_items, served.counts
        if entities.count > totals.entities * MAX_LOSS_FRACTION or items.count > totals.items * MAX_LOSS_FRACTION:
            entity_loss = entities.describe_loss(totals.entities, "entities")
            return f"{entity_loss} and {items.describe_loss(totals.items, 'items')}"
        return ""


def _list_value_types(items: Sequence[Item]) -> list[tuple[bool, str]]:
    return sorted(("date" in item.value, str(item.value.get("unit"))) for item in items if item.value)


def _find_overridden_wrappers(previous: Publication, candidate: Publication) -> list[str]:
    rules = get_wrapper_corrections(candidate.report)
    override_ids = {
        report.wrapper.id
        for report in candidate.report.wrappers
        if (report.status is WrapperStatus.PINNED or report.score.origin is SeedOrigin.SELECTION)
        and report.decision.item_count
    }
    overridden_patterns = {rules[wrapper_id].pattern for wrapper_id in override_ids & rules.keys()}
    return [
        wrapper_id
        for wrapper_id, rule in get_wrapper_corrections(previous.report).items()
        if rule.pattern in overridden_patterns and wrapper_id not in override_ids
    ]


def _find_counterparts(answer: StoredAnswer, other: CorrectedPublication) -> list[StoredAnswer]:
    """Return the answers of `other` that have the entity's key, its id, or its name as an alias."""
    publication = other.publication
    answers = publication.find_answers(answer.key)
    if not any(found.entity_id == answer.entity_id for found in answers):
        matches = publication.find_by_id(answer.entity_id) or publication.find_by_names([answer.key], limit=1)
        numbers = {match.number for match in matches} - {found.number for found in answers}
        answers += filter(None, map(publication.get_answer, sorted(numbers)))
    return list(filter(None, map(other.apply_corrections, answers)))
