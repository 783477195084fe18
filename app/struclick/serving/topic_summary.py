"""The list of served topics, for `status`, the HTTP API and the MCP server."""

from struclick.serving.snapshot import StoreSnapshot
from struclick_shared.models.base import Model
from struclick_shared.models.report import Outcome


class TopicSummary(Model):
    """A topic. `entities` and `items` count what is served, after blocks and rejections."""

    topic: str
    category: str
    intent: str
    run: str
    outcome: Outcome
    entities: int
    items: int


def summarize_topics(snapshot: StoreSnapshot) -> list[TopicSummary]:
    return [
        TopicSummary(topic=name, **dict(topic.publication.report), **topic.counts._asdict())
        for name, topic in snapshot.topics.items()
    ]
