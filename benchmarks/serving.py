"""How fast answers are published, looked up and served, with a million generated entities in the store.

python -m benchmarks.serving [--scale 0.05]        # the HTTP rates need wrk
"""

import argparse
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import requests
from fastapi import FastAPI

import struclick
from benchmarks.local_cluster import find_free_port
from benchmarks.measure import (
    USAGE_COLUMNS,
    call_in_new_process,
    describe_machine,
    measure_call,
    measure_command,
    print_table,
    select_median,
)
from benchmarks.product import COMMAND
from struclick.serving.query_resolver import resolve_query
from struclick_shared.models.item import Item
from struclick_shared.models.report import TopicReport
from struclick_shared.publications import AnswerRow, publish_answers
from struclick_shared.publications.encoding import encode_answer
from struclick_shared.storage.store import Store

ENTITIES = 1_000_000
ITEMS_PER_ENTITY = 20
SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvz" for vowel in "aeiou"]
ROUNDS = 3
WRK_SCRIPT = """
local paths, at = {}, 0
for line in io.lines([[%s]]) do paths[#paths + 1] = line end
request = function() at = at %% #paths + 1; return wrk.format("GET", paths[at]) end
"""

baseline_app = FastAPI()


@baseline_app.get("/api/answer")
async def answer_nothing() -> None:
    """The baseline endpoint."""


def make_entity_name(index: int) -> str:
    """Return a unique name for `index`, not in alphabetical order."""
    base = len(SYLLABLES)
    mixed = index * 2_654_435_761 % base**5
    parts = [SYLLABLES[mixed // base**digit % base] for digit in range(5)]
    return f"{''.join(parts[:2])} {''.join(parts[2:])}".title()


def generate_rows(entities: int) -> Iterator[AnswerRow]:
    for index in range(entities):
        page = f"https://tunes.example/artist/{index}"
        items = [Item(f"Song {index // 5} {n}", [f"{page}/song/{n}"], n % 3, [0]) for n in range(ITEMS_PER_ENTITY)]
        yield AnswerRow(
            make_entity_name(index),
            f"e{index}",
            False,
            0.9,
            1 / (index + 1),
            (),
            items,
            [(page, "tunes.example", "w")],
        )


def publish_generated_answers(location: str, entities: int, run: str) -> None:
    store = Store(location)
    store.create()
    answers = map(encode_answer, generate_rows(entities))
    report = publish_answers(store, TopicReport(category="musician", intent="songs", run=run), answers, [], [], False)
    assert report.funnel.items == entities * ITEMS_PER_ENTITY


def measure_latencies(call: Callable[[str], object], queries: list[str]) -> list[str]:
    """Return the median and the 99th percentile, in CPU milliseconds."""
    times = []
    for query in queries:
        start = time.thread_time()
        call(query)
        times.append((time.thread_time() - start) * 1000)
    return [f"{statistics.median(times):.3f}", f"{statistics.quantiles(times, n=100)[98]:.3f}"]


def print_python_latencies(store: str, names: list[str]) -> None:
    reader = struclick.Reader(store)
    names_by_typo = {
        f"{name[:index]}x{name[index + 1 :]}": name for n, name in enumerate(names[:2000]) for index in [n % 11]
    }
    outcomes = Counter[str]()

    def ask_with_typo(query: str) -> None:
        name = names_by_typo[query.removesuffix(" songs")]
        try:
            outcomes["corrected" if reader.ask(query).entity == name else "wrong"] += 1
        except struclick.NoAnswer as error:
            outcomes["suggested" if name in [other.entity for other in error.miss.suggestions] else "missed"] += 1

    typos = [f"{typo} songs" for typo in names_by_typo]
    typos[::2] = list(names_by_typo)[::2]
    for query in typos:
        ask_with_typo(query)
    correctable = [query for query in typos if resolve_query(reader.get_snapshot(), query)]
    outcome_text = ", ".join(f"{count / outcomes.total():.1%} {outcome}" for outcome, count in outcomes.most_common())

    calls = {
        "struclick.ask": (lambda query: struclick.ask(query, store=store), [f"{value} songs" for value in names[::2]]),
        "Reader.ask": (reader.ask, [f"songs by {value.lower()}" for value in names[1::2]]),
        "Reader.ask, bare name": (reader.ask, names[:5000]),
        "Reader.ask, corrected typing error": (reader.ask, correctable),
        "Reader.ask, typing error with no answer": (ask_with_typo, sorted(set(typos) - set(correctable))),
        "Reader.ask, reverse, 5 entities": (
            reader.ask,
            [f"musicians with Song {n % 20} {n % 19}" for n in range(2000)],
        ),
        "Reader.complete, 1 to 8 letters": (
            reader.complete,
            [value[: 1 + n % 8] for n, value in enumerate(names[:2000])],
        ),
    }
    print_table(
        ["Call", "Median (CPU ms)", "p99 (CPU ms)"],
        ([label, *measure_latencies(*call)] for label, call in calls.items()),
    )
    print(f"\nNames with one wrong character: {outcome_text}.")


@contextmanager
def start_server(*command: str) -> Iterator[str]:
    port = find_free_port()
    with subprocess.Popen([*command, "--port", str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(requests.ConnectionError):
                    requests.get(url := f"http://127.0.0.1:{port}", timeout=60)
                    break
                time.sleep(0.1)
            yield url
        finally:
            server.terminate()


def measure_request_rate(url: str, script: Path, seconds: int) -> float:
    command = ["wrk", "-t1", "-c16", f"-d{seconds}s", "-s", str(script), url]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in output or "Socket errors" in output:
        raise RuntimeError(f"requests failed:\n{output}")
    return float(re.findall(r"Requests/sec:\s*([\d.]+)", output)[0])


def print_http_rates(store: str, names: list[str], directory: Path, seconds: int) -> None:
    paths, script = directory / "paths.txt", directory / "paths.lua"
    paths.write_text("".join(f"/api/answer?{urlencode({'q': f'{value} songs'})}\n" for value in names))
    script.write_text(WRK_SCRIPT % paths)
    baseline = [sys.executable, "-m", "uvicorn", "benchmarks.serving:baseline_app", "--no-access-log"]
    servers = {
        "An empty FastAPI endpoint": [*baseline, "--no-proxy-headers", "--no-server-header"],
        "struclick serve": [*COMMAND, "serve", "--store", store],
        "struclick serve --api-only": [*COMMAND, "serve", "--api-only", "--store", store],
    }
    with ExitStack() as stack:
        urls = [stack.enter_context(start_server(*command)) for command in servers.values()]
        # Interleaved, so that a change in the machine's load affects all servers.
        rounds = [[measure_request_rate(url, script, seconds) for url in urls] for _ in range(ROUNDS)]
    rates = [statistics.median(value) for value in zip(*rounds, strict=True)]
    table = ([label, f"{value:,.0f}", f"{value / rates[0]:.2f}"] for label, value in zip(servers, rates, strict=True))
    print_table(["One process", "Requests/s", "Share of the baseline"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is a million entities, in a store of about 5 GB")
    parser.add_argument("--seconds", type=int, default=4, help="the length of each HTTP round")
    parser.add_argument("--latency-only", action="store_true", help="publish once, and measure only Python lookups")
    options = parser.parse_args()
    entities = max(1, round(ENTITIES * options.scale))
    names = [make_entity_name(index) for index in random.Random(1).choices(range(entities), k=40_000)]
    print(f"{entities:,} generated entities with {ITEMS_PER_ENTITY} items each; {describe_machine()}")
    with tempfile.TemporaryDirectory() as directory:
        store = f"{directory}/store"
        first_usage = call_in_new_process(measure_call, publish_generated_answers, store, entities, "r1")[0]
        if options.latency_only:
            print_table(["Step", *USAGE_COLUMNS], [["Generate and publish", *first_usage.format_cells()]])
            print_python_latencies(store, names)
            return
        usages = {
            "Generate and publish": first_usage,
            "The same again, checked for losses": call_in_new_process(
                measure_call, publish_generated_answers, store, entities, "r2"
            )[0],
            "struclick export": measure_command(*COMMAND, "export", "--store", store),
            "struclick ask, cold": select_median(
                measure_command(*COMMAND, "ask", f"{n} songs", "--store", store) for n in names[:7]
            ),
        }
        print_table(["Step", *USAGE_COLUMNS], ([label, *usage.format_cells()] for label, usage in usages.items()))
        print_python_latencies(store, names)
        if not shutil.which("wrk"):
            sys.exit("The HTTP rates need wrk on PATH.")
        print_http_rates(store, names, Path(directory), options.seconds)


if __name__ == "__main__":
    main()
