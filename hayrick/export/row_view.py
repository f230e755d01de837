"""One row for a terminal, with its filler folded and its gold marked."""

import json

from rich.text import Text

from hayrick.schemas.row import Row
from hayrick.store.folding import fold_context
from hayrick.system.terminal import printable

_STYLES = {"text": "", "gold": "bold black on yellow", "fold": "dim italic"}
_MARGIN = 240
_MOST_ANSWERS = 40
# What an import's proof may have noted in a row's metadata.
_PROOF_NOTES = {"doubtful": "Doubtful", "solved_answer": "Solved", "unsolved": "Unsolved"}


def styled_row(row: Row, *, full: bool, has_colour: bool) -> Text:
    depth = "" if row.depth is None else f", depth {row.depth:.2f}"
    parts = [(f"{row.id}: {row.prompt_tokens:,} tokens under {row.tokenizer}{depth}\n\n", "bold")]
    for kind, text in fold_context(row, len(row.context) if full else _MARGIN):
        parts.append((f">>>{text}<<<" if kind == "gold" and not has_colour else text, _STYLES[kind]))
    answers = row.answer if full else row.answer[:_MOST_ANSWERS]
    more = "" if answers == row.answer else f" and {len(row.answer) - len(answers):,} more"
    gold = f"\n\nGold: {answers}{more}"
    parts += [(row.question, "bold"), (row.answer_prefix, "cyan"), (gold, "bold green")]
    metadata = json.loads(row.metadata)
    parts += [
        (f"\n{label}: {metadata[key]}", "bold red") for key, label in _PROOF_NOTES.items() if key in metadata
    ]
    return Text.assemble(*((printable(text), style) for text, style in parts))
