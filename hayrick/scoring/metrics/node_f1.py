"""A set of a graph's nodes, given on a last line "Final Answer: [a, b]"."""

import re
from collections.abc import Iterable

from hayrick.scoring.metrics.definition import Metric
from hayrick.scoring.metrics.gold import Gold
from hayrick.scoring.metrics.rules.words import IS, plain, without_markup

LABEL = "Final Answer:"
_LIST = re.compile(rf"{LABEL} *\[([^\[\]]*)\]")
# Wider than real names, so that a made-up one counts against the reply.
_NODE = r"(?<![a-z0-9])[a-z]+-[0-9]+"
_LATEX = re.compile(r"\\boxed|[\\{}$]")
_ANNOUNCED = re.compile(rf"\banswer\"?(?:{IS}| are\b| ?[:=])|<answer>|final answer *\n")
_ASIDE = re.compile(r"\((?:via|from|not|excluding|since|because)\b[^()]*\)")


def listed_f1(gold: Gold, reply: str) -> float:
    found = _LIST.search(re.sub("[*`]", "", reply.strip().rpartition("\n")[2]))
    return f1(gold, found[1].split(",")) if found else 0.0


def stated_f1(gold: Gold, reply: str, node: str = _NODE) -> float:
    """One statement is read: the first after the last "Answer:", or else the reply's last."""
    *before, text = _ANNOUNCED.split(_ASIDE.sub("", _LATEX.sub("", plain(without_markup(reply)).lower())))
    # In "the parents of X", X is not offered as one of them.
    for asked in re.findall(node, gold.question):
        text = re.sub(rf"(?:\b(?:of|from|to|into|for)(?: node)?|->|→) \W?{asked}|{asked}(?= has\b)", "", text)
    # A list may have blank lines between its items.
    parts = re.split(rf"\n\n(?!(?:[-•]|\d+[.)])? *{node}\W*?(?:\n|$))", re.sub(r"\n\s*\n *", "\n\n", text))
    paragraphs = [part for part in parts if re.search(rf"{node}|\[\s*\]|\bnone\b", part)]
    if not paragraphs:
        return 0.0
    if before:
        statement = re.split(r"\](?!,? or\b)", paragraphs[0])[0]
    else:
        statement = (re.findall(rf"\[[^\[\]]*{node}[^\[\]]*\]", paragraphs[-1]) or paragraphs)[-1]
    return f1(gold, re.findall(node, statement))


def f1(gold: Gold, nodes: Iterable[str]) -> float:
    given, right = set(map(str.strip, nodes)) - {""}, set(gold.answer)
    return 2 * len(given & right) / (len(given) + len(right)) if given or right else 1


NODE_F1 = Metric(
    official=listed_f1,
    robust=stated_f1,
    as_reply=lambda golds: f"{LABEL} [{', '.join(golds)}]",
    meaning='F1 between the gold nodes and those of a last line "Final Answer: [a, b]"',
)
METRICS = {"node_f1": NODE_F1}
