"""The check of a run's answers against its truth, before they are published."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from struclick_shared.models.evaluation import KnownAnswer, TopicEvaluation, Truth
from struclick_shared.models.topic import make_topic_key
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import RunPlan
from struclick_shared.publications.correction_filter import CorrectedPublication, list_topic_keys
lazy from struclick_shared.evaluation.scoring import score_topic


class QualityGate(NamedTuple):
    known_answers: list[KnownAnswer]
    min_f1: float | None
    error: str = ""
    """Why no topic of the run can be evaluated."""

    @classmethod
    def read(cls, run: Run) -> Self | None:
        """Return the gate of `run`, or None if it was given no truth."""
        request = run.read_request()
        if not request.truth:
            return None
        known_answers = run.store.read_model(run.truth_file, Truth).answers
        topics = run.store.read_model(run.plan_file, RunPlan).topics
        keys = {make_topic_key(f"{t.category}:{wording}") for t in topics for wording in (t.intent, *t.wordings)}
        # A run that is restricted to some topics can have none of the truth's.
        is_related = request.topics or not keys.isdisjoint(map(make_topic_key, {k.topic for k in known_answers}))
        error = "" if is_related else describe_unrelated_truth(known_answers, [topic.topic for topic in topics])
        return cls(known_answers, request.min_f1, error)

    def evaluate_topic(self, topic: CorrectedPublication) -> TopicEvaluation | None:
        """Return None if the truth has no column for any wording of `topic`."""
        keys = list_topic_keys(topic.publication)
        names = {name for name in {known.topic for known in self.known_answers} if make_topic_key(name) in keys}
        known_answers = [known for known in self.known_answers if known.topic in names]
        return score_topic(topic.publication.topic, topic, known_answers) if known_answers else None

    def describe_failure(self, evaluation: TopicEvaluation | None) -> str:
        """Return why a topic with `evaluation` must be held back, or "" if it may be published."""
        if not self.min_f1:
            return ""
        if not evaluation or evaluation.f1 >= self.min_f1:
            return self.error
        return f"F1 {evaluation.f1:.3f} against the truth is below --min-f1 {self.min_f1:g}"


def describe_unrelated_truth(known_answers: Iterable[KnownAnswer], topics: Iterable[str]) -> str:
    known_topics = sorted({known.topic for known in known_answers})
    return (
        f"the truth has answers for {', '.join(known_topics)}, but the topics are {', '.join(topics) or 'empty'}; "
        "name each truth file for its category, and each column for its intent"
    )
