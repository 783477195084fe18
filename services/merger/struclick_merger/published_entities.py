"""What the active publications of a category contribute to entity resolution."""

from collections.abc import Collection, Mapping, Sequence

from struclick_merger.extracted_lists import NamedPage, PageLists, SelectedWrapper, SourceList
from struclick_shared.publications import Publication
from struclick_shared.urls.keys import make_page_key


class PublishedEntities:
    def __init__(self, publications: Sequence[Publication], merged_topics: Collection[str]) -> None:
        self._publications = sorted(publications, key=lambda publication: publication.report.run)
        self.absent_publications = [p for p in publications if p.topic not in merged_topics]
        self._namesake_keys = {key for publication in publications for key in publication.list_namesake_keys()}

    def get_latest_run(self) -> str:
        return self._publications[-1].report.run if self._publications else ""

    def has_namesakes(self, key: str) -> bool:
        return key in self._namesake_keys

    def find_previous_ids(self, key: str, has_namesakes: bool) -> Mapping[str, str]:
        """Map each published page of the entity key `key` to its generated id, unless that id can only be `key`."""
        if not has_namesakes and key not in self._namesake_keys:
            return {}
        return {
            make_page_key(url): answer.entity_id
            for publication in self._publications
            for answer in publication.find_answers(key)
            if answer.entity_id.partition("-")[0] == key
            for url, _, _ in answer.decode_row().sources
        }

    def add_absent_topics(self, key: str, pages: Sequence[NamedPage]) -> None:
        """Add to `pages` their published lists for the topics that this run does not merge."""
        for publication in self.absent_publications if len(pages) > 1 else ():
            pages_by_key = {page.page_key: page for page in pages}
            for row in (answer.decode_row() for answer in publication.find_answers(key)):
                for index, (url, site, wrapper_id) in enumerate(row.sources):
                    if page := pages_by_key.get(make_page_key(url)):
                        items = [item for item in row.items if index in item.sources]
                        source = SourceList(url, SelectedWrapper(wrapper_id, site, 0.0, 0.0), items)
                        page.topics[publication.topic] = PageLists(page.page_key, [source])

    def list_agreeing_patterns(self) -> set[tuple[str, str, str]]:
        return {(p.topic, *pair) for p in self.absent_publications for pair in p.report.agreeing_patterns}
