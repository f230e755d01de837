import json
import re

import pytest

from hayrick import score_reply
from hayrick.generators.registry import BENCHMARKS
from hayrick.schemas.errors import InputError
from hayrick.schemas.spec import TokenizerSpec
from hayrick.tokenization import load_tokenizer
from tests.imports.card_sets import longbench_record
from tests.imports.raw import imported, metadata, read_json_lines
from tests.real_tokenizers import MISTRAL

KEY = "longbench_v2_multiple_choice"


@pytest.fixture(scope="module")
def items(data):
    """All of the real questions, by id."""
    task = BENCHMARKS["longbench_v2"].tasks["multiple_choice"]
    records = read_json_lines(data / "longbench_v2/questions.jsonl")
    lowered = ({name.lower(): value for name, value in one.items()} | {"context": "."} for one in records)
    return {item.name: item for record in lowered for item in task.normalize(record)}


def test_real_rows_keep_their_texts_ids_and_labels(data, tokenizer):
    path = data / "longbench_v2/three_rows.json"
    for row, record in zip(imported(KEY, path, tokenizer), json.loads(path.read_bytes()), strict=True):
        assert row.id == f"{KEY}-{record['_id']}" and row.context.endswith(record["context"].strip())
        assert row.answer == [record[f"choice_{record['answer']}"].strip(), record["answer"]]
        assert metadata(row)["labels"] == {name: record[name] for name in ("difficulty", "length")}


def test_the_published_replies_score_91_of_288(data, items):
    lines = read_json_lines(data / "longbench_v2/llama31_8b_replies.jsonl")
    scores = [score_reply(vars(items[line["_id"]]), line["response"]).official for line in lines]
    assert scores == [line["judge"] for line in lines]
    assert (sum(scores), len(scores)) == (91, 288)


def test_only_the_gold_letter_scores_on_every_real_question(items):
    assert len(items) == 503
    for item in items.values():
        for letter in "AC":
            score = score_reply(vars(item), f"The correct answer is ({letter})")
            assert score == (letter == item.answer[-1],) * 2, item.name


@pytest.mark.parametrize(
    ("reply", "scores"),
    [
        ("The correct answer is **C**.", (1, 1)),
        ("the correct answer is (C)", (0, 1)),
        ("C", (0, 1)),
        ("The correct answer is (C) or (D)", (1, 0)),
        ("The correct answer is B. No: The correct answer is (C)", (1, 1)),
    ],
)
def test_scores(reply, scores):
    assert score_reply({"metric": "longbench_choice", "answer": ["Pilot 2", "C"]}, reply) == scores


@pytest.mark.parametrize("named", ["", "prompts/0shot.txt"], ids=["checkout", "file"])
def test_the_paper_edition_fills_the_authors_file_with_stripped_texts(named, rows_of, tmp_path):
    (tmp_path / "authors/prompts").mkdir(parents=True)
    (tmp_path / "authors/prompts/0shot.txt").write_text("<$DOC$>\n$Q$|$C_A$|$C_B$|$C_C$|$C_D$")
    record = longbench_record(context=" Some {question} text\n")
    [row] = rows_of(KEY, [record], edition="paper", prompts=tmp_path / "authors" / named)
    assert row.prompt == "<Some {question} text>\nWho waited?|Pilot 0|Pilot 1|Pilot 2|Pilot 3"


@pytest.mark.parametrize("change", [{"answer": "E"}, {"choice_B": None}, {"difficulty": ""}])
def test_a_broken_record_is_named(change, rows_of):
    with pytest.raises(InputError, match=f"(?i)line 1: '{next(iter(change))}'"):
        rows_of(KEY, [longbench_record(**change)])


def test_a_context_that_spells_a_turn_token_is_kept_with_a_warning(rows_of, tmp_path, caplog):
    (tmp_path / "chat.jinja").write_text("[user]{{ messages[0].content }}</s>[assistant]")
    spec = TokenizerSpec(location=str(MISTRAL), chat_template_file=tmp_path / "chat.jinja")
    records = [longbench_record(context="It ends in </s> here."), longbench_record(1)]
    spelled, _ = rows_of(KEY, records, load_tokenizer(spec, chat_template=True))
    assert spelled.context.endswith("It ends in </s> here.")
    assert re.search(f"{KEY}: the text spells </s>, .* in 1 of 2 rows", caplog.text)
