"""Whole runs with `--method paper`: tag-path wrappers, and item names merged by their normal form."""

import subprocess
import sys

import struclick
from benchmarks.product import read_export_rows
from tests.support.web import Site, assert_answers_match


class SiteWithSectionClasses(Site):
    """Each list has its own class, which a tag-path needs to distinguish it."""

    def render_main(self, band, songs):
        sections = self.render_sections(band, songs).items()
        return "".join(f'<div class="{title.split()[0]}"><h2>{title}</h2>{body}</div>' for title, body in sections)

    def simulate_clicks(self, band):
        return super().simulate_clicks(band)[:3]


class SiteWithPluralSongNames(SiteWithSectionClasses):
    def generate_bands(self):
        return self.generate_bands_with_songs(["Alien", "Aliens"])


def run_paper_method(site, directory):
    arguments = [f"--{option}={path}" for option, (path,) in site.write_inputs(directory).items()]
    store = directory / "store"
    command = [sys.executable, "-m", "struclick", "run", "--method=paper", f"--store={store}", *arguments]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert process.returncode == 0, process.stdout + process.stderr
    return store


def test_paper_method_learns_a_tag_path_that_answers_every_entity(tmp_path):
    site = SiteWithSectionClasses()
    store = run_paper_method(site, tmp_path)
    assert_answers_match([truth.build_export_row() for truth in site.build_truth()], read_export_rows(store))
    (wrapper,) = struclick.explain(f"{site.generate_bands()[39].name} songs", store=store).wrappers.values()
    assert wrapper.xpath.startswith("/html/body/main/div")
    assert "Top" in wrapper.xpath


def test_paper_method_merges_item_names_with_one_stem(tmp_path):
    site = SiteWithPluralSongNames()
    store = run_paper_method(site, tmp_path)
    band = site.generate_bands()[39]
    (item,) = (item for item in struclick.ask(f"{band.name} songs", store=store).items if "Alien" in item.name)
    assert set(item.urls) == {site.get_song_url(band, index) for index in band.song_indices[-2:]}
