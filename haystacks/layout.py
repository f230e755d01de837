"""What a haystack hands to the fitter."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self

from hayrick.haystacks.randomness import Rng
from hayrick.haystacks.stock import Stock
from hayrick.schemas.lengths import MAX_SLACK


class Needle(NamedTuple):
    text: str
    # The share of the haystack that comes before it.
    depth: float
    # Gold needles become the row's spans.
    gold: bool = True
    # White space that follows it, outside its span.
    trail: str = ""
    # Whose it is, among the questions that share a context.
    question: int = 0


Segment = str | Needle


@dataclass
class Layout:
    segments: list[Segment]
    # Goes into the row's metadata and the build's warnings.
    notes: list[str] = field(default_factory=list)
    # Where the filler decides the answer.
    answer: list[str] | None = None


class Haystack(ABC):
    """One row's long text, at whatever size the fitter asks for."""

    name: ClassVar[str]
    # Parquet bytes for each token, measured with cl100k_base and rounded up. For disk estimates.
    disk_rate: ClassVar[float]
    # The fields that list what one question needs of the text. See `joined`.
    per_question: ClassVar[tuple[str, ...]] = ("needles",)

    @abstractmethod
    def lay(self, room: int, length: int, stock: Stock, rng: Rng) -> Layout:
        """The shortest valid text, plus filler priced at `room` tokens or slightly fewer.

        `length` is the row's target. Draws depend on it rather than on `room`, so that asking again
        for a little more or less keeps the same filler.
        """

    def slack(self, length: int) -> int:
        """How far under its budget a row should end at most, where the filler allows it."""
        return MAX_SLACK

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """One haystack for the questions of all these: the first, with every one's `per_question` lists."""
        whole = copy.copy(parts[0])
        for name in cls.per_question:
            items = [
                item._replace(question=number) if isinstance(item, Needle) else item
                for number, part in enumerate(parts)
                for item in getattr(part, name)
            ]
            setattr(whole, name, items)
        return whole


def capacity(room: int, length: int) -> int:
    """How many tokens of filler to draw: the length, or a multiple where prices run high."""
    return length * -(-room // length)


def by_depth(needles: Sequence[Needle]) -> list[Needle]:
    return sorted(needles, key=lambda needle: needle.depth)
