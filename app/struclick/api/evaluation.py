"""Scoring of a store or a run against known answers."""

from collections import defaultdict
from collections.abc import Sequence

from struclick.api.request_builder import Paths, make_request
from struclick_shared.errors import InputError
from struclick_shared.evaluation.quality_gate import QualityGate, describe_unrelated_truth
from struclick_shared.models.evaluation import Evaluation, KnownAnswer, Score, Truth
from struclick_shared.models.request import Request
from struclick_shared.models.topic import make_topic_key
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.publications.correction_filter import list_topic_keys
from struclick_shared.storage.store import Store
lazy from struclick.serving.snapshot import StoreLike, StoreSnapshot
lazy from struclick_shared.evaluation.scoring import score_topic
lazy from struclick_summarizer.tabular.example_reader import read_examples


def evaluate(
    truth: Paths, *, min_f1: float | None = None, topics: Sequence[str] = (), store: StoreLike = None
) -> Evaluation:
    """Score the served answers of `topics`, or of all topics, against the files at `truth`.

    A topic that is in the truth and is not served scores 0. The result's `ok` is false if a topic is below `min_f1`.
    """
    request = make_request(truth=truth, min_f1=min_f1)
    snapshot = StoreSnapshot.load(store)
    served = snapshot.select_topics(topics)
    gate = QualityGate(read_truth(request.truth).answers, min_f1)
    evaluations = list(filter(None, map(gate.evaluate_topic, served)))
    if not evaluations:
        raise InputError(describe_unrelated_truth(gate.known_answers, [topic.publication.topic for topic in served]))
    served_keys = {key for topic in served for key in list_topic_keys(topic.publication)}
    unpublished = defaultdict(list)
    for known in () if topics else gate.known_answers:
        if make_topic_key(known.topic) not in served_keys:
            unpublished[known.topic].append(known)
    evaluations += (score_topic(name, None, known_answers) for name, known_answers in unpublished.items())
    evaluations.sort(key=lambda evaluation: evaluation.topic)
    return Evaluation(**dict(sum(evaluations, Score())), topics=tuple(evaluations), min_f1=min_f1)


def create_run(store: Store, request: Request) -> Run:
    """Store `request` and its truth as a new run. An invalid truth file raises InputError before any work starts."""
    truth = read_truth(request.truth) if request.truth else None
    run = Run.create(store, request)
    if truth:
        store.write_model(run.truth_file, truth)
    return run


def read_truth(paths: Sequence[str]) -> Truth:
    answers = [
        KnownAnswer(topic=f"{row.category}:{intent}", entity=row.name, url=row.url, items=items)
        for row in read_examples(paths)
        for intent, items in row.items_by_intent.items()
    ]
    if not answers:
        raise InputError(f"{', '.join(paths) or '--truth'}: no cell holds a known answer; enter at least one")
    return Truth(answers=answers)
