"""Validation of a user's XPath before it is pinned."""

import re
from collections.abc import Iterable
from copy import replace

from lxml import etree

from struclick_shared.errors import StruclickError
from struclick_shared.models.pattern import Pattern
from struclick_shared.models.wrapper import parse_rule
from struclick_shared.pages import parse_page
from struclick_shared.publications import Publication
from struclick_shared.urls.credentials import strip_credentials

_LITERAL = re.compile(r"""'[^']*'|"[^"]*\"""")
_INNERMOST_PREDICATE = re.compile(r"\[([^\[\]]*)\]")
_BOOLEAN_OPERATOR = re.compile(r"(?<=[\s)'])(?:and|or)(?=[\s('])")
_INNERMOST_PARENTHESES = re.compile(r"([\w-]*)\(([^()]*)\)(/?)")
_LINK_PATH = re.compile(r"(?:.*/)?(?:(?!attribute|namespace)[\w-]+::)?(?:a|\*|\.\.|id)(?:/\.)*")


def validate_link_xpath(xpath: str) -> None:
    """Raise StruclickError unless `xpath` is valid XPath 1.0 whose every branch can select `<a>` elements.

    The result does not depend on a page, because a topic can have no sample, and a sample can have no match.
    """
    root = etree.Element("a")
    _select_links(xpath, root)
    path = "".join(_validate_predicates(xpath, root).split())
    while _INNERMOST_PARENTHESES.search(path):
        # A call is reduced to its name. A group matters only if no step follows it.
        path = _INNERMOST_PARENTHESES.sub(lambda match: (match[1] or ("*" if match[3] else match[2])) + match[3], path)
    if not all(map(_LINK_PATH.fullmatch, path.split("|"))):
        raise _make_selection_error(xpath)


def normalize_text_rule(rule_text: str) -> str:
    """Return the text rule that an XPath or a rule's JSON states. Raise StruclickError if a part is invalid."""
    try:
        rule = replace(parse_rule(rule_text), kind="text")
        re.compile(rule.regex), re.compile(rule.separator)
    except (ValueError, re.PatternError) as error:
        raise StruclickError(f'"{rule_text}" is not a valid rule: {error}') from error
    root = etree.Element("a")
    for xpath in [rule.xpath, *filter(None, [rule.name_xpath, rule.url_xpath, *rule.field_xpaths.values()])]:
        _evaluate_xpath(xpath, root, xpath)
        _validate_predicates(xpath, root)
    return (rule if rule_text.startswith("{") else replace(rule, url_xpath="self::a/@href")).rule_text


def count_sample_links(xpath: str, pattern: Pattern, publications: Iterable[Publication]) -> dict[str, int]:
    """Return, by URL, the number of links that `xpath` selects on each sample page of `pattern`."""
    link_counts: dict[str, int] = {}
    for publication in publications:
        wrapper_ids = {
            entry.wrapper.id for entry in publication.report.wrappers if entry.wrapper.pattern_id == pattern.id
        }
        for sample_id, wrapper_id, url in publication.list_samples():
            if wrapper_id in wrapper_ids and (sample := publication.get_sample(sample_id)):
                link_count = len(_select_links(xpath, parse_page(url, sample.html).root))
                link_counts[strip_credentials(url)] = max(link_count, link_counts.get(strip_credentials(url), 0))
    return link_counts


def _validate_predicates(xpath: str, root: etree._Element) -> str:
    """Return `xpath` without its predicates and with empty literals."""
    # libxml2 reports an unknown function or variable only when it evaluates it. So each predicate is evaluated
    # separately, with `=` in place of the operators that short-circuit.
    path = _LITERAL.sub("''", xpath)
    while predicate := _INNERMOST_PREDICATE.search(path):
        _evaluate_xpath(f"/*[{_BOOLEAN_OPERATOR.sub('=', predicate[1])}]", root, xpath)
        path = path[: predicate.start()] + path[predicate.end() :]
    return path


def _evaluate_xpath(expression: str, root: etree._Element, user_xpath: str) -> object:
    try:
        return root.xpath(expression)
    except (etree.XPathError, ValueError) as error:
        raise StruclickError(f'"{user_xpath}" is not valid XPath 1.0: {error}') from error


def _select_links(xpath: str, root: etree._Element) -> list[object]:
    nodes = _evaluate_xpath(xpath, root, xpath)
    if not isinstance(nodes, list) or any(getattr(node, "tag", "") != "a" for node in nodes):
        raise _make_selection_error(xpath)
    return nodes


def _make_selection_error(xpath: str) -> StruclickError:
    return StruclickError(f'"{xpath}" must select only <a> elements, as //ul[@id="songs"]//a does; nothing was pinned')
