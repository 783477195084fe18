"""The choice among candidates that fit the examples equally, by their agreement on pages with no example."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import compress
from statistics import fmean

from struclick_extractor.values.candidates import Candidate, Example
from struclick_extractor.values.context import ContextModel
from struclick_extractor.values.document import Document
from struclick_extractor.values.matching import compute_resemblance

_MAX_CONTEXT_PAGES = 6
_EMPTY_VOTE_WEIGHT = 0.3
_CONSTANT_VOTE_WEIGHT = 0.1
_TRUNCATED_VOTE_WEIGHT = 0.1
_COST_WEIGHT = 0.02
_LITERAL = re.compile(r"'([^']*)'")


def select_by_agreement(
    costs: Mapping[Candidate, float], examples: Sequence[Example], documents: Sequence[Document]
) -> tuple[Candidate, float]:
    """Return the candidate whose texts are most likely to be right on `documents`, and their mean share of the vote.

    On each page, each anchor votes for the texts of its candidates. A vote's weight falls with the candidate's cost,
    and rises with its coverage and with the resemblance of the texts and their context to the examples.
    """
    names = [name for example in examples for name in example.names]
    outputs = {candidate: list(map(candidate.read_texts, documents)) for candidate in costs}
    weights = {}
    for candidate, texts in outputs.items():
        counts = Counter(filter(None, texts))
        is_constant = len(counts) == 1 and counts.total() > 2
        coverage = (counts.total() + 0.1) / (len(documents) + 0.1)
        weights[candidate] = math.exp(-costs[candidate]) * coverage * (_CONSTANT_VOTE_WEIGHT if is_constant else 1)
    example_documents = [example.document for example in examples[:_MAX_CONTEXT_PAGES]]
    contexts = {candidate: ContextModel(candidate, example_documents, documents) for candidate in costs}
    shares: dict[Candidate, list[float]] = {candidate: [] for candidate in costs}
    for index, document in enumerate(documents):
        texts_by_candidate = {candidate: texts[index] for candidate, texts in outputs.items()}
        support = {
            texts: weight * (compute_resemblance(texts, names) if texts else _EMPTY_VOTE_WEIGHT)
            for texts, weight in _count_votes(document, texts_by_candidate, weights, contexts).items()
        }
        total = sum(support.values())
        for candidate in costs:
            shares[candidate].append(support[outputs[candidate][index]] / total)
    best = max(costs, key=lambda each: sum(shares[each]) - _COST_WEIGHT * costs[each] * max(1, len(documents)))
    return best, fmean(list(compress(shares[best], outputs[best])) or [1.0])


def _count_votes(
    document: Document,
    outputs: Mapping[Candidate, tuple[str, ...]],
    weights: Mapping[Candidate, float],
    contexts: Mapping[Candidate, ContextModel],
) -> dict[tuple[str, ...], float]:
    """Return the vote for each of `outputs` on `document`. An anchor gives the weight of its best candidate."""
    if len(distinct := set(outputs.values())) == 1:
        return dict.fromkeys(distinct, 1.0)
    votes: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    truncated, max_count = set[tuple[str, ...]](), max(map(len, distinct))
    for candidate in sorted(outputs, key=weights.__getitem__, reverse=True):
        anchor, context, texts = _get_anchor_family(candidate.anchor), contexts[candidate], outputs[candidate]
        if anchor not in votes[texts]:
            votes[texts][anchor] = weights[candidate] * (context.compute_plausibility(document) if texts else 1.0)
            truncated |= {texts} if len(texts) < max_count and context.is_truncated(document) else set()
    # Many rules fail where the layout varies, so their empty results are not independent evidence.
    return {
        texts: (sum if texts else max)(by_anchor.values()) * (_TRUNCATED_VOTE_WEIGHT if texts in truncated else 1.0)
        for texts, by_anchor in votes.items()
    }


@lru_cache(maxsize=1000)
def _get_anchor_family(anchor: str) -> str:
    """Return the label or attribute value that `anchor` tests, which is the same for all its variants."""
    return next(filter(str.strip, _LITERAL.findall(anchor)), anchor.removesuffix("[1]")).strip().rstrip("s:")
