"""Arrow arrays from Python values. `pyarrow.array` imports pandas, which adds a third to a small build."""

import itertools
from collections.abc import Iterable, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

Sizes = Sequence[int] | NDArray[np.int32]


def array_of(values: Sequence[Any], kind: Any) -> Any:
    """Like `pyarrow.array`, for the types of the row schema. Only numbers may be None."""
    import pyarrow as pa

    if pa.types.is_struct(kind):
        fields = [array_of([value[field.name] for value in values], field.type) for field in kind]
        return pa.Array.from_buffers(kind, len(values), [None], children=fields)
    if pa.types.is_list(kind):
        items = array_of(list(itertools.chain.from_iterable(values)), kind.value_type)
        offsets = _offsets(_lengths(values), np.int32)
        return pa.Array.from_buffers(kind, len(values), [None, offsets], children=[items])
    if kind == pa.string():
        return string_array(values).cast(kind)
    present = np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    numbers = np.array([value or 0 for value in values], np.float32 if kind == pa.float32() else np.int32)
    return pa.Array.from_buffers(kind, len(values), [pa.py_buffer(present), pa.py_buffer(numbers)])


def string_array(texts: Sequence[str]) -> Any:
    return utf8_array(*as_utf8(texts))


def utf8_array(sizes: Sizes, data: bytes) -> Any:
    """A `large_string` array over `data`, which is not copied, cut into texts of these sizes."""
    import pyarrow as pa

    return pa.Array.from_buffers(
        pa.large_string(), len(sizes), [None, _offsets(sizes, np.int64), pa.py_buffer(data)]
    )


def as_utf8(texts: Sequence[str]) -> tuple[NDArray[np.int32], bytes]:
    """Each text's size in UTF-8, and the bytes of them all."""
    joined = "".join(texts)
    return _lengths(texts if joined.isascii() else map(str.encode, texts)), joined.encode()


def _lengths(values: Iterable[Sized]) -> NDArray[np.int32]:
    return np.fromiter(map(len, values), np.int32)


def _offsets(sizes: Sizes, width: type[np.int32] | type[np.int64]) -> Any:
    import pyarrow as pa

    ends = np.zeros(len(sizes) + 1, width)
    np.cumsum(sizes, dtype=width, out=ends[1:])
    return pa.py_buffer(ends)
