"""What defines a metric."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from hayrick.schemas.errors import InputError
from hayrick.scoring.metrics.gold import Gold

# Scores one reply from 0 to 1.
Rule = Callable[[Gold, str], float]
Replies = Sequence[tuple[Gold, str]]


@dataclass
class ExtraColumns:
    """A task's figures beside its two scores."""

    # In percent, but for distances and counts.
    values: dict[str, float] = field(default_factory=dict)
    # Name -> why.
    not_computed: dict[str, str] = field(default_factory=dict)
    # Name -> the model that gave the verdicts.
    model_labelled: dict[str, str] = field(default_factory=dict)
    # Name -> the decimals to print, where that is not 2.
    decimals: dict[str, int] = field(default_factory=dict)

    @contextmanager
    def computing(self, name: str) -> Iterator[None]:
        """A figure that lacks its package, data or model does not cost the others."""
        try:
            yield
        except InputError as error:
            self.not_computed[name] = str(error)

    def text(self) -> str:
        return ", ".join(
            f"{name} {value:.{self.decimals.get(name, 2)}f}" for name, value in self.values.items()
        )


class Judging(NamedTuple):
    """How a model judges a reply."""

    # With {question}, {answer} and {reply}.
    prompt: str
    # From the judge's text to 0..1, or None where it cannot be read.
    verdict: Callable[[str], float | None]


@dataclass(frozen=True, kw_only=True)
class Metric:
    # The authors' rule, quirks included, and one that is hard to fool.
    official: Rule
    robust: Rule
    # One line, for the dataset card.
    meaning: str
    # Writes a row's golds as the prompt asks for them.
    as_reply: Callable[[Sequence[str]], str] = ", ".join
    # An empty list of golds is an answer: that nothing fits the question.
    may_be_empty: bool = False
    # In a task's mean, a row weighs as much as it has golds. Otherwise rows weigh alike.
    pooled_by_golds: bool = False
    # Each adds figures over all of a task's rows whose metric lists it.
    columns: tuple[Callable[[ExtraColumns, Replies], None], ...] = ()
    # What --bertscore and --judge apply to.
    has_bertscore: bool = False
    judging: Judging | None = None
    # A pattern that every gold matches, by which one in another tool's file is known or found damaged.
    gold_shape: str | None = None
    # Each gold belongs to a named mask, and other tools' files hold them as a dict.
    has_masks: bool = False
    # Each gold is an item of the context, so that a control can find it in a row without spans.
    golds_are_items: bool = False
