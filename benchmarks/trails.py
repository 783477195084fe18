"""How fast trails are read: `python -m benchmarks.trails [--scale 0.1]`. The entities and the clicks are simulated.

At scale 1, a CSV file of 10 million rows and an access log of 2 million lines are each read against 100,000 entities.
Of the queries, 60% are a topic's, 10% are an entity alone, 10% are an entity with a rare word, and 20% name none.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import quote_plus

from benchmarks.measure import USAGE_COLUMNS, call_in_new_process, describe_machine, measure_call, print_table

SITE = "https://www.tunes.example"
INTENTS = ["songs", "songs", "songs", "albums", "albums", "lyrics", "tour dates"]
AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Safari/537.36"


def generate_words(count: int, rng: random.Random) -> list[str]:
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]
    return ["".join(rng.choices(syllables, k=rng.randint(3, 4))) for _ in range(count)]


def generate_trails(names: list[str]) -> Iterator[tuple[str, str, str]]:
    rng = random.Random(2)
    rare_words = generate_words(200_000, rng)

    def draw_skewed_index(size: int) -> int:
        return int(size * rng.random() ** 3)

    while True:
        index, kind, intent = draw_skewed_index(len(names)), rng.random(), rng.choice(INTENTS)
        name = names[index] if rng.random() < 0.5 else names[index].lower()
        if kind < 0.6:
            query = f"{name} {intent}" if kind < 0.45 else f"{intent} by {name}"
        elif kind < 0.8:
            query = name if kind < 0.7 else f"{name} {rare_words[draw_skewed_index(len(rare_words))]}"
        else:
            query = " ".join(rng.choices(rare_words, k=rng.randint(1, 4)))
        click = f"{SITE}/{intent[:4]}/{index}-{draw_skewed_index(12)}" if rng.random() < 0.6 else ""
        yield query, f"{SITE}/band/{names[index].lower().replace(' ', '-')}", click


def generate_csv_lines(names: list[str]) -> Iterator[str]:
    yield "query,result_url,clicked_url\n"
    for trail in generate_trails(names):
        yield ",".join(trail) + "\n"


def generate_log_lines(names: list[str]) -> Iterator[str]:
    """Every visit is a search with one asset, so a line costs far more than in a real log."""
    for visit, (query, result, click) in enumerate(generate_trails(names)):
        search, visitor = f"{SITE}/search?q={quote_plus(query)}", visit % 150_000
        address, agent = f"10.{visitor >> 16}.{visitor >> 8 & 255}.{visitor & 255}", AGENT.format(100 + visitor % 40)
        steps = [(search, "-"), (result, search), (f"{SITE}/site.css", result), (click, result)]
        for step, (url, referrer) in enumerate(steps[: 4 if click else 3]):
            timestamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(1_772_000_000 + visit // 5 + 4 * step))
            request_line = f"GET {url.removeprefix(SITE)} HTTP/1.1"
            yield f'{address} - - [{timestamp}] "{request_line}" 200 5120 "{referrer}" "{agent}"\n'


def read_trails(path: Path, entities: Path) -> tuple[int, int]:
    from struclick.runners.dispatch import configure_worker_memory
    from struclick_shared.models.request import Request
    from struclick_summarizer.topics.discovery import discover_topics

    configure_worker_memory()  # As the task that reads the trails does.
    discovery = discover_topics(Request(trails=(str(path),), entities=(str(entities),)))
    return len(discovery.report.topics), len(discovery.trails)


def measure_file(path: Path, lines: Iterator[str], size: int, entities: Path) -> list[object]:
    with path.open("w") as file:
        file.writelines(islice(lines, size))
    usage, (topics, distinct_trail_count) = call_in_new_process(measure_call, read_trails, path, entities)
    return [
        path.name,
        f"{size:,}",
        *usage.format_cells(),
        f"{size / usage.wall:,.0f}",
        topics,
        f"{distinct_trail_count:,}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of rows and entities")
    scale = parser.parse_args().scale
    rng = random.Random(1)
    words = generate_words(5_000, rng)
    names = [" ".join(rng.choices(words, k=rng.choice([2, 2, 3]))).title() for _ in range(max(int(1e5 * scale), 20))]
    print(f"{describe_machine()}; {len(names):,} entities; simulated clicks; imports included")
    with tempfile.TemporaryDirectory() as directory:
        entities = Path(directory, "band.txt")
        entities.write_text("\n".join(names))
        files = [("trails.csv", generate_csv_lines(names), 1e7), ("access.log", generate_log_lines(names), 2e6)]
        print_table(
            ["File", "Lines", *USAGE_COLUMNS, "Lines a second", "Topics", "Distinct trails"],
            (measure_file(Path(directory, name), lines, int(size * scale), entities) for name, lines, size in files),
        )


if __name__ == "__main__":
    main()
