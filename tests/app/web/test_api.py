import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

import struclick
from struclick_shared.storage.store import Store
from tests.support.published import make_row, publish_rows, run_command, start_server


def send_request(base_url, path, headers=None, **query):
    return requests.get(base_url + path, params=query, headers=headers, timeout=30)


def test_http_response_equals_the_python_result(base_url, store):
    assert (
        send_request(base_url, "/api/answer", q="songs by ADELE").json()
        == struclick.ask("Adele songs", store=store).model_dump()
    )
    assert [record["query"] for record in send_request(base_url, "/api/complete", q="ade", limit=1).json()] == [
        "Adele songs"
    ]
    assert [(record["topic"], record["items"]) for record in send_request(base_url, "/api/topics").json()] == [
        ("film:budget", 1),
        ("film:cast", 7),
        ("musician:songs", 6),
    ]


@pytest.mark.parametrize(
    ("query", "reason"),
    [("Sdele songs", "unknown_entity"), ("Adele coupons", "unknown_intent"), ("Silent Sam songs", "no_answer")],
)
def test_miss_has_status_404_and_a_reason(base_url, query, reason):
    response = send_request(base_url, "/api/answer", q=query)
    assert (response.status_code, response.json()["reason"]) == (404, reason)


def test_bad_requests_are_refused(base_url):
    statuses = {
        "/api/answer": 422,
        "/api/answer?q=" + "a" * 501: 422,
        "/api/answer?q=%ff%00": 404,
        "/api/complete?limit=0": 422,
        "/api/answer?q=Adele songs&limit=0": 422,
        "/page?number=x": 422,
        "/entity?topic=film:cast&entity=Psycho": 400,
        "/?q=" + "a" * 501: 400,
        "/topic?name=x": 404,
        "/page?topic=musician:songs&number=9": 404,
        "/page?topic=musician:songs&number=1&run=older": 404,
        "/static/%2e%2e/api.py": 404,
    }
    assert {path: send_request(base_url, path).status_code for path in statuses} == statuses
    assert requests.post(f"{base_url}/api/answer?q=Adele songs", timeout=30).status_code == 405


def test_cors_allows_only_listed_origins_and_public_paths(base_url):
    def get_allowed_origin(path, origin):
        return send_request(base_url, path, {"Origin": origin}, q="Adele songs").headers.get(
            "access-control-allow-origin"
        )

    assert get_allowed_origin("/api/answer", "https://shop.example") == "https://shop.example"
    assert (
        get_allowed_origin("/api/answer", "https://other.example")
        is get_allowed_origin("/", "https://shop.example")
        is None
    )
    with pytest.raises(struclick.StruclickError, match="not an origin"):
        struclick.web_app(origins=["shop.example"])


def test_unknown_host_header_is_refused(base_url):
    hosts = {"localhost:1": 200, "[::1]": 200, "answers.example": 200, "other.example": 400}
    assert {host: send_request(base_url, "/", {"Host": host}).status_code for host in hosts} == hosts


def test_metrics_count_requests_without_the_query(base_url):
    send_request(base_url, "/api/answer", q="a private matter")
    send_request(base_url, "/a-private-path")
    text = send_request(base_url, "/metrics").text
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["struclick_request_seconds_count", "/api/answer", "404"] >= 1
    assert samples["struclick_topic_entities", "musician:songs"] == 3
    assert "private" not in text


def test_openapi_describes_all_routes(base_url):
    paths = send_request(base_url, "/openapi.json").json()["paths"]
    assert set(paths) == {"/api/answer", "/api/complete", "/api/topics", "/health", "/metrics"}
    assert "Miss" in str(paths["/api/answer"]["get"]["responses"]["404"])


def test_openapi_describes_every_field(base_url):
    schemas = send_request(base_url, "/openapi.json").json()["components"]["schemas"]
    fields = {f"{name}.{key}": field for name in schemas for key, field in schemas[name]["properties"].items()}
    assert "Item.urls" in fields
    assert [name for name, field in fields.items() if not field.get("description")] == []


def test_limit_truncates_only_the_items(base_url):
    full = send_request(base_url, "/api/answer", q="Adele songs").json()
    response = send_request(base_url, "/api/answer", q="Adele songs", limit=2)
    assert response.json() == full | {"items": full["items"][:2]}
    assert response.headers["x-total-count"] == "3"


def test_unknown_api_route_gets_json(base_url):
    assert send_request(base_url, "/api/none").json() == {"detail": "Not Found"}


def test_port_in_use_is_reported_in_one_line(base_url, store):
    result = run_command(store, "serve", "--port", base_url.rpartition(":")[2])
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "cannot listen on 127.0.0.1" in result.stderr


def test_api_only_picks_up_changes_without_a_failed_request(tmp_path):
    store, stop_event = Store(tmp_path / "store"), threading.Event()

    def collect_statuses():
        statuses = set()
        while not stop_event.is_set():
            statuses.add(send_request(base_url, "/api/answer", q="Adele songs").status_code)
        return statuses

    def count_items():
        return len(send_request(base_url, "/api/answer", q="Adele songs").json()["items"])

    with start_server(store, "--api-only") as base_url, ThreadPoolExecutor() as pool:
        assert send_request(base_url, "/health").json() == {"status": "ok", "topics": 0}
        hidden = ["/", "/topic", "/page", "/docs", "/openapi.json", "/metrics", "/api/topics", "/static/style.css"]
        assert {send_request(base_url, path).status_code for path in hidden} == {404}
        publish_rows(store, [make_row("Adele", ["0"])])
        futures = [pool.submit(collect_statuses) for _ in range(2)]
        try:
            for count in range(2, 9):
                publish_rows(store, [make_row("Adele", map(str, range(count)))], run=f"r{count}")
                assert count_items() == count
            struclick.rollback("musician:songs", store=store)
            struclick.block("Adele", item="0", store=store)
            assert count_items() == 6
        finally:
            stop_event.set()
        assert [future.result() for future in futures] == [{200}, {200}]


def test_host_check_stays_on_for_the_wildcard_address(store):
    expected = {"localhost:8000": 200, "127.0.0.1:8000": 200, "web:8000": 200, "other.example": 400}
    with start_server(store, "--host", "0.0.0.0", "--allow-host", "web") as base_url:
        assert {host: send_request(base_url, "/", {"Host": host}).status_code for host in expected} == expected


def test_counts_are_those_of_what_is_served(tmp_path):
    def assert_counts(entity_count, item_count):
        [topic] = send_request(base_url, "/api/topics").json()
        assert (topic["entities"], topic["items"]) == (entity_count, item_count)
        assert f"{entity_count} entities · {item_count} items" in send_request(base_url, "/").text
        metrics = send_request(base_url, "/metrics").text
        assert f'struclick_topic_entities{{topic="musician:songs"}} {entity_count}.0' in metrics
        assert f'struclick_topic_items{{topic="musician:songs"}} {item_count}.0' in metrics

    store = Store(tmp_path / "store")
    publish_rows(
        store, [*(make_row(name, ["One", "Two", ("Three", [1])]) for name in "ABC"), make_row("D", [("X", [1])])]
    )
    with start_server(store) as base_url:
        assert_counts(4, 10)
        struclick.reject("w-lyrics", store=store)
        assert_counts(3, 6)
        struclick.block("A", store=store)
        assert_counts(2, 4)
        struclick.block(item="Two", store=store)
        assert_counts(2, 2)
        struclick.withdraw("musician:songs", store=store)
        for path in ("/", "/api/topics", "/metrics", "/api/complete"):
            assert "songs" not in send_request(base_url, path).text.replace(store.location, "")
        assert send_request(base_url, "/topic", name="musician:songs").status_code == 404


def test_unredacted_stored_sample_is_redacted_on_display(base_url):
    text = send_request(base_url, "/page", topic="musician:songs", number=1).text
    assert "Skyfall" in text
    assert "Signed in" not in text
    assert "EXAMPLETOKEN" not in text
