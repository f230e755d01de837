"""Whether two runs differ, on the rows that both answered."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import polars as pl

from hayrick.scoring.report.intervals import paired_estimate, sign_flip_test, units_by
from hayrick.scoring.report.results import KINDS, Flip, PairedScores, RunComparison, RunScore


def comparisons(runs: Sequence[RunScore]) -> Iterator[RunComparison]:
    for first, second in combinations(runs, 2):
        if len(changes := _changes(first.table, second.table)):
            places = changes["position", "position_2"].rows()
            flips = [Flip(first.rows[one], second.rows[other]) for one, other in places]
            yield RunComparison(
                first=first.name,
                second=second.name,
                overall=_paired(changes, flips)[0],
                suites=_paired(changes, flips, "suite"),
                lengths=_paired(changes.drop_nulls("length"), flips, "length"),
                tasks=_paired(changes, flips, "task", "length"),
            )


def _changes(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    """The rows that both runs answered, numbered by `pair`, with the second's scores less the first's."""

    def same(*names: str) -> pl.Expr:
        return pl.all_horizontal(pl.col(name).eq_missing(pl.col(f"{name}_2")) for name in names)

    has_hashes = (pl.col("row_hash") != "") & (pl.col("row_hash_2") != "")
    has_datasets = pl.col("dataset").is_not_null() & pl.col("dataset_2").is_not_null()
    # Ids are alike for every seed, and some golds are too. Another tokenizer changes only the filler.
    has_same_puzzles = same("question", "depth", "answer").all().over("task", "length")
    is_same_text = same("row_hash") | (has_same_puzzles & ~same("tokenizer", "prompt_mode"))
    is_same_row = pl.when(has_hashes).then(is_same_text).otherwise(~has_datasets | same("question"))
    return (
        first.filter(status="ok")
        .join(second.filter(status="ok"), on=["task", "length", "key"], suffix="_2", nulls_equal=True)
        .filter(same("answer"), is_same_row)
        .with_columns((pl.col(f"{kind}_2") - pl.col(kind)).alias(kind) for kind in KINDS)
        .sort("position_2")
        .with_row_index("pair")
    )


def _paired(changes: pl.DataFrame, flips: Sequence[Flip], *by: str) -> list[PairedScores]:
    units, found = units_by(changes, by), []
    for (_, *key), rows in changes.group_by(pl.lit(0), *by, maintain_order=True):
        own = {kind: units[kind, *key] for kind in KINDS if (kind, *key) in units}
        moves = {kind: list(zip(rows["pair"], rows[kind].fill_null(0), strict=True)) for kind in KINDS}
        fields: dict[str, Any] = dict(zip(by, key, strict=True), rows=len(rows), official=None, robust=None)
        fields |= {kind: paired_estimate(own[kind]) for kind in own}
        for name, sign in (("wins", 1), ("losses", -1)):
            fields[name] = {
                kind: [flips[at] for at, gain in moves[kind] if sign * gain > 0] for kind in KINDS
            }
        found.append(PairedScores(**fields, p_values={kind: sign_flip_test(own[kind]) for kind in own}))
    return found
