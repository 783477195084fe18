import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from struclick_shared.models.entity import Entity
from struclick_shared.text.names import split_words
from struclick_shared.text.query_segmentation import MAX_INTENT_WORDS, MAX_QUERY_WORDS, segment_query
from struclick_summarizer.topics.batch_segmentation import EntityNameIndex, hash_intent, segment_queries

TOKENS = st.sampled_from(["a ", "B ", "the ", "best ", "é", "c++", "電", " ", "-", "#", "7", "_", "\n"])
NAMES = st.lists(TOKENS, min_size=1, max_size=3).map("".join).filter(str.strip)
QUERIES = st.lists(TOKENS, max_size=8).map("".join)


def segment_one_query(query, keys):
    """Return the key, phrase and intent hash of each scalar segmentation that `segment_queries` must retain."""
    segmentations = [
        segmentation._replace(before=()) if segmentation.before == ("the",) else segmentation
        for segmentation in segment_query(tuple(split_words(query)))
        if segmentation.name_key in keys
    ]
    min_length = max((len(name) for before, name, after in segmentations if not (before and after)), default=0)
    return [
        ("".join(name), phrase := " ".join(before + after), hash_intent(phrase))
        for before, name, after in segmentations
        if not (before and after) or len(name) >= min_length
    ]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(NAMES, min_size=1, max_size=8), st.lists(QUERIES, min_size=1, max_size=8))
@example(["Hanks", "Tom Hanks"], ["Tom Hanks movies", "best Hanks movies", "the Hanks movies"])
@example(["a"], ["a" + " b" * MAX_INTENT_WORDS, "a" + " b" * (MAX_INTENT_WORDS + 1)])
@example(["a " * (MAX_QUERY_WORDS - 1)], ["a " * MAX_QUERY_WORDS, "a " * (MAX_QUERY_WORDS + 1), "a " * 99])
def test_batch_segmentation_equals_scalar_segmentation(names, queries):
    name_index = EntityNameIndex([Entity("band", name) for name in sorted(names)])
    keys = name_index.keys.to_pylist()
    rows = segment_queries(pa.array(queries), name_index).to_pylist()
    expected = [(index, *row) for index, query in enumerate(queries) for row in segment_one_query(query, keys)]
    assert [(row["query"], keys[row["key"]], row["phrase"], row["intent"]) for row in rows] == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        pytest.param("Prince", ["Prince"], id="name-before-alias"),
        pytest.param("Queen B", ["Beyoncé"], id="alias"),
        pytest.param("The Artist", [], id="shared-alias"),
        pytest.param("Psycho 1998", ["Psycho (1998 film)"], id="one-qualifier-word"),
        pytest.param("Who", ["Who"], id="name-before-omitted-article"),
        pytest.param("Beatles", ["The Beatles"], id="omitted-article"),
    ],
)
def test_name_forms_resolve_by_priority(query, expected):
    names = ["Psycho (1960 film)", "Psycho (1998 film)", "The Beatles", "The Who", "Who"]
    entities = [
        Entity("act", "Beyoncé", aliases=("Queen B", "Prince", "The Artist")),
        Entity("act", "Prince", aliases=("The Artist",)),
        *(Entity("act", name) for name in names),
    ]
    name_index = EntityNameIndex(entities)
    rows = segment_queries(pa.array([query]), name_index).to_pylist()
    keys = pa.array([row["key"] for row in rows if row["name_length"] == len(query.split())], pa.int64())
    assert [entities[index].name for index in name_index.find_entities(keys.to_numpy())[1]] == expected
