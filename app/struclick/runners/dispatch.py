"""The interface through which both runners import and call the four stages."""

import ctypes
import gc
import pkgutil
import sys
from functools import cache
from importlib import import_module

from struclick_shared.models.base import Model
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.task import Stage, Step, Task
from struclick_shared.storage.store import Store

_M_MXFAST = 1


@cache
def preload_stage(stage: Stage) -> None:
    """Import every module of `stage`, so that forked workers do not each repeat the imports."""
    package = import_module(f"struclick_{stage}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        import_module(module.name)


def build_model_validators() -> None:
    """Build the validators that pydantic defers to first use, so that forked workers do not each build them."""
    for model in Model.__subclasses__():
        model.model_rebuild()


def configure_worker_memory() -> None:
    """Tune the garbage collector and the allocator of this process for executing tasks."""
    # Tasks create millions of small objects and few reference cycles.
    gc.freeze()
    gc.set_threshold(200_000, 20, 20)
    # Consolidating glibc's fastbins after freeing parse trees costs 5% of a run, so they are disabled.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MXFAST, 0)


def make_first_task(run: Run) -> Task:
    return Task(run=run.id, stage="summarizer", step=Step.START)


def execute_task(store: Store, task: Task) -> list[Task]:
    """Execute `task`, and return its child tasks."""
    children: list[Task] = import_module(f"struclick_{task.stage}.stage").execute_task(Run(store, task.run), task)
    return children
