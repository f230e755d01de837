"""One row put to a model: fitted to its window, sent, and written down."""

from dataclasses import dataclass
from typing import Any

from hayrick.pipeline.imports.truncation import cut_middle
from hayrick.schemas.prompt import Prompt
from hayrick.schemas.row import Row
from hayrick.scoring.predicting.backend import Backend, PromptTooLong, RequestFailed
from hayrick.scoring.predicting.controls import haystack_start
from hayrick.scoring.predicting.server_cuts import SentPrompt, ServerCuts


@dataclass(frozen=True)
class Asker:
    backend: Backend
    # The options that allow a prompt to be cut; empty if none may be.
    cut_by: str
    think_tokens: int
    server_cuts: ServerCuts | None

    def outcome(self, row: Row, context: str | None) -> dict[str, Any]:
        """A prediction's fields for this row, with `context` in place of its own."""
        if context is None:
            return {"status": "no_needles"}
        reply_room = row.max_new_tokens + self.think_tokens
        try:
            sent = self._fitted(row, context, reply_room)
            reply = self.backend.complete(sent + row.question, row.answer_prefix, reply_room)
        except RequestFailed as error:
            return {
                "status": "too_long" if isinstance(error, PromptTooLong) else "failed",
                "error": str(error),
            }
        fields = reply._asdict()
        fields["prediction"] = fields.pop("text")
        is_miscounted = sent == row.context and reply.prompt_tokens not in (None, row.prompt_tokens)
        fields["calibrated"] = self.backend.is_calibrated and not is_miscounted
        if sent != context:
            fields |= {"truncated": True, "cut_by": self.cut_by}
        if self.server_cuts:
            fields |= self.server_cuts.fields(row.task, SentPrompt.of(row, sent), reply.prompt_tokens)
        return fields

    def _fitted(self, row: Row, context: str, reply_room: int) -> str:
        if (window := self.backend.max_length) is None:
            return context
        room = window - reply_room
        if (tokens := self.backend.count(context + row.question, row.answer_prefix)) <= room:
            return context
        if not self.cut_by:
            raise PromptTooLong(f"{tokens:,} prompt and {reply_room:,} reply tokens exceed {window:,}")
        head, prompt = haystack_start(row), Prompt(context, row.question, row.answer_prefix)

        def count(kept: Prompt) -> int:
            return self.backend.count(kept.context + kept.question, kept.answer_prefix)

        if (fixed := count(prompt.without(head, len(context)))) >= room:
            raise PromptTooLong(
                f"the instruction, question and reply alone take {fixed + reply_room:,} tokens"
            )
        cut = cut_middle(prompt, head, count, tokens, room)
        return prompt.without(cut.start, cut.end).context
