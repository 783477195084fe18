"""A trial of the wrapper that a run would learn from selected examples. It reads and writes no store."""

from collections.abc import Sequence

from struclick_extractor.values.candidates import Example
from struclick_extractor.values.document import Document
from struclick_extractor.values.learner import learn_rules
from struclick_shared.models.item import Item
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.models.wrapper import ItemRule
from struclick_shared.pages import Page


def preview_rules(
    intent: str,
    selections: Sequence[tuple[Page, Sequence[str]]],
    other_pages: Sequence[Page],
    rejected: Sequence[ItemRule] = (),
) -> list[ItemRule]:
    """Return the rules that select the given texts on their pages, except those of `rejected`.

    The other pages also decide among equally good rules, so pass about 20 of the same pattern.
    """
    examples = [
        Example(Document(page), [Item(name, [], 0, []) for name in names], SeedOrigin.SELECTION)
        for page, names in selections
    ]
    return [
        learned.rule for learned in learn_rules(examples, list(map(Document, other_pages)), intent, False, rejected)
    ]
