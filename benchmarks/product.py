"""Helpers that run STRUCLICK through its Python API or its command line."""

import compileall
import io
import json
import sys
from collections.abc import Callable
from pathlib import Path

import struclick
from struclick.api.request_builder import make_request
from struclick.runners import dispatch
from struclick.runners.local.task_graph import TaskGraph
from struclick_shared.models.report import ExitStatus, TopicReport
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.task import Task
from struclick_shared.publications import open_active_publications
from struclick_shared.storage.store import Store

COMMAND = [sys.executable, "-m", "struclick"]


def compile_bytecode() -> None:
    """As pip does for a baseline's libraries. A checkout has no bytecode where Python is told to write none."""
    for package in ("app", "shared", "services"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)


def run_and_export(store: Path, **options: object) -> list[dict]:
    """Run, and return the rows of the export."""
    report = struclick.run(store=store, **options)
    if report.exit_status is ExitStatus.FAILED:
        raise RuntimeError(f"The run failed: {report.failures or [topic.reason for topic in report.topics]}")
    if all(topic.outcome == "empty" for topic in report.topics):
        return []
    return read_export_rows(store)


def read_export_rows(store: Path | str) -> list[dict]:
    export = io.BytesIO()
    struclick.export(export, format="jsonl", store=store)
    return [json.loads(line) for line in export.getvalue().splitlines()]


def run_in_process(suite: Path, execute_task: Callable[[Store, Task], list[Task]], store: Store) -> None:
    """Run on the suite, passing each task to `execute_task` in this process."""
    graph = TaskGraph([dispatch.make_first_task(Run.create(store, make_request(**make_input_options(suite))))])
    while graph.due:
        task = graph.due.popleft()
        graph.finish_task(task, execute_task(store, task))


def make_input_options(directory: Path, *logs: str | Path) -> dict[str, list[str]]:
    """Return the inputs in a suite's or a generated web's directory as options for `struclick.run`."""
    pages = directory / "pages" if (directory / "pages").is_dir() else directory / "pages.warc.gz"
    trails = [str(directory / log) for log in logs or ["trails.csv"]]
    return {"trails": trails, "pages": [str(pages)], "entities": [str(directory / "entities")]}


def make_input_arguments(directory: Path, *logs: str) -> list[str]:
    """Return the same inputs as command-line arguments."""
    return [f"--{option}={path}" for option, paths in make_input_options(directory, *logs).items() for path in paths]


def read_topic_reports(store: str) -> list[TopicReport]:
    return [publication.report for publication in open_active_publications(Store(store)).values()]


def read_wrapper_xpaths(store: str) -> set[str]:
    """Return the XPaths of the wrappers that produced the store's answers."""
    return {used.wrapper.xpath for report in read_topic_reports(store) for used in report.used_wrappers}
