import json

import pytest

import struclick
from struclick import InputError
from tests.support.published import run_command
from tests.support.visits import SITE, PageView, format_log_line, make_band_url, make_search_url

SEARCH_COUNTS = {
    "magnolia": 4,
    "mangolia director": 1,
    "Tom Cruise films": 1,
    "Alien tickets": 2,
    "blade": 1,
    "x, y": 1,
}
QUERIES = [query for query, count in SEARCH_COUNTS.items() for _ in range(count)]
LOGS = {
    "queries.txt": "".join(f"{query}\n" for query in QUERIES),
    "counts.csv": "Search term,count\n" + "".join(f'"{query}",{count}\n' for query, count in SEARCH_COUNTS.items()),
    "trails.csv": "query,result_url,clicked_url\n" + "".join(f'"{query}",,\n' for query in QUERIES),
    "queries.jsonl": "".join(json.dumps({"query": query}) + "\n" for query in QUERIES),
    "access.log": "".join(
        format_log_line(PageView(index + 1, index, make_band_url(0), make_search_url(query)))
        for index, query in enumerate(QUERIES)
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_every_search_is_counted(film_store, tmp_path, name):
    (tmp_path / name).write_text(LOGS[name], encoding="utf-8")
    coverage = struclick.evaluate_queries(tmp_path / name, site=SITE, store=film_store)
    assert (coverage.searches, coverage.answered_share, coverage.corrected, coverage.reverse) == (10, 0.6, 1, 1)
    assert coverage.topics == {"film:cast": 5, "film:director": 1}
    assert [(group.reason, group.share, group.queries[0].query) for group in coverage.misses] == [
        ("unknown_intent", 0.2, "alien tickets"),
        ("no_answer", 0.1, "blade"),
        ("unknown_entity_and_intent", 0.1, "x, y"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param("query\n", "has no query", id="no rows"),
        pytest.param("query,count\nalien,many\n", "count in row 2", id="invalid count"),
        pytest.param("text\nalien\n", "--column", id="no query column"),
    ],
)
def test_invalid_log_is_refused(film_store, tmp_path, content, message):
    (tmp_path / "log.csv").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        struclick.evaluate_queries(tmp_path / "log.csv", store=film_store)


def test_command_prints_the_share_and_the_misses(film_store, tmp_path):
    (log := tmp_path / "log.csv").write_text(LOGS["counts.csv"].replace("Search term", "text"), encoding="utf-8")
    arguments = ("evaluate", "--queries", str(log), "--column", "query=text")
    output = run_command(film_store, *arguments).stdout
    assert "6 of 10 searches (60.0%)" in output
    assert "2  alien tickets" in output
    assert json.loads(run_command(film_store, *arguments, "--json").stdout)["answered_share"] == 0.6
