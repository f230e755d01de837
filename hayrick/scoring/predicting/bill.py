"""What a run would cost in tokens, worked out from its rows without a model or a tokenizer."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hayrick.schemas.prompt import Prompt
from hayrick.schemas.row import Row
from hayrick.scoring.predicting.server_cuts import SentPrompt


@dataclass
class Bill:
    rows: int = 0
    prompt_tokens: int = 0
    # The prompt tokens that a cache can spare. A context's share of a prompt's is estimated by characters.
    cacheable_tokens: int = 0
    most_reply_tokens: int = 0
    # Rows that would not be sent, and are in none of the other figures.
    too_long: int = 0


def bill_for(
    contexts: Iterable[list[Row]],
    prompt_for: Callable[[Row], Prompt | None],
    think_tokens: int,
    window: int | None,
    truncate: bool,
) -> Bill:
    """The bill for the rows that would be sent, which leaves out those too long for `window`."""
    bill = Bill()
    for row, is_first in ((row, row is rows[0]) for rows in contexts for row in rows):
        if (prompt := prompt_for(row)) is None:
            continue
        tokens, room = SentPrompt.of(row, prompt.context).tokens, row.max_new_tokens + think_tokens
        if window and tokens + room > window:
            if not truncate or room >= window:
                bill.too_long += 1
                continue
            tokens = window - room
        elif not is_first:
            bill.cacheable_tokens += tokens * len(prompt.context) // len(prompt.text)
        bill.rows += 1
        bill.prompt_tokens += tokens
        bill.most_reply_tokens += room
    return bill
