"""Stream the rows of a CSV file."""

import importlib.util
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hayrick.schemas.errors import InputError
from hayrick.sources.text import MAX_TEXT, past_limit

_DELIMITERS = ",;\t|"
# Excel's way to name the delimiter.
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

# The standard parser keeps its limit on a cell in its module, so we raise it in an instance of our own.
_spec: Any = importlib.util.find_spec("_csv")
_parser = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_parser)
_parser.field_size_limit(MAX_TEXT)


def csv_records(path: Path, chunks: Iterator[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each row's first line number, and its cells as text under the header's names."""
    rows = _csv_rows(path, _lines(path, chunks))
    header_line, header = next(rows, (0, []))
    names = [name.strip() for name in header]
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{path}, line {header_line}: two columns are named {name!r}. Rename one.")
    width = max((index + 1 for index, name in enumerate(names) if name), default=0)
    for line, cells in rows:
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells, but the header on line {header_line} has {width}. "
                "Put the header first, give each row every column, and quote cells that hold the delimiter."
            )
        yield line, {name: cell for name, cell in zip(names, cells, strict=False) if name}


def _csv_rows(path: Path, lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not blank, split at the delimiter that the first row has most of."""
    filled = ((index, line) for index, line in enumerate(lines) if line.strip())
    skipped, first = next(filled, (0, ""))
    if named := _DELIMITER_LINE.fullmatch(first):
        skipped, first = skipped + 1, next(lines, "")
    unquoted = re.sub(r'"[^"]*"', '""', first)
    delimiter = named[1] if named else max(_DELIMITERS, key=unquoted.count)
    # A reply may start with a space, so one is dropped only where the header has it after every delimiter.
    is_spaced = 0 < unquoted.count(delimiter) == unquoted.count(delimiter + " ")
    lines = itertools.chain([first], lines)
    reader = _parser.reader(lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = skipped + reader.line_num + 1
    except _parser.Error as error:
        raise InputError(f"{path}, line {line}: not valid CSV ({error}). Check the row's quotes.") from None


def _lines(path: Path, chunks: Iterator[str]) -> Iterator[str]:
    """Yield lines with their newlines. Unlike `str.splitlines`, this does not split at U+2028."""
    number, rest = 1, ""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split("\n")
        yield from (line + "\n" for line in lines)
        number += len(lines)
        if len(rest) > MAX_TEXT:
            raise past_limit(f"{path}, line {number}", MAX_TEXT)
    yield rest
