"""The in-memory dependency graph of a run's tasks. `Task` states the rules, and ledger.lua follows the same ones."""

from collections import defaultdict, deque

from struclick_shared.pipeline.task import Task


class TaskGraph:
    def __init__(self, tasks: list[Task]) -> None:
        self.due: deque[Task] = deque()
        """The tasks whose dependencies have all ended."""
        self.task_count = self.executed_count = 0
        self._parent_ids: dict[str, str] = {}
        self._open_child_counts: dict[str, int] = {}
        self._open_dependency_counts: dict[str, int] = {}
        self._dependents: dict[str, list[Task]] = defaultdict(list)
        self._add_children("", tasks)

    def finish_task(self, task: Task, children: list[Task]) -> None:
        """Record that `task` was executed, successfully or not, and returned `children`."""
        self.executed_count += 1
        self._add_children(task.id, children)
        ended_id = task.id
        while ended_id and not self._open_child_counts[ended_id]:
            for dependent in self._dependents.pop(ended_id, ()):
                self._open_dependency_counts[dependent.id] -= 1
                if not self._open_dependency_counts[dependent.id]:
                    self.due.append(dependent)
            ended_id = self._parent_ids[ended_id]
            self._open_child_counts[ended_id] -= 1

    def _add_children(self, parent_id: str, children: list[Task]) -> None:
        self.task_count += len(children)
        self._open_child_counts[parent_id] = len(children)
        for task in children:
            self._parent_ids[task.id] = parent_id
            self._open_dependency_counts[task.id] = len(task.after)
            for dependency_id in task.after:
                self._dependents[dependency_id].append(task)
            if not task.after:
                self.due.append(task)
