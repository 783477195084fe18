"""Rejection of a wrapper, and pinning of an XPath for a pattern."""

from collections.abc import Sequence

from struclick.serving.snapshot import StoreLike, StoreSnapshot
from struclick_shared.errors import StruclickError
from struclick_shared.models.correction import XPathCorrection
from struclick_shared.models.pattern import Pattern
from struclick_shared.models.topic import make_topic_key
from struclick_shared.publications import Publication
from struclick_shared.publications.correction_filter import get_wrapper_corrections
from struclick_shared.storage.correction_files import add_corrections, remove_corrections
lazy from struclick.overrides.xpath_validation import count_sample_links, normalize_text_rule, validate_link_xpath


def reject(wrapper: str, *, undo: bool = False, store: StoreLike = None) -> XPathCorrection:
    """Stop serving the items that only the wrapper with the id `wrapper` found, and exclude it from later runs."""
    snapshot = StoreSnapshot.load(store)
    snapshot.require_runs()
    if undo:
        if not (rules := [rule for rule in snapshot.corrections.rejected if rule.wrapper == wrapper]):
            raise StruclickError(f'no rejected wrapper has the id "{wrapper}"; `struclick wrappers` lists rejections')
        remove_corrections(snapshot.store, "rejected", rules)
        return rules[0]
    for publication in _open_all_reports(snapshot):
        if rule := get_wrapper_corrections(publication.report).get(wrapper):
            add_corrections(snapshot.store, "rejected", [rule])
            remove_corrections(snapshot.store, "pinned", _filter_same_xpath(snapshot.corrections.pinned, rule))
            return rule
    raise StruclickError(f'no wrapper has the id "{wrapper}"; `struclick wrappers --all` lists the ids')


def pin(topic: str, pattern: str, xpath: str, *, store: StoreLike = None) -> dict[str, int]:
    """Make later runs select the links of `topic` on the pages of `pattern` with `xpath`, and replace any earlier pin.

    `pattern` is the pattern's text, or its site if the site has one pattern. Return the link count by sample page URL.
    For a topic with text items, `xpath` selects any nodes, or is a whole rule as JSON, and nothing is counted.
    """
    snapshot = StoreSnapshot.load(store)
    topic = snapshot.resolve_topic(topic)
    reports = [
        report for report in _open_all_reports(snapshot) if make_topic_key(report.topic) == make_topic_key(topic)
    ]
    target = _resolve_pattern(pattern, [entry.pattern for report in reports for entry in report.report.patterns])
    if xpath.startswith("{") or any(entry.wrapper.kind == "text" for each in reports for entry in each.report.wrappers):
        xpath, link_counts = normalize_text_rule(xpath.strip()), dict[str, int]()
    else:
        validate_link_xpath(xpath)
        link_counts = count_sample_links(xpath, target, reports)
    rule = XPathCorrection(topic=topic, site=target.site, pattern=target.text, xpath=xpath.strip())
    add_corrections(snapshot.store, "pinned", [rule])
    replaced = [old for old in _filter_topic(snapshot.corrections.pinned, topic) if old.pattern == target.text]
    remove_corrections(snapshot.store, "pinned", [old for old in replaced if old != rule])
    remove_corrections(snapshot.store, "rejected", _filter_same_xpath(snapshot.corrections.rejected, rule))
    return link_counts


def unpin(topic: str, pattern: str, *, store: StoreLike = None) -> None:
    """Remove the pin of `topic` on `pattern`, so that later runs learn the wrapper again."""
    snapshot = StoreSnapshot.load(store)
    snapshot.require_runs()
    topic_keys, pins = snapshot.list_equivalent_keys(topic), snapshot.corrections.pinned
    rules = [rule for rule in pins if make_topic_key(rule.topic) in topic_keys and pattern in (rule.pattern, rule.site)]
    if not rules:
        raise StruclickError(f'{topic} has no pinned XPath for "{pattern}"; `struclick wrappers` lists the pins')
    remove_corrections(snapshot.store, "pinned", rules)


def _open_all_reports(snapshot: StoreSnapshot) -> list[Publication]:
    return [*(topic.publication for topic in snapshot.topics.values()), *snapshot.open_unpublished_reports().values()]


def _filter_topic(rules: Sequence[XPathCorrection], topic: str) -> list[XPathCorrection]:
    return [rule for rule in rules if make_topic_key(rule.topic) == make_topic_key(topic)]


def _filter_same_xpath(rules: Sequence[XPathCorrection], target: XPathCorrection) -> list[XPathCorrection]:
    return [
        rule for rule in _filter_topic(rules, target.topic) if (rule.site, rule.xpath) == (target.site, target.xpath)
    ]


def _resolve_pattern(requested: str, patterns: list[Pattern]) -> Pattern:
    """Return the one pattern whose text, site or id is `requested`."""
    by_text = {pattern.text: pattern for pattern in patterns}
    if requested in by_text:
        return by_text[requested]
    matches = [pattern for pattern in by_text.values() if requested in (pattern.site, pattern.id)]
    if len(matches) != 1:
        raise StruclickError(
            f'"{requested}" matches {len(matches)} patterns of this topic;'
            f" its patterns are: {', '.join(by_text) or 'none'}"
        )
    return matches[0]
