"""Each partition's encoded answers. They carry a digest of their inputs, so that the next run can reuse them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec

from struclick_merger.list_splitting import MergePlan
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.publications.schema import EncodedAnswer

type TopicAnswers = list[tuple[int, EncodedAnswer | msgspec.Raw]]
"""The answers for one entity key, each with the index of its topic."""
_MAX_REUSED_PARTITIONS = 3


def get_plan_file(run: Run, category: str) -> str:
    return run.get_category_file(category, "merge-plan.json")


def get_answers_file(run: Run, topic: str, partition: int) -> str:
    return run.get_topic_file(topic, f"answers-{partition}.msgpack")


def read_answers(run: Run, name: str) -> Iterator[EncodedAnswer]:
    entries = msgspec.msgpack.decode(run.store.read_bytes(name), type=list[tuple[bytes, EncodedAnswer]])
    return (answer for _, answer in entries)


class PartitionAnswers:
    """The output of one partition. `context` is a digest of the inputs that all its entities share."""

    def __init__(self, category: str, topics: Sequence[str], context: str) -> None:
        self._category, self._topics, self._context = category, topics, context
        self._entries: list[list[tuple[bytes, object]]] = [[] for _ in topics]

    def add_answers(self, digest: bytes, answers: TopicAnswers) -> None:
        for topic_index, answer in answers:
            self._entries[topic_index].append((digest, answer))

    def write_files(self, run: Run, partition: int) -> None:
        for topic, entries in zip(self._topics, self._entries, strict=True):
            run.store.write_bytes(get_answers_file(run, topic, partition), msgspec.msgpack.encode(entries))
        run.store.write_bytes(self._get_marker_file(run, partition), b"")

    def read_reusable_answers(self, run: Run, min_key: str, max_key: str) -> dict[bytes, TopicAnswers]:
        """Return by digest the answers that `run` merged in the same context; none if its files were removed."""
        answers: dict[bytes, TopicAnswers] = defaultdict(list)
        with suppress(FileNotFoundError):
            keys = run.store.read_model(get_plan_file(run, self._category), MergePlan).first_keys
            partitions = range(bisect_right(keys, min_key) - 1, bisect_left(keys, max_key + "\0"))
            for partition in partitions[:_MAX_REUSED_PARTITIONS]:
                if run.store.exists(self._get_marker_file(run, partition)):
                    for index, topic in enumerate(self._topics):
                        data = run.store.read_bytes(get_answers_file(run, topic, partition))
                        for digest, answer in msgspec.msgpack.decode(data, type=list[tuple[bytes, msgspec.Raw]]):
                            answers[digest].append((index, answer))
            return answers
        return {}

    def _get_marker_file(self, run: Run, partition: int) -> str:
        return run.get_category_file(self._category, f"merged-{partition}-{self._context}")
