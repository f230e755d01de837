"""Read records from JSON Lines, JSON, CSV or Parquet. The content decides the format, not the name."""

import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hayrick.schemas.errors import InputError
from hayrick.sources.csv_stream import csv_records
from hayrick.sources.folders import format_suffix
from hayrick.sources.json_stream import json_records
from hayrick.sources.text import Ordinal, decode_chunks, open_bytes

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
RECORD_SUFFIXES = (*JSON_SUFFIXES, ".parquet", ".csv", ".tsv")

_PARQUET = b"PAR1"


def read_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Stream each record with a number for messages: its line, or its position if it has no line of its own.

    Blank rows are skipped, and an empty file has no records. A broken record is an InputError.
    """
    with open_bytes(path) as file:
        if file.peek(len(_PARQUET)).startswith(_PARQUET):
            yield from _parquet_records(path, file)
            return
        chunks = decode_chunks(path, file)
        head = next(chunks)
        chunks = itertools.chain([head], chunks)
        if head.lstrip().startswith(("{", "[")) or format_suffix(path) in JSON_SUFFIXES:
            yield from json_records(path, chunks)
        else:
            yield from csv_records(path, chunks)


def place(path: Path, number: int) -> str:
    """Name a record in a message, by its file and the number that `read_records` gave it."""
    return f"{path}, {'record' if isinstance(number, Ordinal) else 'line'} {number}"


def is_parquet(path: Path) -> bool:
    with open_bytes(path) as file:
        return file.read(len(_PARQUET)) == _PARQUET


def _parquet_records(path: Path, file: io.BufferedIOBase) -> Iterator[tuple[int, dict[str, Any]]]:
    from hayrick.system.parquet import READ_ERRORS, ParquetRows

    try:
        yield from ((Ordinal(number), row) for number, row in enumerate(ParquetRows(file).read(), start=1))
    except READ_ERRORS as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}). Copy or download it again.") from None
