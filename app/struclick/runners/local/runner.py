"""The embedded runner, which executes a run's tasks in child processes of this machine."""

import os
from collections.abc import Callable
from contextlib import closing
from importlib import import_module

from struclick.fork_safety import is_fork_safe
from struclick.runners import dispatch
from struclick.runners.fork_server import call_in_fork_server
from struclick.runners.local.task_graph import TaskGraph
from struclick.runners.local.worker_pool import WorkerPool
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.task import STAGES, Task

type ProgressCallback = Callable[[str, int, int], None]
"""Receives the current stage, the number of executed tasks, and the number of tasks created so far."""

# Also the time within which a fork server notices that its caller was killed.
_PROGRESS_INTERVAL_SECONDS = 0.05


def execute_tasks(run: Run, workers: int | None = None, progress: ProgressCallback | None = None) -> list[str]:
    """Execute all tasks of `run` in `workers` processes, and return a message for each task that failed.

    Raises the error of a failed summarizer task, because no other stage can proceed without its output.
    """
    tasks = dispatch.execute_task(run.store, dispatch.make_first_task(run))
    arguments = run.store.location, tasks, workers or os.process_cpu_count() or 1
    progress = progress or (lambda *_: None)
    if is_fork_safe():
        return _schedule_tasks(*arguments, progress)
    return call_in_fork_server(_schedule_tasks, *arguments, callback=progress)


def _schedule_tasks(store_location: str, tasks: list[Task], worker_count: int, progress: ProgressCallback) -> list[str]:
    """Fork the workers and assign them tasks. This process never opens the store: the S3 client starts a thread."""
    if store_location.startswith("s3://"):
        import_module("s3fs")  # Otherwise each worker imports it.
    graph, failures = TaskGraph(tasks), []
    with closing(WorkerPool(store_location)) as pool:
        while graph.due or pool.running:
            while graph.due and len(pool.running) < worker_count:
                pool.submit(graph.due.popleft())
            progress(next(iter(pool.running.values())).stage, graph.executed_count, graph.task_count)
            if not graph.executed_count:  # Overlaps the later stages' imports with the first tasks.
                for stage in STAGES:
                    dispatch.preload_stage(stage)
                dispatch.build_model_validators()
            for task, result in pool.collect_results(_PROGRESS_INTERVAL_SECONDS):
                if isinstance(result, Exception):
                    if task.stage == "summarizer":
                        raise result
                    failures.append(f"the task {task.id} failed: {result}")
                graph.finish_task(task, [] if isinstance(result, Exception) else result)
    return failures
