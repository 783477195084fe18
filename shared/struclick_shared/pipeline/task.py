"""The unit of work that both runners schedule."""

from enum import StrEnum
from typing import Literal

from struclick_shared.models.base import Model

Stage = Literal["summarizer", "extractor", "authority", "merger"]
STAGES: tuple[Stage, ...] = ("summarizer", "extractor", "authority", "merger")


class Step(StrEnum):
    START = "start"
    INDEX_PAGES = "index"
    INDEX_BATCH = "scan"
    BUILD_INDEX = "deduplicate"
    READ_TRAILS = "trails"
    PLAN_RUN = "plan"
    COMPARE_WORDINGS = "compare"
    POOL_WORDINGS = "pool"
    LEARN_PATTERN = "learn"
    INDUCE_WRAPPERS = "induce"
    RETRY_TOPICS = "retry"
    PLAN_EXTRACTION = "extract"
    EXTRACT_SHARD = "shard"
    SELECT_WRAPPERS = "select"
    PLAN_SECOND_ROUND = "transfer"
    MERGE_CATEGORY = "merge"
    SPLIT_LISTS = "split"
    MERGE_PARTITION = "partition"
    PUBLISH_TOPIC = "publish"
    CLOSE_RUN = "close"


class Task(Model):
    """One idempotent step of one stage. It holds identifiers only; the data is in the store.

    A task may return child tasks, and it ends when all of them have. It is ready when the sibling tasks in `after`
    have ended, successfully or not. Only a failed summarizer task aborts the run.
    """

    run: str
    stage: Stage
    step: Step
    category: str = ""
    topic: str = ""
    pattern: str = ""
    round: int = 1
    shard: int = 0
    after: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """Unique within the run."""
        return f"{self.stage}/{self.step}/{self.round}/{self.pattern}/{self.shard}/{self.topic or self.category}"
