"""A prediction file that a run appends to, and picks up again after any interruption."""

import json
import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from hayrick.schemas.errors import HayrickError, InputError
from hayrick.scoring.predicting.backend import NeedsChatApi
from hayrick.scoring.predictions import (
    CUT_BY_CHARACTERS,
    VERSION_KEY,
    VIA_CHAT_API,
    Prediction,
    RunIdentity,
    is_torn,
)
from hayrick.scoring.row_ties import RowTies
from hayrick.system.files import write_if_changed

log = logging.getLogger(__name__)


class Journal:
    def __init__(self, path: Path, run: RunIdentity, ties: RowTies) -> None:
        self._path = path
        self._lines: dict[str, bytes] = {}
        self.answered: dict[str, Prediction] = {}
        # Lines written for an earlier state of the dataset, as they would be written today.
        self._renewed: dict[str, bytes] = {}
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").rstrip().split(b"\n") if path.exists() else []
        if lines and is_torn(lines[-1]):
            lines.pop()
        for number, line in enumerate(lines, start=1):
            if line.strip():
                written = _parse(line, f"{path}, line {number}")
                if not (prediction := ties.tied(written)):
                    raise InputError(
                        f"{path} holds predictions with another dataset: {written.id} is not the same row "
                        "in this one. Give --out another file."
                    )
                _check_run(path, prediction, run)
                if prediction.id not in self.answered:
                    self._keep(prediction, line + b"\n")
                    if prediction != written:
                        self._renewed[prediction.id] = prediction.to_line()

    def append(self, prediction: Prediction) -> None:
        line = prediction.to_line()
        with self._path.open("ab") as file:
            file.write(line)
        self._keep(prediction, line)

    def renew(self) -> None:
        """Before the run goes on, so that its earlier and later records make one run."""
        if older := sum(row.cut_by.endswith(CUT_BY_CHARACTERS) for row in self.answered.values()):
            log.warning(
                "%s holds %d prompts that Hayrick 0.1.0 cut by characters, and --truncate now cuts by "
                "tokens. Each record's `cut_by` says which. For one kind only, delete those lines "
                "and run again.",
                *(self._path, older),
            )
        self._lines |= self._renewed
        self.compact()

    def compact(self) -> None:
        """Leave one whole line for each row: no torn end, and no failure that has been made good."""
        if self._path.exists():
            write_if_changed(self._path, b"".join(self._lines.values()))

    def check_cuts(self, cut_by: str, window: int | None, tasks: Collection[str]) -> None:
        """Refuse answers to other prompts than this run would send: cut otherwise, or whole and too long.

        A run that cuts nothing minds only its own `tasks`, since one benchmark cuts and another does not.
        """
        for row in self.answered.values():
            earlier = row.cut_by.removesuffix(CUT_BY_CHARACTERS)
            if earlier not in ("", cut_by) and (cut_by or row.task in tasks):
                raise InputError(
                    f"{self._path} holds prompts cut by `{earlier}`. Pass that, or another --out."
                )
            if window and (row.prompt_tokens or 0) > window and not row.cut_by:
                raise InputError(
                    f"{self._path} holds whole prompts of over {window:,} tokens. Give --out another file."
                )

    def _keep(self, prediction: Prediction, line: bytes) -> None:
        self._lines[prediction.id] = line
        if prediction.status == "ok":
            self.answered[prediction.id] = prediction
        else:
            self.answered.pop(prediction.id, None)


@contextmanager
def open_journal(path: Path, run: RunIdentity, ties: RowTies) -> Iterator[Journal]:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Give --out a file name, such as predictions.jsonl.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(path.with_name(f".{path.name}.lock"), timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another run is writing {path}. Wait for it, or give --out another file.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}). Give --out another place.") from None
    with held:
        try:
            journal = Journal(path, run, ties)
            journal.compact()
            yield journal
            journal.compact()
        except OSError as error:
            raise HayrickError(f"Stopped by {error}. Mend that and run the same command to go on.") from None


def _check_run(path: Path, prediction: Prediction, run: RunIdentity) -> None:
    for name, value in run:
        found = getattr(prediction, name)
        # A row may fail before the server says which endpoint it wants.
        if found == value or (name == "prompt_mode" and prediction.status != "ok"):
            continue
        kind = NeedsChatApi if found == f"{value}{VIA_CHAT_API}" else InputError
        raise kind(
            f"{path} holds predictions with another {name}: {found or 'none'}, not {value or 'none'}. "
            "Give --out another file."
        )


def _parse(line: bytes, where: str) -> Prediction:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not (isinstance(record, dict) and VERSION_KEY in record):
        raise InputError(f"{where} was not written by `hayrick predict`. Give --out another file.")
    return Prediction.parse(record, where)
