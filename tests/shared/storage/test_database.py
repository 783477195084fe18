import tempfile

from struclick_shared.storage import database


def test_a_session_does_not_see_the_tables_of_the_previous_one():
    for value in (1, 2):
        with database.open_session() as session:
            session.execute(f"CREATE TEMP TABLE numbers AS SELECT {value}")
            assert session.execute("FROM numbers").fetchall() == [(value,)]


def test_a_session_that_spilled_leaves_no_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(database, "_idle_databases", {})
    monkeypatch.setattr(database, "_MEMORY_LIMIT", "8MB")
    with database.open_session() as session:
        session.execute("CREATE TEMP TABLE numbers AS SELECT hash(range) FROM range(2_000_000)")
        assert list(tmp_path.iterdir())
    assert not list(tmp_path.iterdir())
