"""Shows where a run's CPU time goes, step by step, with all tasks in one process."""

import argparse
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.build import add_suite_options, select_suites
from benchmarks.measure import call_in_new_process, describe_machine, print_table
from benchmarks.product import run_in_process
from struclick.fork_safety import SINGLE_THREAD_ENVIRONMENT
from struclick.runners import dispatch
from struclick_shared.pipeline.task import STAGES, Step, Task
from struclick_shared.storage.store import Store


def measure_seconds_by_step(suite: Path) -> Counter[str]:

    for stage in STAGES:
        dispatch.preload_stage(stage)
    dispatch.configure_worker_memory()
    seconds = Counter(imports=time.process_time())

    def execute_task(store: Store, task: Task) -> list[Task]:
        started = time.process_time()
        children = dispatch.execute_task(store, task)
        seconds[task.step] += time.process_time() - started
        return children

    with tempfile.TemporaryDirectory() as temporary_directory:
        run_in_process(suite, execute_task, Store(temporary_directory))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.steps", description=__doc__)
    add_suite_options(parser)
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)  # As the command line does.
    suites = list(select_suites(parser.parse_args()))
    print(describe_machine())
    columns = [call_in_new_process(measure_seconds_by_step, suite) for suite in suites]
    steps = [step for step in ("imports", *Step) if any(step in column for column in columns)]
    rows = ([step, *(f"{column[step]:.2f}" for column in columns)] for step in steps)
    print_table(["CPU (s)", *(f"`{suite.name}`" for suite in suites)], rows)


if __name__ == "__main__":
    main()
