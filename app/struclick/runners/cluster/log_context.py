"""Worker logging that prefixes each line with the current task's run, topic and pattern."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from struclick_shared.pipeline.task import Task


class _TaskContextFilter(logging.Filter):
    """One instance serves the process, which executes one task at a time."""

    fields = ""

    def filter(self, record: logging.LogRecord) -> bool:
        record.task_context = self.fields
        return True


_context_filter = _TaskContextFilter()


def start_logging(stage: str) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_context_filter)
    logging.basicConfig(
        format=f"%(asctime)s %(levelname)s {stage} %(task_context)s%(message)s", handlers=[handler], force=True
    )
    logging.getLogger("struclick").setLevel(logging.INFO)


def quote_log_value(text: str) -> str:
    """Return `text` as a JSON string, so that input data cannot forge a log line or field."""
    return json.dumps(text, ensure_ascii=not text.isprintable())


@contextmanager
def set_log_context(task: Task) -> Iterator[None]:
    _context_filter.fields = (
        f"run={task.run} topic={quote_log_value(task.topic)} pattern={quote_log_value(task.pattern)} "
        f"step={task.step} round={task.round} shard={task.shard} "
    )
    try:
        yield
    finally:
        _context_filter.fields = ""
