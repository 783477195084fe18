"""What several searchers typed before opening an entity's page names that entity. The trails are simulated."""

from pathlib import Path

import pyarrow.parquet
import pytest

import struclick
from struclick import NoAnswer
from tests.support.visits import HEADER, write_csv
from tests.support.web import SITE, Site


def test_frequent_queries_become_aliases_and_rare_ones_are_not_stored(tmp_path):
    site, store = Site(), tmp_path / "store"
    inputs, bands = site.write_inputs(tmp_path), site.generate_bands()
    listed, other, unlisted = (site.get_band_url(bands[index]) for index in (0, 1, 30))
    searches = {
        ("Fab Four", "songs by fab four", "FAB FOUR songs"): [listed] * 3,
        ("zz9",) * 3: [unlisted] * 3,
        ("new music",) * 4: [listed, listed, other, other],
        (f"{bands[30].name} 2",) * 3: [unlisted] * 3,
        ("secret of two",) * 2: [listed] * 2,
        ("secret 5550199",) * 3: [listed] * 3,
        ("secret@mail.example",) * 3: [listed] * 3,
        ("secret genre",) * 40: list(map(site.get_band_url, bands)),
        ("secret help",) * 3: [f"{SITE}/help/account"] * 3,
    }
    rows = [
        (query, url, "", f"v{index}")
        for queries, urls in searches.items()
        for index, (query, url) in enumerate(zip(queries, urls, strict=True))
    ]
    rows += [("secret of one", listed, other, "v0")] * 40 + [("secret anonymous", listed, other, "")] * 25
    inputs["trails"].append(write_csv(tmp_path / "aliases.csv", rows, [*HEADER, "visitor"]))
    struclick.run(store=store, **inputs)
    for file in filter(Path.is_file, store.rglob("*")):
        data = file.read_bytes()
        content = pyarrow.parquet.read_table(file).to_pylist() if data.startswith(b"PAR1") else data
        assert "secret" not in str(content).replace(str(tmp_path), ""), file
    for query in ("new music", f"{bands[30].name} 2"):
        with pytest.raises(NoAnswer):
            struclick.ask(query, store=store)

    def ask_aliases():
        return [struclick.ask(query, store=store).corrected_query for query in ("fab four songs", "ZZ9")]

    assert ask_aliases() == [f"{bands[0].name} songs", bands[30].name]
    struclick.refresh(store=store, pages=inputs["pages"])
    assert ask_aliases() == [f"{bands[0].name} songs", bands[30].name]
