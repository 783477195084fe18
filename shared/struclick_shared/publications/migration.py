"""Conversion of a topic report from store format 1."""

from typing import Any

from struclick_shared.models.wrapper import WrapperStatus

_STATUS_BY_REASON_PREFIX = {
    "the site's markup": WrapperStatus.OUTDATED,
    "rejected": WrapperStatus.REJECTED,
    "the clicks fall": WrapperStatus.BELOW_BASELINE,
    "it gives the same": WrapperStatus.BOILERPLATE,
    "another list": WrapperStatus.COMPETING,
    "it picks no": WrapperStatus.NO_ITEMS,
    "it has hardly": WrapperStatus.UNCONFIRMED,
    "it takes under": WrapperStatus.CONTRADICTED,
    "it covers under": WrapperStatus.LOW_COVERAGE,
    "under 20%": WrapperStatus.LOW_UNIQUENESS,
    "its relevance": WrapperStatus.LOW_RELEVANCE,
    "another wrapper": WrapperStatus.OUTRANKED,
}
_SCORE_FIELDS = {
    "round": "round",
    "click_count": "clicks",
    "item_seed_count": "vouched",
    "seed_coverage": "share",
    "log_likelihood_ratio": "evidence",
    "click_log_likelihood_ratio": "click_evidence",
    "confidence": "confidence",
    "sample_names": "samples",
}


def migrate_report(report: dict[str, Any]) -> dict[str, Any]:
    """Convert the parsed JSON of a `TopicReport` in place, if it has format 1."""
    if "clicks_studied" not in (funnel := report["funnel"]):
        return report
    funnel.update(clicks_sampled=funnel["clicks_studied"], clicks_matched=funnel["clicks_found"])
    for entry in report["patterns"]:
        entry["pattern"]["page_count"] = entry["pattern"]["pages"]
    report["wrappers"] = list(map(_migrate_wrapper, report["wrappers"]))
    return report


def _migrate_wrapper(wrapper: dict[str, Any]) -> dict[str, Any]:
    used_status = "stale" if wrapper["stale"] else "pinned" if wrapper["pinned"] else "selected"
    statuses = (status for prefix, status in _STATUS_BY_REASON_PREFIX.items() if wrapper["dropped"].startswith(prefix))
    return {
        "wrapper": {"pattern_id": wrapper["pattern"]} | {name: wrapper[name] for name in ("id", "topic", "xpath")},
        "score": {name: wrapper[old_name] for name, old_name in _SCORE_FIELDS.items()},
        "decision": {
            "status": next(statuses, used_status),
            "relevance": wrapper["relevance"],
            "entity_count": wrapper["entities"],
            "item_count": wrapper["items"],
        },
    }
