"""Fitting any haystack to a token budget: the only length search in Hayrick."""

from collections.abc import Callable
from typing import TypeVar

from hayrick.haystacks.layout import Layout, Needle
from hayrick.schemas.errors import HayrickError
from hayrick.schemas.lengths import MAX_SLACK
from hayrick.schemas.row import Span

Laid = TypeVar("Laid")

# Text next to a needle can cost a token more than priced; this spares most rows a second try.
_MARGIN = 4
_MAX_TRIES = 60
# So many tries aim for a haystack's own slack, before the promised one will do.
_CLOSE_TRIES = 4


class TooShortError(Exception):
    """Even without filler, the prompt exceeds its budget."""


def assemble(layout: Layout, head: str) -> tuple[str, list[Span]]:
    """The context, and where its gold needles are."""
    parts, spans, position = [head], [], len(head)
    for segment in layout.segments:
        text = segment if isinstance(segment, str) else segment.text
        if isinstance(segment, Needle) and segment.gold:
            spans.append(Span(start=position, end=position + len(text)))
        parts.append(text)
        position += len(text)
    return "".join(parts), spans


def fit(
    lay: Callable[[int], Laid],
    count: Callable[[Laid], int],
    budget: int,
    guess: int = 0,
    slack: int = MAX_SLACK,
) -> tuple[Laid, int]:
    """Find what to `lay` so that its `count` is at most `budget` and at least `budget - MAX_SLACK`.

    `lay` takes the room for filler, which it spends by prices. Those are mostly right the first time, and
    each further count corrects them. A good `guess` at the room spares counting the prompt without filler.
    """
    if guess > 0:
        layout = lay(guess)
        if 0 <= budget - (tokens := count(layout)) <= slack:
            return layout, tokens
    bare = count(lay(0))
    if bare > budget:
        raise TooShortError
    room = max(budget - bare - _MARGIN, 0)
    too_little, too_much = 0, None
    for tries in range(_MAX_TRIES):
        layout = lay(room)
        tokens = count(layout)
        if 0 <= budget - tokens <= (slack if tries < _CLOSE_TRIES else MAX_SLACK):
            return layout, tokens
        if tokens > budget:
            too_much = room
        else:
            too_little = room
        wanted = max(budget - slack // 4 - bare, 0)
        room = min(room * wanted // max(tokens - bare, 1), 2 * room)
        if too_much is not None and not too_little <= room < too_much:
            room = (too_little + too_much) // 2
    raise HayrickError(
        f"No filler brings the prompt within {MAX_SLACK} tokens of {budget:,}: under this tokenizer, "
        "its smallest piece is too large or costs nothing. Try another tokenizer or other task parameters."
    )
