"""Questions over numbered documents."""

import re
from collections.abc import Sequence

from hayrick.verify.solvers.base import Args, Place, Prompt, Solution, UnsoundError
from hayrick.verify.solvers.encyclopedia import other_forms, solve_encyclopedia
from hayrick.verify.solvers.scanning import once_per_context

_FAMILY = "qa"
# People wrote these sets' questions, so only their documents can be checked.
# With each, the answers that no document need hold: those of HotpotQA's comparisons.
_WRITTEN_QUESTIONS = {"squad": (), "hotpotqa": ("yes", "no")}
FIRST_HEADING = "Document 1:\n"
_LATER_HEADING = re.compile(r"\n\nDocument ([0-9]+):\n")


def has_documents(family: str) -> bool:
    return family == _FAMILY


def unquoted_answers(family: str, args: Args) -> Sequence[str] | None:
    """The answers that no document need hold, if people wrote the task's questions."""
    return _WRITTEN_QUESTIONS.get(str(args.get("dataset"))) if has_documents(family) else None


def solve_qa(prompt: Prompt, args: Args) -> Solution:
    """Answer a question about generated articles. Questions that people wrote have no solver."""
    candidates = solve_encyclopedia(prompt.context, prompt.tail)
    if not candidates:
        raise UnsoundError("the documents do not answer the question")
    if len(candidates) > 1:
        raise UnsoundError(f"the documents give rival answers: {', '.join(candidates[:5])}")
    return Solution(candidates, gold=None, variants=other_forms(prompt.context, prompt.tail, candidates[0]))


@once_per_context
def split_documents(context: str) -> Sequence[Place]:
    """Each document's text, without its heading. A heading out of sequence is part of a document."""
    if FIRST_HEADING not in context:
        raise UnsoundError("the context has no documents")
    start = context.index(FIRST_HEADING) + len(FIRST_HEADING)
    documents: list[Place] = []
    for heading in _LATER_HEADING.finditer(context, start):
        if heading[1] == str(len(documents) + 2):
            documents.append(Place(start, heading.start()))
            start = heading.end()
    return (*documents, Place(start, len(context)))


SOLVERS = {_FAMILY: solve_qa}
