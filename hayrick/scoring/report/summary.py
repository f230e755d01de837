"""`hayrick score`: score each row, then each task, then each run."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from hayrick.generators.registry import BENCHMARKS
from hayrick.schemas import options
from hayrick.schemas.errors import InputError
from hayrick.scoring.costly import CostlyMetrics
from hayrick.scoring.metrics import metric_named
from hayrick.scoring.metrics.definition import ExtraColumns
from hayrick.scoring.metrics.rules.items import is_absent, may_be_absent
from hayrick.scoring.predictions import Prediction, RunIdentity
from hayrick.scoring.readers.loading import LoadedRun, load_runs
from hayrick.scoring.report.comparability import differences
from hayrick.scoring.report.curves import curve_fields
from hayrick.scoring.report.headline import headline_benchmark
from hayrick.scoring.report.intervals import MeanScore, estimate
from hayrick.scoring.report.pairing import comparisons
from hayrick.scoring.report.results import (
    KINDS,
    PROBLEMS,
    DepthRange,
    RowScore,
    RunScore,
    ScoreReport,
    Scores,
    TaskScore,
    TokenCounts,
    full_id,
)
from hayrick.store.opening import open_dataset

_DEPTH_BANDS = 5
_Part = TypeVar("_Part", str, DepthRange)


def score_files(
    files: options.Location | Iterable[options.Location],
    *,
    data: str | Path | None = None,
    task: str | None = None,
    lengths: options.Lengths | None = None,
    threshold: float | None = None,
    costly: CostlyMetrics | None = None,
) -> ScoreReport:
    """Score prediction files, ours or the benchmark authors'. Files of one model and dataset make one run."""
    if threshold is None:
        _, _, threshold = headline_benchmark()
    if not 0 <= threshold <= 100:
        raise InputError("--threshold is a score in percent. Pass a number from 0 to 100.")
    chosen = None if lengths is None else options.lengths(lengths)
    runs = load_runs(options.paths(files), open_dataset(data) if data else None, task, chosen)
    shown = [_by_content(run, loaded) for run, loaded in runs.items()]
    scored = [
        _score_run(_name(run, shown), run, loaded, threshold, costly or CostlyMetrics())
        for run, loaded in zip(shown, runs.values(), strict=True)
    ]
    return ScoreReport(scored, threshold, list(comparisons(scored)))


def _by_content(run: RunIdentity, loaded: LoadedRun) -> RunIdentity:
    """A report names a dataset by its card's hash: that of the run's last row, if it grew meanwhile."""
    last = next(reversed(loaded.rows.values()))
    return run.model_copy(update={"dataset": last.content_hash or run.dataset})


def _name(run: RunIdentity, runs: Sequence[RunIdentity]) -> str:
    """The model, and whatever tells this run from its others."""
    twins = [other for other in runs if other.model == run.model]
    details = [run.control, run.retrieval, run.decoding]
    if len({other.prompt_mode for other in twins}) > 1:
        details.append(run.prompt_mode)
    if len({other.dataset for other in twins}) > 1:
        details.append(run.dataset and f"dataset {run.dataset[:8]}")
    return ", ".join(filter(None, [run.model, *details]))


def _score_run(
    name: str, run: RunIdentity, loaded: LoadedRun, threshold: float, costly: CostlyMetrics
) -> RunScore:
    groups: dict[tuple[str, str, int | None], list[Prediction]] = defaultdict(list)
    for row in loaded.rows.values():
        groups[row.benchmark, row.task, row.length].append(row)
    tasks, rows = [], []
    for key in sorted(groups, key=lambda key: (key[0], key[2] or 0, key[1])):
        task, task_rows = _score_task(groups[key], costly)
        tasks.append(task)
        rows += task_rows
    unscored = [row for row in loaded.rows.values() if row.status != "ok"]
    depths = {
        length: _by_depth([row for row in rows if row.prediction.length == length])
        for length in sorted({task.length for task in tasks if task.length and task.depths})
    }
    return RunScore(
        name=name,
        run=run,
        tasks=tasks,
        **curve_fields(tasks, unscored, run.edition, threshold),
        differences={
            key: differences(
                BENCHMARKS[key],
                [row for row in loaded.rows.values() if row.benchmark == key],
                len(loaded.missing),
            )
            for key in dict.fromkeys(key for key, _, _ in groups)
            if key in BENCHMARKS and BENCHMARKS[key].author_file
        },
        problems=_problems(loaded),
        rows=rows,
        unscored=unscored,
        depths=depths,
    )


def _score_task(group: Sequence[Prediction], costly: CostlyMetrics) -> tuple[TaskScore, list[RowScore]]:
    first, answered = group[0], [row for row in group if row.status == "ok"]
    replies = [(row.gold, row.completion.text) for row in answered]
    used = [metric_named(row.metric) for row in answered]
    metrics = ExtraColumns()
    for add in dict.fromkeys(add for metric in used for add in metric.columns):
        add(metrics, [pair for pair, metric in zip(replies, used, strict=True) if add in metric.columns])
    costly.add_to(metrics, replies)
    scores: dict[str, Sequence[float | None]] = dict.fromkeys(KINDS, (None,) * len(replies))
    # Some metrics have one rule for both kinds, and ROUGE is slow.
    apply = cache(lambda rule, index: float(rule(*replies[index])))
    for kind in KINDS:
        with metrics.computing(kind):
            scores[kind] = [apply(getattr(metric, kind), index) for index, metric in enumerate(used)]
    rows = [RowScore(*fields) for fields in zip(answered, *scores.values(), strict=True)]
    categories = _by_part(rows, _category)
    counts = [row.prompt_tokens for row in answered if row.prompt_tokens]
    task = TaskScore(
        **vars(_scores(rows)),
        benchmark=first.benchmark,
        task=first.task,
        length=first.length,
        unscored=len(group) - len(answered),
        metrics=metrics,
        categories=categories if len(categories) > 1 else {},
        depths=_by_depth(rows),
        prompt_tokens=TokenCounts(min(counts), fmean(counts), max(counts)) if counts else None,
    )
    return task, rows


def _category(row: Prediction) -> str:
    """Rows without their needle stand apart, since a model that always says so gets all of them right."""
    if may_be_absent(row.gold):
        return "absent" if is_absent(row.gold) else "present"
    return row.category


def _by_depth(rows: Sequence[RowScore]) -> dict[DepthRange, Scores]:
    """By the points of a grid where every row stands on one, and else in bands."""
    placed = [row for row in rows if row.prediction.depth is not None]
    has_grid = all(row.prediction.grid_depth is not None for row in placed)

    def span(row: Prediction) -> DepthRange:
        if has_grid and row.grid_depth is not None:
            return DepthRange(row.grid_depth, row.grid_depth)
        band = min(int((row.depth or 0) * _DEPTH_BANDS), _DEPTH_BANDS - 1)
        return DepthRange(band / _DEPTH_BANDS, (band + 1) / _DEPTH_BANDS)

    return _by_part(placed, span)


def _by_part(rows: Sequence[RowScore], part_of: Callable[[Prediction], _Part]) -> dict[_Part, Scores]:
    parts = defaultdict(list)
    for row in rows:
        parts[part_of(row.prediction)].append(row)
    return {part: _scores(parts[part]) for part in sorted(parts)}


def _scores(rows: Sequence[RowScore]) -> Scores:
    weights = [row.weight for row in rows]
    found: dict[str, MeanScore | None] = {}
    for kind in KINDS:
        scores = [getattr(row, kind) for row in rows]
        found[kind] = estimate(scores, weights) if scores and None not in scores else None
    return Scores(rows=len(rows), **found)


def _problems(loaded: LoadedRun) -> dict[str, list[str]]:
    found = defaultdict(list, missing=loaded.missing, duplicate=loaded.duplicate, unknown=loaded.unknown)
    for row in loaded.rows.values():
        completion = row.completion
        says_nothing = row.status == "ok" and not completion.text.strip()
        flags = {
            row.status: row.status != "ok",
            "truncated": row.truncated,
            "echoed": completion.echoed,
            "cut_off": says_nothing and (completion.cut_off or bool(row.reasoning and row.hit_limit)),
            "empty": row.status == "ok" and not row.prediction.strip(),
            "out_of_tokens": says_nothing and row.hit_limit,
        }
        for kind in filter(flags.get, flags):
            found[kind].append(full_id(row))
    return {kind: found[kind] for kind in PROBLEMS if found[kind]}
