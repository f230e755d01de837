"""Every benchmark, family, task and suite, by name: ours, and those of plug-ins."""

import fnmatch
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import JsonValue, ValidationError

from hayrick.generators.benchmark import Benchmark, ImportedTask
from hayrick.generators.family import Family
from hayrick.generators.plugins import INSTALL_ADVICE, Definitions, modules_of, plugin_modules
from hayrick.schemas.base import NAME_PATTERN, describe_invalid
from hayrick.schemas.errors import InputError, unknown_name
from hayrick.schemas.spec import Edition

DEFAULT_SUITE = "ruler"
EVERY_TASK = ("all", "*")
_FAMILY_PACKAGE = "hayrick.generators.families"
BENCHMARKS: Mapping[str, Benchmark] = Definitions("hayrick.generators.benchmarks", "BENCHMARKS")
TASKS: Mapping[str, Family] = Definitions(_FAMILY_PACKAGE, "TASKS")
# The order of a suite's tasks. Other categories follow.
_CATEGORIES = ("retrieval", "tracing", "aggregation", "qa")


class Selection(NamedTuple):
    generated: dict[str, Family]
    imported: list[str]
    # Asked for one by one, rather than through a suite or glob.
    named: set[str]
    # Asked for only by a pattern of EVERY_TASK, which takes in more tasks with each release.
    only_through_all: set[str]


def families() -> dict[str, type[Family]]:
    found: dict[str, type[Family]] = {}
    for name, task in TASKS.items():
        if found.setdefault(task.name, type(task)) is not type(task):
            raise InputError(f"The family of {name} is named {task.name!r}, as another is. Rename it.")
    return found


def imported_tasks() -> dict[str, ImportedTask]:
    return {task.key: task for benchmark in BENCHMARKS.values() for task in benchmark.tasks.values()}


def suites(edition: Edition) -> dict[str, list[str]]:
    """A module's `SUITES` gives each suite a list of its tasks, or such a list for each edition."""
    ours = modules_of(_FAMILY_PACKAGE)
    taken = {"all", *(suite for module in ours for suite in getattr(module, "SUITES", ()))}
    for module in plugin_modules():
        for suite in taken.intersection(getattr(module, "SUITES", ())):
            raise InputError(
                f"{module.__name__} adds to the suite {suite}, whose scores are published. Name another."
            )
    members = [
        (name, suite)
        for module in (*ours, *plugin_modules())
        for suite, names in getattr(module, "SUITES", {}).items()
        for name in (names[edition] if isinstance(names, Mapping) else names)
    ]
    named: dict[str, list[str]] = {}
    for name, suite in sorted(members, key=lambda member: _rank(*member)):
        named.setdefault(suite, []).append(name)
    unlisted = [name for module in plugin_modules() for name in getattr(module, "TASKS", {})]
    every = list(itertools.chain(*named.values()))
    for name, benchmark in BENCHMARKS.items():
        keys = [task.key for task in benchmark.tasks.values()]
        every += keys if benchmark.is_in_all else []
        # A plug-in's suite keeps its name against a benchmark that came later, and so is not in `all`.
        if keys and (benchmark.is_in_all or name not in named):
            named.setdefault(name, []).extend(keys)
    return named | {"all": list(dict.fromkeys([*every, *unlisted]))}


def _rank(name: str, suite: str) -> tuple[bool, str, int]:
    if name not in TASKS:
        raise unknown_name(f"task in the suite {suite}:", name, TASKS)
    category = TASKS[name].category
    return (
        suite != DEFAULT_SUITE,
        suite,
        _CATEGORIES.index(category) if category in _CATEGORIES else len(_CATEGORIES),
    )


def define_task(name: str, family: str, args: Mapping[str, JsonValue]) -> Family:
    """A task from a user's or a manifest's parameters."""
    known = families()
    try:
        if family in TASKS and family not in known:
            raise InputError(f"{family!r} is a task. Name its family, {TASKS[family].name!r}.")
        if family not in known:
            raise InputError(f"{unknown_name('family', family, known)} {INSTALL_ADVICE}")
        for key in args:
            if key not in known[family].model_fields:
                raise unknown_name(f"parameter of {family}:", key, known[family].model_fields)
        return known[family].model_validate(args)
    except InputError as error:
        raise InputError(f"Task {name}: {error}") from None
    except ValidationError as error:
        raise InputError(f"Task {name}: {describe_invalid(error)}. Change that parameter.") from None


def select_tasks(patterns: Sequence[str], edition: Edition, custom: Mapping[str, Family]) -> Selection:
    """Expand names, globs and suites.

    A user's or a plug-in's task wins over a suite or imported task of its name, so no new name can refuse it.
    """
    generated, groups = {**TASKS, **custom}, suites(edition)
    if unfit := [name for name, task in generated.items() if not isinstance(task, Family)]:
        raise InputError(f"A plug-in's task {unfit[0]} is not an instance of a Family. Mend or uninstall it.")
    if "all" in custom:
        raise InputError("'all' stands for every task. Give your task another name.")
    groups["all"] += custom
    imported = {key: task for key, task in imported_tasks().items() if key not in generated}
    # An imported task needs its benchmark in front only where a generated one has its name.
    aliases = {task.task: key for key, task in imported.items() if task.task not in generated}
    keys = {name: name for name in [*generated, *imported]} | aliases

    def expand(pattern: str) -> list[str]:
        if pattern in groups and pattern not in generated:
            return groups[pattern]
        if pattern in keys:
            return [keys[pattern]]
        matches = (keys[name] for name in keys if fnmatch.fnmatchcase(name, pattern))
        return [key for key in matches if key in generated or _glob_may_fetch(pattern, imported[key])]

    chosen: list[str] = []
    required: set[str] = set()
    for pattern in patterns:
        if not (found := expand(pattern)):
            raise unknown_name("task", pattern, [*groups, *generated, *imported])
        chosen += found
        required.update(() if pattern in EVERY_TASK else found)
    if not chosen:
        raise InputError("--tasks names no task. Run `hayrick tasks` to see them.")
    if misnamed := [name for name in [*custom, *chosen] if not re.fullmatch(NAME_PATTERN, name)]:
        raise InputError(
            f"A task's name is a letter, then letters, digits or _. Give {misnamed[0]!r} another name."
        )
    return Selection(
        generated={name: generated[name] for name in chosen if name in generated},
        imported=[name for name in dict.fromkeys(chosen) if name in imported],
        named={keys[pattern] for pattern in patterns if pattern in keys},
        only_through_all=set(chosen) - required,
    )


def _glob_may_fetch(pattern: str, task: ImportedTask) -> bool:
    """A benchmark outside `all` is matched only by a glob that starts with its name."""
    return BENCHMARKS[task.benchmark].is_in_all or pattern.startswith(task.benchmark)
