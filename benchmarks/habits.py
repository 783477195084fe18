"""Simulates searchers who click a page's menus, lead and main list whatever they searched for.

The position bias and the lead's share are near those measured for people on Wikipedia.
"""

import random
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.suite import Suite

POSITION_DECAY = 0.54
LEAD_FRACTION = 0.17
BASELINE_SHARES = {"menus": 0.2, "main list": 0.3, "lead": 0.15, "any link": 0.35}
CONFUSION_RATE = 0.06
"""The share of an intent's clicks that are on another intent's list."""
UNSERVED_INTENTS = ("coupons", "wallpaper")


class HabitLog(NamedTuple):
    click_count: int
    """For each topic."""
    intent_share: float
    """Of the clicks, on a page that has the list."""
    list_decay: float


HABIT_LOGS = {
    "trails-habits.csv": HabitLog(300, 0.45, POSITION_DECAY),
    "trails-faint.csv": HabitLog(1000, 0.2, POSITION_DECAY),
    "trails-steep.csv": HabitLog(300, 0.65, 2.2),
    "trails-few.csv": HabitLog(25, 0.7, POSITION_DECAY),
}


class HabitSimulator:
    def __init__(self, suite: Suite, listed: list[str], rng: random.Random) -> None:
        self._suite, self._listed, self._rng = suite, listed, rng
        urls = [url for entity in listed for url in sorted(suite.entity_urls[entity])]
        link_counts = Counter(link for url in urls for link in set(suite.list_links(url)))
        self._menu_links = {link for link, count in link_counts.items() if count > len(urls) / 5}
        self._main_intent = max(suite.truth, key=lambda intent: sum(map(len, suite.truth[intent].values())))

    def generate_log(self, log: HabitLog) -> list[list[str]]:
        """Return trails of which two thirds have a bare name, and some an intent that no page serves."""
        intents = [*sorted(self._suite.truth), *UNSERVED_INTENTS]
        rows = [row for intent in intents for row in self._generate_trails(intent, log.click_count, log)]
        rows += self._generate_trails("", 2 * len(rows), log)
        self._rng.shuffle(rows)
        return rows

    def _generate_trails(self, intent: str, count: int, log: HabitLog) -> Iterator[list[str]]:
        suite, rng = self._suite, self._rng
        entities = [entity for entity in self._listed if entity in suite.truth.get(intent, suite.entity_urls)]
        for _ in range(count):
            entity = self._choose_by_rank(entities, 0.8)
            url, draw = rng.choice(sorted(suite.entity_urls[entity])), rng.random()
            links = []
            if intent in suite.truth and draw < log.intent_share + CONFUSION_RATE:
                clicked_intent = intent if draw < log.intent_share else rng.choice(sorted(suite.truth))
                links = suite.list_expected_links(clicked_intent, entity, url)
            click = self._choose_by_rank(links, log.list_decay) if links else self._choose_by_habit(entity, url)
            yield [f"{entity} {intent}".strip(), url, click]

    def _choose_by_habit(self, entity: str, url: str) -> str:
        links = self._suite.list_links(url) or [""]
        content = [link for link in links if link not in self._menu_links]
        (region,) = self._rng.choices(list(BASELINE_SHARES), list(BASELINE_SHARES.values()))
        if region == "menus":
            links = [link for link in links if link in self._menu_links] or links
        elif region == "main list":
            links = self._suite.list_expected_links(self._main_intent, entity, url) or links
        elif region == "lead":
            links = content[: round(LEAD_FRACTION * len(content))] or links
        # One link in sixteen attracts every searcher far more than its position explains.
        attractions = (1 if zlib.crc32(link.encode()) % 16 else 6 for link in links)
        weights = [attraction * rank**-POSITION_DECAY for rank, attraction in enumerate(attractions, 1)]
        return self._rng.choices(links, weights)[0]

    def _choose_by_rank(self, options: list[str], decay: float) -> str:
        return self._rng.choices(options, [rank**-decay for rank in range(1, len(options) + 1)])[0]
