"""The CPU time and peak memory of processes that outlive a measurement, such as workers. Reads Linux's /proc."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple


class ProcessUsage(NamedTuple):
    command: str
    cpu: float
    peak: float


def read_descendant_usage() -> dict[int, ProcessUsage]:
    children, cpu = defaultdict(list), {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            pid, fields = int(stat.parent.name), stat.read_text().rpartition(")")[2].split()
            children[int(fields[1])].append(pid)
            cpu[pid] = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    usages, descendant_ids = {}, list(children[os.getpid()])
    for pid in descendant_ids:
        descendant_ids += children[pid]
        with suppress(OSError):
            if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                command = Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")
                usages[pid] = ProcessUsage(command, cpu[pid], int(peak[1]) * 1024 / 1e6)
    return usages


@contextmanager
def monitor_descendants(interval: float = 0.25) -> Iterator[dict[int, ProcessUsage]]:
    """Yield the latest sample of each descendant process, with the CPU time that it used within the block."""
    initial_cpu, usages, ended = (
        {pid: process.cpu for pid, process in read_descendant_usage().items()},
        {},
        threading.Event(),
    )

    def sample_usage() -> None:
        for pid, process in read_descendant_usage().items():
            usages[pid] = process._replace(cpu=process.cpu - initial_cpu.get(pid, 0))

    def sample_periodically() -> None:
        while not ended.wait(interval):
            sample_usage()

    sampler = threading.Thread(target=sample_periodically)
    sampler.start()
    try:
        yield usages
    finally:
        ended.set()
        sampler.join()
        sample_usage()
