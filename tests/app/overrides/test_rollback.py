import pytest

import struclick
from struclick import StruclickError
from struclick_shared.publications import open_active_publications
from tests.support.published import get_item_names, make_row, publish_rows


def test_rollback_applies_until_a_newer_run_publishes(store):
    def get_added_albums():
        return get_item_names(struclick.ask("Adele albums", store=store))[2:]

    def publish_run(run):
        return publish_rows(store, [make_row("Adele", ["19", "21", *"abcdefgh", run])], "musician:albums", run)

    with pytest.raises(StruclickError, match="no earlier"):
        struclick.rollback("musician:albums", store=store)
    publish_run("r2"), publish_run("r3")
    assert struclick.rollback("musician:albums", store=store).run == "r2"
    publish_run("r3")
    assert publish_rows(store, [], "musician:albums", "r4").outcome == "held"
    assert get_added_albums()[-1] == "r2"
    struclick.rollback("musician:albums", store=store)
    assert get_added_albums() == []
    assert struclick.rollback("musician:albums", undo=True, store=store).run == "r2"
    publish_run("r5")
    assert get_added_albums()[-1] == "r5"
    assert struclick.rollback("musician:albums", store=store).run == "r2"
    assert open_active_publications(store)["musician:songs"].report.run == "r1"
