import random
import tracemalloc
from copy import replace

import pytest

import struclick
from struclick_shared.errors import StruclickError
from struclick_shared.models.correction import Block, XPathCorrection
from struclick_shared.models.entity import Entity
from struclick_shared.models.item import Item
from struclick_shared.models.wrapper import WrapperDecision, WrapperReport
from struclick_shared.publications import SamplePage, open_active_publications
from struclick_shared.publications.versions import MAX_RETAINED_RUNS, read_history
from struclick_shared.storage.correction_files import add_corrections
from struclick_shared.storage.store import Store
from tests.support.published import make_report, make_row, publish_rows

TOPIC = "musician:songs"


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "odd ?#%41 name")


def make_rows(count, items=("One", "Two"), first=0):
    return [make_row(f"Artist {n}", items) for n in range(first, first + count)]


def get_active_run(store):
    return open_active_publications(store)[TOPIC].report.run


def test_a_publication_round_trips(store):
    rows = [make_row('Zoë "Z" O\'Neil; --', ["a\x00b", '{"name":"', ("夜", [0, 1])], aliases=["Z"]), *make_rows(1200)]
    listed = [Entity("musician", "Nobody", "Q1", ("No one",)), Entity("musician", "Artist 3")]
    sample = SamplePage(wrapper="w-tunes", url="https://tunes.example/", html="<p>é", clicked=("a#b",))
    report = publish_rows(store, rows, listed=listed, samples=[sample])
    publication = open_active_publications(store)[TOPIC]
    assert (report.outcome, report.funnel.entities, report.funnel.items, report.funnel.trails) == (
        "published",
        1201,
        2403,
        40,
    )
    assert (publication.report, publication.read_entities(), publication.get_sample(1)) == (report, listed, sample)
    assert list(publication.iter_rows()) == rows


def test_an_item_needs_no_url_and_keeps_its_fields(store):
    items = [Item("9.99", [], 0, [0], {"name": "line\none"}), Item("Flour", [], 0, [0])]
    assert publish_rows(store, [make_row("A")._replace(items=items)]).funnel.items == 2
    assert struclick.ask("A songs", store=store).items == items


def test_memory_does_not_grow_with_the_rows(store):
    def measure_peak(topic, count):
        tracemalloc.start()
        publish_rows(store, (make_row(f"Artist {n}") for n in range(count)), topic)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    assert measure_peak("a:small", 1500) * 1.5 > measure_peak("a:large", 6000)


@pytest.mark.parametrize(
    ("rows", "outcome", "difference"),
    [
        (make_rows(8), "published", ""),
        (make_rows(7), "held", "3 of 10 entities (such as Artist 7;"),
        (make_rows(30, first=5), "held", "5 of 10 entities"),
        (make_rows(10, ["One"]), "held", "0 of 10 entities and 10 of 20 items (such as Two of Artist 0;"),
        (make_rows(10, ["Three", "Four"]), "held", "20 of 20 items"),
        (make_rows(10, ["ONE", "two"]), "published", ""),
        ([row._replace(entity=f"The {row.entity}") for row in make_rows(10)], "published", ""),
        ([], "held", "10 of 10 entities"),
    ],
)
def test_losing_over_a_fifth_is_held_back(store, rows, outcome, difference):
    publish_rows(store, make_rows(10))
    report = publish_rows(store, rows, run="r2")
    assert report.outcome == outcome
    assert difference in report.reason
    assert get_active_run(store) == ("r1" if outcome == "held" else "r2")
    assert publish_rows(store, rows, run="r2") == report


@pytest.mark.parametrize(("count", "outcome"), [(1, "published"), (0, "empty")])
def test_force_publishes_a_loss(store, count, outcome):
    publish_rows(store, make_rows(10))
    assert publish_rows(store, make_rows(count), run="r2", force=True).outcome == outcome
    assert len(list(open_active_publications(store)[TOPIC].iter_rows())) == count


def test_blocked_and_rejected_items_are_not_losses(store):
    publish_rows(store, [*make_rows(3, ["One", ("Junk", [1]), "Advert"]), make_row("Spam")])
    rule = XPathCorrection(topic=TOPIC, site="lyrics.example", pattern="", xpath="//ul[@id='w-lyrics']//a")
    add_corrections(store, "rejected", [rule])
    add_corrections(store, "blocked", [Block(item="advert")])
    assert publish_rows(store, make_rows(3, ["One"]), run="r2").outcome == "held"
    add_corrections(store, "blocked", [Block(entity="Spam")])
    assert publish_rows(store, make_rows(3, ["One"]), run="r3").outcome == "published"


@pytest.mark.parametrize(("item_count", "outcome"), [(3, "published"), (0, "held")])
def test_a_pin_may_replace_a_list_if_it_finds_anything(store, item_count, outcome):
    publish_rows(store, make_rows(3, ["Wrong"]))
    wrapper = replace(make_report().wrappers[0].wrapper, id="mine")
    pinned = WrapperReport(wrapper=wrapper, decision=WrapperDecision(status="pinned", item_count=item_count))
    assert publish_rows(store, make_rows(3, ["Right"]), run="r2", wrappers=[pinned]).outcome == outcome


def test_a_reworded_intent_is_the_same_topic(store):
    publish_rows(store, make_rows(10))
    assert publish_rows(store, make_rows(2), "musician:song", "r2").outcome == "held"
    publish_rows(store, make_rows(10), "musician:song", "r3")
    assert list(open_active_publications(store)) == ["musician:song"]


def test_an_empty_topic_keeps_its_report_and_serves_nothing(store):
    report = publish_rows(store, [], reason="no click was a link")
    assert (report.outcome, report.reason, open_active_publications(store)) == ("empty", "no click was a link", {})
    assert read_history(store, TOPIC).get_unpublished_report().run == "r1"


def test_incomplete_answers_are_served_only_until_complete_ones_exist(store):
    assert publish_rows(store, make_rows(5), outcome="incomplete").outcome == "incomplete"
    assert open_active_publications(store)[TOPIC].report.outcome == "incomplete"
    publish_rows(store, make_rows(10))
    assert open_active_publications(store)[TOPIC].report.outcome == "published"
    later = publish_rows(store, make_rows(20), run="r2", outcome="incomplete", force=True)
    assert (later.outcome, get_active_run(store)) == ("incomplete", "r1")
    assert "still served" in later.reason


@pytest.mark.parametrize("seed", range(3))
def test_the_latest_run_wins_in_any_order_and_old_files_are_pruned(store, seed):
    runs = [f"r{n}" for n in range(8)] * 2
    random.Random(seed).shuffle(runs)
    publish_rows(store, make_rows(1), "musician:albums")
    for index, run in enumerate(runs):
        publish_rows(store, make_rows(2), run=run)
        assert get_active_run(store) == max(runs[: index + 1])
    assert len(read_history(store, TOPIC).versions) == MAX_RETAINED_RUNS
    assert list(open_active_publications(store)) == ["musician:albums", TOPIC]


def test_a_failure_while_writing_leaves_the_earlier_answers(store):
    def generate_failing_rows():
        yield from make_rows(600)
        raise MemoryError

    publish_rows(store, make_rows(3))
    with pytest.raises(MemoryError):
        publish_rows(store, generate_failing_rows(), run="r2")
    assert get_active_run(store) == "r1"
    assert len(store.list_modification_times("publications")) == 1


def test_a_damaged_file_is_named(store):
    publish_rows(store, make_rows(1))
    name = read_history(store, TOPIC).get_active_version().name
    store.write_bytes(name, b"not a database" * 100)
    with pytest.raises(StruclickError, match=name):
        open_active_publications(store)
