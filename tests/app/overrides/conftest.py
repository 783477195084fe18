import pytest

from struclick_shared.storage.store import Store
from tests.support.published import publish_example_topics


@pytest.fixture
def store(tmp_path):
    return publish_example_topics(Store(tmp_path / "store"))
