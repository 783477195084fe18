import io

import pytest

import struclick
from struclick import NoAnswer, StruclickError
from tests.support.published import make_row, publish_rows


def test_withdrawn_topic_is_hidden_until_undone(store):
    reader = struclick.Reader(store)
    assert struclick.withdraw("Musician:Album", store=store).topic == "musician:albums"
    struclick.withdraw("musician:albums", store=store)
    publish_rows(store, [make_row("Adele", ["19", "21", "25"])], "musician:album", "r2")
    with pytest.raises(NoAnswer) as miss_info:
        reader.ask("Adele albums")
    struclick.export(file := io.BytesIO(), store=store)
    outputs = [file.getvalue(), reader.complete("adele"), miss_info.value.miss.suggestions]
    assert "album" not in str([*outputs, struclick.wrappers(dropped=True, store=store)])
    with pytest.raises(StruclickError, match="is withdrawn"):
        struclick.export(io.BytesIO(), topics=["musician:albums"], store=store)
    assert len(struclick.corrections(store=store).withdrawn) == 1
    struclick.withdraw("musician:album", undo=True, store=store)
    assert reader.ask("Adele albums").entity == "Adele"


def test_topic_without_answers_can_be_withdrawn(store):
    publish_rows(store, [], "musician:coupons")
    struclick.withdraw("musician:coupons", store=store)
    assert struclick.corrections(store=store).is_withdrawn("Musician:coupon")
    assert "coupons" not in str(struclick.wrappers(dropped=True, store=store))


@pytest.mark.parametrize(("undo", "message"), [(False, "unknown topic"), (True, "is not withdrawn")])
def test_unknown_topic_is_refused(store, undo, message):
    with pytest.raises(StruclickError, match=message):
        struclick.withdraw("musician:coupons", undo=undo, store=store)
