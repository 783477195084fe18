"""The cluster's commands and Python API when nothing breaks, or the user errs."""

import json
import os
import re
import ssl
import subprocess
import sys
import time
from pathlib import Path

import pytest

import struclick
from benchmarks.local_cluster import kill_process, spawn_process, wait_until
from struclick.runners import retention
from struclick.runners.cluster.broker import create_celery_app, get_queue_name
from struclick.runners.cluster.log_context import quote_log_value
from struclick.runners.cluster.settings import ClusterSettings
from struclick_shared.pipeline.task import STAGES
from struclick_shared.storage.store import Store
from tests.support.commands import read_export
from tests.support.published import MUSIC, ROOT


def test_wait_names_the_stage_with_no_worker_and_status_and_logs_follow_the_run(start_cluster, expected_export):
    driver = start_cluster(stages=["summarizer", "authority", "merger"])
    with driver.start_command("enqueue", *driver.example_arguments, "--wait") as client:
        run = client.stdout.readline().strip()
        assert "the extractor stage has no worker" in client.stderr.readline()
        message = json.loads(wait_until(lambda: driver.cluster.redis.client.lindex(get_queue_name("extractor"), 0)))
        assert message["content-type"] == "application/json"
        assert {pattern.state for pattern in driver.get_status(run).patterns} == {"queued"}
        driver.run_command("worker", "extractor", "--check", fails=True)
        [extractor] = driver.cluster.add_workers("extractor")
        assert "band:songs" in client.communicate(timeout=120)[0]
        assert client.returncode == 0
    assert driver.read_export() == expected_export

    status = json.loads(driver.run_command("status", "--json").stdout)
    assert status["workers"] == dict.fromkeys(STAGES, 1)
    [record] = status["runs"]
    assert (record["run"], record["state"]) == (run, "done")
    assert {"band:albums", "band:songs"} <= {
        topic["name"] for topic in record["topics"] if topic["state"] == "published"
    }
    assert record["patterns"]
    for pattern in record["patterns"]:
        assert pattern["state"] == "done"
        assert ".example/" in pattern["name"]
        line = f'run={run} topic="" pattern="{pattern["id"]}" .* "{re.escape(pattern["name"])}"'
        assert re.search(line, extractor.log.read_text())
    assert f'run={run} topic="band:songs"' in driver.cluster.workers[2].log.read_text()


def test_run_from_examples_gives_the_same_export_as_a_local_run(start_cluster, tmp_path):
    inputs = {"examples": MUSIC / "examples" / "band.csv", "pages": MUSIC / "pages.warc.gz"}
    driver = start_cluster()
    run = struclick.enqueue(**driver.connection_options, **inputs)
    struclick.run(**inputs, store=tmp_path / "local", workers=1)
    assert [topic.outcome for topic in driver.wait_for_run(run).topics] == ["published"] * 3
    assert driver.read_export() == read_export(tmp_path / "local")


def test_cancel_stops_the_work_and_retry_resumes_it(start_cluster, expected_export):
    driver = start_cluster()
    driver.faults.inject_fault("hold", stage="extractor")
    run = driver.enqueue_run()
    extractor = driver.get_worker(driver.wait_for_attempt(fault="hold"))
    driver.run_command("cancel", run)
    with pytest.raises(struclick.StruclickError, match="was cancelled"):
        driver.wait_for_run(run)
    wait_until(lambda: "dropped" in extractor.log.read_text())
    assert {part.state for part in driver.get_status(run).topics + driver.get_status(run).patterns} == {"cancelled"}
    assert not driver.faults.list_attempts(stage="authority")

    driver.faults.clear_faults()
    struclick.retry(run, **driver.connection_options)
    assert driver.wait_for_run(run).ok
    assert driver.read_export() == expected_export


def test_the_producer_script_a_refresh_and_the_clean_up(start_cluster, expected_export):
    driver = start_cluster()
    store = Store(driver.cluster.store)
    script = [sys.executable, ROOT / "scripts/enqueue_topics.py", MUSIC, "band:songs"]
    output = subprocess.run(script, env=driver.cluster.environment, capture_output=True, text=True, check=True).stdout
    assert "band:songs: published" in output
    songs = b"".join(
        line for line in expected_export.splitlines(keepends=True) if json.loads(line)["intent"] == "songs"
    )
    assert driver.read_export() == songs

    [oldest] = store.list_names("runs")
    wait_until(lambda: store.exists(f"runs/{oldest}/{retention.ENDED}"))
    os.utime(store.get_local_path(f"runs/{oldest}/{retention.ENDED}"), (time.time() - 3600,) * 2)
    for _ in range(retention.MAX_ENDED_RUNS - 1):
        assert driver.wait_for_run(driver.enqueue_run(topics="band:albums")).ok
    assert driver.read_export() == expected_export
    refresh = struclick.enqueue(
        **driver.connection_options, pages=MUSIC / "pages.warc.gz", topics="band:albums", refresh=True
    )
    assert [topic.outcome for topic in driver.wait_for_run(refresh).topics] == ["published"]
    wait_until(lambda: oldest not in store.list_names("runs"))
    assert driver.read_export().endswith(songs)
    assert driver.get_status(oldest).state == "done"
    with pytest.raises(struclick.StruclickError, match="cleaned up"):
        struclick.retry(oldest, **driver.connection_options)


def test_a_worker_on_another_store_says_so(start_cluster, tmp_path):
    driver = start_cluster(stages=[])
    driver.cluster.add_workers("summarizer", STRUCLICK_STORE=str(tmp_path / "elsewhere"))
    run = driver.enqueue_run()
    with pytest.raises(struclick.StruclickError, match=r"is not in .*elsewhere, the store of a summarizer worker"):
        driver.wait_for_run(run)
    assert driver.get_status(run).state == "failed"


def test_bad_inputs_and_an_absent_redis_queue_nothing(start_cluster, tmp_path):
    driver = start_cluster(stages=[])
    (tmp_path / "wrong.csv").write_text("a,b\n1,2\n")
    for bad_input in ({"trails": tmp_path / "wrong.csv"}, {"pages": tmp_path / "wrong.warc"}):
        with pytest.raises(struclick.InputError, match="wrong"):
            driver.enqueue_run(**bad_input)
    assert "no run nonsense" in driver.run_command("cancel", "nonsense", fails=True).stderr
    assert driver.cluster.redis.client.keys() == []

    driver.cluster.redis.kill()
    driver.cluster.environment["STRUCLICK_BROKER_URL"] = driver.cluster.redis.url.replace("//", "//:hunter2@")
    error = driver.run_command("enqueue", *driver.example_arguments, fails=True).stderr
    assert error.startswith("struclick: Redis at 127.0.0.1")
    assert "hunter2" not in error
    assert not Path(driver.cluster.store).exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LEASE_SECONDS", "0"),
        ("LEASE_SECONDS", "a minute"),
        ("TASK_SECONDS", "nan"),
        ("BROKER_URL", "amqp://127.0.0.1"),
        ("BROKER_URL", "redis://127.0.0.1/0?pasword=hunter2"),
        ("BROKER_URL", "redis://:hunter2/x@127.0.0.1"),
    ],
    ids=["zero lease", "text lease", "nan timeout", "other scheme", "unknown option", "unencoded password"],
)
def test_a_bad_setting_is_named_and_never_quoted(monkeypatch, name, value):
    monkeypatch.setenv(f"STRUCLICK_{name}", value)
    with pytest.raises(struclick.StruclickError, match=f"^STRUCLICK_{name}: ") as raised:
        ClusterSettings.read()
    assert "hunter2" not in str(raised.value)


def test_another_programs_celery_variables_have_no_effect(start_cluster, expected_export):
    urls = dict.fromkeys(["CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"], "memory://")
    names = ["CELERY_RESULT_BACKEND", "CELERY_CONFIG_MODULE", "CELERY_LOADER", "CELERY_BENCH_EVERY"]
    # With this lease, the sweeper resends no message within the test's timeout.
    driver = start_cluster(urls | dict.fromkeys(names, "absent_module") | {"STRUCLICK_LEASE_SECONDS": "6000"})
    driver.run_command("enqueue", *driver.example_arguments, "--wait")
    assert driver.read_export() == expected_export


def test_a_threaded_program_can_be_a_worker(start_cluster):
    driver = start_cluster(stages=[])
    script = "import threading as t, struclick; t.Thread(target=t.Event().wait, daemon=True).start(); "
    command = [sys.executable, "-c", script + "struclick.work('merger')"]
    process = spawn_process(command, driver.cluster.directory / "merger.log", env=driver.cluster.environment)
    try:
        wait_until(driver.cluster.ledger.list_workers)
        process.terminate()
        assert process.wait(60) == 0
        assert driver.cluster.ledger.list_workers() == []
    finally:
        kill_process(process)


def test_a_worker_with_an_unusable_store_exits_with_the_cause(start_cluster):
    assert (
        "gs://store"
        in start_cluster(stages=[]).run_command("worker", "merger", "--store=gs://store", fails=True).stderr
    )


def test_celery_checks_certificates():
    connection = create_celery_app(ClusterSettings(broker_url="rediss://127.0.0.1:1/0")).connection_for_read()
    assert (connection.port, connection.ssl) == (1, {"ssl_cert_reqs": ssl.CERT_REQUIRED})


def test_a_topic_cannot_forge_a_line_of_the_log():
    assert quote_log_value('é" run=x') == r'"é\" run=x"'
    assert quote_log_value("a\n\x1b[2J\u2028").isprintable()


def test_enqueue_checks_the_truth_and_status_finds_the_cluster_from_the_store(start_cluster, tmp_path, monkeypatch):
    driver = start_cluster()
    monkeypatch.delenv("STRUCLICK_BROKER_URL", raising=False)
    monkeypatch.setattr(ClusterSettings, "read", lambda _: ClusterSettings(broker_url=driver.cluster.redis.url))
    assert struclick.status(store=driver.cluster.store).workers == dict.fromkeys(STAGES, 1)
    (truth := tmp_path / "band.csv").write_text("name,albums\nVelvet Harbor,Other\n")
    options = ["--truth", truth, "--min-f1", 0.5, "--wait", "--json"]
    report = json.loads(driver.run_command("enqueue", *driver.example_arguments, *options, fails=True).stdout)
    assert {topic["intent"]: topic["outcome"] for topic in report["topics"]} == {"albums": "held", "songs": "published"}
    status = struclick.status(store=driver.cluster.store)
    assert (status.runs[0].run, status.workers["merger"], len(status.topics)) == (report["run"], 1, 1)
