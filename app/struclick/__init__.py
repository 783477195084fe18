"""STRUCLICK answers a query such as "Tom Hanks movies" with the list itself."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from struclick.api.runs import refresh as refresh
    from struclick.api.runs import run as run
    from struclick.api.runs import topics as topics
    from struclick.crawl.api import fetch as fetch
    from struclick.crawl.options import FetchReport as FetchReport
    from struclick.overrides.blocks import block as block
    from struclick.overrides.blocks import corrections as corrections
    from struclick.overrides.blocks import unblock as unblock
    from struclick.overrides.rollback import rollback as rollback
    from struclick.overrides.withdrawal import withdraw as withdraw
    from struclick.overrides.wrapper_overrides import pin as pin
    from struclick.overrides.wrapper_overrides import reject as reject
    from struclick.overrides.wrapper_overrides import unpin as unpin
    from struclick.runners.cluster.client import cancel as cancel
    from struclick.runners.cluster.client import enqueue as enqueue
    from struclick.runners.cluster.client import retry as retry
    from struclick.runners.cluster.client import wait as wait
    from struclick.runners.cluster.status import status as status
    from struclick.runners.cluster.supervisor import work as work
    from struclick.serving.explanation import Explanation as Explanation
    from struclick.serving.explanation import explain as explain
    from struclick.serving.export import export as export
    from struclick.serving.miss_diagnosis import NoAnswer as NoAnswer
    from struclick.serving.reader import Reader as Reader
    from struclick.serving.reader import ask as ask
    from struclick.serving.wrapper_records import WrapperRecord as WrapperRecord
    from struclick.serving.wrapper_records import wrappers as wrappers
    from struclick.web.server import web_app as web_app
    from struclick_shared.errors import InputError as InputError
    from struclick_shared.errors import StruclickError as StruclickError
    from struclick_shared.models.answer import Answer as Answer
    from struclick_shared.models.answer import Item as Item
    from struclick_shared.models.answer import Miss as Miss
    from struclick_shared.models.answer import Suggestion as Suggestion
    from struclick_shared.models.report import DemandReport as DemandReport
    from struclick_shared.models.report import RunReport as RunReport
    from struclick_shared.models.report import TopicReport as TopicReport
    from struclick_shared.models.request import Method as Method

# Each name is imported on first use, so that asking a question loads neither the learner nor the cluster.
_PUBLIC = {
    "struclick.overrides.blocks": ["block", "corrections", "unblock"],
    "struclick.serving.explanation": ["Explanation", "explain"],
    "struclick.serving.export": ["export"],
    "struclick.serving.miss_diagnosis": ["NoAnswer"],
    "struclick.serving.reader": ["Reader", "ask"],
    "struclick.overrides.rollback": ["rollback"],
    "struclick.overrides.wrapper_overrides": ["pin", "reject", "unpin"],
    "struclick.overrides.withdrawal": ["withdraw"],
    "struclick.serving.wrapper_records": ["WrapperRecord", "wrappers"],
    "struclick.web.server": ["web_app"],
    "struclick.runners.cluster.client": ["cancel", "enqueue", "retry", "wait"],
    "struclick.runners.cluster.status": ["status"],
    "struclick.runners.cluster.supervisor": ["work"],
    "struclick.crawl.api": ["fetch"],
    "struclick.crawl.options": ["FetchReport"],
    "struclick_shared.models.answer": ["Answer", "Item", "Miss", "Suggestion"],
    "struclick_shared.errors": ["InputError", "StruclickError"],
    "struclick.api.runs": ["refresh", "run", "topics"],
    "struclick_shared.models.report": ["DemandReport", "RunReport", "TopicReport"],
    "struclick_shared.models.request": ["Method"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'struclick' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
