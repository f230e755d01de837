"""A benchmark authors' wording file: where it is, and the means to turn its texts into Wordings."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from hayrick.schemas.errors import InputError
from hayrick.schemas.wording import Wording

# The last line or sentence, if it is left open for the model to finish.
_REPLY_STUB = re.compile(r"(?:\n\s*|(?<=[.?!]) +)(?:(?![.?!] )[^\n])*[^\s.?!。？}] *\Z")


class AuthorFile(NamedTuple):
    # A repository on GitHub.
    repo: str
    revision: str
    filename: str
    sha256: str
    licence: str
    # The dict in a Python file. None for a JSON file, or a .txt file, whose table is {"text": its text}.
    variable: str | None
    # The keys of a user's wording file that stand for it. With all of them, it is not needed.
    keys: Collection[str]
    convert: Callable[[dict[str, Any]], dict[str, Wording]]


def format_text(table: Any, *keys: str, renamed: dict[str, str] | None = None) -> str:
    """A `str.format` template from the table, with doubled braces undone and fields renamed."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    if not isinstance(table, str):
        raise InputError(f"it has no text for {'.'.join(keys)}.")
    changes = {"{{": "{", "}}": "}"} | (renamed or {})
    return re.sub(r"\{\{|\}\}|\{\w+\}", lambda match: changes.get(match[0], match[0]), table)


def with_reply_stub(prompt: str) -> Wording:
    """Cut a whole prompt where the reply starts, so that the two parts still add up to it."""
    stub = _REPLY_STUB.search(prompt, prompt.find("{context}"))
    cut = stub.start() if stub and not re.search(r"\{(?!func)", stub[0]) else len(prompt)
    return Wording(template=prompt[:cut], answer_prefix=prompt[cut:])
