"""Builders of pages and training sets for the learner's unit tests."""

from itertools import compress

from struclick_extractor.features.arrays import pack_bits, unpack_bits
from struclick_extractor.features.candidate_nodes import CandidatePage
from struclick_extractor.features.matrix import FeatureMatrix
from struclick_extractor.induction.learner import build_objective, learn_lists
from struclick_extractor.induction.seed_matching import SeededPage, SeedMatch
from struclick_extractor.induction.training_set_builder import build_training_set, list_seed_nodes
from struclick_shared.models.seed import SeedOrigin
from struclick_shared.pages import parse_page
from struclick_shared.text.intents import make_intent_key


def parse_candidates(html):
    return CandidatePage(parse_page("https://a.example/", html))


def click_nodes(candidates, nodes):
    return SeededPage(candidates, [SeedMatch([node], 1.0, 1, SeedOrigin.CLICK) for node in nodes])


def build_training_sets(**pages_by_topic):
    """Return each topic's training set, all from one feature matrix."""
    features = FeatureMatrix({topic: list_seed_nodes(pages) for topic, pages in pages_by_topic.items()})
    return {topic: build_training_set(features, topic, pages) for topic, pages in pages_by_topic.items()}


def get_flags(training, nodes):
    """Return for each candidate node of the training set's pages whether it is in `nodes`."""
    return unpack_bits(nodes)[unpack_bits(training.all_nodes)]


def render_list(kind, page_index, size, heading=None, row="<li>{}</li>", start=0):
    """Return a list whose links are named "`kind` `page_index` n", or "" if `size` is 0."""
    links = (f'<a href="/x/{page_index}-{kind}{n}">{kind} {page_index} {n}</a>' for n in range(start, start + size))
    return (f"<h2>{heading}</h2>" * bool(heading) + f"<ul>{''.join(map(row.format, links))}</ul>") * bool(size)


class ClickedSite:
    """A training set for `bodies`. `get_clicks` maps a page index to (kind, n) pairs.

    `other_clicks` has such a function for each other topic, and for the bare names under "".
    """

    def __init__(self, bodies, get_clicks, intent="zorp", other_clicks=frozendict()):
        pages = []
        for index, candidates in enumerate(parse_candidates(f"<hr>{body}") for body in bodies):
            nodes_by_name = {node.text: candidates.links_by_href[node.get("href")] for node in candidates.nodes}
            links = {
                topic: [nodes_by_name[f"{kind} {index} {n}"] for kind, n in list_clicks(index)]
                for topic, list_clicks in {intent: get_clicks, **other_clicks}.items()
            }
            seeds = {
                topic: [SeedMatch(nodes, 1.0, 1, SeedOrigin.CLICK, topic) for nodes in links[topic]] for topic in links
            }
            pages.append(
                SeededPage(candidates, seeds.pop(intent), baseline_clicks=[*others for others in seeds.values()])
            )
        self.pages, self.intent_words = pages, {make_intent_key([intent])}
        self.training = build_training_sets(topic=pages)["topic"]
        self.objective = build_objective(self.training, self.intent_words)
        self.names = [node.text for page in pages for node in page.candidates.nodes]

    def make_rule(self, *conditions):
        return tuple(map(self.training.conditions.index, conditions))

    def get_nodes(self, kind):
        flags = unpack_bits(self.training.all_nodes)
        flags[flags.copy()] = [name.startswith(f"{kind} ") for name in self.names]
        return pack_bits(flags)

    def select_names(self, rule):
        return set(compress(self.names, get_flags(self.training, self.training.select_nodes(rule))))

    def get_names(self, *kinds):
        return {name for name in self.names if name.split()[0] in kinds}

    def learn_names(self):
        """Return the names that the learned list's XPath selects."""
        xpath = learn_lists(self.training, self.intent_words, allow_unions=True)[0].xpath
        return {link.text for page in self.pages for link in page.page.root.xpath(xpath)}
