"""Significance of a difference between two click rates, in nats."""

import math
from typing import NamedTuple

lazy import numpy as np

_INTENT_SHARES = (0.1, 0.15, 0.22, 0.32, 0.45, 0.6, 0.75, 0.9)


class ClickRate(NamedTuple):
    hits: float
    total: float

    @property
    def rate(self) -> float:
        return self.hits / self.total if self.total else 0.0

    @property
    def max_log_likelihood(self) -> float:
        return sum(count * math.log(count / self.total) for count in (self.hits, self.total - self.hits) if count > 0)


def compute_rate_difference(clicks: ClickRate, baseline: ClickRate) -> float:
    """Return the log-likelihood ratio for two rates against one, negated if `clicks` has the lower rate."""
    pooled = ClickRate(clicks.hits + baseline.hits, clicks.total + baseline.total)
    ratio = clicks.max_log_likelihood + baseline.max_log_likelihood - pooled.max_log_likelihood
    return round(math.copysign(ratio, clicks.rate - baseline.rate), 3)


def compute_surplus_evidence(clicks: ClickRate, baseline: ClickRate) -> float:
    """Return the log Bayes factor for a share of `clicks` that is meant for the list, against the baseline alone."""
    baseline_rates = np.sin(np.linspace(0.005, np.pi / 2 - 0.005, 200)) ** 2  # Jeffreys' prior.
    shares = np.array([0.0, *_INTENT_SHARES])[:, None]
    log_likelihoods = np.zeros((len(shares), len(baseline_rates)))
    for (hits, total), rates in ((baseline, baseline_rates), (clicks, shares + (1 - shares) * baseline_rates)):
        log_likelihoods += hits * np.log(rates) + (total - hits) * np.log1p(-rates)
    by_share = np.logaddexp.reduce(log_likelihoods, axis=1)
    return round(float(np.logaddexp.reduce(by_share[1:]) - math.log(len(_INTENT_SHARES)) - by_share[0]), 3)
