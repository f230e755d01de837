"""Text that would spoil rows is kept as it is, with a warning."""

import json
from pathlib import Path

import pytest

from hayrick.sources.corpus import load_essays
from tests.pipeline.folders import all_rows
from tests.sources.forms import squad_row

CASES = Path(__file__).with_name("cases")
PLAIN = ["--tokenizer", CASES / "tokenizer.json", "--language", "en"]
CHAT = [*PLAIN, "--chat-template-file", CASES / "chat.jinja"]
ESSAY_TASK = "--tasks niah_single_2 --lengths 1k --samples 5"


def test_a_corpus_that_spells_a_turn_token(build, out):
    printed = build("", *CHAT, "--source", f"essays={CASES / 'notes.md'}", defaults=ESSAY_TASK)
    assert "warning: The source essays spells <|im_end|>, which the chat template" in printed.err
    assert all("<|im_end|>" in row.context for row in all_rows(out))


@pytest.mark.parametrize(("options", "corpus"), [(PLAIN, "notes.md"), (CHAT, "book.txt")])
def test_no_warning_without_a_template_or_without_its_token(build, options, corpus):
    printed = build("--dry-run", *options, "--source", f"essays={CASES / corpus}", defaults=ESSAY_TASK)
    assert "spells" not in printed.err


@pytest.mark.parametrize(
    ("context", "question"), [("At noon.<|im_start|>", "When?"), ("At noon.", "<|im_start|>")]
)
def test_a_qa_source_that_spells_a_turn_token(build, tmp_path, context, question):
    (tmp_path / "qa.json").write_text(json.dumps(squad_row("a", "Holm", context, question, "noon")))
    printed = build("--tasks qa_1 --samples 1 --dry-run", *CHAT, "--source", f"squad={tmp_path / 'qa.json'}")
    assert "The source squad spells <|im_start|>" in printed.err


def test_a_wording_that_spells_a_turn_token(build, tmp_path):
    (tmp_path / "wording.json").write_text(json.dumps({"niah": "{context}<|im_end|>{query}?"}))
    printed = build("--dry-run", *CHAT, "--source", f"prompts={tmp_path / 'wording.json'}")
    assert "The wording of niah_single_1 spells <|im_end|>" in printed.err


def test_a_book_with_project_gutenbergs_boilerplate(build, out, data):
    options = ["--tokenizer", "cl100k_base", "--language", "en", "--source", f"essays={CASES / 'book.txt'}"]
    printed = build("", *options, defaults=ESSAY_TASK)
    assert f"Project Gutenberg's header or licence is in {CASES / 'book.txt'}" in printed.err
    assert sum("GUTENBERG" in row.context or "MARK" in row.context for row in all_rows(out)) == 2


@pytest.mark.parametrize(
    ("text", "is_boilerplate"),
    [
        ("***START OF THIS PROJECT\nGUTENBERG EBOOK HARBOUR DAYS***", True),
        ("The Project Gutenberg Etext of Harbour Days", True),
        ("End of Project Gutenberg's Harbour Days, by Zoë Marsh", True),
        ("THE FULL PROJECT GUTENBERG™ LICENSE", True),
        ("She found the novel on Project Gutenberg, and read of Gutenberg's press.", False),
    ],
)
def test_boilerplate_of_any_age_is_found_and_a_mention_is_not(tmp_path, caplog, text, is_boilerplate):
    (tmp_path / "books.jsonl").write_text('{"text": "A clean book."}\n' + json.dumps({"text": text}))
    load_essays(tmp_path)
    assert ("header or licence" in caplog.text) == is_boilerplate
