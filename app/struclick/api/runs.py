"""The Python API that learns on this machine."""

from typing import Unpack

from struclick.api.evaluation import create_run
from struclick.api.request_builder import Location, RunOptions, make_request, require_inputs, require_run_inputs
from struclick.runners.local.runner import ProgressCallback, execute_tasks
from struclick.runners.retention import clean_store, mark_run_ended
from struclick.runners.run_report import build_run_report
from struclick_shared.models.report import DemandReport, RunReport
from struclick_shared.models.request import Request
from struclick_shared.storage.input_files import expand_paths
from struclick_shared.storage.store import Store
lazy from struclick.api.offered_intents import add_offered_intents
lazy from struclick_summarizer.topics.discovery import discover_topics
lazy from struclick_summarizer.topics.pooled_trails import create_pools


def run(*, store: Location | None = None, workers: int | None = None, **options: Unpack[RunOptions]) -> RunReport:
    """Learn answers from `pages` and any of `trails`, `examples` and `topics`, and publish them in the store.

    Raises `InputError` for an unusable input. The report's `ok` is false if a task failed or a topic was held back.
    """
    return execute_run(make_request(**options), store, workers)


def refresh(*, store: Location | None = None, workers: int | None = None, **options: Unpack[RunOptions]) -> RunReport:
    """Apply the published wrappers to the newer crawl in `pages`, with no trails."""
    return execute_run(make_request(**options).model_copy(update={"refresh": True}), store, workers)


def topics(**options: Unpack[RunOptions]) -> DemandReport:
    """Find each category's popular intents in `trails`, or with no trails the intents that `pages` offer."""
    return report_topics(make_request(**options))


def report_topics(request: Request, store: Location | None = None) -> DemandReport:
    """Wordings are pooled by their text, by users' decisions, and as the runs in `store` pooled them."""
    if request.pages and not request.trails:
        return add_offered_intents(DemandReport(), request)
    require_inputs(request, "trails", "entities")
    report = discover_topics(request, keep_trails=False).report
    pools = create_pools(Store(store), report.topics)
    pools.join_as_published()
    return report.model_copy(update={"topics": tuple(pools.list_topics())})


def execute_run(
    request: Request, store: Location | None, workers: int | None, progress: ProgressCallback | None = None
) -> RunReport:
    require_run_inputs(request)
    expand_paths([*request.trails, *request.examples, *request.entities])
    new_run = create_run(Store(store), request)
    ok = False
    try:
        failures = execute_tasks(new_run, workers, progress)
        ok = not failures
        return build_run_report(new_run, failures)
    finally:
        mark_run_ended(new_run, ok)
        clean_store(new_run.store)
