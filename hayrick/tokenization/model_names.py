"""Names of hosted models: OpenAI's, whose encodings are public, and those with no tokenizer to load."""

import re

from hayrick.schemas.errors import InputError

_CLOSED = re.compile(r"\b(?:claude|opus|sonnet|haiku|gemini|grok|nova|chatgpt|gpt-\d+o?|o\d)(?![a-z])")
# What gateways put before such a name. Under any other owner it is a mistyped or private repository.
_VENDORS = ("", "amazon", "anthropic", "gemini", "google", "models", "openai", "x-ai", "xai")


def encoding_of(model: str) -> str | None:
    """The tiktoken encoding of an OpenAI model."""
    import tiktoken

    # tiktoken matches by prefix, which would also take in a Hub id such as o1-labs/model.
    if "/" in model:
        return None
    try:
        return tiktoken.encoding_name_for_model(model.lower())
    except KeyError:
        return None


def refuse_hosted_model(name: str) -> None:
    """Raise with advice if a name that is no file, encoding or Hub repository is a hosted model's."""
    owner, _, model = name.lower().rpartition("/")
    if owner == "openai" and encoding_of(model):
        raise InputError(f"{name} is not on the Hub. Pass --tokenizer {model}.")
    if owner in _VENDORS and _CLOSED.search(model):
        raise InputError(
            f"{name} looks like a closed model, whose tokenizer is not public. Count with a stand-in and "
            "leave room for the difference, such as with --tokenizer o200k_base --reserve 20%. The score "
            "shows the lengths that the server counted, from which to correct the percentage."
        )
