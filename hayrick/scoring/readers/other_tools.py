"""From another tool's records to predictions, by the layout of their task's benchmark."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hayrick.generators.benchmark import ImportedTask
from hayrick.generators.literals import as_texts, unpacked
from hayrick.generators.registry import TASKS, imported_tasks
from hayrick.schemas.errors import InputError, unknown_name
from hayrick.schemas.lengths import KILO, length_label, parse_count
from hayrick.scoring.metrics import metric_named
from hayrick.scoring.metrics.gold import THOUGHT_KEYS, Gold
from hayrick.scoring.predictions import Prediction
from hayrick.scoring.readers.flat_records import Records, id_of, value_of
from hayrick.scoring.readers.layouts import GOLD_KEYS, GROUPING_KEY, OUTCOME_KEY, REPLY_KEYS, FileLayout
from hayrick.scoring.readers.naming import PathFacts, imported_task, layout_of, own_name, task_like
from hayrick.sources.records import place

log = logging.getLogger(__name__)

_GENERATED_ID = re.compile(r"(?P<task>\w+)_(?P<length>[1-9][0-9]{0,7}[kM]?)-[0-9]{1,6}")
# A harness that ran on our rows may keep these columns, which say more than a task's name.
_ROW_COLUMNS = ("id", "task", "benchmark", "metric", "answer")


class _Group(NamedTuple):
    """What a record says of itself."""

    model: str
    task: str | None
    length: int | None
    # Its id is that of one of our rows.
    is_exported: bool


def outcome_fields(record: Mapping[str, Any], reply: object, where: str) -> dict[str, Any]:
    """A null reply is a request that failed, unless a thought came with it."""
    if OUTCOME_KEY in record:
        return dict(record[OUTCOME_KEY])
    while isinstance(reply, list) and len(reply) == 1:
        reply = reply[0]
    if isinstance(reply, list) and any(isinstance(part, str | list | dict) for part in reply):
        raise InputError(
            f"{where} holds {len(reply)} replies, and not a list of golds for each. Give each its own record."
        )
    is_null = reply is None or (isinstance(reply, float) and math.isnan(reply))
    if (thought := value_of(record, THOUGHT_KEYS)) and isinstance(thought, str):
        return {"prediction": "" if is_null else str(reply), "reasoning": thought, "opens_thought": False}
    return {"status": "failed"} if is_null else {"prediction": str(reply)}


def other_predictions(
    path: Path, records: Records, named: PathFacts, given_task: str | None
) -> Iterator[Prediction]:
    """Task and length come from a record's own columns or id, and else from the file's path."""
    groups, imported = defaultdict(list), imported_tasks()
    for number, record in records:
        groups[_group_of(record, imported)].append((number, record))
    has_several_models = len({own.model for own in groups}) > 1
    stated = sorted({own.task for own in groups if own.task})
    wanted = given_task and own_name(given_task)
    # One name of the file's own making, on every row, tells no rows apart.
    is_label = len(stated) == 1 and not task_like(stated[0])
    if wanted and not is_label and all(own.task for own in groups) and wanted not in stated:
        raise unknown_name(f"task in {path}:", wanted, stated)

    for own, group in groups.items():
        if wanted and not is_label and own.task not in (None, wanted):
            continue
        model = own.model if has_several_models and own.model else named.model
        shared: dict[str, Any] = {"model": model, "length": own.length}
        if own.is_exported:
            shared["departures"] = ["the file does not say how its rows were built: pass --data"]
        if own.is_exported and own.length:
            shared["planned_rows"] = 1 + max(int(str(id_of(row)).rpartition("-")[2]) for _, row in group)
        if all(record.get(key) not in (None, "") for _, record in group for key in _ROW_COLUMNS):
            yield from (_of_row(record, shared, place(path, number)) for number, record in group)
            continue
        if not own.task and stated and not (given_task or named.task):
            raise InputError(f"{place(path, group[0][0])} names no task, as others do. Mend or remove it.")
        shared |= _task_fields(path, named.task if is_label else own.task or named.task, given_task)
        task, layout = shared["task"], layout_of(shared["task"])
        if not (own.length or imported_task(task)):
            shared["length"] = named.length or _length_above(path, group)
        dropped = None if own.is_exported else layout.dropped.get((path.absolute().parent.name, task))
        for position, (number, record) in enumerate(group):
            where, own_id = place(path, number), id_of(record) or position
            replies = _replies(record, layout, where)
            # The questions of one record are on one document.
            unit = {"unit": f"{named.file}:{position}"} if layout.list_key else record.get(GROUPING_KEY, {})
            for index, (reply, gold, asked) in enumerate(replies):
                if dropped and isinstance(reply, str):
                    reply = re.sub(dropped, "", reply, count=1)
                fields = unit | asked | outcome_fields(record, reply, where)
                fields |= _gold_fields(_with_letter(gold, record), task, layout, where)
                row_id = layout.row_id.format(id=own_id, file=named.file, line=number, position=position)
                row_id = str(own_id) if own.is_exported else row_id
                if len(replies) > 1 or layout.list_key:
                    row_id = f"{row_id}.{index}"
                yield Prediction.parse(shared | fields | {"id": row_id}, where)


def run_facts(
    named: PathFacts, everyone: Iterable[PathFacts], records: Records, task: str | None
) -> PathFacts:
    """A path's facts, with its length kept in the model's name if the rows lack it: Phi-3-mini-4k."""
    lengths = {other.length for other in everyone if (other.model, other.task) == (named.model, named.task)}
    if named.length and (named.ending or len(lengths) > 1):
        imported = imported_tasks()
        for own in {_group_of(record, imported) for _, record in records}:
            if own.length not in (None, named.length) or imported_task(own.task or task or named.task):
                return named._replace(
                    model=named.model + (named.ending or f" ({length_label(named.length)})")
                )
    return named


def _group_of(record: Mapping[str, Any], imported: Mapping[str, ImportedTask]) -> _Group:
    row_id, model = id_of(record) or "", str(record.get("model") or "").strip()
    if found := _GENERATED_ID.fullmatch(row_id):
        return _Group(model, found["task"], parse_count(found["length"]), is_exported=True)
    if source := imported.get(row_id.partition("-")[0]):
        return _Group(model, source.task, None, is_exported=True)
    task = own_name(str(record.get("task") or "").strip())
    return _Group(model, task or None, _whole_number(record.get("target_length")), is_exported=False)


def _whole_number(cell: object) -> int | None:
    text = str(cell).removesuffix(".0")
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else None


def _of_row(record: Mapping[str, Any], shared: Mapping[str, Any], where: str) -> Prediction:
    columns = dict(record) | {key: unpacked(record.get(key) or []) for key in ("answer", "options")}
    metadata = unpacked(record.get("metadata"))
    gold = Gold.of(columns | {"metadata": metadata if isinstance(metadata, dict) else None})
    kept = {key: record.get(key) for key in ("id", "benchmark", "category", "depth")}
    outcome = record.get(GROUPING_KEY, {}) | outcome_fields(record, value_of(record, REPLY_KEYS), where)
    return Prediction.parse({**shared, **vars(gold), **kept, **outcome}, where)


def _task_fields(path: Path, named: str | None, given: str | None) -> dict[str, Any]:
    task = own_name(given or named or path.name.partition(".")[0])
    if not (kind := task_like(task)):
        if given:
            raise unknown_name("task", given, [*TASKS, *imported_tasks()])
        raise InputError(f"{path} answers {task!r}, which is no known task. Pass --task or --data.")
    if named not in (None, task):
        log.warning("%s is named for %s, but is scored as %s.", path, named, task)
    return {"task": task, "benchmark": kind.benchmark, "category": kind.category, "metric": kind.metric}


def _length_above(path: Path, records: Records) -> int | None:
    """The power of two that the records' measured lengths were built for."""
    measured = list(filter(None, (_whole_number(record.get("length")) for _, record in records)))
    if not measured:
        return None
    length = max(KILO, 1 << (max(measured) - 1).bit_length())
    if length > KILO and min(measured) <= length // 2:
        log.warning(
            "%s has prompts of %d to %d tokens, scored as one length. To part them, add `target_length`.",
            *(path, min(measured), max(measured)),
        )
    return length


def _replies(
    record: Mapping[str, Any], layout: FileLayout, where: str
) -> list[tuple[Any, Any, dict[str, Any]]]:
    """Each reply of a record, its gold, and what the record tells of its prompt."""
    reply, gold = value_of(record, REPLY_KEYS), unpacked(value_of(record, GOLD_KEYS))
    replies: Any = unpacked(reply)
    golds: Any = gold
    are_aligned = isinstance(replies, list) and isinstance(golds, list) and len(replies) == len(golds)
    if layout.list_key in record:
        if not are_aligned:
            raise InputError(
                f"{where}: `{layout.list_key}` and `output` must be lists of one length. Mend them."
            )
    elif not (are_aligned and replies and all(map(_is_reply_and_golds, replies, golds))):
        replies, golds = [reply], [gold]
    questions = unpacked(value_of(record, layout.question_keys))
    if isinstance(questions, list) and len(questions) == len(replies):
        questions = [asked.get("Q") if isinstance(asked, dict) else None for asked in questions]
    else:
        questions = [value_of(record, ("question", "input"))] * len(replies)
    asked = [
        {"question": question if isinstance(question, str) else None, "prompt_start": record.get("context")}
        for question in questions
    ]
    return list(zip(replies, golds, asked, strict=True))


def _is_reply_and_golds(reply: object, golds: object) -> bool:
    return isinstance(reply, str | None) and isinstance(golds, list)


def _with_letter(gold: object, record: Mapping[str, Any]) -> object:
    """The rules for a choice want the option's letter after its text, and a source may have only the text."""
    options, golds = as_texts(unpacked(record.get("options"))), as_texts(gold)
    is_text = len(golds) == 1 and golds[0] in options[:4]
    return [*golds, "ABCD"[options.index(golds[0])]] if is_text else gold


def _gold_fields(gold: object, task: str, layout: FileLayout, where: str) -> dict[str, Any]:
    """The gold, and its metric where its shape is that of another than its task's."""
    if not (source := imported_task(task)):
        return {"answer": gold}
    metric = metric_named(source.metric)
    if metric.has_masks and isinstance(entities := unpacked(gold), dict):
        return {"answer": list(entities.values()), "masks": list(entities)}
    for other in source.other_metrics:
        if (shape := metric_named(other).gold_shape) and re.fullmatch(shape, ",".join(as_texts(gold))):
            return {"answer": as_texts(gold), "metric": other}
    if metric.gold_shape and not isinstance(gold, list):
        # A spreadsheet that takes a gold for a number rewrites it, and no reply would match it then.
        cell = str(gold)
        gold = re.sub(r"\.0{1,2}$", "", cell.strip())
        if not re.fullmatch(metric.gold_shape, gold):
            raise InputError(f"{where}: {cell[:40]!r} is no gold answer of {task}. Save the column as text.")
        if len(gold) < (source.digits or 0):
            raise InputError(f"{where}: gold answer {cell} lost its leading zeros. Save the column as text.")
    return {"answer": as_texts(gold) if layout.list_key else gold}
