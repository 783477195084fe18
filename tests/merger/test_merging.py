import pytest

from struclick_merger.confidence import ConfidenceEstimator, count_shapes, find_rare_shapes
from struclick_merger.entity_identity import EntityIdentifier
from struclick_merger.entity_resolution import cluster_pages
from struclick_merger.extracted_lists import NamedPage, PageLists, SelectedWrapper, SourceList
from struclick_merger.item_ranking import merge_items, sort_by_relevance
from struclick_merger.normal_form import make_normal_form
from struclick_shared.models.entity import Entity
from struclick_shared.models.item import Item


def make_page(site, names, relevance=0.5, entity="Dune", key="1", pattern=None, **other_topics):
    """Return a page whose topic `cast` has `names`."""
    url, wrapper = f"https://{site}/{key}", SelectedWrapper(f"w-{pattern or site}", site, relevance, 0.9)
    items = {
        topic: [Item(name, [f"https://{site}/{name}"], 0, [0]) for name in topic_names]
        for topic, topic_names in {"cast": names, **other_topics}.items()
    }
    topics = {
        topic: PageLists(f"{site}/{key}", [SourceList(url, wrapper, items[topic])]) for topic in items if items[topic]
    }
    return NamedPage(pattern or site, f"{site}/{key}", url, entity, topics)


def merge_pages(pages, careful=True, clicks=None):
    return merge_items(sort_by_relevance([page.topics["cast"] for page in pages]), clicks or {}, careful)


def merge_names(pages, careful, clicks=None):
    return [item.name for item in merge_pages(pages, careful, clicks)]


def identify_entities(pages, listed=(), visit_counts=None, agreeing_topics=(), previous_ids=None):
    agreeing = {(topic, *pair) for topic in agreeing_topics for pair in ("ab", "ba")}
    identifier = EntityIdentifier({"dune": list(listed)}, visit_counts or {}, lambda *_: previous_ids or {})
    return list(identifier.identify_entities("dune", cluster_pages(pages, agreeing)))


def estimate_confidence(pages, estimator=None):
    lists = [source for page in pages for source in page.topics["cast"].lists]
    return (estimator or ConfidenceEstimator()).estimate_confidence(pages[0].entity, lists, merge_pages(pages), False)


def test_the_normal_form_drops_parentheses_stems_and_sorts():
    assert make_normal_form("Running Horses (2009)") == make_normal_form("horse run") == "hors run"


@pytest.mark.parametrize("careful", [True, False])
def test_items_rank_by_domains_and_then_sort_by_relevance(careful):
    lists = [
        make_page("a", ["Lone", "Weak", "All"], 0.9),
        make_page("b", ["Weak", "All", "Low"], 0.1),
        make_page("c", ["Low", "All"], 0.2),
    ]
    assert merge_names(lists, careful) == ["All", "Weak", "Low", "Lone"]


def test_two_patterns_of_one_domain_count_once():
    lists = [
        make_page("a", ["Twice"], 0.9),
        make_page("a", ["Twice"], 0.9, pattern="a2"),
        make_page("b", ["Both"], 0.1),
        make_page("c", ["Both"], 0.1),
    ]
    assert merge_names(lists, careful=False) == ["Both", "Twice"]


def test_an_item_has_the_most_relevant_sources_name_and_all_urls():
    (item,) = merge_pages([make_page("a", ["circus"], 0.1), make_page("b", ["Circus (2008)"], 0.8)], careful=False)
    assert (item.name, item.urls) == ("Circus (2008)", ["https://b/Circus (2008)", "https://a/circus"])


def test_on_one_site_clicks_come_before_the_pages_order():
    assert merge_names([make_page("a", ["One", "Two", "Three"])], True, {"a/1": {"https://a/Three": 2}}) == [
        "Three",
        "One",
        "Two",
    ]


def test_near_names_merge_only_where_one_of_each_fits():
    first, second = ["Alien", "Aliens", "Dune (1984)", "Dune (2021)", "Up"], ["ALIEN", "Dune", "Up (2009)"]
    assert merge_names([make_page("a", first, 0.9), make_page("b", second)], True) == [
        "Alien",
        "Up",
        *first[1:4],
        "Dune",
    ]


def test_namesakes_are_joined_across_sites_by_their_items():
    pages = [make_page("a", "xy"), make_page("a", "pq", key="2"), make_page("b", "qr"), make_page("b", "x", key="2")]
    entities = identify_entities(pages)
    assert sorted([page.page_key for page in entity.pages] for entity in entities) == [["a/1", "b/2"], ["a/2", "b/1"]]
    assert len({entity.id for entity in entities}) == 2


def test_a_remake_on_another_site_is_not_joined_with_the_original():
    dated = [make_page("a", "x", entity="Dune (1984)"), make_page("b", "p", entity="Dune (2021 film)")]
    assert len(identify_entities(dated)) == 2
    undated = [make_page("a", "xyz"), make_page("b", "pqr")]
    assert len(identify_entities(undated, agreeing_topics=["cast"])) == 2
    assert len(identify_entities(undated)) == 1


def test_one_topics_evidence_separates_namesakes_in_every_topic():
    pages = [make_page("a", "xyz", director="d", studio="s"), make_page("b", "pqr", director="e", studio="s")]
    assert [len(entity.pages) for entity in identify_entities(pages, agreeing_topics=["cast"])] == [1, 1]


def test_an_entity_keeps_its_id_when_a_namesake_appears_or_disappears():
    original, remake = make_page("a", "xy", key="2"), make_page("a", "pq", key="1")
    entities = identify_entities([remake, original], previous_ids={"a/2": "dune"})
    ids = {entity.pages[0].page_key: entity.id for entity in entities}
    assert ids["a/2"] == "dune" != ids["a/1"]
    assert [entity.id for entity in identify_entities([remake], previous_ids=ids)] == [ids["a/1"]]


def test_a_namesake_does_not_get_the_id_of_the_listed_entity_that_has_no_list():
    pages = [make_page("a", []), make_page("a", "p", key="2")]
    _, namesake = identify_entities(pages, [Entity("film", "Dune", "Q1")], {"a/1": {"Dune": 9}})
    assert (namesake.pages, namesake.listed, namesake.id == "Q1") == (pages[1:], False, False)


def test_sites_that_agree_give_more_confidence_than_one_site_and_those_that_differ_less():
    agreed, alone, differing = (
        estimate_confidence([make_page("a", "x"), *others])
        for others in ([make_page("b", "x")], [], [make_page("b", "y")])
    )
    assert agreed > alone > differing


def test_an_outlier_item_or_entity_name_lowers_confidence():
    estimator = ConfidenceEstimator(*(find_rare_shapes(count_shapes([name] * 50)) for name in ("Film", "item")))
    pages = [make_page("a", "x"), make_page("a", ["x", "Read the guide"]), make_page("a", "x", entity="list of: dunes")]
    usual, outlier_item, outlier_entity = (estimate_confidence([page], estimator) for page in pages)
    assert usual > outlier_item > outlier_entity
