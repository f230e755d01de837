"""Where a benchmark's files are: on the Hub, or in a user's folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from hayrick.generators.benchmark import HubPin, ImportedTask
from hayrick.generators.registry import imported_tasks
from hayrick.schemas.errors import InputError
from hayrick.sources.download import Download, MissingFileError, hub_file
from hayrick.sources.folders import is_folder
from hayrick.sources.records import RECORD_SUFFIXES


def download_file(task: ImportedTask, pin: HubPin, revision: str | None, sha256: str | None) -> Download:
    errors = []
    for stem in _stems(task):
        try:
            return hub_file(
                pin.repo,
                f"{pin.folder}{stem}.jsonl",
                source=task.benchmark,
                revision=revision or pin.revision,
                sha256=sha256,
            )
        except MissingFileError as error:
            errors.append(error)
    raise errors[0]


def local_files(source: Path, tasks: Sequence[ImportedTask]) -> dict[str, Path]:
    """The files of those tasks that are there, by task key. `source` is a folder or one file."""
    label = f"--source {tasks[0].benchmark}={source}"
    try:
        if is_folder(source):
            levels = [list(source.iterdir()), list(source.glob("[!.]*/*"))]
        elif len(tasks) == 1 and not any(_named_for(task, [source]) for task in imported_tasks().values()):
            return {tasks[0].key: source}
        else:
            levels = [[source]]
    except OSError as error:
        raise InputError(f"{label} cannot be read ({error.strerror}). Check its permissions.") from None
    found = {}
    for task in tasks:
        paths = next(filter(None, (_named_for(task, level) for level in levels)), [])
        if len(paths) > 1:
            names = " and ".join(str(path.relative_to(source)) for path in paths)
            raise InputError(f"{label} has more than one file for {task.task}: {names}. Keep one of them.")
        if paths:
            found[task.key] = paths[0]
    return found


def _stems(task: ImportedTask) -> list[str]:
    """What the task's file may be called, with the Hub's present name first."""
    return [task.hub_name, task.task] if task.hub_name else [task.task]


def _named_for(task: ImportedTask, paths: Iterable[Path]) -> list[Path]:
    endings = [".gz", *(suffix + packing for suffix in RECORD_SUFFIXES for packing in ("", ".gz"))]
    names = {stem + ending for stem in _stems(task) for ending in endings}
    return [path for path in sorted(paths) if path.name.lower() in names and not is_folder(path)]
