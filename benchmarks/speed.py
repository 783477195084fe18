"""Times STRUCLICK beside its baselines, in one run. Use an idle machine."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import by_hand, kernels
from benchmarks.build import add_suite_options, select_suites
from benchmarks.generated import generate_web
from benchmarks.measure import (
    USAGE_COLUMNS,
    Usage,
    call_in_new_process,
    describe_machine,
    measure_command,
    print_table,
    select_median,
)
from benchmarks.product import COMMAND, compile_bytecode, make_input_arguments, read_wrapper_xpaths
from benchmarks.score import get_topic, read_rows

Rows = Iterator[list[str]]


def format_comparison(label: str, usage: Usage, baseline: str, baseline_usage: Usage, note: str = "") -> Rows:
    yield [label, "STRUCLICK", *usage.format_cells(), f"{baseline_usage.wall / usage.wall:.2f} times as fast{note}"]
    yield ["", baseline, *baseline_usage.format_cells(), ""]


def measure_cold_run(directory: Path) -> Usage:
    with tempfile.TemporaryDirectory() as store:
        return measure_command(*COMMAND, "run", *make_input_arguments(directory), "--store", store)


def benchmark_runs(args: argparse.Namespace) -> Rows:
    compile_bytecode()
    for directory in select_suites(args):
        # Interleaved, so that a change in the machine's load affects both.
        pairs = [
            (measure_cold_run(directory), measure_command(sys.executable, by_hand.__file__, directory))
            for _ in range(args.repeats)
        ]
        usage, baseline_usage = map(select_median, zip(*pairs, strict=True))
        yield from format_comparison(
            f"A whole run on `{directory.name}`", usage, "parsel, with the XPaths given", baseline_usage
        )


def benchmark_extraction(args: argparse.Namespace) -> Rows:
    for directory in select_suites(args):
        topics = len(set(map(get_topic, read_rows(directory / "truth.jsonl"))))
        usage, baseline_usage, pages = call_in_new_process(kernels.measure_extraction, directory)
        label = f"Extraction on one core, `{directory.name}`: {pages:,} pages, {topics} topics"
        yield [label, "STRUCLICK", *usage.format_cells(), f"{usage.cpu / baseline_usage.cpu:.2f} times the CPU time"]
        yield ["", "Reading and parsing alone, with lxml", *baseline_usage.format_cells(), ""]


def benchmark_patterns(args: argparse.Namespace) -> Rows:
    for urls in (round(size * args.size) for size in (32_000, 100_000, 320_000, 1_000_000)):
        usage, pattern_count = call_in_new_process(kernels.measure_pattern_discovery, urls)
        result = f"{usage.wall / urls * 1e6:.1f} µs per URL; {pattern_count} patterns"
        yield [f"Patterns from {urls:,} URLs", "STRUCLICK", *usage.format_cells(), result]
    yield ["Patterns from 32,000 URLs", "The paper's own figure, on its hardware", "100", "", "", ""]


def benchmark_authority(args: argparse.Namespace) -> Rows:
    items = round(10_000_000 * args.size)
    (usage, scores), (baseline_usage, expected) = (
        call_in_new_process(kernels.measure_authority, items, use_reference) for use_reference in (False, True)
    )
    note = f"; scores differ by at most {abs(scores - expected).max():.0e}"
    yield from format_comparison(
        f"Authority on {items:,} items", usage, "Eq. 9 and 10 as written", baseline_usage, note
    )


def _run_twice(web: Path) -> tuple[Usage, Usage, bool]:
    with tempfile.TemporaryDirectory() as store:
        first = measure_command(*COMMAND, "run", *make_input_arguments(web), "--store", store)
        before = read_wrapper_xpaths(store)
        again = measure_command(
            *COMMAND, "run", *make_input_arguments(web, "trails.csv", "more-trails.csv"), "--store", store
        )
        return first, again, read_wrapper_xpaths(store) == before


def benchmark_repeated_run(args: argparse.Namespace) -> Rows:
    pages = round(100_000 * args.size)
    first, again, same = zip(*(_run_twice(generate_web(pages)) for _ in range(args.repeats)), strict=True)
    label = f"Twice the trails over the same {pages:,} pages"
    note = "; the same wrappers" if all(same) else "; the wrappers changed"
    yield from format_comparison(label, select_median(again), "The first run", select_median(first), note)


BENCHMARKS: dict[str, Callable[[argparse.Namespace], Rows]] = {
    "runs": benchmark_runs,
    "extraction": benchmark_extraction,
    "patterns": benchmark_patterns,
    "authority": benchmark_authority,
    "repeat": benchmark_repeated_run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add_suite_options(parser)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS), help="default: all")
    parser.add_argument("--repeats", type=int, default=3, help="of each whole run; the median is shown (default: 3)")
    parser.add_argument("--size", type=float, default=1, help="scales the generated inputs: 0.05 is a quick check")
    args = parser.parse_args()
    print(describe_machine())
    rows = (row for name in args.only for row in BENCHMARKS[name](args))
    print_table(["Work", "Done by", *USAGE_COLUMNS, "Result"], rows)


if __name__ == "__main__":
    main()
