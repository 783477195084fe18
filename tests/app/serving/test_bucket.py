import requests

import struclick
from benchmarks.local_cluster import wait_until
from struclick_shared.storage.store import Store
from tests.support.published import get_item_names, make_row, publish_rows, start_server


def test_publishing_serving_and_corrections_work_in_a_bucket(bucket):
    def get_served_names():
        answer = requests.get(f"{base_url}/api/answer", params={"q": "Adele songs"}, timeout=30).json()
        return [item["name"] for item in answer["items"]]

    store = Store(bucket)
    publish_rows(store, [make_row("Adele", ["One", "Two"])])
    with start_server(store, "--api-only") as base_url:
        assert publish_rows(store, [make_row("Adele", ["One"])], run="r2").outcome == "held"
        assert get_served_names() == ["One", "Two"]
        publish_rows(store, [make_row("Adele", ["One", "Two", "Three"])], run="r3")
        wait_until(lambda: get_served_names() == ["One", "Two", "Three"])
        struclick.rollback("musician:songs", store=bucket)
        struclick.block("Adele", item="One", store=bucket)
        wait_until(lambda: get_served_names() == ["Two"])
    assert get_item_names(struclick.ask("Adele songs", store=bucket)) == ["Two"]
