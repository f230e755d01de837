"""Stream the objects of a JSON array, of JSON Lines, or of objects that follow one another.

The json module parses each one. ijson would refuse the NaN that Python writes, and knows no line numbers.
"""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hayrick.schemas.errors import InputError
from hayrick.sources.text import MAX_TEXT, Ordinal, past_limit

log = logging.getLogger(__name__)

MAX_NESTING = 64
# Files that were joined with `cat` have a byte-order mark between records; DOS tools end on Ctrl-Z.
_FILLED = re.compile(r"[^\s\ufeff\x1a]")
# A fault this close to the end of what has been read may be a cut escape or literal.
_LONGEST_TOKEN = 16


def json_records(path: Path, chunks: Iterator[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the line it starts on, or with its position in an array that is all on one line."""
    window = _Window(path, chunks)
    while window.peek():
        if not window.skip("["):
            yield window.line, window.take_object()
            continue
        first_line = window.line
        while not window.skip("]"):
            if not window.peek():
                raise window.error("the file ends inside a JSON array. Copy or write it again")
            window.position += 1
            yield Ordinal(window.position) if window.line == first_line else window.line, window.take_object()
            if not window.skip(",") and window.peek() not in ("]", ""):
                raise window.error("a comma or ] must follow the record. Mend the JSON")
        window.position = 0


def texts_in(value: Any, depth: int = 1) -> Iterator[str]:
    """Every string in a parsed value, keys too. Nesting past the limit is a RecursionError."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        if depth > MAX_NESTING:
            raise RecursionError
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            if type(item) is not int:
                yield from texts_in(item, depth + 1)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make a dict, and refuse a repeated key, of which json would silently keep the last value."""
    if len(fields := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is given twice")
    return fields


class _Window:
    """A moving stretch of a file's text, little longer than the record being read."""

    def __init__(self, path: Path, chunks: Iterator[str]) -> None:
        self._path, self._chunks, self._text, self._start = path, chunks, "", 0
        self._decoder = json.JSONDecoder(object_pairs_hook=_unique_keys)
        self._has_warned = False
        # The position is the record's within an array; 0 outside one.
        self.line, self.position = 1, 0

    def error(self, cause: str) -> InputError:
        record = f", record {self.position}" if self.position else ""
        return InputError(f"{self._path}, line {self.line}{record}: {cause}.")

    def peek(self) -> str:
        """The next character that is not blank; empty at the end of the file."""
        while not (found := _FILLED.search(self._text, self._start)):
            self._move(len(self._text))
            if not self._grow():
                return ""
        self._move(found.start())
        return found[0]

    def skip(self, character: str) -> bool:
        if is_next := self.peek() == character:
            self._start += 1
        return is_next

    def take_object(self) -> dict[str, Any]:
        if self.peek() != "{":
            found = self._text[self._start : self._start + 30].partition("\n")[0]
            raise self.error(f"expected a JSON object, {{...}}, but found {found!r}. Mend or remove it")
        try:
            record, end = self._decode()
            "".join(text for text in texts_in(record) if not text.isascii()).encode("utf-16")
        except UnicodeEncodeError:
            # No tokenizer or Parquet file takes a lone surrogate.
            if not self._has_warned:
                log.warning("%s", self.error("half of a surrogate pair is read as U+FFFD"))
            self._has_warned = True
            record = json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(record, ensure_ascii=False)))
        except RecursionError:
            raise self.error(f"nested past the limit of {MAX_NESTING} levels. Flatten the record") from None
        except ValueError as error:
            raise self.error(f"not valid JSON ({error}). Mend or remove the record") from None
        self._move(end)
        return dict(record)

    def _decode(self) -> tuple[Any, int]:
        while True:
            try:
                return self._decoder.raw_decode(self._text, self._start)
            except json.JSONDecodeError as error:
                is_cut = error.pos >= len(self._text) - _LONGEST_TOKEN or "Unterminated" in error.msg
                if is_cut and self._grow():
                    continue
                where = f"character {error.pos - self._start + 1} of the record"
                if lines_on := self._text.count("\n", self._start, error.pos):
                    where = f"line {self.line + lines_on}, column {error.colno}"
                raise ValueError(f"{error.msg.removesuffix(' at')} at {where}") from None

    def _move(self, end: int) -> None:
        self.line += self._text.count("\n", self._start, end)
        self._start = end

    def _grow(self) -> bool:
        """Double the unread text, so that a long record is parsed few times. False at the end of the file."""
        pieces = [self._text[self._start :]]
        size = unread = len(pieces[0])
        if unread >= MAX_TEXT:
            raise past_limit(f"{self._path}, line {self.line}: the record", MAX_TEXT)
        while size <= min(2 * unread, MAX_TEXT) and (chunk := next(self._chunks, None)) is not None:
            pieces.append(chunk)
            size += len(chunk)
        if size > unread:
            self._text, self._start = "".join(pieces), 0
        return size > unread
