"""Reading a benchmark authors' wording file. None is ever run."""

import ast
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hayrick.generators.author_wording import AuthorFile
from hayrick.generators.benchmark import Benchmark
from hayrick.schemas.base import describe_invalid
from hayrick.schemas.errors import InputError
from hayrick.schemas.wording import Wording
from hayrick.sources.folders import format_suffix
from hayrick.sources.mappings import MAX_SETTINGS_TEXT, read_mapping
from hayrick.sources.text import read_text


def is_author_file(path: Path, benchmark: Benchmark) -> bool:
    """Whether a file that a user named is laid out as the benchmark's."""
    if benchmark.author_file is None:
        return False
    file = benchmark.author_file
    if _is_plain_text(file):
        return path.name == Path(file.filename).name
    if format_suffix(path) == ".py":
        return file.variable in _assignments(path)
    return file.variable is None and not benchmark.tasks.keys().isdisjoint(read_mapping(path))


def read_author_file(path: Path, file: AuthorFile) -> dict[str, Wording]:
    if _is_plain_text(file):
        table = {"text": read_text(path, limit=MAX_SETTINGS_TEXT)}
    else:
        table = read_mapping(path) if file.variable is None else _dict_literal(path, file.variable)
    try:
        return file.convert(table)
    except (InputError, ValidationError) as error:
        cause = f"{describe_invalid(error)}." if isinstance(error, ValidationError) else error
        raise InputError(
            f"{path} is not laid out as {file.filename} of github.com/{file.repo}: {cause} "
            f"Use that file at commit {file.revision[:7]}."
        ) from None


def _is_plain_text(file: AuthorFile) -> bool:
    return file.filename.endswith(".txt")


def _assignments(path: Path) -> dict[str, ast.expr]:
    try:
        module = ast.parse(read_text(path, limit=MAX_SETTINGS_TEXT))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{path} is not valid Python ({error}). Restore the file.") from None
    assignments = [statement for statement in module.body if isinstance(statement, ast.Assign)]
    return {
        target.id: assignment.value
        for assignment in assignments
        for target in assignment.targets
        if isinstance(target, ast.Name)
    }


def _dict_literal(path: Path, variable: str) -> dict[str, Any]:
    node = _assignments(path).get(variable)
    if not isinstance(node, ast.Dict):
        raise InputError(f"{path} does not define a dict `{variable}`. Name the authors' wording file.")
    try:
        return dict(ast.literal_eval(node))
    except (ValueError, TypeError, RecursionError):
        raise InputError(
            f"{path}, line {node.lineno}: `{variable}` holds code, which Hayrick never runs. "
            "Write its values as plain literals."
        ) from None
