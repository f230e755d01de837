"""`hayrick score`: score each row, then each task, each suite and each run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import polars as pl

from hayrick.generators.registry import BENCHMARKS
from hayrick.generators.suite_members import suite_tasks
from hayrick.schemas import options
from hayrick.schemas.errors import InputError
from hayrick.scoring.costly import CostlyMetrics
from hayrick.scoring.metrics import metric_named, score_reply
from hayrick.scoring.metrics.definition import ExtraColumns
from hayrick.scoring.metrics.gold import Completion
from hayrick.scoring.predictions import TOKEN_COUNTS, Prediction
from hayrick.scoring.readers.loading import load_runs
from hayrick.scoring.readers.runs import LoadedRun
from hayrick.scoring.report import means
from hayrick.scoring.report.comparability import differences
from hayrick.scoring.report.headline import headline_suite
from hayrick.scoring.report.pairing import comparisons
from hayrick.scoring.report.results import DepthRange, RowScore, RunScore, ScoreReport, TaskScore, TokenCounts
from hayrick.scoring.report.row_scores import row_table
from hayrick.store.opening import open_dataset

_CONFIG = ("benchmark", "length", "task", "suite")
_Replies = list[tuple[Prediction, Completion]]


def score_files(
    files: options.Location | Iterable[options.Location],
    *,
    data: str | Path | None = None,
    task: options.Names | None = None,
    lengths: options.Lengths | None = None,
    threshold: float | None = None,
    costly: CostlyMetrics | None = None,
) -> ScoreReport:
    """Score prediction files, ours or other tools'. Files of one model and dataset make one run."""
    threshold = headline_suite()[1] if threshold is None else threshold
    if not 0 <= threshold <= 100:
        raise InputError("--threshold is a score in percent. Pass a number from 0 to 100.")
    dataset, chosen = (
        open_dataset(data) if data else None,
        None if lengths is None else options.lengths(lengths),
    )
    runs = load_runs(options.paths(files), dataset, options.names(task or ()), chosen)
    scored = [_score_run(run, threshold, costly or CostlyMetrics()) for run in runs]
    return ScoreReport(scored, threshold, list(comparisons(scored)))


def _score_run(run: LoadedRun, threshold: float, costly: CostlyMetrics) -> RunScore:
    configs: dict[tuple[Any, ...], _Replies] = defaultdict(list)
    for row in sorted(run.rows.values(), key=lambda row: (row.benchmark, row.length_or_bin or 0, row.task)):
        replies, completion = configs[row.benchmark, row.length_or_bin, row.task, row.suite], row.completion
        replies += [(row, completion)] if row.status == "ok" else []
        for kind in _problems(row, completion):
            run.problems[kind].append(row.full_id)
    columns = {key: ExtraColumns() for key in configs}
    rows = [row for key in configs for row in _score_rows(configs[key], columns[key], costly)]
    unscored = [row for row in run.rows.values() if row.status != "ok"]
    table = row_table([*rows, *(RowScore(row, None, None) for row in unscored)])

    ruler = headline_suite()[0]
    members = {
        name: suite_tasks(name, set(table["task"]), run.identity.edition)
        for name in sorted(set(table["suite"]), key=lambda name: (name != ruler, name))
    }
    suites = {
        name: means.task_mean(table.filter(suite=name), name, tasks, threshold if name == ruler else None)
        for name, tasks in members.items()
    }
    headlines = suites[ruler].headlines if ruler in suites and not suites[ruler].missing_tasks else {}
    generated = table.filter(pl.col("length").is_not_null(), pl.col("length_bin").is_null())
    whole = means.task_mean(generated, None, list(generated["task"].unique()), threshold)
    depths, depth_tasks = means.depth_map(generated)
    counts = {name.removesuffix("_tokens"): table[name].drop_nulls() for name in TOKEN_COUNTS}
    return RunScore(
        name=run.name,
        run=run.identity,
        table=table,
        rows=rows,
        unscored=unscored,
        tasks=list(_task_scores(table, columns)),
        suites=list(suites.values()),
        lengths=means.length_scores(table.filter(suite=ruler), members.get(ruler, [])),
        headlines=headlines,
        task_mean=whole if whole.tasks and not (headlines and whole.tasks == suites[ruler].tasks) else None,
        unanswered_lengths=whole.unanswered_lengths,
        differences=differences(list(run.rows.values()), run.problems["missing"]),
        problems={kind: ids for kind, ids in run.problems.items() if ids},
        depths=depths,
        depth_tasks=depth_tasks,
        tokens={kind: int(found.sum()) if len(found) else None for kind, found in counts.items()},
    )


def _score_rows(rows: _Replies, columns: ExtraColumns, costly: CostlyMetrics) -> Iterator[RowScore]:
    """Score the answered rows of one task and length, and fill in that task's other figures."""
    replies = [(row.gold, completion.text) for row, completion in rows]
    for add in dict.fromkeys(add for gold, _ in replies for add in metric_named(gold.metric).columns):
        add(columns, [pair for pair in replies if add in metric_named(pair[0].metric).columns])
    costly.add_to(columns, replies)
    for row, completion in rows:
        official = robust = None
        with columns.computing("official"):
            official, robust = score_reply(row.gold, completion)
        # The robust rule may do without the package that the official one lacks.
        with columns.computing("robust"):
            robust = metric_named(row.metric).robust(row.gold, completion.text) if robust is None else robust
        yield RowScore(row, official, robust)


def _task_scores(table: pl.DataFrame, columns: Mapping[tuple[Any, ...], ExtraColumns]) -> Iterator[TaskScore]:
    scored, tokens = table.filter(status="ok"), pl.col("prompt_tokens")
    counted = scored.filter(tokens > 0).group_by(_CONFIG).agg(tokens).rows()
    counts = {row[:-1]: TokenCounts(min(row[-1]), fmean(row[-1]), max(row[-1])) for row in counted}
    parts = means.scores_by(scored.filter(pl.col("part").n_unique().over(_CONFIG) > 1), *_CONFIG, "part")
    labels = means.scores_by(table.explode("labels").drop_nulls("labels"), *_CONFIG, "labels")
    depths = means.scores_by(means.with_depth_ranges(table, *_CONFIG), *_CONFIG, "low", "high")
    for key, scores in means.scores_by(table, *_CONFIG).items():
        places = {value: at for at, value in enumerate(getattr(BENCHMARKS.get(key[0]), "label_order", ()))}
        ordered = sorted(labels, key=lambda at: places.get(at[-1].partition(" ")[2], len(places)))
        yield TaskScore(
            **vars(scores),
            **dict(zip(_CONFIG, key, strict=True)),
            metrics=columns[key],
            categories={at[-1]: found for at, found in parts.items() if at[:-1] == key},
            labels={at[-1]: labels[at] for at in ordered if at[:-1] == key},
            depths={DepthRange(*at[-2:]): found for at, found in depths.items() if at[:-2] == key},
            prompt_tokens=counts.get(key),
        )


def _problems(row: Prediction, completion: Completion) -> Iterator[str]:
    says_nothing = row.status == "ok" and not completion.text.strip()
    flags = {
        row.status: row.status != "ok",
        "truncated": row.truncated,
        "joined_turns": row.joined_turns,
        "echoed": completion.echoed,
        "cut_off": says_nothing and (completion.cut_off or bool(row.reasoning and row.hit_limit)),
        "empty": row.status == "ok" and not row.prediction.strip(),
        "out_of_tokens": says_nothing and row.hit_limit,
    }
    return filter(flags.get, flags)
