"""User corrections: blocks, item edits, selected examples, rejected and pinned XPaths, and withdrawn topics."""

from pydantic import Field

from struclick_shared.models.base import Model
from struclick_shared.models.topic import make_topic_key, parse_topic


class XPathCorrection(Model):
    """An XPath that a user rejected or pinned."""

    topic: str
    site: str
    pattern: str
    """The pattern's text."""
    xpath: str
    wrapper: str = ""
    """The id of a rejected wrapper, by which the rejection is undone."""


class BlockContext(Model):
    """Facts from the store that let a block apply after an entity or a category is renamed."""

    page_keys: frozenset[str] = frozenset()
    """The source pages of the blocked entity."""
    topic_slugs: frozenset[str] = frozenset()
    """The topics that existed together with the block's topic, and so are not that topic under a new name."""


class Block(Model):
    """An entity or an item that is never served. An empty `intent`, `entity` or `item` matches all."""

    category: str = ""
    intent: str = ""
    entity: str = ""
    entity_id: str = ""
    by_id: bool = False
    """If True, the entity's namesakes are still served."""
    item: str = ""
    """The item's name, or one of its URLs."""
    urls: tuple[str, ...] = ()
    """The item's URLs when it was blocked, which identify it after a rename."""
    context: BlockContext = Field(default=BlockContext(), exclude=True, repr=False)


class Withdrawal(Model):
    """A topic that is neither served nor learned again."""

    topic: str


class ItemEdit(Model):
    """An item that a user added to one entity's answer, or entered in place of an extracted item."""

    topic: str
    entity: str
    entity_id: str = ""
    page_keys: tuple[str, ...] = ()
    """The entity's source pages, which distinguish it from its namesakes."""
    name: str
    urls: tuple[str, ...] = ()
    fields: dict[str, str] = {}  # noqa: RUF012
    value: dict[str, int | float | str] | None = None
    replaced_name: str = ""
    """Empty for an added item."""
    replaced_urls: tuple[str, ...] = ()
    replaced_fields: dict[str, str] = {}  # noqa: RUF012
    replaces_single_item: bool = False
    """The answer had only the replaced item, so the edit also replaces any later answer of one item."""


class SelectedExample(Model):
    """An element that a user selected on a page as an item of the page's entity. Later runs use it as a seed."""

    topic: str
    entity: str
    page_url: str
    name: str
    """The element's text."""
    url: str = ""
    """The absolute target if the element is a link."""


class WordingRule(Model):
    """A wording that a user joined to a topic, or separated from it. It applies from the next run on trails."""

    topic: str
    wording: str
    is_joined: bool

    @property
    def wording_key(self) -> str:
        return make_topic_key(f"{parse_topic(self.topic).category}:{self.wording}")


type Correction = WordingRule | XPathCorrection | Block | Withdrawal | ItemEdit | SelectedExample


class Corrections(Model):
    """All corrections of a store."""

    rejected: tuple[XPathCorrection, ...] = ()
    pinned: tuple[XPathCorrection, ...] = ()
    blocked: tuple[Block, ...] = ()
    withdrawn: tuple[Withdrawal, ...] = ()
    edited: tuple[ItemEdit, ...] = ()
    examples: tuple[SelectedExample, ...] = ()
    wordings: tuple[WordingRule, ...] = ()

    def list_examples(self, topic: str) -> list[SelectedExample]:
        """Return the selected examples of `topic` under any spelling."""
        return [example for example in self.examples if make_topic_key(example.topic) == make_topic_key(topic)]

    def is_withdrawn(self, topic: str) -> bool:
        """Return True if `topic` is withdrawn under any spelling."""
        return any(make_topic_key(withdrawal.topic) == make_topic_key(topic) for withdrawal in self.withdrawn)
