import pytest

from struclick_shared.errors import InputError
from struclick_summarizer.tabular.tables import read_small_table
from tests.support.visits import write_csv, write_text, write_workbook


def has_name_column(names):
    return "name" in names


def test_a_small_table_gives_its_header_and_numbered_rows(tmp_path):
    rows = [["Examples"], ["name", "year"], ["Dune ", 1984], [], ["Up"]]
    expected = ["name", "year"], [(3, ["Dune", "1984"]), (5, ["Up", ""])]
    for path in write_csv(tmp_path / "a.csv", rows[1:], rows[0]), write_workbook(tmp_path / "a.xlsx", {"A": rows}):
        assert read_small_table(str(path), has_name_column) == expected
        assert read_small_table(str(path), lambda names: "id" in names) is None


def test_a_malformed_row_is_an_error_that_names_its_line(tmp_path):
    path = write_text(tmp_path / "a.csv", 'name,cast\nDune,"A\nB"\nUp,C,D\n')
    with pytest.raises(InputError, match=r"more fields than the header has \(line 4\)"):
        read_small_table(str(path), has_name_column)
