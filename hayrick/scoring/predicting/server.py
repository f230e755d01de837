"""A model behind an OpenAI-compatible server."""

import json
import logging
import os
import re
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from threading import Lock
from typing import Any, Literal
from urllib.parse import urlsplit

from hayrick.schemas.errors import InputError, missing_extra
from hayrick.schemas.options import json_object
from hayrick.schemas.prompt import Prompt
from hayrick.schemas.tokenizer import Tokenizer, TokenizerRecord
from hayrick.scoring.predicting.backend import ModelReply, NeedsChatApi, PromptTooLong, Request, RequestFailed
from hayrick.scoring.predicting.responses import error_text, refusal_fields, reply_fields
from hayrick.tokenization.chat import starts_in_thought

log = logging.getLogger(__name__)

Api = Literal["completions", "chat"]

# vLLM and SGLang take what a request leaves unset from the model's files, and a penalty falls on the needle.
_NO_PENALTIES = {"repetition_penalty": 1.0, "presence_penalty": 0, "frequency_penalty": 0}
# Options that a server which does not know them can do without.
_PRECAUTIONS = (*_NO_PENALTIES, "skip_special_tokens", "prompt_cache_options")
_NOT_EXTRA = ("model", "prompt", "messages", "stream")
_CHAT_ONLY = re.compile(r"chat model|chat/completions|completion operation does not work", re.IGNORECASE)
_WANTS_ALTERNATION = re.compile(r"alternat(e|ing)\b|successive|consecutive", re.IGNORECASE)
_MISTRAL_TURN = "[INST]"
_ROOM_FOR_A_THOUGHT = 8192
_LEAST_TIMEOUT = 600
_LONGEST_TIMEOUT = 7 * 24 * 3600
# The slowest server that is waited for.
_CHARACTERS_READ_A_SECOND = 4000
_TOKENS_WRITTEN_A_SECOND = 10


def extra_options(extra_body: str | Mapping[str, Any] | None) -> dict[str, Any]:
    found = {} if extra_body is None else json_object(extra_body, "--extra-body")
    if taken := [name for name in _NOT_EXTRA if name in found]:
        raise InputError(f"--extra-body cannot set {taken[0]}. Leave it out.")
    return found


def chat_messages(request: Request, options: Container[str] = ()) -> list[dict[str, Any]]:
    """Messages for a chat API. Few continue an assistant's turn, so any answer prefix ends the user's.

    Where the request's `options` turn on OpenAI's cache breakpoints, one marks the end of a shared context.
    Other servers would put a line break between the two parts that this takes.
    """
    prompt = request.prompt
    *earlier, last = prompt.messages(alternating=request.joins_turns)
    text, context_end = last["content"] + prompt.answer_prefix, len(last["content"]) - len(prompt.question)
    if not (request.shares_context and "prompt_cache_options" in options and 0 < context_end < len(text)):
        return [*earlier, last | {"content": text}]
    context = {"type": "text", "text": text[:context_end], "prompt_cache_breakpoint": {"mode": "explicit"}}
    return [*earlier, {**last, "content": [context, {"type": "text", "text": text[context_end:]}]}]


def with_extra(options: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """The user's options win, and a null takes one away."""
    return {name: value for name, value in {**options, **extra}.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Server:
    """Where a server is, and how patiently to ask it. Its key is read from OPENAI_API_KEY."""

    base_url: str
    concurrency: int = 4
    # Seconds for one request. None allows ten minutes, and more for a long prompt or reply.
    timeout: float | None = None
    retries: int = 4
    # Added to each request's JSON body.
    extra_body: str | Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        try:
            address = urlsplit(self.base_url)
            is_valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise InputError("--base-url is not a web address. Write it like http://localhost:8000/v1.")
        extra_options(self.extra_body)
        has_bad_timeout = self.timeout is not None and not 0 < self.timeout <= _LONGEST_TIMEOUT
        if self.concurrency < 1 or has_bad_timeout or self.retries < 0:
            raise InputError(
                "--concurrency must be above 0, --timeout from 0 to a week, and --retries at least 0."
            )

    def seconds_for(self, characters: int, reply_tokens: int) -> float:
        """A request may have to wait while the server reads the prompts sent beside it."""
        reading = self.concurrency * characters / _CHARACTERS_READ_A_SECOND
        return self.timeout or _LEAST_TIMEOUT + reading + reply_tokens / _TOKENS_WRITTEN_A_SECOND


class _Refused(RequestFailed):
    """The server found fault with the request itself."""


class ServerClient:
    """Asks for greedy decoding, and learns from the first refusals which options the server takes."""

    def __init__(self, server: Server, model: str) -> None:
        try:
            import openai
        except ImportError:
            raise missing_extra("--base-url", "server") from None
        self._server, self._model = server, model
        self._extra = extra_options(server.extra_body)
        self._key = os.environ.get("OPENAI_API_KEY")
        # None until a request has been answered.
        self._refused: list[str] | None = None
        self._lock = Lock()
        address = urlsplit(server.base_url)
        # The library retries 429, 5xx, time-outs and lost connections, and honours Retry-After.
        self._client = openai.OpenAI(
            base_url=server.base_url if address.path.strip("/") else address._replace(path="/v1").geturl(),
            api_key=self._key or "unused",
            max_retries=server.retries,
        )

    def ask(self, text: str, room: int) -> str:
        """The answer to one chat message. A model that thinks through all its room is asked with more."""
        reply = self.send(Request(Prompt(text), room))
        if reply.hit_limit and not reply.prediction.strip():
            with suppress(PromptTooLong):
                reply = self.send(Request(Prompt(text), room + _ROOM_FOR_A_THOUGHT))
        return reply.prediction

    def send(self, request: Request, rendered: str | list[int] | None = None, **wanted: Any) -> ModelReply:
        """Ask the chat endpoint, or the completions one for a prompt `rendered` as text or token ids."""
        seconds = self._server.seconds_for(len(request.prompt.text), request.room)
        is_settled, refused = self._refused is not None, list(self._refused or ())
        while True:
            is_renamed = "max_tokens" in refused or "max_completion_tokens" in self._extra
            limit = "max_completion_tokens" if is_renamed else "max_tokens"
            ours = {limit: request.room, "temperature": 0, **_NO_PENALTIES, **wanted}
            # That refusal shows one of OpenAI's newer models, which may cache only up to a breakpoint.
            if "max_tokens" in refused:
                ours["prompt_cache_options"] = {"mode": "explicit"}
            options = with_extra({name: ours[name] for name in ours if name not in refused}, self._extra)
            prompt = {"prompt": rendered} if rendered else {"messages": chat_messages(request, options)}
            try:
                fields = self._reply({"model": self._model, **prompt, **options}, seconds)
                break
            except _Refused as error:
                blamed = _blamed([name for name in options if name not in self._extra], str(error))
                if is_settled or not blamed:
                    raise
                refused += blamed
        self._settle(refused)
        fields.pop("status", None)
        return ModelReply(**fields, request=json.dumps(options))

    def _settle(self, refused: list[str]) -> None:
        with self._lock:
            if self._refused is not None:
                return
            self._refused = refused
        if "temperature" in refused:
            log.info("%s takes no temperature of 0, so its replies may differ between runs.", self._model)
        if "chat_template_kwargs" in refused:
            log.warning("The server takes no chat_template_kwargs, so the dataset's are not sent.")

    def _reply(self, body: dict[str, Any], seconds: float) -> dict[str, Any]:
        import openai

        api: Api = "chat" if "messages" in body else "completions"
        path = "/chat/completions" if api == "chat" else "/completions"
        for _ in range(self._server.retries + 1):
            try:
                # Untyped, because servers differ in what they leave out.
                content = self._client.post(path, body=body, cast_to=bytes, options={"timeout": seconds})
            except openai.APIStatusError as error:
                return self._refusal(error.status_code, error.body, api)
            except openai.APITimeoutError:
                raise RequestFailed(f"no reply in {seconds:g} seconds; raise --timeout") from None
            except openai.APIError as error:
                raise RequestFailed(f"{error.message} {error.__cause__ or ''}".strip()) from None
            try:
                response = json.loads(content)
            except ValueError:
                continue
            if fields := reply_fields(response):
                return fields
            # A gateway may pass on an error under a 200.
            if isinstance(response, dict) and response.get("error"):
                return self._refusal(None, response, api)
        raise RequestFailed("the server's response held no reply")

    def _refusal(self, status: int | None, body: object, api: Api) -> dict[str, Any]:
        """Raise the error that a refusal means. One that says a thought used all the room is a reply."""
        text = error_text(body)
        fields = refusal_fields(status, text.replace(self._key, "[key]") if self._key else text)
        if fields["status"] == "ok":
            return fields
        message = fields["error"]
        if fields["status"] == "too_long":
            raise PromptTooLong(message)
        if api == "completions" and _CHAT_ONLY.search(message):
            raise NeedsChatApi(f"This model has no completions endpoint ({message}). Pass --api chat.")
        if status in (401, 403):
            raise InputError(f"The server refused the key ({message}). Set OPENAI_API_KEY to one it accepts.")
        if status in (404, 405):
            raise InputError(
                f"The server has no such model or no {api} endpoint ({message}). "
                "Check the model's name, --base-url and --api."
            )
        raise _Refused(message) if status in (400, 422) else RequestFailed(message)


def _blamed(options: list[str], message: str) -> list[str]:
    """The options to do without after a refusal, those that matter least first."""
    named = [name for name in options if re.search(rf"\b{name}\b", message)]
    if "max_tokens" in options and "max_completion_tokens" in message and "support" in message:
        return ["max_tokens"]
    # Some servers do not say which field they do not know.
    return (
        [name for name in named if name in _PRECAUTIONS]
        or [name for name in named if name in ("chat_template_kwargs", "temperature")][-1:]
        or [name for name in options if name in _PRECAUTIONS]
    )


@dataclass
class ServerBackend:
    client: ServerClient
    api: Api
    record: TokenizerRecord
    load_tokenizer: Callable[[], Tokenizer]
    max_length: int | None
    thinks: bool

    def __post_init__(self) -> None:
        has_template = self.record.chat_template is not None
        self.is_calibrated = self.api == "completions" or has_template
        self._refuses_repeated_roles = False
        # None until it is known. Only Mistral's template is worth the two requests that tell.
        self._needs_ids = None if _MISTRAL_TURN in (self.record.chat_template or "") else False
        # Some models mark their thoughts with special tokens, which a server would leave out.
        self._complete = partial(self.client.send, skip_special_tokens=False if self.thinks else None)
        # Chosen now, so that a tokenizer which cannot be loaded stops the run before any request.
        self._render = self.tokenizer.server_text if has_template and self.api == "completions" else None

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return self.load_tokenizer()

    def complete(self, request: Request) -> ModelReply:
        if self.api == "chat":
            reply = self._chat(request)
            # A server may take the thought away, so only a reply that ran out can be told to be one.
            opens_thought = reply.hit_limit and starts_in_thought(self.record, "")
        else:
            reply = self._completion(request)
            opens_thought = starts_in_thought(self.record, request.prompt.answer_prefix)
        return reply._replace(opens_thought=opens_thought and not reply.reasoning)

    def _chat(self, request: Request) -> ModelReply:
        repeats_a_role = any(one.role == other.role for one, other in pairwise(request.prompt.turns))
        joins = repeats_a_role and (request.joins_turns or self._refuses_repeated_roles)
        variables = self.record.chat_template_kwargs or None
        try:
            reply = self.client.send(request._replace(joins_turns=joins), chat_template_kwargs=variables)
        except RequestFailed as error:
            if joins or not (repeats_a_role and _WANTS_ALTERNATION.search(str(error))):
                raise
            self._refuses_repeated_roles = True
            return self._chat(request)
        return reply._replace(joined_turns=joins)

    def _completion(self, request: Request) -> ModelReply:
        prompt = request.prompt
        if self._needs_ids is None:
            # Mistral's own tokenizer, which vLLM uses, counts text as ours does but reads no control token.
            self._needs_ids = self._surplus(prompt.context[:4000]) == 0 < self._surplus(_MISTRAL_TURN)
        render = self.tokenizer.encode_prompt if self._needs_ids else self._render
        reply = self._complete(request, render(prompt) if render else prompt.text)
        return reply._replace(joined_turns=request.joins_turns)

    def _surplus(self, text: str) -> int:
        """How many more tokens the server counts in a plain text than the dataset's tokenizer does."""
        counted = self._complete(Request(Prompt(text), 1), text).prompt_tokens or 0
        return counted - self.tokenizer.count(text) - self.record.special_tokens
