"""A text copied after a given code, which is the gold's first word."""

from difflib import SequenceMatcher
from operator import itemgetter

from hayrick.scoring.metrics.definition import Metric
from hayrick.scoring.metrics.gold import Gold
from hayrick.scoring.metrics.rules.words import plain

_AROUND = ' \n\r\t:"'


def similarity(gold: Gold, reply: str) -> float:
    """OpenAI's rule for MRCR. `autojunk` is on and goes by the second text, so their order matters."""
    code, _, text = gold.answer[0].partition(" ")
    if not reply.startswith(code):
        return 0
    return SequenceMatcher(None, reply.removeprefix(code).removeprefix(" "), text).ratio()


def exact_copy(gold: Gold, reply: str) -> float:
    """What follows the code's last mention, whatever its spacing, emphasis, quotes or speaker's label."""
    code, _, text = gold.answer[0].partition(" ")
    _, found, copy = plain(reply).rpartition(code or " ")
    copy = copy.strip(_AROUND).removeprefix("Assistant:").strip(_AROUND)
    return bool(found) and copy.split() == plain(text).split()


METRICS = {
    "copied_reply": Metric(
        official=similarity,
        robust=exact_copy,
        as_reply=itemgetter(0),
        meaning="difflib's similarity to the gold text, or 0 unless the reply starts with the given code",
    )
}
