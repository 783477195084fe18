"""Simulates logs and test queries as people type them: mostly bare names, with many wordings and typing errors."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.score import make_entity_key
from benchmarks.suite import Suite

TRAIL_COUNTS = {"trails-typed-small.csv": 1500, "trails-typed-large.csv": 20_000}
TEST_QUERY_COUNT = 1500
UNSERVED = "unserved"
# Intent -> (its weight among the searches that have an intent, the weight of each wording).
SIGNALS = {"{} signals": 50, "signals of {}": 12, "{} events": 12, "what does {} emit": 8, "{} class signals": 8,
           "{} signal list": 4, "señales de {}": 3, "{} singals": 3}  # fmt: skip
PROPERTIES = {"{} properties": 50, "properties of {}": 12, "{} attributes": 14, "{} props": 10,
              "{} class properties": 8, "{} eigenschaften": 3, "{} proprties": 3}  # fmt: skip
SLOTS = {"{} slots": 60, "slots of {}": 12, "{} public slots": 18, "{} handlers": 10}
UNSERVED_WORDINGS = {"{} tutorial": 3, "{} crash": 2, "{} python": 2, "how to style {}": 2, "{} bug": 1}
WORDINGS = {
    "qt": {"properties": (45, PROPERTIES), "signals": (33, SIGNALS), "slots": (15, SLOTS),
           UNSERVED: (7, UNSERVED_WORDINGS)},
    "gtk": {"properties": (55, PROPERTIES), "signals": (38, SIGNALS), UNSERVED: (7, UNSERVED_WORDINGS)},
}  # fmt: skip


class TestQuery(NamedTuple):
    query: str
    entity: str
    """Empty if the query must get no answer."""
    intent: str
    """Empty for a bare name, which may get any of the entity's lists."""


class SearcherSimulator:
    def __init__(self, suite: Suite, listed: list[str], wordings: dict, rng: random.Random) -> None:
        self._suite, self._wordings, self._rng = suite, wordings, rng
        self._keys = set(map(make_entity_key, suite.entity_urls))
        entities = sorted({entity for answers in suite.truth.values() for entity in answers})
        self._entities = rng.sample(entities, len(entities))
        self._listed = [entity for entity in self._entities if entity in listed]
        urls = [url for entity in self._listed for url in sorted(suite.entity_urls[entity])]
        link_counts = Counter(link for url in urls for link in suite.list_links(url))
        self._menu_links = {link for link, count in link_counts.items() if count > len(urls) / 5}
        self._main_intent = max(suite.truth, key=lambda intent: sum(map(len, suite.truth[intent].values())))

    def generate_trails(self, count: int) -> Iterator[list[str]]:
        """Yield a query, a result, a click and a visitor. Seven queries in ten are a bare name."""
        for visitor in range(count):
            query, entity, intent = self._generate_query(self._listed, bare_name_rate=0.7)
            url, click = self._rng.choice(sorted(self._suite.entity_urls[entity])), ""
            if self._rng.random() < (0.35 if intent else 0.25):
                links = self._suite.list_expected_links(intent, entity, url) if intent in self._suite.truth else []
                click = self._choose_by_rank(
                    links if links and self._rng.random() < 0.7 else self._simulate_browsing(entity, url)
                )
            yield [query, url, click, f"v{visitor}"]

    def generate_test_queries(self) -> Iterator[TestQuery]:
        """Yield queries that have an answer, and queries with an unserved intent or an absent entity."""
        for index in range(TEST_QUERY_COUNT):
            test = self._generate_query(self._entities, bare_name_rate=1 / 3)
            if test.intent == UNSERVED:
                yield test._replace(entity="")
            elif not test.intent or test.entity in self._suite.truth[test.intent]:
                yield test
            absent = self._rng.choice(self._entities) + self._rng.choice(["2", " 3", "Ex", "F", " Private"])
            if index % 10 == 0 and make_entity_key(absent) not in self._keys:
                yield TestQuery(f"{absent} {self._main_intent}".lower(), "", self._main_intent)

    def _generate_query(self, entities: list[str], bare_name_rate: float) -> TestQuery:
        entity = self._choose_by_rank(entities, exponent=0.8)
        name = self._mistype_name(entity).lower()
        if self._rng.random() < bare_name_rate:
            return TestQuery(f"{name} class" if self._rng.random() < 0.1 else name, entity, "")
        [intent] = self._rng.choices(list(self._wordings), [weight for weight, _ in self._wordings.values()])
        weights = self._wordings[intent][1]
        return TestQuery(self._rng.choices(list(weights), list(weights.values()))[0].format(name), entity, intent)

    def _mistype_name(self, name: str) -> str:
        """Return `name`, in 12% of the calls with one letter omitted, doubled, replaced or transposed."""
        indices = [match.start() for match in re.finditer(r"(?<=[a-z])[a-z](?=[a-z])", name)]
        if len(name) <= 8 or not indices or self._rng.random() >= 0.12:
            return name
        index = self._rng.choice(indices)
        first, second = name[index : index + 2]
        edit = self._rng.choice([second, first * 2 + second, self._rng.choice("aeinrst") + second, second + first])
        mistyped = name[:index] + edit + name[index + 2 :]
        return name if make_entity_key(mistyped) in self._keys else mistyped

    def _simulate_browsing(self, entity: str, url: str) -> list[str]:
        """Return the links among which a searcher of any intent clicks: the menus, the main list, or any one link."""
        links, draw = self._suite.list_links(url) or [""], self._rng.random()
        if draw < 0.35:
            return [link for link in links if link in self._menu_links] or links
        if draw < 0.75:
            return self._suite.list_expected_links(self._main_intent, entity, url) or links
        return [self._rng.choice(links)]

    def _choose_by_rank(self, options: list[str], exponent: float = 1.0) -> str:
        return self._rng.choices(options, [(rank + 1) ** -exponent for rank in range(len(options))])[0]
