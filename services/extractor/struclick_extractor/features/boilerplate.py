"""Detection of template nodes, which are never items however often they are clicked."""

import numpy as np

from struclick_extractor.features.arrays import BoolArray, IndexArray
from struclick_extractor.induction.parameters import PARAMETERS

_PARAMETERS = PARAMETERS.features


class BoilerplateDetector:
    """Finds locations where names hardly vary: navigation, or a caption such as "More" beside each item.

    A frequent name alone is not enough: most Java classes list a `toString` method. The arguments have one entry for
    each node, and `page_count` includes pages without nodes.
    """

    def __init__(self, name_ids: IndexArray, location_ids: IndexArray, node_pages: IndexArray, page_count: int) -> None:
        self._name_ids, self._location_ids = name_ids, location_ids
        self._page_counts = np.bincount(np.unique(name_ids * page_count + node_pages) // page_count)
        min_pages = max(_PARAMETERS.min_common_name_pages, _PARAMETERS.common_name_page_share * page_count)
        self._is_common_name: BoolArray = self._page_counts >= min_pages
        self._constant_names: dict[int, set[int]] = {}

    def is_boilerplate(self, node_index: int) -> bool:
        name_id, location_id = self._name_ids.item(node_index), self._location_ids.item(node_index)
        if self._page_counts[name_id] <= 2:
            return False
        if location_id not in self._constant_names:
            self._constant_names[location_id] = self._find_constant_names(location_id)
        return name_id in self._constant_names[location_id]

    def _find_constant_names(self, location_id: int) -> set[int]:
        """Return the common names, or else the most frequent name, if they cover nearly all nodes at the location."""
        name_ids, counts = np.unique(self._name_ids[self._location_ids == location_id], return_counts=True)
        for selection in (self._is_common_name[name_ids], [counts.argmax()]):
            if counts[selection].sum() > _PARAMETERS.boilerplate_node_share * counts.sum():
                return set(name_ids[selection].tolist())
        return set()
