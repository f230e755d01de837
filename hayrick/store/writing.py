"""Writing rows to Parquet, with a context that several of them share stored once."""

from itertools import groupby
from typing import IO, Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from hayrick.haystacks.arrays import array_of, utf8_array
from hayrick.schemas.row import COLUMNS, Row, arrow_schema

# What a row group stores before compression, which the writer holds in memory several times over.
ROW_GROUP_BYTES = 16 << 20
# What a reader gets from a row group, with a copy of the context in each row. The Hub's viewer needs this.
DECODED_BYTES = 100_000_000

# A row group stores each distinct value of these columns once. math_calc's answers repeat a few numerals.
_REPEATED_COLUMNS = [
    *("task", "benchmark", "category", "language", "metric", "tokenizer"),
    "answer.list.element",
]
# Level 3 looks 2 MB back, within one page. Where it finds earlier passages there, it is quicker than level 1
# and takes a third of the space. Elsewhere it takes up to three times as long.
_FOR_RECURRING_TEXT = {"compression_level": 3, "data_page_size": 32 << 20}
_FOR_FRESH_TEXT = {"compression_level": 1}
_WINDOW_BYTES, _PASSAGE_BYTES, _NEAR_BYTES = 2 << 20, 128, 1024
_PASSAGES = 12


class ShardWriter:
    """Takes rows one at a time, and holds one row group of them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._writer: Any = None
        self._contexts: list[bytes] = []
        self._others: dict[str, list[Any]] = {name: [] for name in COLUMNS if name != "context"}
        self._stored = self._decoded = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if not error:
                self._flush()
        finally:
            (self._writer or _open_writer(self._file, [])).close()

    def add(self, row: Row, context: bytes, size: int) -> None:
        """`context` is the row's in UTF-8, as one object for all that share it. `size` is the whole row's."""
        if self._is_repeated(context):
            is_full = self._decoded + size > DECODED_BYTES
        else:
            # Each row group that a context reaches stores it again, so a new one needs room for its rows.
            is_full = self._stored >= ROW_GROUP_BYTES or self._decoded + size > DECODED_BYTES // 2
        if is_full:
            self._flush()
        self._stored += size - len(context) if self._is_repeated(context) else size
        self._decoded += size
        self._contexts.append(context)
        for name, values in self._others.items():
            values.append(getattr(row, name))

    def _is_repeated(self, context: bytes) -> bool:
        return bool(self._contexts) and context is self._contexts[-1]

    def _flush(self) -> None:
        if not self._contexts:
            return
        schema = arrow_schema()
        columns = {name: array_of(values, schema.field(name).type) for name, values in self._others.items()}
        columns["context"] = pa.chunked_array(
            [utf8_array([len(context)], context) for context in self._contexts]
        )
        self._writer = self._writer or _open_writer(self._file, self._contexts)
        self._writer.write_table(pa.Table.from_arrays([columns[name] for name in COLUMNS], schema=schema))
        for values in (self._contexts, *self._others.values()):
            values.clear()
        self._stored = self._decoded = 0


def _open_writer(file: IO[bytes], contexts: list[bytes]) -> Any:
    """A writer set up for the contexts of the file's first row group."""
    distinct = [context for context, _ in groupby(contexts)]
    # Where no context is shared, a dictionary of them would add half to the time that writing takes.
    shared_columns = ["context"] if len(distinct) < len(contexts) else []
    return pq.ParquetWriter(
        file,
        arrow_schema(),
        compression="zstd",
        use_dictionary=_REPEATED_COLUMNS + shared_columns,
        dictionary_pagesize_limit=1 << 30,
        write_statistics=["task", "id", "target_length", "prompt_tokens", "depth"],
        write_page_index=True,
        write_page_checksum=True,
        **(_FOR_RECURRING_TEXT if _passages_recur(b"".join(distinct)) else _FOR_FRESH_TEXT),
    )


def _passages_recur(text: bytes) -> bool:
    """Whether a quarter of some passages near the end occur earlier in level 3's window, but not close by."""
    sampled_bytes = min(len(text) // 5, _WINDOW_BYTES // 4)
    recurring = 0
    for number in range(1, _PASSAGES + 1):
        start = len(text) - sampled_bytes * number // _PASSAGES
        passage = text[start : start + _PASSAGE_BYTES]
        near, far = max(start - _NEAR_BYTES, 0), max(start - _WINDOW_BYTES, 0)
        recurring += text.find(passage, near, start) < 0 <= text.find(passage, far, near)
    return recurring >= _PASSAGES // 4
