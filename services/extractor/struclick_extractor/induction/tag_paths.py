"""The paper's wrappers (section 3.3): tag paths, filtered by coverage and uniqueness."""

from collections import Counter
from collections.abc import Iterable, Sequence

from lxml import etree

from struclick_extractor.xpath.expressions import is_xml_text, is_xpath_name, quote_literal

MIN_COVERAGE = 0.05
MIN_UNIQUENESS = 0.2
_MAX_PATH_STEPS = 1000


def build_tag_path(element: etree._Element) -> str:
    """Return the XPath of the tags from the root to `element`, with the `class` attribute that is nearest to it."""
    steps, has_class = [], False
    for node in (element, *element.iterancestors()):
        step = str(node.tag) if is_xpath_name(str(node.tag)) else "*"
        if not has_class and (classes := node.get("class")) and is_xml_text(classes):
            step, has_class = f"{step}[@class = {quote_literal(classes)}]", True
        steps.append(step)
    return ("/" if len(steps) <= _MAX_PATH_STEPS else "//") + "/".join(reversed(steps[:_MAX_PATH_STEPS]))


def compute_coverages(seed_nodes: Sequence[Iterable[etree._Element]]) -> dict[str, float]:
    """Return the share of the seeds that each tag path selects, highest first, given the nodes of each seed."""
    counts = Counter([*set(map(build_tag_path, nodes)) for nodes in seed_nodes])
    return {path: counts[path] / len(seed_nodes) for path in sorted(counts, key=lambda path: (-counts[path], path))}


def compute_uniqueness(values: Sequence[object]) -> float:
    return len(set(values)) / max(1, len(values))
