"""A model run here through transformers. Only this module and BERTScore import torch."""

import inspect
import json
import logging
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import torch
import transformers

from hayrick.schemas.errors import InputError
from hayrick.schemas.options import count
from hayrick.schemas.prompt import Prompt
from hayrick.schemas.tokenizer import Tokenizer, TokenizerRecord
from hayrick.scoring.predicting.backend import Local, ModelReply, RequestFailed
from hayrick.tokenization.chat import ChatTemplate, starts_in_thought

log = logging.getLogger(__name__)

_PROBE = "One of the special magic numbers for odd-café is: 4096571.\n\n  def f(x): Which?"
# In half precision, one chunk's error can hide in the rounding.
_PROBED_TOKENS = 8


def load_model(name: str, *, device: str | None, attention: str | None, trust_remote_code: bool) -> Any:
    """On every GPU in bf16 where there is one, else on the CPU in float32."""
    if (device or "").startswith("cuda") and not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device. Leave --device out to run on the CPU.")
    dtype = torch.float32
    if torch.cuda.is_available() and device != "cpu":
        dtype = torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
        device = device or "auto"
    config = from_pretrained(transformers.AutoConfig, name, trust_remote_code=trust_remote_code)
    # Some models that also see, such as Mistral Small 3.1, have no entry as text models.
    is_multimodal = (
        type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
        and type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    )
    return from_pretrained(
        transformers.AutoModelForImageTextToText if is_multimodal else transformers.AutoModelForCausalLM,
        name,
        dtype=dtype,
        device_map=device,
        attn_implementation=attention,
        trust_remote_code=trust_remote_code,
    ).eval()


def from_pretrained(kind: Any, name: str, **options: Any) -> Any:
    try:
        return kind.from_pretrained(name, **options)
    except Exception as error:  # transformers has no error type of its own.
        reason = " ".join(str(error).split())[:300]
        raise InputError(
            f"transformers cannot load {name} ({reason}). Name a Hub id or a model folder."
        ) from None


class _Reader:
    """A model with its cache of the tokens fed so far."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._parameters = parameters = inspect.signature(model.forward).parameters
        self._options: dict[str, Any] = {"logits_to_keep": 1} if "logits_to_keep" in parameters else {}
        # transformers renamed it during version 5.
        self._cache_name = next((name for name in ("cache", "cache_params") if name in parameters), None)
        self._position = 0

    @torch.inference_mode()
    def feed(self, ids: Sequence[int], step: int) -> torch.Tensor:
        """The logits that follow `ids`, which go in `step` at a time."""
        device, cache_name = self._model.device, self._cache_name or "past_key_values"
        for start in range(0, len(ids), step):
            batch = torch.tensor([ids[start : start + step]], device=device)
            # Some hybrid models start again from 0 unless they are told.
            if "position_ids" in self._parameters:
                self._options["position_ids"] = (
                    torch.arange(batch.shape[1], device=device)[None] + self._position
                )
            self._position += batch.shape[1]
            output = self._model(input_ids=batch, use_cache=True, **self._options)
            self._options[cache_name] = output.get(cache_name)
            if self._options[cache_name] is None:
                raise InputError("This model keeps no key-value cache. Serve it, and pass --base-url.")
        logits: torch.Tensor = output.logits[0, -1]
        return logits


def generate(
    model: Any, ids: Sequence[int], max_new_tokens: int, stop_ids: Collection[int], chunk_size: int | None
) -> list[int]:
    """Greedy tokens, without the stop token. Memory is the KV cache and one chunk's activations."""
    reader = _Reader(model)
    step = len(ids) if not chunk_size or _rope_depends_on_length(model.config) else chunk_size
    token = int(reader.feed(ids, step).argmax())
    reply: list[int] = []
    while token not in stop_ids:
        reply.append(token)
        if len(reply) == max_new_tokens:
            break
        token = int(reader.feed([token], 1).argmax())
    return reply


def takes_chunks(model: Any, ids: Sequence[int]) -> bool:
    """Whether a chunk carries on from the one before. Some hybrid models do so only for a single token."""

    first = len(ids) - _PROBED_TOKENS
    ends = range(first + 2, len(ids) + 1, 2)

    def logits(step: int) -> torch.Tensor:
        reader = _Reader(model)
        reader.feed(ids[:first], first)
        return torch.stack([reader.feed(ids[end - 2 : end], step) for end in ends]).float()

    whole = torch.stack([_Reader(model).feed(ids[:end], end) for end in ends]).float()
    rounding, error = (float((logits(step) - whole).norm() / whole.norm()) for step in (1, 2))
    return error <= max(2 * rounding, torch.finfo(model.dtype).eps, 1e-4)


def _rope_depends_on_length(config: Any) -> bool:
    """Such a model would rotate its early chunks as those of a short prompt."""
    rope = getattr(config.get_text_config(), "rope_parameters", None) or {}
    return rope.get("rope_type") in ("dynamic", "longrope")


def _context_window(config: Any) -> int | None:
    config = config.get_text_config()
    window = getattr(config, "max_position_embeddings", None)
    rope = getattr(config, "rope_parameters", None) or {}
    if window and rope.get("rope_type") in ("yarn", "dynamic"):
        original = rope.get("original_max_position_embeddings") or window
        return max(int(window), int(original * (rope.get("factor") or 1)))
    return window


class LocalBackend:
    def __init__(
        self,
        name: str,
        how: Local,
        record: TokenizerRecord,
        load_tokenizer: Callable[[], Tokenizer],
        max_length: int | None,
    ) -> None:
        trust = how.trust_remote_code
        self._model = model = load_model(
            name, device=how.device, attention=how.attention, trust_remote_code=trust
        )
        self._own = from_pretrained(transformers.AutoTokenizer, name, trust_remote_code=trust)
        log.info("Running %s on %s in %s.", name, model.device, str(model.dtype).removeprefix("torch."))
        self.max_length = max_length or _context_window(model.config)
        self._chunk_size: int | None = count(how.chunk_size)
        if not takes_chunks(model, self._own.encode(_PROBE)):
            log.info("This model gives other tokens when a prompt comes in chunks, so each is fed whole.")
            self._chunk_size = None
        self._is_chat = record.chat_template is not None
        self._record = record
        ends = model.generation_config.eos_token_id
        self._stop_ids = {*(ends if isinstance(ends, list) else [ends]), self._own.eos_token_id}
        self._calibrated: Tokenizer | None = None
        self.is_calibrated = True
        try:
            tokenizer = load_tokenizer()
        except InputError as error:
            log.warning("Only token counts can be compared with the dataset's. %s", error)
            return
        self.is_calibrated = self._agrees_with(tokenizer)
        if not self.is_calibrated:
            log.warning(
                "The model's tokenizer is not the dataset's (%s), so prompts are not of the lengths named. "
                "Refit the rows with `hayrick build --from DATASET --tokenizer MODEL`.",
                record.name,
            )
            return
        self._calibrated = tokenizer
        if self._is_chat and self._own_ids(_PROBE, "") != self._ids(_PROBE, ""):
            log.warning(
                "The model's chat template is not the dataset's. It gets the dataset's, as calibrated."
            )

    def count(self, text: str, prefix: str) -> int:
        return len(self._ids(text, prefix))

    def complete(self, text: str, prefix: str, max_new_tokens: int) -> ModelReply:
        ids = self._ids(text, prefix)
        try:
            reply = generate(self._model, ids, max_new_tokens, self._stop_ids, self._chunk_size)
        except torch.OutOfMemoryError:
            raise RequestFailed("out of GPU memory; try a smaller --chunk-size, or more GPUs") from None
        if self._calibrated or not self._own_template:
            opens_thought = bool(self._calibrated) and starts_in_thought(self._record, prefix)
        else:
            opens_thought = self._own_template.opens_thought and not prefix
        return ModelReply(
            # Some models mark their thoughts with special tokens.
            self._own.decode(reply, skip_special_tokens=False),
            prompt_tokens=len(ids),
            reply_tokens=len(reply),
            hit_limit=len(reply) == max_new_tokens,
            request=json.dumps({"max_new_tokens": max_new_tokens, "chunk_size": self._chunk_size}),
            opens_thought=opens_thought,
        )

    def _ids(self, text: str, prefix: str) -> list[int]:
        if self._calibrated:
            return self._calibrated.encode_prompt(Prompt(text, "", prefix, self._record.system))
        return self._own_ids(text, prefix)

    @cached_property
    def _own_template(self) -> ChatTemplate | None:
        """The model's, with the dataset's system message and variables."""
        if not (self._is_chat and self._own.chat_template):
            return None
        variables = self._own.special_tokens_map | (self._record.chat_template_kwargs or {})
        return ChatTemplate(self._own.get_chat_template(), variables, self._record.system)

    def _own_ids(self, text: str, prefix: str) -> list[int]:
        template = self._own_template
        asked = Prompt(text, "", prefix, self._record.system)
        prompt = template.render(asked, template.find_prefix_place()[0]) if template else asked.text
        return list(self._own.encode(prompt, add_special_tokens=not template, verbose=False))

    def _agrees_with(self, tokenizer: Tokenizer) -> bool:
        """Whether the dataset's token ids mean the same to the model, whatever template is around them."""
        ids = tokenizer.encode_prompt(Prompt(_PROBE, system=self._record.system))
        if ids == self._own_ids(_PROBE, ""):
            return True
        if not self._is_chat or max(ids) >= len(self._own):
            return False
        text = self._own.decode(ids)
        return _PROBE in text and ids == self._own.encode(text, add_special_tokens=False)
