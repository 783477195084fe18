"""After each fault, real workers on a real Redis export what `struclick run` does, byte for byte."""

import os
import re
import signal
import time

import pytest
from celery import Celery

import struclick
from benchmarks.local_cluster import kill_process, wait_until
from struclick.runners.cluster.broker import get_queue_name
from struclick_shared.pipeline.task import STAGES
from tests.app.runners.cluster.driver import LEASE_SECONDS
from tests.app.runners.cluster.faulty_worker import send_twice


@pytest.mark.parametrize("stage", STAGES)
def test_a_killed_workers_task_is_reassigned_within_two_leases(start_cluster, expected_export, stage):
    lease = 3
    driver = start_cluster({"STRUCLICK_LEASE_SECONDS": str(lease)}, stages=[*STAGES, stage])
    driver.faults.inject_fault("hold unreported", stage=stage, once=True)
    run = driver.enqueue_run()
    interrupted = driver.wait_for_attempt(fault="hold unreported")
    kill_process(driver.get_worker(interrupted).process)
    killed = time.time()

    assert driver.wait_for_run(run).ok
    assert driver.wait_for_attempt(2, id=interrupted["id"])["time"] - killed < 2 * lease
    assert driver.find_repeated_task_ids() == {interrupted["id"]}
    assert driver.read_export() == expected_export


def test_redis_killed_for_longer_than_a_lease_costs_no_work(start_cluster, expected_export):
    driver = start_cluster(extractors=2)
    driver.faults.inject_fault("hold", stage="extractor")
    run = driver.enqueue_run()
    driver.wait_for_attempt(2, fault="hold")
    driver.cluster.redis.kill()
    driver.faults.clear_faults()  # The two tasks end while Redis is down.
    updates = []
    with pytest.raises(TimeoutError):
        struclick.wait(run, **driver.connection_options, timeout=1.5 * LEASE_SECONDS, progress=updates.append)
    driver.cluster.redis.start()

    assert driver.wait_for_run(run).ok
    assert f"Redis at 127.0.0.1:{driver.cluster.redis.port}" in updates[-1].outage
    assert driver.find_repeated_task_ids() == set()
    assert driver.read_export() == expected_export


def test_messages_that_come_twice_are_executed_once(start_cluster, expected_export, monkeypatch):
    driver = start_cluster({"SEND_TWICE": "1"}, extractors=2)
    monkeypatch.setattr(Celery, "send_task", send_twice)
    assert driver.wait_for_run(driver.enqueue_run()).ok
    assert driver.cluster.redis.client.info("commandstats")["cmdstat_lpush"]["calls"] >= 2 * len(
        driver.faults.list_attempts()
    )
    assert driver.find_repeated_task_ids() == set()
    assert driver.read_export() == expected_export


def test_lost_messages_are_sent_again(start_cluster, expected_export):
    driver = start_cluster(stages=["summarizer", "authority", "merger"])
    run = driver.enqueue_run()
    wait_until(lambda: driver.cluster.redis.client.delete(get_queue_name("extractor")))
    driver.cluster.add_workers("extractor")
    assert driver.wait_for_run(run).ok
    assert driver.read_export() == expected_export


def test_a_worker_that_holds_much_memory_restarts_between_tasks(start_cluster, expected_export):
    driver = start_cluster(stages=STAGES[:3])
    driver.cluster.add_workers("merger", NO_IDLE_MEMORY="1")
    assert driver.wait_for_run(driver.enqueue_run()).ok
    processes = [attempt["pid"] for attempt in driver.faults.list_attempts(stage="merger")]
    assert len(set(processes)) == len(processes) > 1
    assert driver.read_export() == expected_export


def test_a_task_that_keeps_the_gil_for_many_leases_is_executed_once(start_cluster, expected_export):
    driver = start_cluster(extractors=2)
    driver.faults.inject_fault("keep the GIL", stage="extractor", once=True)
    assert driver.wait_for_run(driver.enqueue_run()).ok
    assert driver.faults.list_attempts(fault="keep the GIL")
    assert driver.find_repeated_task_ids() == set()
    assert driver.read_export() == expected_export


def test_extractors_are_added_and_stopped_during_a_run(start_cluster, expected_export):
    # No lease expires in this test, so the run ends only if the stopped workers finish or release their tasks.
    driver = start_cluster({"STRUCLICK_LEASE_SECONDS": "600", "STRUCLICK_STOP_SECONDS": "0.2", "SMALL_SHARDS": "1"})
    driver.faults.inject_fault("hold", step="shard")
    run = driver.enqueue_run()
    released = driver.wait_for_attempt(fault="hold")
    [long_grace_worker] = driver.cluster.add_workers("extractor", STRUCLICK_STOP_SECONDS="600")
    driver.wait_for_attempt(worker=long_grace_worker.process.pid)
    short_grace_worker = driver.get_worker(released)
    long_grace_worker.process.terminate()
    short_grace_worker.process.terminate()
    assert short_grace_worker.process.wait(60) == 0
    driver.faults.clear_faults()
    assert long_grace_worker.process.wait(60) == 0
    assert struclick.status(**driver.connection_options).workers["extractor"] == 0
    driver.cluster.add_workers("extractor", "extractor")

    assert driver.wait_for_run(run).ok
    assert driver.faults.list_attempts(shard=1)
    assert driver.find_repeated_task_ids() == {released["id"]}
    assert driver.read_export() == expected_export


def test_of_two_runs_at_once_the_later_wins_though_it_ends_first(start_cluster, expected_export):
    driver = start_cluster(stages=[*STAGES, "summarizer"])
    driver.faults.inject_fault("hold", stage="summarizer", once=True)
    earlier_run = driver.enqueue_run(listed_only=True, force=True)
    driver.wait_for_attempt(fault="hold")
    assert driver.wait_for_run(driver.enqueue_run()).ok
    driver.faults.clear_faults()
    report = driver.wait_for_run(earlier_run)

    assert not report.failures
    assert sum(topic.funnel.entities for topic in report.topics) < expected_export.count(b"\n")
    assert driver.read_export() == expected_export


def test_a_frozen_worker_that_wakes_drops_the_task_that_another_has_done(start_cluster, expected_export):
    driver = start_cluster(stages=[*STAGES, "merger"])
    driver.faults.inject_fault("hold", stage="merger", once=True)
    run = driver.enqueue_run()
    frozen = driver.get_worker(driver.wait_for_attempt(fault="hold"))
    os.kill(frozen.process.pid, signal.SIGSTOP)
    assert driver.wait_for_run(run).ok
    os.kill(frozen.process.pid, signal.SIGCONT)
    wait_until(lambda: "dropped" in frozen.log.read_text())
    assert driver.read_export() == expected_export


def test_a_hung_task_is_stopped_at_the_time_limit(start_cluster, expected_export):
    driver = start_cluster(stages=["summarizer", "extractor", "merger"])
    [authority] = driver.cluster.add_workers("authority", STRUCLICK_TASK_SECONDS="3")
    driver.faults.inject_fault("hold", stage="authority", once=True)
    assert driver.wait_for_run(driver.enqueue_run()).ok
    assert "it exceeded the time limit of 3 s" in authority.log.read_text()
    assert driver.read_export() == expected_export


def test_a_pattern_that_kills_its_worker_fails_after_three_attempts_and_can_be_retried(start_cluster, expected_export):
    driver = start_cluster()
    first = driver.enqueue_run()
    assert driver.wait_for_run(first).ok
    crashing_pattern = driver.get_status(first).patterns[0]
    driver.faults.inject_fault("die", pattern=crashing_pattern.id, step="compare")
    run = driver.enqueue_run()
    report = driver.wait_for_run(run)

    assert not report.ok
    assert len(driver.faults.list_attempts(fault="die")) == 3
    assert {topic.outcome for topic in report.topics} == {"incomplete"}
    [failed] = [pattern for pattern in driver.get_status(run).patterns if pattern.state == "failed"]
    assert (failed.name, driver.get_status(run).state) == (crashing_pattern.name, "incomplete")
    assert failed.reason == "its process was killed, possibly by the out-of-memory killer (3 attempts)"
    assert failed.reason in driver.run_command("status").stdout
    assert driver.read_export() == expected_export

    driver.faults.clear_faults()
    driver.run_command("retry", run, "--wait")
    assert driver.get_status(run).state == "done"
    repeated_steps = {task.split("/")[1] for task in driver.find_repeated_task_ids() if task.startswith("summarizer/")}
    assert repeated_steps == {"pool"}
    assert driver.read_export() == expected_export


def test_a_retry_completes_what_was_published_incomplete(start_cluster, expected_export):
    driver = start_cluster()
    driver.faults.inject_fault("refuse", stage="extractor", once=True)
    result = driver.run_command("enqueue", *driver.example_arguments, "--wait", fails=True)
    assert "the test refuses this task" in result.stderr
    assert driver.find_repeated_task_ids() == set()
    assert driver.read_export() not in (b"", expected_export)

    struclick.retry(run := result.stdout.split()[0], **driver.connection_options)
    assert driver.wait_for_run(run).ok
    assert driver.read_export() == expected_export


def test_earlier_answers_survive_a_full_disk(start_cluster, expected_export):
    driver = start_cluster()
    assert driver.wait_for_run(driver.enqueue_run()).ok
    for stage in ("merger", "summarizer"):
        driver.faults.inject_fault("full disk", stage=stage)
        result = driver.run_command(
            "enqueue", *driver.example_arguments, "--listed-only", "--force", "--wait", fails=True
        )
        assert re.search("File too large|disk I/O error", result.stderr)
        assert driver.read_export() == expected_export
    assert not list((driver.cluster.directory / "store").rglob("*.part*"))


def test_when_redis_loses_its_data_the_run_is_lost_and_enqueuing_again_finishes_it(start_cluster, expected_export):
    driver = start_cluster()
    driver.faults.inject_fault("hold", stage="extractor", once=True)
    with driver.start_command("enqueue", *driver.example_arguments, "--wait") as client:
        run = client.stdout.readline().strip()
        driver.wait_for_attempt(fault="hold")
        driver.cluster.redis.kill()
        driver.cluster.redis.delete_data()
        driver.cluster.redis.start()
        assert f"run {run} was lost" in client.communicate(timeout=120)[1]
        assert client.returncode == 1

    assert f"run {run}: lost" in driver.run_command("status").stdout
    assert driver.wait_for_run(driver.enqueue_run()).ok
    assert driver.read_export() == expected_export
