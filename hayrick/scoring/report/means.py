"""Groups of a table's rows and their means: by suite and length, and by depth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from hayrick.generators.registry import BENCHMARKS
from hayrick.scoring.predictions import BEYOND_WINDOW
from hayrick.scoring.report.headline import headline
from hayrick.scoring.report.intervals import estimate, units_by
from hayrick.scoring.report.results import KINDS, DepthRange, LengthScore, Scores, TaskMean

_DEPTH_BANDS = 5
_IS_SCORED = pl.col("status") == "ok"


def scores_by(table: pl.DataFrame, *by: str) -> dict[tuple[Any, ...], Scores]:
    """The scores of each group of rows, in the order of the groups' values."""
    if table.is_empty():
        return {}
    means = {key: estimate(units) for key, units in units_by(table, by).items()}
    counts = table.group_by(*by, all=pl.lit(0)).agg(rows=_IS_SCORED.sum(), unscored=(~_IS_SCORED).sum())
    return {
        tuple(key): Scores(rows=rows, unscored=unscored, **{kind: means.get((kind, *key)) for kind in KINDS})
        for *key, rows, unscored in counts.sort(*by, "all").drop("all").iter_rows()
    }


def length_scores(table: pl.DataFrame, tasks: Sequence[str]) -> list[LengthScore]:
    """The mean of these tasks at each length; no score where one of them is missing."""
    table = table.filter(pl.col("task").is_in(tasks)).drop_nulls("length")
    found = []
    for (length,), scores in scores_by(table, "length").items():
        present = set(table.filter(_IS_SCORED, length=length)["task"])
        missing = [task for task in tasks if task not in present]
        scores = replace(scores, official=None, robust=None) if missing else scores
        found.append(LengthScore(**vars(scores), length=length, missing_tasks=missing))
    return found


def task_mean(table: pl.DataFrame, suite: str | None, tasks: Sequence[str], bar: float | None) -> TaskMean:
    """The mean of those of the tasks that have every answered length. A `bar` adds RULER's figures."""
    task_means = {task: scores for (task,), scores in scores_by(table, "task").items()}
    table = table.filter(pl.col("task").is_in(tasks))
    length = pl.col("length").fill_null(0)
    by_length = table.group_by(length).agg(pl.col("task").filter(_IS_SCORED).unique())
    scored = dict(sorted(by_length.rows()))
    refused = set(table.filter(pl.col("status").is_in(BEYOND_WINDOW))["length"])
    every_task = set[str]().union(*scored.values())
    answered = [at for at in scored if scored[at]]
    # At the edge of a window, the tasks with the least room for their replies may still fit.
    # An import's tasks each have their own mean, which keeps such a bin.
    is_imported = suite in BENCHMARKS and bool(BENCHMARKS[suite or ""].tasks)
    edge = set() if is_imported else refused
    while len(answered) > 1 and answered[-1] in edge and set(scored[answered[-1]]) != every_task:
        answered.pop()
    is_at_window = next((at in refused for at in scored if at > max(answered, default=0)), False)
    shared = sorted(every_task.intersection(*(scored[at] for at in answered)))
    unscored = len(table.filter(~_IS_SCORED))
    table = table.filter(pl.col("task").is_in(shared), length.is_in(answered))
    overall = scores_by(table).get((), Scores(rows=0, official=None, robust=None))
    lengths = length_scores(table, shared)
    headlines = {
        kind: headline({at.length: getattr(at, kind).mean for at in lengths}, bar, is_at_window=is_at_window)
        for kind in KINDS
        if bar is not None and lengths and all(getattr(at, kind) for at in lengths)
    }
    return TaskMean(
        **vars(replace(overall, unscored=unscored)),
        suite=suite,
        tasks=shared,
        missing_tasks=[task for task in tasks if suite and task not in shared],
        lengths=lengths,
        unanswered_lengths=[at for at in scored if at and at not in answered],
        headlines=headlines,
        task_means=task_means,
        is_imported=is_imported,
    )


def with_depth_ranges(table: pl.DataFrame, *by: str) -> pl.DataFrame:
    """The scored rows that have a depth, with its band, or its point where a whole group is on a grid."""
    band = (pl.col("depth") * _DEPTH_BANDS).floor().clip(upper_bound=_DEPTH_BANDS - 1)
    on_grid = pl.when(pl.col("grid_depth").is_not_null().all().over(by)).then("grid_depth")
    return table.filter(_IS_SCORED, pl.col("depth").is_not_null()).with_columns(
        low=on_grid.otherwise((band / _DEPTH_BANDS).round(6)),
        high=on_grid.otherwise(((band + 1) / _DEPTH_BANDS).round(6)),
    )


def depth_map(generated: pl.DataFrame) -> tuple[dict[int, dict[DepthRange, Scores]], list[str]]:
    """The scores by length and depth, and the tasks behind them, which weigh alike in every band."""
    # The first of several needles nearly always stands early, so its depth would only tell tasks apart.
    single = generated.filter(pl.col("gold_spans").fill_null(1).max().over("task") <= 1)
    # So would a task that has rows in only some of the bands.
    bands = pl.col("low").unique().sort().cast(pl.String).str.join(" ").over("length", "task")
    table = with_depth_ranges(single, "length").with_columns(
        bands=bands, count=pl.col("low").n_unique().over("length", "task")
    )
    table = table.filter(pl.col("bands") == pl.col("bands").sort_by("count", "task").last().over("length"))
    found: dict[int, dict[DepthRange, Scores]] = {}
    for (length, *span), scores in scores_by(table, "length", "low", "high").items():
        found.setdefault(length, {})[DepthRange(*span)] = scores
    return found, sorted(set(table["task"]))
