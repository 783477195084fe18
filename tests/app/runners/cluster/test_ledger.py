"""The ledger's rules, on a real Redis and with no workers."""

import random

import pytest

from benchmarks.local_cluster import wait_until
from struclick.runners.cluster.broker import TaskQueues, get_queue_name
from struclick.runners.cluster.ledger import Ledger, TaskClaim
from struclick.runners.cluster.settings import ClusterSettings
from struclick.runners.cluster.sweeper import Sweeper
from struclick.runners.cluster.task_records import make_cleanup_task, make_task_records
from struclick.runners.local.task_graph import TaskGraph
from struclick_shared.errors import StruclickError
from struclick_shared.pipeline.task import STAGES, Step, Task

RUN = "r1"
CLEANUP_ID = make_cleanup_task(RUN).id


def make_task(name, *after, stage="extractor", **fields):
    step, category = (name, "") if name in Step else (Step.EXTRACT_SHARD, name)
    return Task(
        run=RUN, stage=stage, step=step, category=category, after=tuple(dependency.id for dependency in after), **fields
    )


FIRST_TASK = make_task("start", stage="summarizer")


@pytest.fixture
def settings(redis_server):
    return ClusterSettings(broker_url=redis_server.url, lease_seconds=1)


@pytest.fixture
def ledger(settings):
    ledger = Ledger(settings)
    ledger.submit_run(FIRST_TASK, "somewhere")
    return ledger


def claim_task(ledger, task, owner="a"):
    claim = TaskClaim(RUN, task.id, owner)
    assert ledger.claim_task(claim).task == task
    return claim


def finish_task(ledger, task, *children):
    """Claim and finish a task, and return the ids of those that this makes due."""
    return [
        message.task for message in ledger.finish_task(claim_task(ledger, task), make_task_records(children, task.id))
    ]


def get_record(ledger, task):
    return next(record for record in ledger.read_tasks(RUN) if record.id == task.id)


def test_a_task_waits_for_all_descendants_of_its_dependencies(ledger):
    learn, shard = make_task("learn"), make_task("shard")
    rank = make_task("rank", learn, stage="authority", topic='é "x": y/z')
    assert finish_task(ledger, FIRST_TASK, learn, rank) == [learn.id]
    assert ledger.claim_task(TaskClaim(RUN, rank.id, "a")) is None
    assert finish_task(ledger, learn, shard) == [shard.id]
    assert finish_task(ledger, shard) == [rank.id]
    assert finish_task(ledger, rank) == [CLEANUP_ID]
    assert ledger.read_run(RUN).ok


def test_one_owner_holds_a_task_and_may_ask_again(ledger):
    claim = claim_task(ledger, FIRST_TASK)
    other_claim = claim._replace(owner="b")
    assert ledger.claim_task(other_claim) is None
    assert not ledger.renew_lease(other_claim)
    assert (
        ledger.finish_task(other_claim, [])
        == ledger.fail_task(other_claim, "no", final=True)
        == ledger.release_task(other_claim)
        == []
    )
    assert ledger.claim_task(claim).attempts == 1


def test_the_report_of_an_owner_whose_lease_expired_is_ignored(ledger):
    late = claim_task(ledger, FIRST_TASK)
    wait_until(lambda: ledger.expire_leases() or get_record(ledger, FIRST_TASK).state == "due")
    claim_task(ledger, FIRST_TASK, "b")
    assert ledger.finish_task(late, []) == []
    assert get_record(ledger, FIRST_TASK).state == "running"


def test_three_attempts_fail_a_task_and_releasing_is_no_attempt(ledger):
    learn = make_task("learn")
    rank = make_task("rank", learn, stage="authority")
    finish_task(ledger, FIRST_TASK, learn, rank)
    for _ in range(5):
        assert [message.task for message in ledger.release_task(claim_task(ledger, learn))] == [learn.id]
    assert (
        ledger.fail_task(claim_task(ledger, learn), "one") == ledger.fail_task(claim_task(ledger, learn), "two") == []
    )
    assert [message.task for message in ledger.fail_task(claim_task(ledger, learn), "caf\udce9")] == [rank.id]
    assert get_record(ledger, learn).error == r"caf\udce9 (3 attempts)"


def test_a_task_that_takes_its_whole_worker_down_three_times_fails_and_the_run_ends(ledger, settings):
    learn = make_task("learn")
    finish_task(ledger, FIRST_TASK, learn)
    expired_ledger = Ledger(settings.model_copy(update={"lease_seconds": -1}))
    for owner in "abc":
        claim_task(expired_ledger, learn, owner)
        ledger.expire_leases()
    assert get_record(ledger, learn).error == "its worker stopped renewing the lease (3 attempts)"
    assert (ledger.read_run(RUN).state, ledger.read_run(RUN).ok) == ("ended", False)


def test_a_failed_summarizer_task_ends_the_run(ledger):
    index, trails = make_task("index", stage="summarizer"), make_task("trails", stage="summarizer")
    finish_task(ledger, FIRST_TASK, index, trails)
    other = claim_task(ledger, trails, "b")
    ledger.fail_task(claim_task(ledger, index), "no pages", final=True)
    assert ledger.read_run(RUN)[:2] == ("failed", "no pages")
    assert not ledger.renew_lease(other)


def test_a_task_that_already_exists_fails_its_parent(ledger):
    one, two = make_task("one"), make_task("two")
    finish_task(ledger, FIRST_TASK, one, two)
    finish_task(ledger, one, two)
    assert (get_record(ledger, one).state, get_record(ledger, two).parent) == ("failed", FIRST_TASK.id)


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([make_task("a"), make_task("a")], "duplicate child"),
        ([make_task("a", make_task("b"))], "unknown task"),
        ([make_task("a", make_task("b")), make_task("b", make_task("a"))], "dependency cycle"),
    ],
    ids=["duplicate", "unknown dependency", "cycle"],
)
def test_tasks_that_could_never_end_are_refused(tasks, message):
    with pytest.raises(StruclickError, match=message):
        make_task_records(tasks)


def test_only_an_ended_run_with_failures_can_be_retried(ledger):
    with pytest.raises(StruclickError, match="still in progress"):
        ledger.reopen_run(RUN)
    finish_task(ledger, FIRST_TASK)
    with pytest.raises(StruclickError, match="no failed task"):
        ledger.reopen_run(RUN)
    with pytest.raises(StruclickError, match="not in progress"):
        ledger.cancel_run(RUN)


def test_the_sweeper_replaces_a_lost_message_but_does_not_multiply_a_backlog(ledger, settings, redis_server):
    queues, queue = TaskQueues(settings), get_queue_name("summarizer")
    for _ in range(3):
        queues.resend_missing_messages(wait_until(lambda: ledger.take_overdue_messages(0)), ledger)
        assert redis_server.client.llen(queue) == 1
    assert ledger.take_overdue_messages(60) == []


def test_after_an_outage_the_sweeper_leaves_a_lease_for_renewing(ledger, settings, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("struclick.runners.cluster.sweeper.monotonic", lambda: now[0])
    sweeper = Sweeper(ledger, TaskQueues(settings), lease_seconds=60)
    Ledger(settings.model_copy(update={"lease_seconds": -1})).claim_task(TaskClaim(RUN, FIRST_TASK.id, "a"))
    states = []
    for now[0] in (500, 520, 540, 560):
        sweeper.sweep()
        states.append(get_record(ledger, FIRST_TASK).state)
    assert states == ["running", "running", "running", "due"]


@pytest.mark.parametrize("limits", [{"seconds": 0}, {"max_count": 0}], ids=["by age", "by count"])
def test_deleting_old_runs_leaves_nothing_of_an_ended_run_and_spares_a_running_one(ledger, redis_server, limits):
    before = set(redis_server.client.keys())
    ledger.submit_run(FIRST_TASK.model_copy(update={"run": "r0"}), "somewhere")
    ledger.cancel_run("r0")
    ledger.delete_old_runs()
    assert ledger.list_runs() == ["r0", RUN]
    ledger.delete_old_runs(**limits)
    assert set(redis_server.client.keys()) == before
    assert [message.run for message in ledger.take_overdue_messages(0)] == [RUN]


class RandomTaskTree:
    """A random graph of tasks, with the rules of `Task` implemented naively."""

    def __init__(self, rng):
        self.children, self.parent, self.tasks = {}, {}, {FIRST_TASK.id: FIRST_TASK}
        self._add_children(rng, FIRST_TASK, depth=0)

    def _add_children(self, rng, parent, depth):
        children = self.children[parent.id] = []
        for index in range(rng.randint(depth == 0, 4) if depth < 3 else 0):
            after = [dependency for dependency in children if rng.random() < 0.4]
            children.append(child := make_task(f"{parent.category}.{index}", *after, stage=rng.choice(STAGES)))
            self.tasks[child.id], self.parent[child.id] = child, parent.id
            self._add_children(rng, child, depth + 1)

    def get_subtree_ids(self, name):
        return {name}.union(*(self.get_subtree_ids(child.id) for child in self.children[name]))

    def get_predecessor_ids(self, name):
        """All the tasks whose files this one may read."""
        awaited = [
            task_id
            for dependency in self.tasks[name].after
            for task_id in self.get_subtree_ids(dependency) | self.get_predecessor_ids(dependency)
        ]
        parent = self.parent.get(name)
        return {*awaited, *({parent} | self.get_predecessor_ids(parent) if parent else ())}


@pytest.mark.parametrize("seed", range(30), ids="seed {}".format)
def test_any_faults_and_retries_end_with_each_task_done_after_all_before_it(ledger, seed):
    rng = random.Random(seed)
    tree, order, inbox = RandomTaskTree(rng), [], ledger.take_overdue_messages(0)
    for faults in (0.15, 0.15, 0):
        while ledger.read_run(RUN).state == "running":
            inbox = inbox or ledger.take_overdue_messages(0)
            assert inbox, "the run is stuck"
            message = inbox[rng.randrange(len(inbox))]
            if rng.random() < 0.8:  # Otherwise it is delivered twice.
                inbox.remove(message)
            claim = TaskClaim(RUN, message.task, "a")
            if rng.random() < 0.1 or not ledger.claim_task(claim):
                continue
            if rng.random() < faults / 10:
                ledger.cancel_run(RUN)
            elif rng.random() < faults:
                inbox += ledger.fail_task(claim, "broken", final=rng.random() < 0.5)
            else:
                order.append(claim.task)
                inbox += ledger.finish_task(claim, make_task_records(tree.children[claim.task], claim.task))
        if ledger.read_run(RUN).ok:
            break
        inbox = ledger.reopen_run(RUN)

    last = {name: position for position, name in enumerate(order)}
    assert last.keys() == tree.tasks.keys()
    assert all(last[dependency] < last[name] for name in last for dependency in tree.get_predecessor_ids(name))
    assert {state for _, state in ledger.read_run(RUN).counts} == {"done"}
    assert sum(ledger.read_run(RUN).counts.values()) == len(tree.tasks)


@pytest.mark.parametrize("seed", range(15), ids="seed {}".format)
def test_the_ledger_and_the_local_task_graph_make_the_same_tasks_due(ledger, seed):
    rng = random.Random(seed)
    tree, graph, due_ids = RandomTaskTree(rng), TaskGraph([FIRST_TASK]), {FIRST_TASK.id}
    while graph.due:
        assert {due.id for due in graph.due} == due_ids
        graph.due.remove(current := rng.choice(graph.due))
        if current.stage != "summarizer" and rng.random() < 0.2:
            graph.finish_task(current, [])
            due_ids.update(
                message.task for message in ledger.fail_task(claim_task(ledger, current), "broken", final=True)
            )
        else:
            graph.finish_task(current, tree.children[current.id])
            due_ids.update(finish_task(ledger, current, *tree.children[current.id]))
        due_ids.remove(current.id)
    assert due_ids == {CLEANUP_ID}
    assert graph.executed_count == graph.task_count == sum(ledger.read_run(RUN).counts.values())


def test_a_retry_leaves_alone_what_came_before_or_beside_the_failure(ledger):
    good, bad = make_task("good"), make_task("bad")
    after_good, after_bad = make_task("x", good), make_task("y", bad, good)
    finish_task(ledger, FIRST_TASK, good, bad, after_good, after_bad)
    ledger.fail_task(claim_task(ledger, bad), "broken", final=True)
    for result in (good, after_good, after_bad):
        finish_task(ledger, result)
    assert [message.task for message in ledger.reopen_run(RUN)] == [bad.id]
    assert finish_task(ledger, bad) == [after_bad.id]
    assert finish_task(ledger, after_bad) == [CLEANUP_ID]
