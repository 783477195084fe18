"""Evaluation of a wrapper's XPath in time linear in the page's size.

libxml2 repeats a sibling or ancestor search for each node, and compares all pairs of nodes to remove duplicates. That
is fast on an ordinary tree, and quadratic or cubic on a wide or deep one. On such a tree, this module follows the axes
itself, memoizes each predicate, and leaves only the tests of a single element to libxml2. The nodes are the same.
"""

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from lxml import etree

type _Element = etree._Element
type _Test = Callable[[_Element], bool]
type _Move = Callable[[_Element], _Element | None]

# Below these limits, libxml2's time for each element is bounded by a constant.
_MAX_CHILDREN, _MAX_DEPTH, _MAX_ELEMENTS = 256, 64, 20_000
_WIDE_OR_DEEP_TEST = f"/descendant::*/*[{_MAX_CHILDREN}] or {'/*' * _MAX_DEPTH}"
_LARGE_TEST = f"boolean(/descendant::*[{_MAX_ELEMENTS}])"
_LITERAL = re.compile(r"""'[^']*'|"[^"]*\"""")
_STEP = re.compile(r"(?:([a-z-]+)::)?([\w-]+|\*)((?:\[_*\])*)")
_ANCHORED_PATH = re.compile(
    r"(/descendant::[\w-]+(?:\[_+\]|/\*|/\.\.)*)((?:/\w+-sibling::\*(?:\[_+\])*)?)(/descendant[\w:\[\]-]+)?"
)
_DISTANT_AXIS = re.compile(r"sibling::|ancestor|parent::|\.\./")
_NEAREST_TEXT = re.compile(r"preceding-sibling::text\(\)(\[[^\[\]]*\])\[1\]")
_CHAIN_AXES: dict[str, _Move] = {
    "ancestor": etree._Element.getparent,
    "ancestor-or-self": etree._Element.getparent,
    "following-sibling": etree._Element.getnext,
    "preceding-sibling": etree._Element.getprevious,
}
_TREE_AXES: dict[str, Callable[[_Element, str], Iterable[_Element]]] = {
    "self": lambda node, _: [node],
    "parent": lambda node, _: islice(node.iterancestors(), 1),
    "child": etree._Element.iterchildren,
    "descendant": etree._Element.iterdescendants,
    "descendant-or-self": etree._Element.iter,
}
_compile = lru_cache(maxsize=1000)(etree.XPath)


class _UnsupportedError(Exception):
    """The expression has a form that no learned wrapper has."""


class _Step(NamedTuple):
    axis: str
    tag: str
    matches: _Test
    """The tag and the predicates before `position`."""
    position: int
    accepts: _Test
    """The predicates after `position`."""


def evaluate_xpath(xpath: str, root: _Element) -> Any:
    """Return what lxml returns for `xpath` on the document of `root`."""
    if _test_tree(_LARGE_TEST, root):
        return select_linearly(xpath, root)
    # Measuring the whole tree costs a fifth of a parse. Most wrappers only search near a few anchor elements.
    anchor_xpaths, remainder = _separate_anchors(xpath)
    anchors = {name: _compile(anchor_xpath)(root) for name, anchor_xpath in anchor_xpaths.items()}
    is_bounded = anchors and all(
        len(nodes) < _MAX_DEPTH and all(node is root or len(node.getparent()) < _MAX_CHILDREN for node in nodes)
        for nodes in anchors.values()
    )
    if not is_bounded and _test_tree(_WIDE_OR_DEEP_TEST, root):
        return select_linearly(xpath, root)
    return _compile(remainder)(root, **anchors) if is_bounded else _compile(xpath)(root)


@lru_cache(maxsize=2)
def _test_tree(test: str, root: _Element) -> bool:
    return bool(_compile(test)(root))


@lru_cache(maxsize=1000)
def _separate_anchors(xpath: str) -> tuple[dict[str, str], str]:
    """Return the XPath of each path's anchor elements by variable name, and `xpath` with these variables.

    There are no variables if `xpath` searches among other siblings than the anchors' own.
    """
    anchor_xpaths, paths = {}, []
    for index, path in enumerate(split_top_level(xpath, " | ")):
        match = _ANCHORED_PATH.fullmatch(_mask_nested(path))
        if not match or re.search(r"sibling::|\.\./\*", path[: match.end(1)] + path[match.end(2) :]):
            return {}, xpath
        if match[2] or match[3]:
            anchor_xpaths[f"anchors{index}"] = path[: match.end(1)]
            paths.append(f"$anchors{index}{path[match.end(1) :]}")
        else:
            anchor_xpaths[f"anchors{index}"] = "/*"
            paths.append(path)
    return anchor_xpaths, " | ".join(paths)


def select_linearly(xpath: str, root: _Element) -> Any:
    """Evaluate `xpath` step by step. A hand-written XPath of another form is left to libxml2."""
    try:
        selected = {*_select_path(path, root) for path in split_top_level(xpath, " | ")}
    except _UnsupportedError:
        return _compile(xpath)(root)
    return [element for element in root.iter() if element in selected]


def _mask_nested(text: str) -> str:
    """Return `text` with an underscore for each character in a literal, in brackets or in parentheses."""
    characters, depth = [], 0
    for character in _LITERAL.sub(lambda literal: "_" * len(literal[0]), text):
        depth -= character in ")]"
        characters.append("_" if depth else character)
        depth += character in "(["
    return "".join(characters)


def split_top_level(text: str, separator: str) -> list[str]:
    """Split `text` at each top-level `separator`."""
    characters = iter(text)
    parts = ("".join(islice(characters, len(part + separator))) for part in _mask_nested(text).split(separator))
    return [part.removesuffix(separator) for part in parts]


def _get_argument(function: str, text: str) -> str:
    """Return the argument if `text` is one call of `function`, or else ""."""
    return text[len(function) + 1 : -1] if re.fullmatch(rf"{function}\(_+\)", _mask_nested(text)) else ""


def _select_path(path: str, root: _Element) -> set[_Element]:
    head, *steps = split_top_level(path, "/")
    if _get_argument("id", head):
        nodes = set(_compile(head)(root))
    elif not head and steps[0].startswith("descendant::"):
        nodes, steps[0] = {root}, steps[0].replace("descendant", "descendant-or-self", 1)
    else:
        raise _UnsupportedError
    for step in map(_parse_step, steps):
        if step.axis.startswith("descendant") and not step.position:
            scan_ancestors = _memoize_scan(etree._Element.getparent, nodes.__contains__)
            nodes = {node for node in nodes if not scan_ancestors(node.getparent())[1]}
        follow_step, contexts, nodes = _compile_step(step), nodes, set()
        for context in contexts:
            for node in follow_step(context):
                if node in nodes:  # The remainder of this axis was followed from another context.
                    break
                nodes.add(node)
    return nodes


def _parse_step(text: str) -> _Step:
    text = "parent::*" + text[2:] if text.startswith("..") else text
    if not (match := _STEP.fullmatch(masked := _mask_nested(text))):
        raise _UnsupportedError
    axis, tag = match[1] or "child", match[2]
    if axis not in _CHAIN_AXES and axis not in _TREE_AXES:
        raise _UnsupportedError
    predicates = [text[span.start() + 1 : span.end() - 1] for span in re.finditer(r"\[_*\]", masked)]
    index = next((index for index, predicate in enumerate(predicates) if predicate.isdigit()), len(predicates))
    position = int(predicates[index]) if predicates[index:] else 0
    if predicates[index:] and not position:
        raise _UnsupportedError
    leading, trailing = _compile_predicates(predicates[:index]), _compile_predicates(predicates[index + 1 :])
    return _Step(axis, tag, lambda node: tag in ("*", node.tag) and leading(node), position, trailing)


def _compile_predicates(predicates: list[str]) -> _Test:
    for predicate in predicates:
        depends_on_position = re.search(r"(position|last)\s*\(", _LITERAL.sub("", predicate))
        if depends_on_position or isinstance(_compile(predicate)(etree.Element("html")), float):
            raise _UnsupportedError
    tests = list(map(_compile_test, predicates))
    return cache(lambda node: all(test(node) for test in tests))


def _memoize_scan(move: _Move, matches: _Test) -> Callable[[_Element | None], tuple[_Element | None, int]]:
    """Return a function that gives the first match and the number of matches among a node and those after it."""
    results: dict[_Element | None, tuple[_Element | None, int]] = {None: (None, 0)}

    def scan_chain(node: _Element | None) -> tuple[_Element | None, int]:
        pending = []
        while node is not None and node not in results:
            pending.append(node)
            node = move(node)
        result = results[node]
        for element in reversed(pending):
            result = results[element] = (element, result[1] + 1) if matches(element) else result
        return result

    return scan_chain


def _compile_step(step: _Step) -> Callable[[_Element], Iterable[_Element]]:
    """Return a function that lazily yields the nodes that `step` selects from a node."""
    if move := _CHAIN_AXES.get(step.axis):
        scan_chain = _memoize_scan(move, step.matches)

        def follow_axis(node: _Element) -> Iterator[_Element]:
            match = scan_chain(node if step.axis.endswith("self") else move(node))[0]
            while match is not None:
                yield match
                match = scan_chain(move(match))[0]
    else:

        def follow_axis(node: _Element) -> Iterator[_Element]:
            return filter(step.matches, _TREE_AXES[step.axis](node, step.tag))

    if step.position:
        return lambda node: filter(step.accepts, islice(follow_axis(node), step.position - 1, step.position))
    return follow_axis


def _compile_test(text: str) -> _Test:
    """Return the memoized boolean value of the expression `text` on a node."""
    if _DISTANT_AXIS.search(_LITERAL.sub("", text)):
        try:
            return cache(_compile_distant_test(text))
        except _UnsupportedError:
            pass
    return cache(_compile(f"boolean({text})"))


def _compile_distant_test(text: str) -> _Test:
    for separator, combine in ((" or ", any), (" and ", all)):
        if len(operands := split_top_level(text, separator)) > 1:
            tests = list(map(_compile_test, operands))
            return lambda node: combine(test(node) for test in tests)
    if argument := _get_argument("not", text):
        negated = _compile_test(argument)
        return lambda node: not negated(node)
    for separator, compare in ((" = ", operator.eq), (" <= ", operator.le)):
        if len(operands := split_top_level(text, separator)) == 2:
            left, right = map(_compile_operand, operands)
            return lambda node: compare(left(node), right(node))
    if match := _NEAREST_TEXT.match(text):
        adjacent_text = f"preceding-sibling::node()[1]/self::text(){match[1]}"
        scan_chain = _memoize_scan(etree._Element.getprevious, _compile(f"boolean({adjacent_text})"))
        accepts = cache(_compile(f"boolean({adjacent_text}{text[match.end() :]})"))
        return lambda node: (nearest := scan_chain(node)[0]) is not None and accepts(nearest)
    first, *rest = split_top_level(text, "/")
    if not all(_STEP.fullmatch(_mask_nested(step)) or step == ".." for step in rest):
        raise _UnsupportedError
    # As a test, `a/b` equals `a[b]`.
    follow_step = _compile_step(_parse_step(first + f"[{'/'.join(rest)}]" * bool(rest)))
    return lambda node: any(True for _ in follow_step(node))


def _compile_operand(text: str) -> Callable[[_Element], int]:
    if text.isdigit():
        return lambda _: int(text)
    return _compile_count(split_top_level(_get_argument("count", text), "/"))


def _compile_count(steps: list[str]) -> Callable[[_Element], int]:
    """Return the memoized size of a path in which each step but the last selects at most one node."""
    step = _parse_step(steps[0])
    follow_step = _compile_step(step)
    if steps[1:]:
        if not step.position and step.axis != "parent":
            raise _UnsupportedError
        count_rest = _compile_count(steps[1:])
        return cache(lambda node: sum(map(count_rest, follow_step(node))))
    if step.axis.endswith("sibling") and not step.position:
        move = _CHAIN_AXES[step.axis]
        scan_chain = _memoize_scan(move, step.matches)
        return lambda node: scan_chain(move(node))[1]
    return cache(lambda node: sum(1 for _ in follow_step(node)))
