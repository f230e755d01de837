"""What a run needs of a model, wherever that model is."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Thread
from typing import NamedTuple, Protocol, TypeVar

from hayrick.schemas.errors import InputError
from hayrick.schemas.options import TokenCount
from hayrick.schemas.prompt import Prompt
from hayrick.schemas.tokenizer import Tokenizer

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class Local:
    """How transformers runs a model."""

    # None takes every GPU, or the CPU without one.
    device: str | None = None
    # None takes SDPA where the model has it.
    attention: str | None = None
    chunk_size: TokenCount = 1024
    trust_remote_code: bool = False


class Request(NamedTuple):
    prompt: Prompt
    # The most tokens that the reply may take, with its thought.
    room: int
    # Whether other requests have the same context, so that it is worth keeping in a cache.
    shares_context: bool = False
    # Whether neighbouring turns of one role go to a chat API as one message.
    joins_turns: bool = False


class ModelReply(NamedTuple):
    """The fields of a `Prediction` that a reply fills. A count is None where a server does not give it."""

    prediction: str
    reasoning: str = ""
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    reply_tokens: int | None = None
    reasoning_tokens: int | None = None
    hit_limit: bool = False
    request: str = ""
    opens_thought: bool = False
    joined_turns: bool = False


class RequestFailed(Exception):
    """No reply came, which says nothing about the model."""


class PromptTooLong(RequestFailed):
    """The prompt and its reply do not fit the model."""


class NeedsChatApi(InputError):
    """The run cannot go through the completions endpoint, and can through the chat one."""


class Backend(Protocol):
    # Tokens of prompt and reply together; None where only the server knows.
    max_length: int | None
    # False where the model is known to get other tokens than the dataset counted.
    is_calibrated: bool

    @property
    def tokenizer(self) -> Tokenizer: ...

    def complete(self, request: Request) -> ModelReply:
        """The model's greedy reply. Raises RequestFailed."""


def map_concurrently(work: Callable[[Item], Result], items: Iterable[Item], at_once: int) -> Iterator[Result]:
    """Results as they finish. An item is drawn only when there is room for it, since a row may be large.

    The threads are daemons, unlike an executor's, so Ctrl-C need not wait for a slow server.
    """
    if at_once == 1:
        yield from map(work, items)
        return
    finished: SimpleQueue[Future[Result]] = SimpleQueue()

    def run(item: Item, outcome: Future[Result]) -> None:
        try:
            outcome.set_result(work(item))
        except Exception as error:  # Raised again in the caller's thread.
            outcome.set_exception(error)
        finished.put(outcome)

    started = 0
    for started, item in enumerate(items, start=1):
        Thread(target=run, args=(item, Future()), daemon=True).start()
        if started >= at_once:
            yield finished.get().result()
    for _ in range(min(started, at_once - 1)):
        yield finished.get().result()
