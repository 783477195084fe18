"""Assignment of the aliases that searchers typed to the entities whose pages they opened."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from struclick_merger.entity_identity import EntityIdentity
from struclick_shared.models.report import TopicReport
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.tables import MIN_ALIAS_SHARE, PageAlias
from struclick_shared.storage.parquet import read_rows
from struclick_shared.text.names import make_name_key, split_qualifier, split_words, strip_article

_TRAILING_NUMBER = re.compile(r" (?:\d+|[ivx]+)$")


class LearnedAliases:
    def __init__(self, run: Run, page_keys: Collection[str], reports: Iterable[TopicReport]) -> None:
        self._wording_keys = {
            make_name_key(text) for r in reports for text in (r.intent, *r.wordings, *r.category_nouns)
        }
        self.rows_by_page: dict[str, list[PageAlias]] = defaultdict(list)
        if run.store.exists(run.aliases_file):
            for row in read_rows(run.store, run.aliases_file, PageAlias, page_key=page_keys):
                self.rows_by_page[row.page_key].append(row)

    def list_aliases(self, identity: EntityIdentity) -> tuple[str, ...]:
        """Return the aliases whose searchers mostly opened a page of `identity`."""
        if not self.rows_by_page:
            return ()
        shares: dict[str, float] = defaultdict(float)
        for page in identity.pages:
            for row in self.rows_by_page.get(page.page_key, ()):
                shares[row.alias] += row.share
        aliases = (alias for alias, share in sorted(shares.items()) if share >= MIN_ALIAS_SHARE)
        return tuple(alias for alias in aliases if self._is_another_name(make_name_key(alias), identity.name))

    def _is_another_name(self, alias_key: str, name: str) -> bool:
        """Return False for `name` with more words or another number, which may be a sequel or an intent.

        Return False too for `name` without a word that was taken for an intent, as "away" is for Cast Away.
        """
        text = " ".join(strip_article(split_words(split_qualifier(name)[0])))
        remainder = make_name_key(text).replace(alias_key.removeprefix("the"), "", 1)
        return make_name_key(_TRAILING_NUMBER.sub("", text)) not in alias_key and remainder not in self._wording_keys
