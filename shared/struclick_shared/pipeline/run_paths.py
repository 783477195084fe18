"""The names of one run's files in the store."""

import secrets
from datetime import UTC, datetime
from typing import Self

from struclick_shared.models.request import Request
from struclick_shared.storage.store import Store
from struclick_shared.text.digests import make_slug


class Run:
    def __init__(self, store: Store, run_id: str) -> None:
        self.store = store
        self.id = run_id
        self.directory = f"runs/{run_id}"
        self.request_file = f"{self.directory}/request.json"
        self.pages_file = f"{self.directory}/pages.json"
        self.truth_file = f"{self.directory}/truth.json"
        self.aliases_file = f"{self.directory}/aliases.parquet"
        self.first_plan_file = f"{self.directory}/plan.json"
        self.pooled_plan_file = f"{self.directory}/pooled-plan.json"

    @property
    def plan_file(self) -> str:
        """The plan in force. A second one replaces the first if the clicks show that wordings are one intent."""
        return self.pooled_plan_file if self.store.exists(self.pooled_plan_file) else self.first_plan_file

    @classmethod
    def create(cls, store: Store, request: Request) -> Self:
        """Store `request` under a new run id. Ids sort by creation time."""
        store.create()
        run = cls(store, f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{secrets.token_hex(2)}")
        store.write_model(run.request_file, request)
        return run

    def read_request(self) -> Request:
        return self.store.read_model(self.request_file, Request)

    def get_category_file(self, category: str, name: str) -> str:
        return f"{self.directory}/categories/{make_slug(category)}/{name}"

    def get_pattern_file(self, pattern_id: str, name: str) -> str:
        return f"{self.directory}/patterns/{pattern_id}/{name}"

    def get_topic_file(self, topic: str, name: str) -> str:
        return f"{self.directory}/topics/{make_slug(topic)}/{name}"

    def get_shards_file(self, pattern_id: str) -> str:
        """`PageRef` rows with `first_page_key` and `in_pattern`. Each row group is a shard."""
        return self.get_pattern_file(pattern_id, "pages.parquet")

    def get_sample_file(self, pattern_id: str) -> str:
        """`PageRef` rows with `is_visited`: the pages from which the extractor draws its samples."""
        return self.get_pattern_file(pattern_id, "sample.parquet")

    def get_entity_pages_file(self, pattern_id: str) -> str:
        return self.get_pattern_file(pattern_id, "entity-pages.parquet")

    def get_seeds_file(self, pattern_id: str) -> str:
        return self.get_pattern_file(pattern_id, "seeds.parquet")

    def get_comparison_file(self, pattern_id: str) -> str:
        return self.get_pattern_file(pattern_id, "wordings.json")

    def get_transfer_seeds_file(self, pattern_id: str, topic: str) -> str:
        return self.get_topic_file(topic, f"transfer-seeds-{pattern_id}.parquet")

    def get_induction_file(self, pattern_id: str, topic: str, round_number: int) -> str:
        return self.get_topic_file(topic, f"induction-{pattern_id}-{round_number}.json")

    def get_extraction_file(self, pattern_id: str, round_number: int) -> str:
        return self.get_pattern_file(pattern_id, f"extraction-{round_number}.json")

    def get_selection_file(self, topic: str, round_number: int) -> str:
        return self.get_topic_file(topic, f"selection-{round_number}.json")

    def get_report_file(self, topic: str) -> str:
        return self.get_topic_file(topic, "report.json")
