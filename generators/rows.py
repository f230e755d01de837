"""From a task's puzzles to rows of one exact length."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from hayrick.generators.puzzle import Draw, Materials, Puzzle
from hayrick.generators.registry import define_task
from hayrick.haystacks.fitting import TooShortError, assemble, fit
from hayrick.haystacks.layout import Layout
from hayrick.haystacks.randomness import Rng
from hayrick.haystacks.stock import Stock
from hayrick.schemas.errors import InputError
from hayrick.schemas.lengths import MAX_SLACK, length_label
from hayrick.schemas.manifest import TaskRecord, config_name
from hayrick.schemas.prompt import Prompt
from hayrick.schemas.row import Row, Span
from hayrick.schemas.spec import Settings
from hayrick.schemas.wording import Frame

# The first rows, whose sizes give a guess at the room that any row has for filler.
_MEASURED_ROWS = 8
_MOST_REDRAWS = 100
_MARGIN = 10
_SKETCH_LENGTH = 4096


_Laid = tuple[Layout, str, list[Span]]


class RowMaker:
    """The rows of one task at one length. Each depends on its index alone, never on another row."""

    def __init__(
        self, task: TaskRecord, length: int, settings: Settings, materials: Materials, stock: Stock
    ) -> None:
        self.task, self.length, self.settings, self.materials, self.stock = (
            task,
            length,
            settings,
            materials,
            stock,
        )
        self.family = define_task(task.task, task.family, task.args)
        self.reply_tokens = (
            settings.max_new_tokens or task.max_new_tokens or self.family.reply_tokens(length, stock)
        )
        self._budget = length - self.reply_tokens - settings.reserved(length)

    def rows(self, indices: Sequence[int]) -> Iterator[Row]:
        return map(self._row, indices)

    def _row(self, index: int) -> Row:
        puzzle = self.puzzle(index)
        frame = self._frame(puzzle)
        try:
            (layout, context, spans), tokens = fit(
                partial(self._lay, puzzle, index, frame),
                partial(self._count, frame),
                self._budget,
                self._usual_room,
                puzzle.haystack.slack(self.length),
            )
        except TooShortError:
            raise _too_short(self, index) from None
        metadata = {
            "args": self.task.args,
            "index": index,
            "haystack": puzzle.haystack.name,
            "haystack_start": len(frame.head),
            **self.stock.tokenizer.record.row_metadata(frame.answer_prefix),
            **puzzle.metadata,
            **dict.fromkeys(layout.notes, True),
        }
        return Row(
            context=context,
            question=frame.question,
            answer_prefix=frame.answer_prefix,
            answer=puzzle.answer or layout.answer or [],
            task=self.task.task,
            max_new_tokens=self.reply_tokens,
            id=f"{config_name(self.task.task, self.length)}-{index}",
            benchmark=self.task.benchmark,
            category=self.task.category,
            language=self.task.language or puzzle.language,
            metric=self.task.metric,
            target_length=self.length,
            prompt_tokens=tokens,
            spans=spans,
            depth=None if puzzle.depth is None else float(np.float32(puzzle.depth)),
            tokenizer=self.stock.tokenizer.record.name,
            metadata=json.dumps(metadata, ensure_ascii=False),
        )

    def puzzle(self, index: int) -> Puzzle:
        corpus = self.materials.corpus if self.family.uses_essay() else None
        for attempt in range(_MOST_REDRAWS):
            rng = Rng(self.settings.seed, "puzzle", self.task.task, index, attempt)
            puzzle = self.family.puzzle(
                Draw(
                    self.task.task, index, rng, self.length, self.settings, self.materials, self.task.wording
                )
            )
            if not (corpus and corpus.mentions(puzzle.reserved)):
                return puzzle
        raise InputError(
            f"The corpus holds so many numbers or names like those of {self.task.task} that no puzzle has "
            "one right answer. Pass other text with --source essays=PATH."
        )

    def needed_length(self, index: int) -> int:
        """What a row takes without filler, with this length's reply room and reserve."""
        puzzle = self.puzzle(index)
        frame = self._frame(puzzle)
        return self._count(frame, self._lay(puzzle, index, frame, 0)) + self.length - self._budget

    def least_length(self, indices: range) -> int:
        """The least length, from this one up, that these rows fit."""
        needed, largest = max((self.needed_length(index), index) for index in indices)
        if needed <= self.length:
            return self.length
        # Reply room, or the puzzle itself, may grow with the length.
        longer = self.at(needed)
        return needed if longer.needed_length(largest) == needed else longer.least_length(indices)

    def first_rows(self, count: int) -> range:
        return range(min(count, self.family.row_limit(self.materials) or count))

    def at(self, length: int) -> "RowMaker":
        return RowMaker(self.task, length, self.settings, self.materials, self.stock)

    def sketch(self) -> "RowMaker":
        """The task at a length whose puzzles are as large as any, but need no large word list."""
        return self if self.length <= _SKETCH_LENGTH else self.at(_SKETCH_LENGTH)

    @cached_property
    def _usual_room(self) -> int:
        """Room for filler that suits nearly every row, or 0 if puzzles differ too much in size."""
        needed = [self.needed_length(index) for index in self.first_rows(_MEASURED_ROWS)]
        return self.length - max(needed) - _MARGIN if max(needed) - min(needed) < MAX_SLACK // 3 else 0

    def _lay(self, puzzle: Puzzle, index: int, frame: Frame, room: int) -> "_Laid":
        # Without filler a row is the same at every length, so that it has one least length.
        rng = Rng(self.settings.seed, "filler", self.task.task, self.length if room else 0, index)
        layout = puzzle.haystack.lay(room, self.length, self.stock, rng)
        return layout, *assemble(layout, frame.head)

    def _count(self, frame: Frame, laid: "_Laid") -> int:
        tokenizer = self.stock.tokenizer
        return tokenizer.count_prompt(
            Prompt(laid[1], frame.question, frame.answer_prefix, tokenizer.record.system)
        )

    def _frame(self, puzzle: Puzzle) -> Frame:
        head, question, answer_prefix = self.task.wording.frame(puzzle.fields)
        if example := puzzle.example:
            shown = self.task.wording.frame(example.fields)
            asked = shown.head + example.text + shown.question + shown.answer_prefix
            # NVIDIA's scripts add a space even to an answer prefix that ends in one.
            if self.settings.edition != "paper":
                asked = asked.rstrip(" ")
            head = f"{asked} {example.reply}{example.ending}{head}"
        return Frame(head, question, answer_prefix if self.settings.answer_prefix else "")


class TooShortRowError(InputError):
    """For a row that the checks before a build did not foresee."""


def _too_short(maker: RowMaker, index: int) -> TooShortRowError:
    return TooShortRowError(
        f"Length {length_label(maker.length)} is too short for row {index} of {maker.task.task}, "
        f"which needs {maker.least_length(range(index, index + 1))}. Raise --lengths."
    )
