"""Arrow arrays from Python values. `pyarrow.array` imports pandas, which adds a third to a small build."""

import itertools
from collections.abc import Iterable, Sequence, Sized
from typing import Any

import numpy as np


def array_of(values: Sequence[Any], kind: Any) -> Any:
    """Like `pyarrow.array`, for the types of the row schema. Only numbers may be None."""
    import pyarrow as pa

    if pa.types.is_struct(kind):
        fields = [array_of([value[field.name] for value in values], field.type) for field in kind]
        return pa.Array.from_buffers(kind, len(values), [None], children=fields)
    if pa.types.is_list(kind):
        items = array_of(list(itertools.chain.from_iterable(values)), kind.value_type)
        return pa.Array.from_buffers(kind, len(values), [None, _offsets(values, np.int32)], children=[items])
    if kind == pa.string():
        return string_array(values).cast(kind)
    present = np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    numbers = np.array([value or 0 for value in values], np.float32 if kind == pa.float32() else np.int32)
    return pa.Array.from_buffers(kind, len(values), [pa.py_buffer(present), pa.py_buffer(numbers)])


def string_array(texts: Iterable[str]) -> Any:
    return utf8_array(list(map(str.encode, texts)))


def utf8_array(encoded: Sequence[bytes]) -> Any:
    """A `large_string` array of texts that are encoded already. A single text is not copied."""
    import pyarrow as pa

    buffers = [None, _offsets(encoded, np.int64), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def _offsets(values: Sequence[Sized], width: type[np.int32] | type[np.int64]) -> Any:
    import pyarrow as pa

    ends = np.zeros(len(values) + 1, width)
    np.fromiter(map(len, values), width, len(values)).cumsum(out=ends[1:])
    return pa.py_buffer(ends)
