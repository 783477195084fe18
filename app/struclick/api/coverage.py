"""The share of a query log that a store answers."""

from typing import Unpack

from struclick.api.request_builder import Paths, RunOptions, make_request
from struclick.serving.coverage import measure_coverage
from struclick.serving.snapshot import StoreLike, StoreSnapshot
from struclick_shared.errors import InputError
from struclick_shared.models.coverage import Coverage
from struclick_shared.models.request import Request
from struclick_summarizer.trails.query_log import count_queries


def evaluate_queries(queries: Paths, *, store: StoreLike = None, **options: Unpack[RunOptions]) -> Coverage:
    """Replay the logs at `queries`. `options` are `trail_format`, `columns`, `site` and `search_parameters`."""
    options["trails"] = queries
    return replay_logs(make_request(**options), store)


def replay_logs(request: Request, store: StoreLike) -> Coverage:
    """Return the coverage of `request.trails`."""
    snapshot = StoreSnapshot.load(store)
    snapshot.require_runs()
    if not (search_counts := count_queries(request.trails, request.trail_options)):
        raise InputError(f"{', '.join(request.trails) or '--queries'}: the log has no query; pass another file")
    return measure_coverage(snapshot, search_counts)
