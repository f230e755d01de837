"""Counting and ranking the records of a ledger, whose kinds must be read from their sentences; after Oolong.

Records fill the cells of a grid of users, months and kinds, which grows with the length. One cell is gold.
"""

import math
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hayrick.generators.family import Count, Depths, Family, Presets
from hayrick.generators.puzzle import Draw, Puzzle
from hayrick.haystacks.arrays import string_array
from hayrick.haystacks.grids import grid_sides
from hayrick.haystacks.layout import Haystack, Layout, Needle
from hayrick.haystacks.phrases import choices, phrase_book
from hayrick.haystacks.pools import Pool, affordable, concatenate, gather
from hayrick.haystacks.randomness import Indices, Rng
from hayrick.haystacks.stock import Stock
from hayrick.haystacks.weaving import MAX_GAP, place, weave
from hayrick.haystacks.words import KEY_LISTS, plain_words
from hayrick.schemas.wording import Wording

Axis = Literal["user", "month", "kind"]

_AXES: tuple[Axis, ...] = ("user", "month", "kind")
_MONTHS = choices("January|February|March|April|May|June|July|August|September|October|November|December")
_YEARS = [str(year) for year in range(2001, 2025)]
_DAYS = 28
_FORMS = {"user": "the user's name", "month": "the month's name and its year", "kind": "the kind's name"}
_MOST_REPLY_ROOM = 2048
# A record's look is one number, whose digits choose its day and words.
_LOOKS = 2**48


@dataclass(frozen=True)
class _Names:
    """Names of two parts, such as users or months. The row's gold one is `first` with `second`."""

    firsts: Sequence[str]
    joint: str
    seconds: Sequence[str]
    first: int
    second: int

    @classmethod
    def draw(cls, firsts: Sequence[str], joint: str, seconds: Sequence[str], rng: Rng) -> Self:
        return cls(firsts, joint, seconds, rng.integer(0, len(firsts)), rng.integer(0, len(seconds)))

    @property
    def gold(self) -> str:
        return self.firsts[self.first] + self.joint + self.seconds[self.second]

    @property
    def most(self) -> int:
        return min(len(self.firsts), len(self.seconds)) ** 2

    def sample(self, count: int, rng: Rng) -> list[str]:
        """The gold one, then others. They share a few parts, so that each has near misses."""
        side = math.isqrt(count - 1) + 1
        firsts, seconds = (
            [parts[(own + step) % len(parts)] for step in _steps(len(parts), side, rng).tolist()]
            for parts, own in ((self.firsts, self.first), (self.seconds, self.second))
        )
        cells = _steps(side * side, count, rng).tolist()
        return [firsts[cell // side] + self.joint + seconds[cell % side] for cell in cells]


def _steps(bound: int, count: int, rng: Rng) -> Indices:
    """Zero, then other distinct numbers below the bound."""
    return np.append(0, 1 + rng.distinct(bound - 1, count - 1))


class _RecordSentences:
    """The priced parts of records, other than months and users."""

    def __init__(self, stock: Stock) -> None:
        book = phrase_book("ledger")
        goods = choices(book["goods"])
        phrases = [phrase for kind in book["kinds"].values() for phrase in choices(kind["phrases"])]
        frames = [re.split(r" \{(true|denied)\}", frame) for frame in book["frames"]]
        days = [f"\n{day + 1}" for day in range(_DAYS)]
        parts = [
            [" | " + frame[0].format(goods=one) for frame in frames for one in goods],
            [f" {phrase}{frame[2]}" for frame in frames for phrase in phrases],
            [f" {phrase}{frame[4]}" for frame in frames for phrase in phrases],
        ]
        self.pool = Pool([(days, stock.prices(days, "a.")), *((one, stock.prices(one)) for one in parts)])
        self.mean_price = sum(part.mean() for part in np.split(self.pool.prices, self.pool.starts[1:-1]))
        self._is_true_first = np.array([frame[1] == "true" for frame in frames])
        self._goods, self._phrases, self._each = len(goods), len(phrases), len(phrases) // len(book["kinds"])

    def pieces(self, kinds: Indices, kind_count: int, looks: Indices) -> list[Indices]:
        """For records of these kinds, each one's day and the three parts of its sentence."""
        sizes = (_DAYS, len(self._is_true_first), self._goods, self._each, self._each, kind_count - 1)
        day, frame, goods, true, denied, step = np.unravel_index(looks % math.prod(sizes), sizes)
        true, denied = kinds * self._each + true, (kinds + 1 + step) % kind_count * self._each + denied
        first = np.where(self._is_true_first[frame], true, denied)
        _, leads, firsts, seconds, _ = self.pool.starts
        return [
            day,
            leads + frame * self._goods + goods,
            firsts + frame * self._phrases + first,
            seconds + frame * self._phrases + true + denied - first,
        ]


@dataclass
class Ledger(Haystack):
    name = "ledger"
    disk_rate = 0.6

    task: "_LedgerFamily"
    users: _Names
    months: _Names
    kind: int
    # The field in which the gold cell is compared with others.
    axis: Axis
    # One for each gold record.
    depths: Sequence[float]
    # Of the records that every length has: the gold ones, then any runner-up's.
    looks: Indices

    def lay(self, room: int, length: int, stock: Stock, rng: Rng) -> Layout:
        sentences = stock.keep("ledger", lambda: _RecordSentences(stock))
        gold, needed = len(self.depths), len(self.looks)
        names_price = stock.prices([f" {self.months.gold} | {self.users.gold}"])[0]
        records = needed + 1.03 * room / max(sentences.mean_price + names_price, 1)
        while True:
            strings, lines, prices = self._records(records, sentences, stock, rng)
            kept = needed + affordable(prices[needed:], room)
            if kept < len(lines) or not room:
                break
            records *= 1.2
        # Under a tokenizer of bytes one record can outweigh a row's slack, so a shorter one takes its place.
        gap = room - int(prices[needed:kept].sum())
        if gap > MAX_GAP and (shorter := np.flatnonzero(prices[kept:] <= gap)).size:
            lines[kept] = lines[kept + shorter[0]]
            kept += 1
        own = gather(strings, lines[:gold])
        needles = [Needle(own.text(at, at + 1).lstrip(), depth) for at, depth in enumerate(self.depths)]
        order = gold + rng.permutation(kept - gold)
        pieces = gather(strings, lines[order])
        return Layout(weave(pieces, place(needles, pieces.offsets), "\n"))

    def _records(
        self, wanted: float, sentences: _RecordSentences, stock: Stock, rng: Rng
    ) -> tuple[object, Indices, Indices]:
        """About this many or more, cell by cell from the gold one: the strings, their indices, and prices."""
        task, gold = self.task, len(self.depths)
        most = {"user": self.users.most, "month": self.months.most, "kind": task.kinds}
        axes = [self.axis, *(axis for axis in _AXES if axis != self.axis)]
        sides = grid_sides(
            wanted / task.mean_size(gold), [min(4, most[self.axis]), 2, 2], [most[axis] for axis in axes]
        )
        # Lines of the grid come one after another, so the room ends within one. But for the asked line,
        # they start at a random cell: if they started level with the gold one, it would lead overall.
        lines = _steps(sides[1] * sides[2], sides[1] * sides[2], rng)[:, None]
        starts = np.append(0, rng.integers(0, sides[0], len(lines) - 1))[:, None]
        places = np.broadcast_arrays((starts + np.arange(sides[0])) % sides[0], *np.divmod(lines, sides[2]))
        sizes = task.cell_sizes(gold, sides, rng)[tuple(places)].ravel()
        field = {axis: np.repeat(one.ravel(), sizes) for axis, one in zip(axes, places, strict=True)}

        side = dict(zip(axes, sides, strict=True))
        kinds = (self.kind + _steps(task.kinds, side["kind"], rng))[field["kind"]] % task.kinds
        looks = np.append(self.looks, rng.integers(0, _LOOKS, len(kinds) - len(self.looks)))
        day, *sentence = sentences.pieces(kinds, task.kinds, looks)
        names = [f" {month}" for month in self.months.sample(side["month"], rng)]
        names += [f" | {user}" for user in self.users.sample(side["user"], rng)]
        start = len(sentences.pool.prices)
        columns = [day, start + field["month"], start + side["month"] + field["user"], *sentence]
        prices = np.append(sentences.pool.prices, stock.prices(names))
        strings = concatenate(sentences.pool.strings, string_array(names))
        return strings, np.column_stack(columns), np.add.reduce([prices[column] for column in columns])


class _LedgerFamily(Family):
    benchmark = "frontier"
    category = "aggregation"
    metric = "final_answer"

    # The range of the number of gold records.
    min_records: Count
    max_records: Count
    kinds: Annotated[int, Field(ge=2, le=8, strict=True)] = 8
    depths: Depths = None

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min_records > self.max_records:
            raise ValueError("min_records must not exceed max_records")
        return self

    @abstractmethod
    def cell_sizes(self, gold: int, sides: Sequence[int], rng: Rng) -> Indices:
        """How many records each cell has. The gold one is the first, and is compared along the first side."""

    @abstractmethod
    def mean_size(self, gold: int) -> float: ...

    def wording(self) -> Wording:
        return Wording(
            template="A shop's ledger of complaints follows, in no order. Each line is one record: its date, "
            "its user and a sentence. The sentence mentions two troubles, of which only one really happened. "
            "That one is the record's kind. The kinds are: {kinds}.\n\nRecords:\n{context}\n\n"
            '{query} End your reply with a line of the form "Final Answer: X", where X is {form}.'
        )

    def reply_tokens(self, length: int, stock: Stock) -> int:
        """Far more than the answer needs, since a chat model lists records before it counts them."""
        return min(max(length // 8, 32), _MOST_REPLY_ROOM)

    def word_lists(self) -> tuple[str, ...]:
        return (*KEY_LISTS, "ledger")

    def _ledger(self, draw: Draw, axis: Axis, kind: int, margin: int | None = None) -> Ledger:
        gold = self.min_records + _dealt(draw, "records", self.max_records - self.min_records + 1, draw.index)
        return Ledger(
            task=self,
            users=_Names.draw(plain_words("adjectives"), "-", plain_words("nouns"), draw.rng),
            months=_Names.draw(_MONTHS, " ", _YEARS, draw.rng),
            kind=kind,
            axis=axis,
            depths=draw.depths(gold, self.depths),
            looks=draw.rng.integers(0, _LOOKS, gold if margin is None else 2 * gold - margin),
        )

    def _ask(self, ledger: Ledger, answer: str, query: str, form: str) -> Puzzle:
        kinds = list(phrase_book("ledger")["kinds"].items())[: self.kinds]
        meanings = ", ".join(f"{name} ({kind['meaning']})" for name, kind in kinds)
        return Puzzle(
            haystack=ledger,
            answer=[answer],
            fields={"query": query, "form": form, "kinds": meanings},
            depth=min(ledger.depths),
        )


def _dealt(draw: Draw, purpose: str, count: int, turn: int) -> int:
    """A number below `count`. Each comes once in so many turns, which balances answers."""
    return int(Rng(draw.settings.seed, purpose, draw.task, turn // count).permutation(count)[turn % count])


def _gold_cell(ledger: Ledger) -> dict[str, str]:
    kind = list(phrase_book("ledger")["kinds"])[ledger.kind]
    return {"user": ledger.users.gold, "month": ledger.months.gold, "kind": kind}


class LedgerCount(_LedgerFamily):
    name = "ledger_count"

    min_records: Count = 5
    max_records: Count = 24

    def describe(self) -> str:
        return "Count the records of one user, month and kind, where the kind must be read from a sentence."

    def cell_sizes(self, gold: int, sides: Sequence[int], rng: Rng) -> Indices:
        others = rng.integers(self.min_records, self.max_records + 1, math.prod(sides) - 1)
        return np.append(gold, others).reshape(sides)

    def mean_size(self, gold: int) -> float:
        return (self.min_records + self.max_records) / 2

    def puzzle(self, draw: Draw) -> Puzzle:
        ledger = self._ledger(draw, "kind", draw.rng.integer(0, self.kinds))
        query = "How many records have user {user}, month {month} and kind {kind}?"
        return self._ask(ledger, str(len(ledger.depths)), query.format_map(_gold_cell(ledger)), "a number")


class LedgerRank(_LedgerFamily):
    name = "ledger_rank"

    min_records: Count = 7
    max_records: Count = 10
    # How many records the leader has more than each rival.
    margin: Count = 1
    # What the rows ask for, in turn.
    asks: list[Axis] = Field(default=list(_AXES), min_length=1)

    @model_validator(mode="after")
    def _has_a_runner_up(self) -> Self:
        if self.margin >= self.min_records:
            raise ValueError("margin must be less than min_records, so that the leader has a rival")
        return self

    def describe(self) -> str:
        return (
            f"Name the user, month or kind that leads, by {self.margin}, among records that meet a condition."
        )

    def cell_sizes(self, gold: int, sides: Sequence[int], rng: Rng) -> Indices:
        """Every line of the grid has one leader. They take turns, so totals do not favour the gold one."""
        across, down = (rng.distinct(max(side, sides[0]), side) for side in sides[1:])
        leaders = (across[:, None] + down - across[0] - down[0]) % sides[0]
        return np.where(np.arange(sides[0])[:, None, None] == leaders, gold, gold - self.margin)

    def mean_size(self, gold: int) -> float:
        return gold - self.margin

    def puzzle(self, draw: Draw) -> Puzzle:
        turn, asked = divmod(draw.index, len(self.asks))
        axis = self.asks[asked]
        ledger = self._ledger(draw, axis, _dealt(draw, f"kinds {asked}", self.kinds, turn), self.margin)
        cell = _gold_cell(ledger)
        condition = " and ".join(f"{other} {cell[other]}" for other in _AXES if other != axis)
        query = f"Among the records with {condition}, which {axis} has the most records?"
        return self._ask(ledger, cell[axis], query, _FORMS[axis])


TASKS: Presets = {"ledger_count": LedgerCount(), "ledger_rank": LedgerRank()}
SUITES = {"frontier": list(TASKS)}
