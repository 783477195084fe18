"""Learns from typed logs, and scores the answers to typed queries. The pages are real; the searches are simulated.

An answer is right if it has four fifths of the expected items, and four fifths of its items are expected.
"""

import argparse
import csv
import json
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import struclick
from benchmarks.build import build_suite, load_suite
from benchmarks.cache import compute_source_digest, get_cached_directory
from benchmarks.measure import print_table
from benchmarks.product import make_input_options
from benchmarks.score import AnswersByTopic, group_by_entity, judge_items, make_entity_key, read_rows
from benchmarks.typed_queries import TRAIL_COUNTS, WORDINGS, SearcherSimulator, TestQuery

GROUPS = ("Worded", "Bare name", "Unanswerable")


def build_typed_logs(name: str, seed: int) -> Path:
    """Return a directory with the suite's typed logs and its queries.jsonl."""

    def write_logs(directory: Path) -> None:
        [entity_file] = (build_suite(name, seed) / "entities").iterdir()
        listed = entity_file.read_text("utf-8").splitlines()
        simulator = SearcherSimulator(load_suite(name), listed, WORDINGS[name], random.Random(seed))
        for log, count in TRAIL_COUNTS.items():
            with (directory / log).open("w", newline="", encoding="utf-8") as file:
                header = ["query", "result_url", "clicked_url", "visitor"]
                csv.writer(file).writerows([header, *simulator.generate_trails(count)])
        lines = (f"{json.dumps(test._asdict())}\n" for test in simulator.generate_test_queries())
        (directory / "queries.jsonl").write_text("".join(lines), encoding="utf-8")

    digest = compute_source_digest("build", "suite", "suites", "typed_queries")
    return get_cached_directory(f"typed-logs-{digest}/seed-{seed}/{name}", write_logs)


def judge_answer(reader: struclick.Reader, test: TestQuery, truth: AnswersByTopic) -> str:
    """Return "right", "wrong" or "none"."""
    try:
        items = reader.ask(test.query).model_dump()["items"]
    except struclick.NoAnswer:
        return "none"
    for topic, answers in truth.items():
        expected = answers.get(make_entity_key(test.entity), [])
        is_requested = test.intent in ("", topic.rpartition(":")[2])
        if is_requested and sum(judge_items(items, expected)) >= 0.8 * max(len(items), len(expected)):
            return "right"
    return "wrong"


def score_store(store: Path, tests: list[TestQuery], truth: AnswersByTopic) -> Iterator[str]:
    """Yield the shares of right and wrong answers for each of GROUPS."""
    reader, verdicts = struclick.Reader(store), defaultdict(Counter)
    for test in tests:
        group = "Unanswerable" if not test.entity else "Worded" if test.intent else "Bare name"
        verdicts[group][judge_answer(reader, test, truth)] += 1
    for counts in map(verdicts.get, GROUPS):
        yield f"{counts['right'] / counts.total():.3f}, {counts['wrong'] / counts.total():.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=WORDINGS, default=list(WORDINGS))
    parser.add_argument("--logs", nargs="+", choices=TRAIL_COUNTS, default=list(TRAIL_COUNTS))
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rows = []
    for name in args.suites:
        suite, logs = build_suite(name, args.seed), build_typed_logs(name, args.seed)
        truth = group_by_entity(read_rows(suite / "truth.jsonl"))
        tests = [TestQuery(**row) for row in read_rows(logs / "queries.jsonl")]
        for log in args.logs:
            with tempfile.TemporaryDirectory() as directory:
                struclick.run(store=directory, **make_input_options(suite, logs / log))
                rows.append([name, log, *score_store(Path(directory), tests, truth)])
    print_table(["Suite", "Log", *(f"{group}: right, wrong" for group in GROUPS)], rows)


if __name__ == "__main__":
    main()
