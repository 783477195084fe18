"""The ranges of elements that satisfy each condition on a tag, a class, an attribute, a position or a tag path."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from struclick_extractor.features.arrays import IndexArray, flatten_lists, join_keys
from struclick_extractor.features.forest import Forest, NodeLayout
from struclick_extractor.features.vocabulary import MAX_PATH_STEPS, MAX_POSITION, Vocabulary


class Scopes(NamedTuple):
    """For each entry, the elements from `starts` to `stops` satisfy the condition in `columns`."""

    columns: IndexArray
    starts: IndexArray
    stops: IndexArray


def find_markup_scopes(forest: Forest, layout: NodeLayout, vocabulary: Vocabulary) -> Iterator[Scopes]:
    targets = np.flatnonzero(layout.has_nodes)
    position_keys = forest.tag_ids[targets] * (MAX_POSITION + 1) + np.minimum(forest.positions[targets], MAX_POSITION)

    def list_position_columns(key: int) -> list[int]:
        tag_id, index = divmod(key, MAX_POSITION + 1)
        return vocabulary.list_position_columns(forest.tags[tag_id], index)

    for indices, columns in (
        join_keys(forest.signature_ids[targets], lambda key: vocabulary.list_class_columns(*forest.signatures[key])),
        join_keys(position_keys, list_position_columns),
    ):
        yield Scopes(columns, targets[indices], forest.stops[targets[indices]])
    yield from _find_attribute_scopes(forest, targets, vocabulary)
    yield _find_path_scopes(forest, layout.nodes, vocabulary)


def _find_attribute_scopes(forest: Forest, targets: IndexArray, vocabulary: Vocabulary) -> Iterator[Scopes]:
    for tag_id in np.flatnonzero(np.bincount(forest.tag_ids[targets])).tolist():
        if (names := vocabulary.get_attribute_names(tag := forest.tags[tag_id])) is not None and not names:
            continue
        tagged = targets[forest.tag_ids[targets] == tag_id]
        elements, list_columns = forest.get_elements(tagged), vocabulary.list_attribute_columns
        for name in sorted({*element.attrib for element in elements} if names is None else names):
            values = [element.get(name) for element in elements] if vocabulary.can_test_attribute(name) else []
            indices, columns = flatten_lists([() if text is None else list_columns(tag, name, text) for text in values])
            yield Scopes(columns, tagged[indices], forest.stops[tagged[indices]])


def _find_path_scopes(forest: Forest, nodes: IndexArray, vocabulary: Vocabulary) -> Scopes:
    parents = forest.parents[nodes]
    _, first_indices, keys = np.unique(forest.path_ids[parents], return_index=True, return_inverse=True)

    def list_path_columns(key: int) -> list[int]:
        path = [parents.item(first_indices[key])]
        while len(path) < MAX_PATH_STEPS and forest.depths[path[-1]]:
            path.append(forest.parents.item(path[-1]))
        return vocabulary.list_path_columns([forest.tags[forest.tag_ids[index]] for index in reversed(path)])

    indices, columns = join_keys(keys, list_path_columns)
    return Scopes(columns, nodes[indices], nodes[indices] + 1)
