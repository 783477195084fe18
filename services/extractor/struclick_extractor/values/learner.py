"""Induction of text wrappers: generate rules from examples, and choose among those that fit by the other pages."""

from collections.abc import Sequence
from typing import NamedTuple

from struclick_extractor.values.candidates import Candidate, Example, make_candidate, propose_candidates
from struclick_extractor.values.document import Document
from struclick_extractor.values.item_rule import build_item_rule
from struclick_extractor.values.voting import select_by_agreement
from struclick_shared.models.wrapper import DocumentKind, ItemRule

_MIN_GENERATING_PAGES, _MAX_GENERATING_PAGES = 3, 6
_SUFFICIENT_FIT = 0.5
_MAX_RULES = 3
_PROBE_PAGES = 4
_MAX_FINALISTS = 80
_FIT_TOLERANCE = 0.03
_MIN_NOISY_HITS = 3
_MIN_NOISY_PRECISION = 0.5
_MIN_NOISY_RECALL = 0.2
_MAX_OVERLAP = 0.1
DOCUMENT_KINDS: tuple[DocumentKind, ...] = ("html", "json-ld", "json", "expanded")

type _Outputs = list[tuple[str, ...]]
"""A candidate's texts on each page."""


class LearnedRule(NamedTuple):
    rule: ItemRule
    hits: list[Example]
    """The examples that it reproduces."""
    precision: float
    """The fraction of hits among the examples on whose page it selects something."""
    agreement: float = 1.0
    """The mean share of the vote that its texts have on the other pages."""


def learn_rules(
    examples: Sequence[Example],
    others: Sequence[Document],
    intent: str,
    is_noisy: bool,
    excluded: Sequence[ItemRule] = (),
    kinds: Sequence[DocumentKind] = DOCUMENT_KINDS,
) -> list[LearnedRule]:
    """Return the rule that reproduces most `examples`, then rules for page layouts on which it selects nothing.

    `others` are pages without an example. If `is_noisy`, some examples may be wrong, so several must agree.
    """
    learned: list[LearnedRule] = []
    documents = list(dict.fromkeys([*(example.document for example in examples), *others]))
    answered: set[Document] = set()
    while examples and len(learned) < _MAX_RULES:
        if not (winner := _find_best_candidate(examples, others, intent, is_noisy, excluded, kinds)):
            break
        candidate, agreement = winner
        selected = {document for document in documents if candidate.read_texts(document)}
        if len(selected & answered) > _MAX_OVERLAP * len(selected):
            break
        hits = _list_hits(candidate, examples)
        precision = len(hits) / sum(example.document in selected for example in examples)
        learned.append(LearnedRule(build_item_rule(candidate, hits), hits, precision, agreement))
        answered |= selected
        examples = [example for example in examples if example.document not in answered]
        others = [document for document in others if document not in answered]
    return learned


def _list_hits(candidate: Candidate, examples: Sequence[Example]) -> list[Example]:
    return [example for example in examples if example.is_reproduced(candidate.read_texts(example.document))]


def _is_supported(candidate: Candidate, examples: Sequence[Example], is_noisy: bool) -> bool:
    hits = _list_hits(candidate, examples)
    if not is_noisy:
        return bool(hits)
    answered_count = sum(bool(candidate.read_texts(example.document)) for example in examples)
    return len({tuple(hit.names) for hit in hits}) > 1 and len(hits) >= max(
        min(_MIN_NOISY_HITS, len(examples)), _MIN_NOISY_PRECISION * answered_count, _MIN_NOISY_RECALL * len(examples)
    )


def _find_best_candidate(
    examples: Sequence[Example],
    others: Sequence[Document],
    intent: str,
    is_noisy: bool,
    excluded: Sequence[ItemRule],
    kinds: Sequence[DocumentKind],
) -> tuple[Candidate, float] | None:
    """Embedded data is searched only if the markup has no rule that reproduces the examples."""
    best, best_fit, has_candidates = None, 0.0, False
    excluded_outputs = [_read_outputs(make_candidate(rule), others) for rule in excluded]
    for kind in kinds:
        # The expanded tree has the page's markup too, so it only adds values that were not found at all.
        if kind == "expanded" and has_candidates:
            break
        costs, fits = _generate_candidates(examples, others[:_PROBE_PAGES], intent, kind)
        for candidate in list(fits) if any(map(any, excluded_outputs)) else ():
            if _read_outputs(candidate, others) in excluded_outputs:
                del fits[candidate]
        has_candidates |= bool(fits)
        top_fit = max(fits.values(), default=0.0)
        if top_fit > best_fit * 1.2:
            tolerance = _FIT_TOLERANCE * top_fit if is_noisy else 1e-6
            finalists = sorted((each for each in fits if fits[each] >= top_fit - tolerance), key=costs.__getitem__)
            candidate, agreement = select_by_agreement(
                {each: costs[each] for each in finalists[:_MAX_FINALISTS]}, examples, others
            )
            if _is_supported(candidate, examples, is_noisy):
                best, best_fit = (candidate, agreement), top_fit
        if best_fit >= _SUFFICIENT_FIT * len(examples):
            break
    return best


def _generate_candidates(
    examples: Sequence[Example], probes: Sequence[Document], intent: str, kind: DocumentKind
) -> tuple[dict[Candidate, float], dict[Candidate, float]]:
    """Return the candidates' costs and total fits. They come from pages that the best so far does not reproduce."""
    costs: dict[Candidate, float] = {}
    fits: dict[Candidate, list[float]] = {}
    pending, productive_count = sorted(range(len(examples)), key=lambda index: len(examples[index].items) < 2), 0
    for _ in range(_MAX_GENERATING_PAGES):
        best_fits = max(fits.values(), key=sum, default=[0.0] * len(examples))
        index = next((index for index in pending if best_fits[index] < 1), None)
        if index is None or productive_count >= _MIN_GENERATING_PAGES:
            break
        pending.remove(index)
        proposed = propose_candidates(examples[index], probes, intent, kind)
        productive_count += bool(proposed)
        for candidate in [candidate for candidate in proposed if candidate not in costs]:
            costs[candidate], fits[candidate] = proposed[candidate], [0.0] * len(examples)
            remaining_loss = len(examples) - (1 - _FIT_TOLERANCE) * sum(best_fits)
            for position, example in enumerate(examples):
                fits[candidate][position] = example.compute_fit(candidate.read_texts(example.document))
                if (remaining_loss := remaining_loss - 1 + fits[candidate][position]) < 0:
                    break
            best_fits = max(best_fits, fits[candidate], key=sum)
    return costs, {candidate: sum(values) for candidate, values in fits.items()}


def _read_outputs(candidate: Candidate, documents: Sequence[Document]) -> _Outputs:
    return [candidate.read_texts(document) for document in documents]
