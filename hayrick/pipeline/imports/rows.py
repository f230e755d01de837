"""Streaming one raw file into rows."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hayrick.generators.benchmark import ImportedItem, ImportedTask
from hayrick.generators.raw_values import BrokenRecordError
from hayrick.pipeline.imports.truncation import cut_middle
from hayrick.schemas.errors import InputError
from hayrick.schemas.manifest import TaskRecord
from hayrick.schemas.prompt import Prompt
from hayrick.schemas.row import Row, Span
from hayrick.schemas.spec import Settings
from hayrick.schemas.tokenizer import Tokenizer
from hayrick.schemas.wording import Frame, Wording
from hayrick.sources.records import place, read_records

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RawFile:
    """The file of one imported task, and how it is to be read."""

    definition: ImportedTask
    record: TaskRecord
    # None, with an empty hash, in a plan made without downloading.
    path: Path | None
    file_sha256: str
    # Bytes of raw data; an estimate for a file that was not downloaded.
    size: int
    # A download cannot be mended by its user, so a doubtful row of it is kept and marked.
    is_download: bool

    @property
    def truncate(self) -> int | None:
        limit = self.record.args.get("truncate")
        return limit if isinstance(limit, int) else None


def import_rows(task: RawFile, settings: Settings, tokenizer: Tokenizer) -> Iterator[Row]:
    """One row per question of the task's file, in its order. A broken record raises InputError."""
    maker = _RowMaker(task, settings, tokenizer)
    for where, item in read_items(task):
        with _blaming(where):
            row = maker.row(item)
        yield row
    if maker.lost_gold:
        key = task.definition.key
        log.warning("%s: --truncate removed gold text from %d of %d rows.", key, maker.lost_gold, maker.rows)


def read_items(task: RawFile) -> Iterator[tuple[str, ImportedItem]]:
    """The file's items, each with its place for messages."""
    if task.path is None:
        raise ValueError("this plan was made without downloading, so it has no rows")
    is_empty = True
    for number, record in read_records(task.path):
        where, is_empty = place(task.path, number), False
        with _blaming(where):
            # A spreadsheet may have capitalized its header. Names that differ only in case are left apart.
            lowered = {name.lower(): value for name, value in record.items()}
            items = list(task.definition.normalize(lowered if len(lowered) == len(record) else record))
            if not task.is_download and (doubts := [item.doubt for item in items if item.doubt]):
                raise BrokenRecordError(doubts[0])
        yield from ((where, item) for item in items)
    if is_empty:
        raise InputError(f"{task.path} holds no rows. Download or copy it again.")


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    remedy = "Mend that row, or get the file again."
    try:
        yield
    except BrokenRecordError as error:
        raise InputError(f"{where}: {error}. {remedy}") from None
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        raise InputError(f"{where}: {half} is half of a surrogate pair, not a character. {remedy}") from None


class _RowMaker:
    def __init__(self, task: RawFile, settings: Settings, tokenizer: Tokenizer) -> None:
        self._task, self._settings, self._tokenizer = task, settings, tokenizer
        self._audited_text = ""
        self._uses: Counter[str] = Counter()
        self.rows = self.lost_gold = 0

    def row(self, item: ImportedItem) -> Row:
        definition, limit = self._task.definition, self._task.truncate
        frame = _frame(self._task.record.wording, item)
        if not self._settings.answer_prefix:
            frame = frame._replace(answer_prefix="")
        offset = len(frame.head)
        metadata = (
            item.metadata
            | {"haystack_start": offset}
            | self._tokenizer.record.row_metadata(frame.answer_prefix)
        )
        if item.doubt:
            metadata["doubtful"] = item.doubt
        # Fails here, where the line is known, on text that Parquet cannot store.
        "".join([*frame, item.text, *item.answer, *item.options, *item.evidence, _to_json(metadata)]).encode()

        prompt = Prompt(
            frame.head + item.text, frame.question, frame.answer_prefix, self._tokenizer.record.system
        )
        if item.text != self._audited_text:
            self._audited_text = item.text
            self._tokenizer.audit(prompt)
        tokens = self._tokenizer.count_prompt(prompt)
        spans = [Span(start=offset + span["start"], end=offset + span["end"]) for span in item.spans]
        if limit is not None and tokens > limit:
            cut = cut_middle(prompt, offset, self._tokenizer.count_prompt, tokens, limit)
            prompt, spans = prompt.without(cut.start, cut.end), cut.remaining_spans(spans)
            metadata["truncated"] = {
                "original_tokens": tokens,
                "at": cut.start,
                "removed_characters": cut.end - cut.start,
                "lost_spans": len(item.spans) - len(spans),
            }
            tokens = cut.tokens
            self.lost_gold += len(spans) < len(item.spans)
        return Row(
            context=prompt.context,
            question=frame.question,
            answer_prefix=frame.answer_prefix,
            answer=item.answer,
            task=definition.task,
            max_new_tokens=self._settings.max_new_tokens or definition.max_new_tokens,
            id=f"{definition.key}-{self._unique_name(item)}",
            benchmark=definition.benchmark,
            category=item.category,
            language=definition.language,
            metric=item.metric,
            options=item.options,
            evidence=item.evidence,
            prompt_tokens=tokens,
            spans=spans,
            depth=(spans[0]["start"] - offset) / (len(prompt.context) - offset) if spans else None,
            tokenizer=self._tokenizer.record.name,
            metadata=_to_json(metadata),
        )

    def _unique_name(self, item: ImportedItem) -> str:
        """Names hold no full stop, so the second and later uses of one can end in .2, .3 and so on."""
        name = item.name or str(self.rows)
        self.rows += 1
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}.{self._uses[name]}"


def _frame(wording: Wording, item: ImportedItem) -> Frame:
    if lacking := sorted(wording.placeholders() & item.lacks.keys()):
        raise BrokenRecordError(item.lacks[lacking[0]])
    return wording.frame(item.fields)


def _to_json(metadata: dict[str, object]) -> str:
    # A source's other fields may hold dates and the like, or NaN, which JSON has no word for.
    plain = json.loads(json.dumps(metadata, default=str), parse_constant=lambda _: None)
    return json.dumps(plain, ensure_ascii=False)
