"""Scores `struclick export --format jsonl` against a suite's truth.jsonl. Standard library only."""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from urllib.parse import unquote

AnswersByTopic = dict[str, dict[str, list[dict]]]
"""Topic -> entity key -> items."""


class Score(NamedTuple):
    top10: float
    """The paper's measure: the share of correct items among the first ten of each answer."""
    precision: float
    recall: float
    f1: float


def normalize_name(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def make_entity_key(name: str) -> str:
    """Return a key that is equal for namesakes such as "Dune (1984)" and "Dune (2021)", which are scored together."""
    return normalize_name(re.sub(r"\(.*?\)", "", name)) or normalize_name(name)


def get_topic(row: dict) -> str:
    return f"{row['category']}:{row['intent']}"


def read_rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def group_by_entity(rows: Iterable[dict]) -> AnswersByTopic:
    """Group the rows by topic and entity key. The items of namesakes are pooled by name."""
    answers: AnswersByTopic = defaultdict(dict)
    for row in rows:
        entities, key = answers[get_topic(row)], make_entity_key(row["entity"])
        if key in entities:
            entities[key] = [
                {"name": n, "urls": urls} for n, urls in pool_urls_by_name(entities[key] + row["items"]).items()
            ]
        else:
            entities[key] = row["items"]
    return dict(answers)


def is_same_name(actual: str, expected: str) -> bool:
    """Compare names, ignoring case, punctuation, a parenthesis and a qualifier ("KMeans.fit" for "fit")."""
    stripped = re.sub(r"\(.*?\)", "", actual)
    return normalize_name(expected) in map(normalize_name, (actual, stripped, re.split(r"\.|::", stripped)[-1]))


def pool_urls_by_name(items: list[dict]) -> dict[str, set[str]]:
    urls = defaultdict(set)
    for item in items:
        urls[item["name"]].update(map(unquote, item["urls"]))
    return urls


def judge_items(actual: list[dict], expected: list[dict]) -> list[bool]:
    """Return for each item whether it has an expected item's name and only that item's URLs. A duplicate is wrong."""
    unmatched, by_url = pool_urls_by_name(expected), defaultdict(list)
    for name, urls in unmatched.items():
        for url in urls:
            by_url[url].append(name)
    verdicts = []
    for item in actual:
        urls = set(map(unquote, item["urls"]))
        linked = by_url.get(min(urls, default=""), ())
        match = next(
            (n for n in linked if n in unmatched and urls <= unmatched[n] and is_same_name(item["name"], n)), None
        )
        unmatched.pop(match, None)
        verdicts.append(match is not None)
    return verdicts


def find_spurious_topics(truth: AnswersByTopic, answers: AnswersByTopic) -> list[str]:
    """Return the topics that have answers but no expected answers."""
    return [topic for topic, rows in answers.items() if topic not in truth and any(rows.values())]


def score_answers(truth: AnswersByTopic, answers: AnswersByTopic) -> dict[str, Score]:
    table = {}
    for topic, expected in truth.items():
        verdicts = [
            judge_items(items, expected.get(entity, [])) for entity, items in answers.get(topic, {}).items() if items
        ]
        correct_count, top = sum(map(sum, verdicts)), [verdict for row in verdicts for verdict in row[:10]]
        precision = correct_count / max(1, sum(map(len, verdicts)))
        recall = correct_count / sum(len(pool_urls_by_name(items)) for items in expected.values())
        f1 = 2 * precision * recall / (precision + recall) if correct_count else 0.0
        table[topic] = Score(sum(top) / max(1, len(top)), precision, recall, f1)
    return table


def average_scores(scores: Iterable[Score]) -> Score:
    return Score(*map(mean, zip(*scores, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--floor", type=float, default=0, help="fail if a topic's F1 is below this")
    args = parser.parse_args()
    truth, answers = group_by_entity(read_rows(args.truth)), group_by_entity(read_rows(args.answers))
    table = score_answers(truth, answers)
    for topic, row in [*table.items(), ("mean", average_scores(table.values()))]:
        print(f"{topic:28}", *(f"{key} {value:.3f}" for key, value in row._asdict().items()), sep="  ")
    if spurious := find_spurious_topics(truth, answers):
        raise SystemExit(f"These topics should have no answers: {', '.join(spurious)}")
    if low_topics := [topic for topic, row in table.items() if row.f1 < args.floor]:
        raise SystemExit(f"These topics have an F1 below {args.floor}: {', '.join(low_topics)}")


if __name__ == "__main__":
    main()
