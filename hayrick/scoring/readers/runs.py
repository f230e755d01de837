"""Which predictions make one run, and what each run is called."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path

from hayrick.scoring.predictions import Prediction, RunIdentity
from hayrick.scoring.readers.flat_records import Records
from hayrick.scoring.readers.layouts import OUTCOME_KEY

log = logging.getLogger(__name__)

_DETAILS = ("model", "control", "retrieval", "decoding", "dataset", "prompt_mode")


@dataclass
class LoadedRun:
    # The user's name for the run, if any; in the end, the report's.
    name: str = ""
    # By task, length and id.
    rows: dict[tuple[str, int | None, str], Prediction] = field(default_factory=dict)
    # The ids that are missing, duplicate or unknown.
    problems: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, prediction: Prediction) -> None:
        """The first answer to a row counts. One that follows a failure is a retry, not a duplicate."""
        key = (prediction.task, prediction.length, prediction.id)
        if key not in self.rows or self.rows[key].status != "ok":
            self.rows[key] = prediction
        elif prediction.status == "ok":
            self.problems["duplicate"].append(prediction.id)

    @property
    def identity(self) -> RunIdentity:
        """A report names a dataset by its card's hash: that of the run's last row, if it grew meanwhile."""
        last = next(reversed(self.rows.values()))
        return last.run.model_copy(update={"dataset": last.content_hash or last.dataset})


def join_retries(runs: dict[RunIdentity, LoadedRun], guessed: Collection[str]) -> None:
    """A run that has only rows which another failed joins it, if its model was `guessed` from a path."""
    for (key, run), (retry_key, retry) in permutations(list(runs.items()), 2):
        is_alike = retry_key.model in guessed and key == retry_key.model_copy(update={"model": key.model})
        failed = {row_key for row_key, row in run.rows.items() if row.status != "ok"}
        # Another model may have been run on just the length that this one could not take.
        is_begun = not {at[:2] for at in retry.rows}.isdisjoint(at[:2] for at in run.rows.keys() - failed)
        is_named_so = key.model in retry_key.model and "retry" in retry_key.model.lower()
        is_retry = is_alike and (is_begun or is_named_so) and retry.rows.keys() <= failed
        if is_retry and {key, retry_key} <= runs.keys():
            log.info("%s retries %d rows of %s, and joins it.", retry_key.model, len(retry.rows), key.model)
            for row in runs.pop(retry_key).rows.values():
                run.add(row.model_copy(update={"model": key.model}))


def name_runs(runs: Sequence[LoadedRun]) -> None:
    """Name each run by the end of its model's name, and by whatever tells it from that model's others."""
    models = _short_names(run.identity.model for run in runs if not run.name)
    names = [run.name or models[run.identity.model] for run in runs]
    pairs = list(zip(names, (run.identity for run in runs), strict=True))
    for run, (name, own) in zip(runs, pairs, strict=True):
        details = {"control": own.control, "retrieval": own.retrieval} if not run.name else {}
        for key, value in own:
            if key in _DETAILS and any(getattr(twin, key) != value for its, twin in pairs if its == name):
                details[key] = f"dataset {value[:8]}" if key == "dataset" and value else value
        run.name = ", ".join(filter(None, [name, *details.values()]))


def _short_names(names: Iterable[str]) -> dict[str, str]:
    """The shortest end of each name, in whole parts between slashes, that no other name has."""
    parts = {name: re.split(r"(?<=\w)/(?![^(]*\))", name.rstrip("/")) for name in names}
    ends = {name: ["/".join(own[-count:]) for count in range(1, len(own) + 1)] for name, own in parts.items()}
    uses = Counter(end for own in ends.values() for end in own)
    return {name: next((end for end in own if uses[end] == 1), name) for name, own in ends.items()}


def batch_runs(files: Mapping[Path, Records]) -> dict[Path, str]:
    """A model's batch files make one run, but one that answers a row again begins another."""
    batches = {path: records for path, records in files.items() if "custom_id" in records[0][1]}
    runs: dict[str, list[dict[Path, set[str]]]] = defaultdict(list)
    for path, records in batches.items():
        if model := next(filter(None, (record.get("model") for _, record in records)), None):
            ids = {row["id"] for _, row in records if row.get(OUTCOME_KEY, {}).get("status", "ok") == "ok"}
            run = next((run for run in runs[model] if all(map(ids.isdisjoint, run.values()))), None)
            if run is None:
                runs[model].append(run := {})
            run[path] = ids
    names = {
        path: f"{model} ({next(iter(run))})" if len(own) > 1 else model
        for model, own in runs.items()
        for run in own
        for path in run
    }
    # An error names no model. It goes with the nearest replies before it, in its own folder if it can.
    paths, found = list(batches), {}
    for at, path in enumerate(paths):
        nearest = sorted([*paths[at::-1], *paths[at + 1 :]], key=lambda other: other.parent != path.parent)
        if name := next(filter(None, map(names.get, nearest)), None):
            found[path] = name
    return found
