"""Small imports: conversations in two length bins, and questions on shared documents."""

import json

import hayrick
from tests.imports.card_sets import hub_files, longbench_record, write_files
from tests.imports.raw import prose
from tests.real_tokenizers import GPT2

TURNS = (
    "{% for turn in messages %}<{{ turn.role }}>{{ turn.content }}</>{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
ALTERNATING_TURNS = (
    "{% for turn in messages %}{% if loop.previtem and loop.previtem.role == turn.role %}"
    "{{ raise_exception('Conversation roles must alternate') }}{% endif %}{% endfor %}" + TURNS
)
# The document of each question, and the order that keeps each document's questions together.
DOCUMENTS, GROUPED = [0, 1, 0, 2, 1, 0], [0, 2, 5, 1, 4, 3]
# Of the three conversations, the second alone is in this bin.
LONG_BIN = "16k"


def build_conversations(folder, template=TURNS):
    files = {name: content for name, content in hub_files()["mrcr"].items() if name.startswith("2")}
    (folder / "chat.jinja").write_text(template)
    source = {"mrcr": write_files(folder / "source", files)}
    return _build(folder, tasks="mrcr_needles_2", sources=source, chat_template_file=folder / "chat.jinja")


def build_questions(folder):
    records = [
        longbench_record(number, context=prose(60, document), question=f"Who came {number}th?")
        for number, document in enumerate(DOCUMENTS)
    ]
    source = write_files(folder / "source", {"data.json": json.dumps(records).encode()})
    return _build(folder, tasks="longbench_v2", sources={"longbench_v2": source}, max_new_tokens=4)


def rendered(messages):
    return "".join(f"<{turn['role']}>{turn['content']}</>" for turn in messages) + "<assistant>"


def _build(folder, **options):
    hayrick.build(hayrick.make_spec(tokenizer=GPT2, **options), folder / "set", workers=1)
    return folder / "set"
