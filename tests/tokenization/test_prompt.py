"""A prompt with several turns."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hayrick
from hayrick.schemas.prompt import Prompt

turn_lists = st.lists(
    st.tuples(st.sampled_from(["user", "assistant"]), st.text("abc \n", max_size=9)), min_size=1, max_size=8
)


def record(turns, **metadata):
    """A row of these turns and a last one from the user, which is its question."""
    text, offsets = "", []
    for role, content in [*turns, ("user", "Which?")]:
        context, text = text, f"{text}\n{role.upper()}:{content}"
        offsets.append([role, len(text) - len(content), len(text)])
    fields = {"context": context, "question": text[len(context) :] + "\nASSISTANT:", "answer_prefix": ""}
    return fields | {"id": "talk-0", "metadata": json.dumps({"turns": offsets, **metadata})}


@given(turn_lists)
def test_messages_are_the_turns_without_their_labels(turns):
    messages = hayrick.to_messages(record(turns, system="Be brief."))
    assert [tuple(message.values()) for message in messages] == [
        ("system", "Be brief."),
        *turns,
        ("user", "Which?"),
    ]


@given(turn_lists, st.data())
def test_a_cut_loses_only_its_own_text_and_keeps_roles_alternating(contents, data):
    turns = [(("user", "assistant")[number % 2], text) for number, (_, text) in enumerate(contents * 2)]
    prompt = Prompt.of(record(turns))
    start, end = sorted(data.draw(st.integers(0, len(prompt.context))) for _ in range(2))
    cut = prompt.without(start, end)
    assert cut.text == prompt.text[:start] + prompt.text[end:]
    assert cut.messages() == cut.messages(alternating=True)
    spoken = {offset for turn in prompt.turns for offset in range(turn.start, turn.end)} - {
        *range(start, end)
    }
    kept = {offset for turn in cut.turns for offset in range(turn.start, turn.end)}
    assert {offset if offset < start else offset - (end - start) for offset in spoken} <= kept


@pytest.mark.parametrize("metadata", ["[", "[]", '{"turns": [["user", 1]]}', '{"turns": 3}'])
def test_damaged_metadata_is_named(metadata):
    with pytest.raises(hayrick.InputError, match="metadata of row talk-0 is damaged"):
        Prompt.of(record([("user", "a")]) | {"metadata": metadata})
