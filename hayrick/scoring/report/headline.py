"""RULER's summary figures: the averages over lengths, and the effective length."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from hayrick.generators.registry import BENCHMARKS
from hayrick.schemas.lengths import length_label


@dataclass(frozen=True)
class Headline:
    average: float
    wavg_inc: float
    wavg_dec: float
    effective_length: str


def headline_suite() -> tuple[str, float]:
    """The suite whose paper gives one score for each length, and that paper's threshold."""
    return next(
        (one.headline_suite, one.threshold)
        for one in BENCHMARKS.values()
        if one.headline_suite and one.threshold
    )


def headline(scores: Mapping[int, float], threshold: float, *, is_at_window: bool = False) -> Headline:
    """From each length's score, in percent. `is_at_window` says that the model refused the next length."""
    lengths = sorted(scores)
    ordered = [scores[length] for length in lengths]
    weights = range(1, len(lengths) + 1)
    labels = [length_label(length).upper() for length in lengths]
    # Rounded, so that a float's last digit cannot lift a mean over a threshold that it only equals.
    failure = next((index for index, score in enumerate(ordered) if round(score, 9) <= threshold), None)
    if failure is None:
        effective = labels[-1] if is_at_window else f">{labels[-1]}"
    elif failure == 0:
        effective = f"<{labels[0]}"
    else:
        effective = labels[failure - 1]
    return Headline(fmean(ordered), fmean(ordered, weights), fmean(ordered, weights[::-1]), effective)
