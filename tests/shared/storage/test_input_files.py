import pytest

from struclick_shared.errors import InputError
from struclick_shared.storage.input_files import expand_paths, find_input_files, open_input


def test_a_directory_gives_each_visible_file_once(tmp_path):
    for name in ["b.csv", "a/[c].csv", ".DS_Store", "~$b.csv", ".git/config"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to(tmp_path / "nothing")
    assert expand_paths([str(tmp_path / "b.csv"), str(tmp_path)]) == [
        str(tmp_path / "a/[c].csv"),
        str(tmp_path / "b.csv"),
    ]


def test_a_missing_input_is_named(tmp_path):
    with pytest.raises(InputError, match="holds no files"):
        expand_paths([str(tmp_path)])
    with pytest.raises(InputError, match="nothing: no such file"):
        expand_paths([str(tmp_path / "nothing")])
    with pytest.raises(InputError, match="nothing: no such file"):
        open_input(str(tmp_path / "nothing"))


@pytest.mark.parametrize(
    "name",
    [
        *("band.txt~", "band.txt.~2~", "#band.txt#", "band.txt.bak", "band.bak", "band.txt.swp", "band.txt.orig"),
        *("band - Copy.txt", "band - Copy (2).txt", "band copy 2.txt", "Copy of band.txt", "band (another copy).txt"),
        *("band - Kopie.txt", "band_old.txt", "band (1).txt", "band 2.txt", "band.txt.20260301", "band_LOCAL_42.txt"),
        *("band (Laptop's conflicted copy 2026-03-01).txt", "band.sync-conflict-20260301-101500-ABCDEFG.txt"),
    ],
)
def test_a_backup_or_copy_is_skipped_with_a_warning(tmp_path, name):
    expected = [str(tmp_path / other_name) for other_name in ("apollo 13.txt", "band.txt", "hard copy.txt")]
    for path in (*expected, name):
        (tmp_path / path).touch()
    paths, [warning] = find_input_files([str(tmp_path)], skip_numbered_copies=True)
    assert paths == expected
    assert name in warning


def test_a_backup_is_read_if_it_is_named_without_its_original(tmp_path):
    (original := tmp_path / "a.csv").touch()
    (backup := tmp_path / "a.csv.bak").touch()
    assert find_input_files([str(backup)]) == ([str(backup)], [])
    assert find_input_files([str(backup), str(original)])[0] == [str(original)]
