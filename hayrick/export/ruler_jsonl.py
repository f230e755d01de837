"""Rows as the scripts of NVIDIA's RULER repository read them."""

import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hayrick.schemas.errors import HayrickError
from hayrick.schemas.prompt import Prompt
from hayrick.schemas.row import Row
from hayrick.schemas.tokenizer import Tokenizer
from hayrick.store.dataset import StoredDataset
from hayrick.system.files import atomic_path

_log = logging.getLogger(__name__)


def write_ruler_jsonl(
    dataset: StoredDataset, out: Path, load_tokenizer: Callable[[], Tokenizer]
) -> list[Path]:
    """Write `<length>/<task>/validation.jsonl`. An imported task has its benchmark in place of a length."""
    manifest, record, tokenizer = dataset.manifest, dataset.manifest.tokenizer, None
    # Wrapping plain text in the template would not give such a prompt back.
    if record.system is not None or record.chat_template_kwargs or record.prefix_place:
        tokenizer = load_tokenizer()
        _log.warning(
            "`input` holds the chat template already, to keep the system message, the template's variables "
            "and the answer's place as they were counted. Do not wrap it again."
        )
    elif manifest.settings.chat_template:
        _log.warning(
            "The lengths count a chat template, but `input` is plain text. Wrap it before it is sent."
        )
    written = []
    for name, config in manifest.configs.items():
        task = manifest.tasks[config.task]
        path = out / str(config.length or task.benchmark) / task.task / "validation.jsonl"
        _log.info("Writing %s: %d rows.", name, config.rows)
        with atomic_path(path) as partial, partial.open("w", encoding="ascii", newline="\n") as file:
            rows = 0
            for row in dataset.rows(name):
                print(json.dumps(_record(rows, row, tokenizer)), file=file)
                rows += 1
            if rows != config.rows:
                raise HayrickError(f"{name} has {rows} rows, not {config.rows}. Run `hayrick verify` on it.")
        written.append(path)
    return written


def _record(index: int, row: Row, tokenizer: Tokenizer | None) -> dict[str, Any]:
    text = row.context + row.question
    if tokenizer:
        text = tokenizer.server_text(Prompt.of(row)).removesuffix(row.answer_prefix)
    return {
        "index": index,
        "input": text,
        "outputs": row.answer,
        # NVIDIA's length includes the room for the reply.
        "length": row.prompt_tokens + row.max_new_tokens,
        "answer_prefix": row.answer_prefix,
        # The one field that their scripts carry over into prediction files.
        "others": {"id": row.id},
    }
