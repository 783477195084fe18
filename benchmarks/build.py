"""Builds suites from Debian's documentation packages, and prints their directories. The clicks are simulated."""

import argparse
import random
import sys
from functools import cache
from pathlib import Path

from benchmarks import files
from benchmarks.cache import compute_source_digest, get_cached_directory
from benchmarks.clicks import simulate_logs
from benchmarks.suite import Suite
from benchmarks.suites import SUITES


@cache
def load_suite(name: str) -> Suite:
    print(f"Building the suite {name}", file=sys.stderr)
    return SUITES[name]()


def build_suite(name: str, seed: int = 1) -> Path:
    """Return the suite's directory, building it on first use. `seed` selects the listed entities and the clicks."""
    cache_prefix = f"suites-{compute_source_digest('build', 'clicks', 'files', 'habits', 'suite', 'suites')}"

    def write_pages(directory: Path) -> None:
        files.write_pages(directory / "pages.warc.gz", load_suite(name).read_responses())

    def write_suite(directory: Path) -> None:
        suite, rng = load_suite(name), random.Random(seed)
        (directory / "pages.warc.gz").hardlink_to(
            get_cached_directory(f"{cache_prefix}/pages/{name}", write_pages) / "pages.warc.gz"
        )
        # Only half of the entities are listed: the rest must be discovered from their pages.
        listed = rng.sample(sorted(suite.entity_urls), len(suite.entity_urls) // 2)
        files.write_entities(directory, suite.category, sorted(listed))
        for log, rows in simulate_logs(suite, listed, rng):
            files.write_trails(directory / log, rows)
        files.write_truth(directory / "truth.jsonl", suite.list_expected_answers())

    return get_cached_directory(f"{cache_prefix}/seed-{seed}/{name}", write_suite)


def add_suite_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--suites", nargs="+", metavar="NAME", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1], metavar="N", help="default: 1")
    parser.add_argument(
        "--suites-from", nargs="+", type=Path, metavar="DIRECTORY", help="use the suites in these directories"
    )


def select_suites(args: argparse.Namespace) -> list[Path]:
    """Return the suite directories that the options of `add_suite_options` select. Each is named for its suite."""
    if args.suites_from:
        directories = [
            truth.parent for directory in args.suites_from for truth in sorted(directory.glob("*/truth.jsonl"))
        ]
        available_names = [directory.name for directory in directories]
    else:
        directories, available_names = [], list(SUITES)
    if not available_names:
        raise SystemExit("--suites-from found no suite: expected directories that hold SUITE/truth.jsonl")
    if unknown := [name for name in args.suites or () if name not in available_names]:
        raise SystemExit(f"There is no suite named {unknown[0]}; there are {', '.join(dict.fromkeys(available_names))}")
    names = args.suites or available_names
    return [directory for directory in directories if directory.name in names] or [
        build_suite(name, seed) for seed in args.seeds for name in names
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_suite_options(parser)
    print(*select_suites(parser.parse_args()), sep="\n")
