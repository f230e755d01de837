"""Whether a run's scores may stand beside a benchmark's published ones, and if not, why."""

from collections import Counter
from collections.abc import Sequence

from hayrick.cards.sizes import counted
from hayrick.generators.benchmark import Benchmark
from hayrick.generators.registry import BENCHMARKS, suites
from hayrick.schemas.lengths import length_label
from hayrick.scoring.predictions import BEYOND_WINDOW, Prediction


def differences(predictions: Sequence[Prediction], missing: Sequence[str]) -> dict[str, list[str]]:
    """For each of a run's benchmarks that has published scores, all that is known against comparing."""
    found = {}
    for name, paper in BENCHMARKS.items():
        rows = [row for row in predictions if row.benchmark == name]
        if rows and (paper.author_file or paper.has_published_scores):
            # Other suites' tasks of the same benchmark say nothing about the paper's.
            rows = [row for row in rows if row.suite in (name, paper.headline_suite)] or rows
            starts = (name, *{row.task for row in rows})
            found[name] = _reasons(paper, rows, any(row_id.startswith(starts) for row_id in missing))
    return found


def _reasons(paper: Benchmark, rows: Sequence[Prediction], lacks_rows: bool) -> list[str]:
    run, accepted = rows[0], ("ok", *(BEYOND_WINDOW if paper.paper_skips_long_rows else ()))
    scored = Counter((row.task, row.length) for row in rows if row.status == "ok")
    found: dict[str, object] = {
        "the open edition has its own wording and text": run.edition == "open" and paper.author_file,
        f"it is the {run.control} control": run.control,
        "only retrieved chunks were read": run.retrieval and not paper.paper_retrieves,
        "some rows are missing or were not answered": lacks_rows
        or any(row.status not in accepted for row in rows),
        "every prompt was beyond the window": all(row.status in BEYOND_WINDOW for row in rows),
        "some prompts were cut": not paper.paper_cuts_prompts and any(row.truncated for row in rows),
        "some replies ran out of room": not paper.paper_limits_replies and any(row.hit_limit for row in rows),
        "some turns were joined": any(row.joined_turns for row in rows),
        "the prompts were not sent as chat messages": paper.paper_uses_chat_api
        and run.prompt_mode == "plain",
        "the model did not get the calibrated prompt": not paper.paper_uses_chat_api
        and any(row.status == "ok" and not row.calibrated for row in rows),
    }
    lengths = {length for _, length in scored}
    if paper.headline_suite:
        tasks = suites("paper")[paper.headline_suite]
        is_whole = all((task, length) in scored for task in tasks for length in lengths)
        found[f"the tasks are not the paper's {len(tasks)}"] = not (is_whole and scored)
    if paper.paper_lengths:
        span = f"{length_label(paper.paper_lengths[0])} to {length_label(paper.paper_lengths[-1])}"
        found[f"the lengths are not the paper's {span}"] = lengths != set(paper.paper_lengths)
    if least := paper.paper_rows:
        found[f"the paper has {least} rows a task"] = any(count < least for count in scored.values())
    found["generated rows are not the paper's rows"] = paper.tasks and any(lengths)
    counts = {name: task.paper_rows for name, task in paper.tasks.items() if task.paper_rows}
    # A bin compares by itself, so a run needs all rows of the bins that it has, and no others.
    sizes = Counter((row.task, row.length_or_bin) for row in rows)
    for row in rows:
        size, expected = sizes[row.task, row.length_or_bin], counts.get(row.task)
        if expected and not row.length_or_bin:
            found[f"{row.task} has {counted(size, 'row')}, not the paper's {expected}"] = size != expected
        elif not least and size < row.bin_rows.get(row.length_bin or 0, row.config_rows or 0):
            found["only some of the dataset's rows were scored"] = True
    found["the file does not say whether it has all of the paper's rows"] = not (
        counts or least or run.dataset
    )
    found |= {departure: True for row in rows for departure in row.departures}
    return [reason for reason, holds in found.items() if holds]
