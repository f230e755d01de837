"""Templates made ready to fill: pronouns and choices of words are settled once, not at every sentence."""

import re
from functools import cache
from itertools import product
from typing import NamedTuple

from hayrick.haystacks.encyclopedia.grammar import OUTLINES, Kind, Topic
from hayrick.haystacks.encyclopedia.slots import Filler, filler

_SLOT = re.compile(r"\{(\w+)\}")
_CHOICE = re.compile(r"\[(.*?)\]")
_FEMININE = {"he": "she", "He": "She", "him": "her", "his": "her", "His": "Her", "son": "daughter"}


class CompiledTopic(NamedTuple):
    """Each template as its wordings, with `%s` for a slot, and what fills those slots."""

    fact: str | None
    templates: list[tuple[list[str], list[Filler]]]


@cache
def compiled_outline(kind: Kind, female: bool) -> tuple[CompiledTopic, list[list[CompiledTopic]]]:
    """The opening, and the other topics in each order that rotating the sections gives."""
    outline = OUTLINES[kind]
    sections = [[_compile_topic(topic, female) for topic in section] for section in outline.sections]
    rotations = [sections[first:] + sections[:first] for first in range(len(sections))]
    orders = [[topic for section in rotation for topic in section] for rotation in rotations]
    return _compile_topic(outline.opening, female), orders


def _compile_topic(topic: Topic, female: bool) -> CompiledTopic:
    return CompiledTopic(topic.fact, [_compile_template(template, female) for template in topic.templates])


def _compile_template(template: str, female: bool) -> tuple[list[str], list[Filler]]:
    for masculine, feminine in _FEMININE.items():
        template = template.replace(f"{{{masculine}}}", feminine if female else masculine)
    pieces = [piece.split("|") for piece in _CHOICE.split(_SLOT.sub("%s", template))]
    wordings = ["".join(chosen) for chosen in product(*pieces)]
    return wordings, [filler(slot) for slot in _SLOT.findall(template)]
