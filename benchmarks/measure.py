"""Wall time, CPU time and peak memory of a call or a command, and the tables that show them."""

import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

USAGE_COLUMNS = ["Wall (s)", "CPU (s)", "Peak (MB)"]
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Usage(NamedTuple):
    wall: float
    cpu: float
    """Of the process and all the children that it waited for."""
    peak: float
    """The highest peak resident memory among those processes, in megabytes."""

    def format_cells(self) -> list[str]:
        return [f"{self.wall:.2f}", f"{self.cpu:.2f}", f"{self.peak:.0f}"]


def _get_cumulative_usage() -> Usage:
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    cpu = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return Usage(time.perf_counter(), cpu, max(usage.ru_maxrss for usage in usages) * _MAXRSS_UNIT / 1e6)


def measure_call[T](function: Callable[..., T], *args: object) -> tuple[Usage, T]:
    """Measure a call. The peak covers the process's whole life, so call this through `call_in_new_process`."""
    before = _get_cumulative_usage()
    result = function(*args)
    after = _get_cumulative_usage()
    return Usage(after.wall - before.wall, after.cpu - before.cpu, after.peak), result


def call_in_new_process[T](function: Callable[..., T], *args: object) -> T:
    """Call a module-level function in a new process, which shares no memory or caches with this one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *args).result()


def execute_command(command: list[str], environment: dict[str, str] | None = None) -> None:
    """Run a command with its output discarded. Raises `RuntimeError` if it fails."""
    result = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        raise RuntimeError(f"{' '.join(command)} exited with status {result.returncode}:\n{result.stderr}")


def measure_command(*command: object) -> Usage:
    """Measure a command from a cold start."""
    return call_in_new_process(measure_call, execute_command, [str(part) for part in command])[0]


def select_median(usages: Iterable[Usage]) -> Usage:
    """Return the usage with the median wall time."""
    ordered = sorted(usages)
    return ordered[len(ordered) // 2]


def describe_machine() -> str:
    system = os.uname()
    return f"{os.cpu_count()} cores, {system.sysname} {system.machine}, Python {sys.version.split()[0]}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is available."""
    print()
    print_row(*columns)
    print_row(*["---"] * len(columns))
    for row in rows:
        print_row(*row)
