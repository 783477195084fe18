"""Runs a generated web of growing size through `struclick run` and through a cluster. Needs Linux and redis-server."""

import argparse
import re
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.generated import GeneratedWeb, generate_web
from benchmarks.local_cluster import start_local_cluster
from benchmarks.measure import (
    USAGE_COLUMNS,
    Usage,
    call_in_new_process,
    describe_machine,
    execute_command,
    measure_command,
    print_table,
)
from benchmarks.processes import monitor_descendants
from benchmarks.product import COMMAND, make_input_arguments, read_topic_reports, run_in_process
from struclick.runners import dispatch
from struclick_shared.pipeline.task import Task
from struclick_shared.storage.store import Store


class ScaleResult(NamedTuple):
    usage: Usage
    store: str
    peaks: dict[str, float]
    """Megabytes, by kind of process."""


def measure_embedded_run(web: Path, temporary_directory: Path) -> ScaleResult:
    store = str(temporary_directory / "store")
    return ScaleResult(measure_command(*COMMAND, "run", *make_input_arguments(web), "--store", store), store, {})


def measure_cluster_run(web: Path, temporary_directory: Path) -> ScaleResult:
    """Measure a run on workers that are already started."""
    with start_local_cluster(temporary_directory, extractors=2) as cluster, monitor_descendants() as processes:
        started = time.perf_counter()
        execute_command([*COMMAND, "enqueue", *make_input_arguments(web), "--wait"], cluster.environment)
        wall = time.perf_counter() - started
    peaks = {}
    for process in sorted(processes.values(), key=lambda process: process.peak):
        if kind := re.search(r"(?<= worker )\w+|redis-server| enqueue", process.command):
            peaks[kind[0].strip()] = process.peak
    usage = Usage(wall, sum(process.cpu for process in processes.values()), max(peaks.values()))
    return ScaleResult(usage, cluster.store, peaks)


RUNNERS = {"run": measure_embedded_run, "cluster": measure_cluster_run}


def count_extracted_items(store: str, web: GeneratedWeb) -> int:
    """Exit unless the store has all items of `web`."""
    funnels = [report.funnel for report in read_topic_reports(store)]
    items, expected_items = sum(funnel.items for funnel in funnels), web.band_count * sum(web.list_lengths.values())
    if items != expected_items:
        raise SystemExit(f"{items:,} items were published from {web.page_count:,} pages, which hold {expected_items:,}")
    return sum(funnel.extracted_items for funnel in funnels)


def measure_sizes(webs: list[GeneratedWeb], runner: str) -> Iterator[list[str]]:
    previous_wall = None
    for web in webs:
        with tempfile.TemporaryDirectory() as temporary_directory:
            usage, store, peaks = RUNNERS[runner](generate_web(*web), Path(temporary_directory))
            extracted = count_extracted_items(store, web)
            size = sum(path.stat().st_size for path in Path(store).rglob("*")) / 1e6
        growth = f"{usage.wall / previous_wall:.1f} times" if previous_wall else ""
        kinds = ", ".join(f"{kind} {peak:.0f}" for kind, peak in sorted(peaks.items()))
        yield [f"{web.page_count:,}", runner, *usage.format_cells(), growth, f"{extracted:,}", f"{size:,.0f}", kinds]
        previous_wall = usage.wall


def measure_incremental_run(web: GeneratedWeb) -> list[str]:
    """Run, add a file with 1% more pages, and run again."""
    larger_web = web._replace(page_count=web.page_count * 101 // 100)
    with tempfile.TemporaryDirectory() as temporary_directory:
        inputs = shutil.copytree(generate_web(*web), Path(temporary_directory, "web"))
        first = measure_embedded_run(inputs, Path(temporary_directory)).usage
        larger_web.write_pages(inputs / "pages", range(web.band_count, larger_web.band_count))
        second, store, _ = measure_embedded_run(inputs, Path(temporary_directory))
        count_extracted_items(store, larger_web)
    ratios = f"{first.wall / second.wall:.1f}", f"{first.cpu / second.cpu:.1f}"
    return [f"{web.page_count:,}", *first.format_cells()[:2], *second.format_cells()[:2], *ratios]


def measure_steps(web: GeneratedWeb) -> list[list[object]]:
    """Execute all tasks in this process, and return a row for each step."""
    seconds, peaks = defaultdict[str, list[float]](list), Counter[str]()

    def execute_task(store: Store, task: Task) -> list[Task]:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak resident size.
        started = time.process_time()
        children = dispatch.execute_task(store, task)
        seconds[task.step].append(time.process_time() - started)
        peak_kib = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
        peaks[task.step] = max(peaks[task.step], peak_kib * 1024 // 10**6)
        return children

    inputs = generate_web(*web)
    dispatch.configure_worker_memory()
    with tempfile.TemporaryDirectory() as directory:
        run_in_process(inputs, execute_task, Store(directory))
        count_extracted_items(directory, web)
    total = sum(map(sum, seconds.values()))
    return [[step, len(s), f"{sum(s):.2f}", f"{max(s) / total:.1%}", peaks[step]] for step, s in seconds.items()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    sizes = [10_000, 100_000, 1_000_000]
    parser.add_argument("--pages", nargs="+", type=int, default=sizes, metavar="N", help="default: %(default)s")
    parser.add_argument("--songs", type=int, default=20, metavar="N", help="on each page, which also has 3 albums")
    parser.add_argument("--runners", nargs="+", choices=RUNNERS, default=list(RUNNERS), help="default: both")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--incremental", action="store_true", help="compare a run after 1%% more pages with the first")
    mode.add_argument("--steps", action="store_true", help="measure each step, with all tasks in one process")
    args = parser.parse_args()
    webs = [GeneratedWeb(page_count, args.songs) for page_count in args.pages]
    print(describe_machine())
    if args.incremental:
        times = [f"{run}: {clock} (s)" for run in ("First", "Second") for clock in ("wall", "CPU")]
        print_table(["Pages", *times, "Wall ratio", "CPU ratio"], map(measure_incremental_run, webs))
    elif args.steps:
        for web in webs:
            columns = [f"{web.page_count:,} pages", "Tasks", "CPU (s)", "Longest task's share", "Peak (MB)"]
            print_table(columns, call_in_new_process(measure_steps, web))
    else:
        columns = ["Growth", "Extracted items", "Store (MB)", "Peak of each kind of process (MB)"]
        rows = (*measure_sizes(webs, runner) for runner in args.runners)
        print_table(["Pages", "Runner", *USAGE_COLUMNS, *columns], rows)


if __name__ == "__main__":
    main()
