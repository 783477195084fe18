"""The estimated probability that most of the items that a text wrapper gives on a page are right."""

from struclick_extractor.values.labels import CLASS_NAME_SOURCE
from struclick_extractor.values.learner import LearnedRule
from struclick_shared.models.seed import SeedOrigin

_ERROR_RATES = {
    SeedOrigin.EXAMPLE: (0.015, 0.025),
    SeedOrigin.SELECTION: (0.015, 0.025),
    SeedOrigin.CATALOG: (0.015, 0.1),
    SeedOrigin.PUBLICATION: (0.045, 0.05),
    SeedOrigin.OTHER_SITE: (0.045, 0.05),
    SeedOrigin.MARKUP: (0.045, 0.01),
    SeedOrigin.LABEL: (0.05, 0.05),
}
"""By origin: the rate for any number of reproduced examples, and a further rate that is divided by their number."""
_CLASS_NAME_ERROR_RATE = 0.1
_DISAGREEMENT_ERROR_RATE = 0.12
_MISMATCH_ERROR_RATE = 0.3
_TOLERATED_MISMATCHES = dict.fromkeys((SeedOrigin.CATALOG, SeedOrigin.PUBLICATION, SeedOrigin.OTHER_SITE), 0.3)
"""The fraction of such examples that may differ from the page although the wrapper is right."""


def estimate_confidence(learned: LearnedRule, origin: SeedOrigin) -> float:
    """It falls where equally fitting rules give other texts, and where the rule contradicts examples."""
    base_rate, sampling_rate = _ERROR_RATES[origin]
    error_rate = (
        base_rate
        + sampling_rate / max(1, len(learned.hits))
        + _CLASS_NAME_ERROR_RATE * any(hit.source == CLASS_NAME_SOURCE for hit in learned.hits)
        + _DISAGREEMENT_ERROR_RATE * (1 - learned.agreement)
        + _MISMATCH_ERROR_RATE * max(0.0, 1 - learned.precision - _TOLERATED_MISMATCHES.get(origin, 0.0))
    )
    return round(1 - error_rate, 3)
