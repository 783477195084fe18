"""Compares the cluster with `struclick run`, and two extractors with one. Each trial starts from an empty store.

python -m benchmarks.cluster SUITE_DIRECTORY [--repeats N]
"""

import argparse
import hashlib
import re
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.local_cluster import LocalCluster, start_local_cluster
from benchmarks.measure import describe_machine, print_table
from benchmarks.product import COMMAND, make_input_arguments

MAX_WALL_TIME_RATIO = 1.25
MIN_SPEEDUP = 1.6


class RunnerTiming(NamedTuple):
    wall: float
    extraction: float
    export: str
    """The export's digest."""


def _time_command(command: list[str], environment: dict[str, str] | None = None) -> float:
    started = time.perf_counter()
    subprocess.run([*COMMAND, *command], env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def _compute_export_digest(store: str) -> str:
    return hashlib.sha256(subprocess.check_output([*COMMAND, "export", "--format=jsonl", "--store", store])).hexdigest()


def measure_extraction_seconds(cluster: LocalCluster) -> float:
    """Return the time during which at least one extractor was executing a task, from the workers' logs."""
    events = [
        (datetime.fromisoformat(timestamp).timestamp(), 1 if event == "started" else -1)
        for worker in cluster.workers
        if worker.stage == "extractor"
        for timestamp, event in re.findall(
            r"^(\S+ \S+) INFO .* shard=\d+ (started|done) ", worker.log.read_text(), re.M
        )
    ]
    seconds, active_count, previous_timestamp = 0.0, 0, 0.0
    for timestamp, change in sorted(events):
        seconds += timestamp - previous_timestamp if active_count else 0
        active_count, previous_timestamp = active_count + change, timestamp
    return seconds


def time_embedded_run(suite: Path) -> RunnerTiming:
    with tempfile.TemporaryDirectory() as store:
        return RunnerTiming(
            _time_command(["run", *make_input_arguments(suite), "--store", store]),
            float("nan"),
            _compute_export_digest(store),
        )


def time_cluster_run(suite: Path, extractors: int) -> RunnerTiming:
    """Time a run on workers that are already started and have executed no task."""
    with tempfile.TemporaryDirectory() as directory, start_local_cluster(Path(directory), extractors) as cluster:
        wall = _time_command(["enqueue", *make_input_arguments(suite), "--wait"], cluster.environment)
        return RunnerTiming(wall, measure_extraction_seconds(cluster), _compute_export_digest(cluster.store))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    # Interleaved, so that a change in the machine's load affects all three.
    rounds = [
        (time_embedded_run(options.suite), time_cluster_run(options.suite, 1), time_cluster_run(options.suite, 2))
        for _ in range(options.repeats)
    ]
    if len({trial.export for trials in rounds for trial in trials}) > 1:
        raise SystemExit("The exports differ.")
    run_wall, one_wall, two_wall = (median(trial.wall for trial in trials) for trials in zip(*rounds, strict=True))
    _, one_extraction, two_extraction = (
        median(trial.extraction for trial in trials) for trials in zip(*rounds, strict=True)
    )

    print(f"{options.suite.name}, medians of {options.repeats}, on {describe_machine()}")
    rows = [
        ["`struclick run`", f"{run_wall:.2f}", ""],
        ["Cluster, one extractor", f"{one_wall:.2f}", f"{one_extraction:.2f}"],
        ["Cluster, two extractors", f"{two_wall:.2f}", f"{two_extraction:.2f}"],
    ]
    print_table(["Runner", "Wall (s)", "Extraction (s)"], rows)
    print(
        f"\nTwo extractors take {two_wall / run_wall:.2f} times `run`'s time (target: at most {MAX_WALL_TIME_RATIO})."
    )
    print(f"They extract {one_extraction / two_extraction:.2f} times as fast as one (target: {MIN_SPEEDUP}).")


if __name__ == "__main__":
    main()
