"""The learner evaluates a rule on the feature matrix and publishes it as XPath. All evaluations must agree."""

import random
from itertools import compress

import pytest
from lxml import etree

from struclick_extractor.xpath.compiler import XPathCompiler
from struclick_shared.pages.linear_xpath import evaluate_xpath, select_linearly
from tests.extractor.random_pages import generate_markup
from tests.extractor.training import build_training_sets, click_nodes, get_flags, parse_candidates


@pytest.mark.parametrize("seed", range(6))
def test_lxml_selects_the_nodes_that_the_matrix_selects(seed):
    rng = random.Random(seed)
    pages = [parse_candidates(f"<main>{generate_markup(rng, 3)}</main>") for _ in range(25)]
    training = build_training_sets(songs=[click_nodes(page, page.nodes[::2]) for page in pages])["songs"]
    compiler = XPathCompiler(training.labels)
    elements = [*page.nodes for page in pages]
    indices = range(len(training.conditions))
    assert len(indices) > 40
    for rule in [*((index,) for index in indices), *(tuple(rng.sample(indices, 2)) for _ in range(150))]:
        conditions = [training.conditions[index] for index in rule]
        xpath = compiler.compile_rule(conditions)
        selected = {*etree.XPath(xpath)(page.page.root) for page in pages}
        for page in pages[:3]:
            root = page.page.root
            assert select_linearly(xpath, root) == evaluate_xpath(xpath, root) == root.xpath(xpath), xpath
        expected = set(compress(elements, get_flags(training, training.select_nodes(rule))))
        # Two labels with one locator are compiled as tests of one element; the matrix also accepts nested labels.
        has_merged_labels = len(compiler.select_anchor(conditions).conditions) > 1
        assert selected <= expected if has_merged_labels else selected == expected, xpath
