"""Find the texts that stand whole inside another, in time that grows with their total size."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

# Texts are looked up by their first bytes; shorter ones are searched for one by one.
_PREFIX_BYTES = 16
_HASH_BITS = 24
_HASH_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], dtype=np.uint64)
_POSITIONS_AT_ONCE = 1 << 16
# Never part of UTF-8, so no match runs from one text into the next.
_SEPARATOR = b"\xff"


def outermost(texts: Sequence[str]) -> list[int]:
    """Return for each text the index of the longest text that contains it, which is usually itself.

    The texts must be distinct and not empty.
    """
    encoded = [text.encode() for text in texts]
    starts = list(accumulate((len(text) + len(_SEPARATOR) for text in encoded), initial=0))
    containers = list(range(len(texts)))
    for index, position in _occurrences(encoded, _SEPARATOR.join(encoded)):
        container = bisect_right(starts, position) - 1
        if len(encoded[container]) > len(encoded[containers[index]]):
            containers[index] = container
    return containers


def _occurrences(texts: list[bytes], whole: bytes) -> Iterator[tuple[int, int]]:
    """Yield (index of a text, position in `whole`) for every place where one of the texts stands."""
    indices = {text: index for index, text in enumerate(texts)}
    sizes: defaultdict[bytes, set[int]] = defaultdict(set)
    for index, text in enumerate(texts):
        if len(text) >= _PREFIX_BYTES:
            sizes[text[:_PREFIX_BYTES]].add(len(text))
            continue
        position = -1
        while (position := whole.find(text, position + 1)) >= 0:
            yield index, position
    for position in _likely_positions(list(sizes), whole):
        for size in sizes.get(whole[position : position + _PREFIX_BYTES], ()):
            if (found := indices.get(whole[position : position + size])) is not None:
                yield found, position


def _likely_positions(prefixes: list[bytes], whole: bytes) -> Iterator[int]:
    """Yield every position where one of `prefixes` stands, and a few more whose hashes collide."""
    if not prefixes:
        return
    is_prefix = np.zeros(1 << _HASH_BITS, dtype=bool)
    is_prefix[_hashes(b"".join(prefixes))[::_PREFIX_BYTES]] = True
    for start in range(0, len(whole) - _PREFIX_BYTES + 1, _POSITIONS_AT_ONCE):
        hashes = _hashes(whole[start : start + _POSITIONS_AT_ONCE + _PREFIX_BYTES - 1])
        yield from (np.flatnonzero(is_prefix[hashes]) + start).tolist()


def _hashes(content: bytes) -> NDArray[np.int64]:
    """Hash the 16 bytes that start at each position."""
    words = np.ndarray(len(content) - 7, dtype="<u8", buffer=content, strides=(1,))
    mixed = words[:-8] * _HASH_MULTIPLIERS[0] + words[8:] * _HASH_MULTIPLIERS[1]
    return np.asarray(mixed >> np.uint64(64 - _HASH_BITS)).view(np.int64)
