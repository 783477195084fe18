"""Learning and serving assign a query to the same topic."""

from itertools import cycle

import struclick
from benchmarks.product import read_export_rows
from tests.support.web import Site, assert_answers_match

WORDINGS = ["best {} songs", "{} songs list", "show me songs by {}", "{} songs"]


class SiteWithSeveralWordings(Site):
    def build_trails(self):
        trails = zip(super().build_trails(), cycle(WORDINGS))
        return [[wording.format(query.removesuffix(" songs")), *urls] for (query, *urls), wording in trails]


def test_all_wordings_are_learned_and_served_as_one_topic(tmp_path):
    site, store = SiteWithSeveralWordings(), tmp_path / "store"
    (topic,) = struclick.run(store=store, **site.write_inputs(tmp_path)).topics
    assert (topic.topic, topic.funnel.trails) == ("band:songs", len(site.build_trails()))
    assert_answers_match([truth.build_export_row() for truth in site.build_truth()], read_export_rows(store))
    assert "best songs" in topic.wordings
    assert struclick.refresh(store=store, pages=tmp_path / "pages.warc.gz", topics="band:best songs").ok
    entities_by_url = {site.get_band_url(band): band.name for band in site.generate_bands()}
    for query, url, _ in site.build_trails():
        answer = struclick.ask(query, store=store)
        assert (answer.intent, answer.entity) == ("songs", entities_by_url[url]), query
