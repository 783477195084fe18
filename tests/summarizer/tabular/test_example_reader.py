import pytest

from struclick_shared.errors import InputError
from struclick_summarizer.tabular.example_reader import read_examples
from tests.support.visits import write_workbook


def read_text(tmp_path, text):
    (tmp_path / "film.csv").write_text(text)
    return read_examples([str(tmp_path)])


def test_rows_have_items_with_fields_and_omit_unknown_cells(tmp_path):
    first, second = read_text(
        tmp_path, "Name,URL,cast,cast.role,No. of awards\nBig,https://a.example/big,Ann | Bob,Sue|,\n\nUp,,,,2\n"
    )
    assert first[1:5] == (2, "film", "Big", "https://a.example/big")
    assert list(first.items_by_intent) == ["cast"]
    assert [(i.name, i.fields) for i in first.items_by_intent["cast"]] == [("Ann", {"role": "Sue"}), ("Bob", {})]
    assert (second.row_number, second.url, list(second.items_by_intent)) == (4, "", ["no. of awards"])


def test_workbook_gives_the_same_rows_as_csv(tmp_path):
    rows = [
        ["name", "cast", "cast.role", "budget", "rating"],
        [1984, "Ann|Bob", "Sue|", 25000000, 7.5],
        [],
        ["Up", "Cy"],
    ]
    expected = read_text(tmp_path, "".join(",".join(map(str, row)) + "\n" for row in rows))
    actual = read_examples([str(write_workbook(tmp_path / "film.xlsx", {"Films": rows}))])
    assert [row.name for row in actual] == ["1984", "Up"]
    assert [row[1:] for row in actual] == [row[1:] for row in expected]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("```csv\nname,cast\nBig,Ann\n```\n", id="name first"),
        pytest.param("```\ncast,name\nAnn,Big\n```", id="name last"),
        pytest.param("Your table:\n```csv\nname,cast\nBig,Ann\n```\n\nCheck the rows.\n", id="text around"),
    ],
)
def test_markdown_fence_around_the_table_is_ignored(tmp_path, text):
    rows = read_text(tmp_path, text)
    assert [(row.name, [item.name for item in row.items_by_intent["cast"]]) for row in rows] == [("Big", ["Ann"])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("title,cast\nBig,Ann\n", "column `name`", id="no name column"),
        pytest.param("name,url\nBig,x\n", "no column for an intent", id="no intent"),
        pytest.param("name,cast\n", "no rows", id="no rows"),
        pytest.param("name,cast\n,Ann\n", "row 2: the `name` cell is empty", id="no name"),
        pytest.param("name,song,songs\nBig,a,b\n", "`song` and `songs`", id="repeated intent"),
        pytest.param("name,cast,cast.role\nBig,a|b,c\n", "row 2: `cast` has 2 values", id="field count"),
        pytest.param("name,cast,\nBig,a,b\n", "has no header", id="unnamed column"),
    ],
)
def test_invalid_file_is_rejected_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)
