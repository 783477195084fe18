"""Times each command, Python call and HTTP route on a small and on a large generated web. Needs redis-server."""

import argparse
import io
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import requests

import struclick
from benchmarks.generated import generate_web, list_item_names, make_band_name
from benchmarks.local_cluster import start_local_cluster
from benchmarks.measure import describe_machine, measure_command, print_table
from benchmarks.product import COMMAND, make_input_arguments, make_input_options
from benchmarks.serving import start_server
from struclick_shared.storage.store import Store

BAND, TOPIC = make_band_name(7), "band:songs"
QUERY = f"{BAND} songs"
REVERSE_QUERY = f"bands with {list_item_names(7, 20)[0]}"
Timings = Iterator[tuple[str, str]]


def time_commands(web: Path, store: str) -> Timings:
    """Yield the timings, in an order in which each command finds its prerequisites in the store."""
    trails, pages, entities = make_input_arguments(web)
    arguments_by_label = {
        "topics": ["topics", trails, entities],
        "run": ["run", trails, pages, entities],
        "run, again": ["run", trails, pages, entities],
        "refresh": ["refresh", pages],
        "ask": ["ask", QUERY],
        "ask, reverse": ["ask", REVERSE_QUERY],
        "evaluate --truth": ["evaluate", "--truth", write_truth(web, Path(store))],
        "evaluate --queries": ["evaluate", "--queries", str(web / "more-trails.csv")],
        "explain": ["explain", QUERY],
        "wrappers": ["wrappers"],
        **{f"export --format {name}": ["export", "--format", name] for name in ("jsonl", "csv", "parquet")},
        "export --layout entities": ["export", "--layout", "entities"],
        "block": ["block", make_band_name(8)],
        "block --item": ["block", "--item", list_item_names(9, 20)[0]],
        "rollback": ["rollback", TOPIC],
    }
    for label, arguments in arguments_by_label.items():
        yield time_command(label, *COMMAND, *arguments, "--store", store)


def write_truth(web: Path, directory: Path) -> str:
    """Write the songs of the listed bands as a truth file, and return its path."""
    band_count = len((web / "entities/band.txt").read_text().splitlines())
    rows = (f"{make_band_name(band)},{'|'.join(list_item_names(band, 20))}\n" for band in range(band_count))
    (directory / "band.csv").write_text("name,songs\n" + "".join(rows))
    return str(directory / "band.csv")


def time_command(label: str, *command: str) -> tuple[str, str]:
    usage = measure_command(*command)
    return f"`struclick {label}`", f"{usage.wall:.2f} s, {usage.cpu:.2f} s CPU, {usage.peak:.0f} MB"


def time_corrections(store: str) -> Timings:
    first, *_ = struclick.wrappers(store=store)
    yield time_command(
        "wrappers pin", *COMMAND, "wrappers", "pin", first.topic, first.site, first.xpath, "--store", store
    )
    yield time_command("wrappers reject", *COMMAND, "wrappers", "reject", first.id, "--store", store)


def time_cluster_commands(web: Path) -> Timings:
    """Yield the timings of the cluster's commands, while the workers are executing the run."""
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        start_local_cluster(Path(temporary_directory), extractors=1) as cluster,
    ):
        settings = [f"{name}={value}" for name, value in cluster.environment.items() if name.startswith("STRUCLICK_")]
        command = ["env", *settings, *COMMAND]
        yield time_command("enqueue", *command, "enqueue", *make_input_arguments(web))
        (run,) = Store(cluster.store).list_names("runs")
        yield time_command("cancel", *command, "cancel", run)
        yield time_command("retry", *command, "retry", run)
        yield time_command("status", *command, "status")


def time_call(call: Callable[[], object], repeats: int = 30) -> str:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times) * 1000:,.2f} ms"


def time_python_calls(web: Path, store: str) -> Timings:
    yield "`struclick.ask`", time_call(partial(struclick.ask, QUERY, store=store))
    yield "`struclick.ask`, reverse", time_call(partial(struclick.ask, REVERSE_QUERY, store=store))
    yield "`struclick.explain`", time_call(partial(struclick.explain, QUERY, store=store))
    yield "`struclick.wrappers`", time_call(partial(struclick.wrappers, store=store))
    yield "`struclick.export`", time_call(lambda: struclick.export(io.BytesIO(), store=store), repeats=3)
    yield "`struclick.run`, again", time_call(partial(struclick.run, store=store, **make_input_options(web)), repeats=3)


def time_routes(store: str) -> Timings:
    queries = {
        "/api/answer": {"q": QUERY},
        "/api/complete": {"q": BAND[:2]},
        "/api/topics": {},
        "/": {"q": QUERY},
        "/topic": {"name": TOPIC},
        "/page": {"topic": TOPIC, "number": 1},
        "/health": {},
        "/metrics": {},
    }
    with start_server(*COMMAND, "serve", "--store", store) as url, requests.Session() as session:

        def request_path(path: str) -> None:
            session.get(url + path, params=queries[path]).raise_for_status()

        for path in queries:
            yield f"`GET {path}`", time_call(partial(request_path, path))


def collect_timings(pages: int) -> dict[str, str]:
    web = generate_web(pages)
    with tempfile.TemporaryDirectory() as store:
        # The corrections come last, because they change the store.
        parts = [
            time_commands(web, store),
            time_python_calls(web, store),
            time_routes(store),
            time_cluster_commands(web),
            time_corrections(store),
        ]
        return dict(chain.from_iterable(parts))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commands", description=__doc__)
    sizes = [1_000, 100_000]
    parser.add_argument("--pages", nargs="+", type=int, default=sizes, metavar="N", help="default: %(default)s")
    args = parser.parse_args()
    print(describe_machine())
    columns = list(map(collect_timings, args.pages))
    rows = ([label, *(column[label] for column in columns)] for label in columns[0])
    print_table(["Work", *(f"{pages:,} pages" for pages in args.pages)], rows)


if __name__ == "__main__":
    main()
