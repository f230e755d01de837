"""A prediction file of any tool, as flat records without their long prompts."""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from hayrick.generators.literals import unpacked
from hayrick.schemas.errors import InputError
from hayrick.scoring.metrics.gold import PROMPT_START_CHARACTERS
from hayrick.scoring.predictions import CARRIED_GROUPING, grouping_fields, is_torn, short_hash
from hayrick.scoring.readers.inspect_logs import log_records
from hayrick.scoring.readers.layouts import GROUPING_KEY, REPLY_KEYS, WRAPPERS
from hayrick.sources.records import place, read_records
from hayrick.sources.text import Ordinal

log = logging.getLogger(__name__)

# Each with the number that `place` takes.
Records = Sequence[tuple[int, Mapping[str, Any]]]

_TOTALS_LABEL = re.compile(r"\s*((grand )?totals?|sum|average|mean):?\s*", re.IGNORECASE)
_FIGURE = re.compile(r"[-+\d\s.,%eE]*")
_QUESTION_CHARACTERS = 1000


def value_of(record: Mapping[str, Any], keys: Sequence[str]) -> Any:
    """A table of several layouts has a column for each key, and fills one."""
    values = [record[key] for key in keys if key in record]
    return next((value for value in values if value not in (None, "")), values[0] if values else None)


def _carried(record: Mapping[str, Any], key: str) -> Any:
    """A field of `others`, in which NVIDIA's scripts carry an exported row's id and unit."""
    others = unpacked(record.get("others"))
    return others.get(key) if isinstance(others, dict) else record.get(f"others.{key}")


def id_of(record: Mapping[str, Any]) -> str | None:
    ids = (_carried(record, "id"), record.get("id"))
    found = next((value for value in ids if value not in (None, "")), None)
    return None if found is None else str(found).strip()


def flat_records(path: Path) -> Records:
    records: list[tuple[int, dict[str, Any]]] = []
    try:
        for number, record in (log_records if path.suffix.lower() == ".eval" else read_records)(path):
            flat = list(_flat(record))
            numbers = map(Ordinal, count(len(records) + 1)) if flat[1:] else [number]
            records += zip(numbers, flat, strict=False)
    except InputError:
        if not records or not _mend_last_line(path, records):
            raise
    if len(records) > 1 and _is_totals(records[-1][1]):
        log.warning("%s is a row of totals, and is left out.", place(path, records.pop()[0]))
    if not records:
        raise InputError(
            f"{path} holds no predictions. Name a file that `hayrick predict` or a harness wrote."
        )
    for number, record in records:
        if not any(key in record for key in REPLY_KEYS):
            raise InputError(
                f"{place(path, number)}: no reply under `prediction` or `pred`. "
                f"Rename one of its fields ({', '.join(record)})."
            )
    return records


def _flat(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    rows = [{"_".join(key.lower().split()): value for key, value in record.items()}]
    if unwrap := next((WRAPPERS[keys] for keys in WRAPPERS if rows[0].keys() >= set(keys)), None):
        with suppress(LookupError, TypeError, AttributeError):
            rows = unwrap(rows[0])
    for flat in rows:
        if grouping := _grouping(flat):
            flat.setdefault(GROUPING_KEY, grouping)
        # Only a prompt's ends are read, and the prompts of a run can fill the memory.
        if isinstance(prompt := flat.get("input"), str):
            flat["input"] = prompt.rstrip().rpartition("\n")[2][-_QUESTION_CHARACTERS:]
            flat.setdefault("context", prompt)
        if isinstance(context := flat.get("context"), str):
            flat["context"] = context[:PROMPT_START_CHARACTERS]
        yield flat


def _grouping(record: Mapping[str, Any]) -> dict[str, Any]:
    metadata, context = unpacked(record.get("metadata")), record.get("context")
    if isinstance(metadata, dict) and {"id", "task", "category"} <= record.keys():
        return grouping_fields(record, metadata)
    if isinstance(context, str):
        return {"unit": short_hash(context)}
    return {key: value for key in CARRIED_GROUPING if (value := _carried(record, key))}


def _is_totals(record: Mapping[str, Any]) -> bool:
    """A label such as "Total", and else only figures and blanks."""
    words = [cell for cell in record.values() if not (isinstance(cell, str) and _FIGURE.fullmatch(cell))]
    return len(words) == 1 and bool(_TOTALS_LABEL.fullmatch(str(words[0])))


def _mend_last_line(path: Path, records: list[tuple[int, dict[str, Any]]]) -> bool:
    """Get past a run's torn end, or stray characters after a whole last record, if nothing else is broken."""
    lines = [line for line in path.read_bytes().split(b"\n") if line.strip()]
    if len(lines) - len(records) not in (0, 1):
        return False
    if len(lines) > len(records) and is_torn(lines[-1]):
        log.warning(
            "The last line of %s is torn and is left out. Run `hayrick predict` again to finish.", path
        )
        return True
    try:
        text = lines[-1].decode()
        record, end = json.JSONDecoder().raw_decode(text)
    except ValueError:
        return False
    if not isinstance(record, dict) or not text[end:].strip() or "{" in text[end:]:
        return False
    log.warning("%s ends in %r after its last record; that is left out.", path, text[end:][:40])
    if len(lines) > len(records):
        records += [(records[-1][0] + 1, flat) for flat in _flat(record)]
    return True
