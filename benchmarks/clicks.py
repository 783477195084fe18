"""Simulates a suite's search trails, at the rates that the paper reports."""

import random
from collections.abc import Iterator
from urllib.parse import urlsplit

from benchmarks.habits import HABIT_LOGS, HabitSimulator
from benchmarks.suite import Suite

# File name -> (follow-up clicks per topic, the share of them that are noise). The paper's Table 7 averages
# 29% noise and peaks at 47%; its smallest topic (Table 6) has 68 clicked items.
CLICK_RATES = {"trails.csv": (300, 0.29), "trails-hard.csv": (68, 0.47)}
ONE_SITE_LOG = "trails-one-site.csv"
LOGS = [*CLICK_RATES, ONE_SITE_LOG, *HABIT_LOGS]
UNSERVED_INTENT = "coupons"


def simulate_logs(suite: Suite, listed: list[str], rng: random.Random) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each log's file name and rows."""
    for name, (click_count, noise_rate) in CLICK_RATES.items():
        rows = [
            *_simulate_searches(suite, listed, click_count, noise_rate, rng),
            *_simulate_unserved_searches(suite, listed, click_count, rng),
        ]
        rng.shuffle(rows)
        yield name, rows

    # The same kind of searches, but only one site's follow-up clicks were logged.
    first, *others = sorted({urlsplit(url).netloc for url in suite.pages})
    if others:
        rows = _simulate_searches(suite, listed, *CLICK_RATES["trails.csv"], rng)
        yield ONE_SITE_LOG, [[query, url, click if urlsplit(url).netloc == first else ""] for query, url, click in rows]

    simulator = HabitSimulator(suite, listed, rng)
    for name, log in HABIT_LOGS.items():
        yield name, simulator.generate_log(log)


def _choose_by_rank(rng: random.Random, links: list[str]) -> str:
    return rng.choices(links, [(rank + 1) ** -0.7 for rank in range(len(links))])[0]


def _simulate_searches(
    suite: Suite, listed: list[str], click_count: int, noise_rate: float, rng: random.Random
) -> Iterator[list[str]]:
    """Yield trails for popular entities. A noise click is on another list, on any link, or on a wrong page."""
    intents = sorted(suite.truth)
    for index, intent in enumerate(intents):
        other_intent = intents[(index + 1) % len(intents)]
        candidates = [entity for entity in listed if entity in suite.truth[intent]]
        generated_count = 0
        while generated_count < click_count:
            entity = _choose_by_rank(rng, candidates)
            query = rng.choice([f"{entity} {intent}"] * 2 + [f"{entity} {intent}".lower(), f"{intent} {entity}"])
            url = rng.choice(sorted(suite.entity_urls[entity]))
            if rng.random() < 0.4:
                yield [query, url, ""]
                continue
            expected_links, links = suite.list_expected_links(intent, entity, url), suite.list_links(url)
            if not expected_links:
                continue
            noise_draw = rng.random()
            if rng.random() >= noise_rate:
                links = expected_links
            elif (
                noise_draw < 0.4
                and other_intent != intent
                and (other_links := suite.list_expected_links(other_intent, entity, url))
            ):
                links = other_links
            elif noise_draw > 0.85:
                url = rng.choice([link for link in links if link in suite.pages] or [url])
                links = suite.list_links(url) or links
            else:
                links = [link for link in links if link not in expected_links] or links
            generated_count += 1
            yield [query, url, _choose_by_rank(rng, links)]


def _simulate_unserved_searches(
    suite: Suite, listed: list[str], click_count: int, rng: random.Random
) -> Iterator[list[str]]:
    """Yield trails with uniformly random clicks, for an intent that no page serves and that must get no answers."""
    for entity in rng.choices(listed, k=click_count):
        url = rng.choice(sorted(suite.entity_urls[entity]))
        yield [f"{entity} {UNSERVED_INTENT}", url, rng.choice(suite.list_links(url) or [""])]
