import pytest

from struclick.cli import run_command
from struclick_shared.storage.store import Store
from tests.support.published import publish_example_topics


@pytest.fixture(autouse=True)
def isolate_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STRUCLICK_STORE", raising=False)
    monkeypatch.delenv("STRUCLICK_BROKER_URL", raising=False)


@pytest.fixture
def store(tmp_path):
    return publish_example_topics(Store(tmp_path / "struclick-store"))


@pytest.fixture
def invoke(capsys):
    """A function that runs a command in this process, checks its exit status, and returns its standard output."""

    def invoke(*arguments, status=0):
        with pytest.raises(SystemExit) as exit_info:
            run_command([str(argument) for argument in arguments])
        output = capsys.readouterr()
        assert exit_info.value.code == status, output
        return output.out

    return invoke
