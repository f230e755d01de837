"""Requests for OpenAI's Batch API. `hayrick score --data` reads what comes back."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hayrick.schemas.errors import InputError
from hayrick.schemas.options import TokenCount, count
from hayrick.schemas.prompt import Prompt
from hayrick.scoring.predicting.backend import Request
from hayrick.scoring.predicting.server import chat_messages, extra_options, with_extra
from hayrick.scoring.predictions import hashed_id
from hayrick.store.contexts import rows_by_context
from hayrick.store.dataset import StoredDataset
from hayrick.system.files import atomic_path

_log = logging.getLogger(__name__)

# What the API takes in one file.
MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000


def batch_requests(
    dataset: StoredDataset,
    configs: Iterable[str],
    bins: list[int] | None,
    model: str,
    think_tokens: TokenCount,
    extra_body: str | Mapping[str, Any] | None,
) -> Iterator[dict[str, Any]]:
    """A request for each row. A batch cannot learn from a refusal, so it sends what every model takes."""
    record, thinking, extra = dataset.manifest.tokenizer, count(think_tokens), extra_options(extra_body)
    if not thinking and "temperature" not in extra:
        _log.warning(
            "For a reasoning model, pass --think-tokens N, or its thought may use all of a reply's room. "
            """For any other, pass --extra-body '{"temperature": 0}', or its replies will be sampled."""
        )
    if record.chat_template_kwargs and "chat_template_kwargs" not in extra:
        _log.warning(
            "OpenAI takes no template variables, so the dataset's are not sent. For a server that does, "
            "pass --extra-body '%s'.",
            json.dumps({"chat_template_kwargs": record.chat_template_kwargs}),
        )
    limit = "max_tokens" if "max_tokens" in extra else "max_completion_tokens"
    for rows in (rows for name in configs for rows in rows_by_context(dataset, name, bins)):
        for row in rows:
            joins = bool(json.loads(row.metadata).get("joined_turns"))
            request = Request(Prompt.of(row), row.max_new_tokens + thinking, len(rows) > 1, joins)
            options = with_extra({limit: request.room}, extra)
            body = {"model": model, "messages": chat_messages(request, options), **options}
            yield {"custom_id": hashed_id(row), "method": "POST", "url": "/v1/chat/completions", "body": body}


def write_batches(requests: Iterable[Mapping[str, Any]], out: Path) -> list[Path]:
    """Write `requests-00000.jsonl` and so on, each as full as the API allows."""
    lines = map(_line, requests)
    written: list[Path] = []
    line = next(lines, None)
    while line:
        written.append(out / f"requests-{len(written):05d}.jsonl")
        with atomic_path(written[-1]) as partial, partial.open("wb") as file:
            held = 0
            while line and held < MOST_REQUESTS and file.tell() + len(line) <= MOST_BYTES:
                file.write(line)
                line, held = next(lines, None), held + 1
    return written


def _line(request: Mapping[str, Any]) -> bytes:
    line = json.dumps(request).encode() + b"\n"
    if len(line) > MOST_BYTES:
        raise InputError(f"{request['custom_id']} alone is too large for a batch. Choose shorter --lengths.")
    return line
