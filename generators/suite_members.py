"""Which suite a scored task belongs to, and which tasks a name, glob or suite picks."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from functools import cache

from hayrick.generators.registry import BENCHMARKS, TASKS, imported_tasks, suites


@cache
def suite_of(benchmark: str, task: str, length: int | None) -> str:
    """An imported task's suite is its benchmark. A task in no suite goes by its own name."""
    if not length and benchmark in BENCHMARKS and task in BENCHMARKS[benchmark].tasks:
        return benchmark
    named = [*suites("open").items(), *suites("paper").items()]
    found = (suite for suite, tasks in named if task in tasks and suite != "all")
    return next(found, task) if task in TASKS and TASKS[task].benchmark == benchmark else task


def suite_tasks(suite: str, present: Collection[str], edition: str | None) -> list[str]:
    """A suite's tasks. Where editions differ, a run is held to those it has more of, or else to its own."""
    imported, lists = imported_tasks(), [suites("paper"), suites("open")]
    choices = [
        [imported[name].task if name in imported else name for name in named.get(suite, [suite])]
        for named in (lists[::-1] if edition == "open" else lists)
    ]
    return max(choices, key=lambda tasks: len(set(tasks).intersection(present)))


def is_picked(benchmark: str, task: str, length: int | None, patterns: Sequence[str]) -> bool:
    """Whether any of the names, globs or suites picks this task. With none given, every task is picked."""
    key = f"{benchmark}_{task}"
    # A glob sees a benchmark's name only in front of an imported task, as in a build.
    return not patterns or any(
        pattern in ("all", key, suite_of(benchmark, task, length))
        or fnmatchcase(task, pattern)
        or (not length and fnmatchcase(key, pattern))
        for pattern in patterns
    )


def is_task_name(pattern: str) -> bool:
    return pattern not in suites("open") and set("*?[").isdisjoint(pattern)
