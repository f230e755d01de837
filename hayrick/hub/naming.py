"""The repo that a push goes to when none is named."""

import itertools
import logging
import re
from collections.abc import Iterator, Mapping

from hayrick.hub.holdings import OtherContentError, held_manifest
from hayrick.schemas.manifest import Manifest
from hayrick.store.hub_files import find_head, find_remote_files, private_repos
from hayrick.store.merging import Inputs
from hayrick.system.hub_calls import FIRST_CONTACT

_log = logging.getLogger(__name__)

# The Hub's limit.
_LONGEST_NAME = 96


def default_repo(owner: str, inputs: Inputs | Manifest) -> str:
    """The first of the set's names that is free, or holds a set that it can join.

    Sources and generator versions come and go with tasks, so a name that spelled them out would change as
    its set grew. Sets that differ only in such things are told apart by what the repos hold.
    """
    name, short = default_name(inputs), _short_name(inputs)
    for candidate in itertools.chain([short] if short != name else [], _numbered(name)):
        repo_id, may_start_here = f"{owner}/{candidate}", candidate != short or short == name
        remote = find_remote_files(repo_id, patience=FIRST_CONTACT)
        try:
            if (remote and held_manifest(remote, inputs)) or may_start_here:
                break
        except OtherContentError as taken:
            if may_start_here:
                _log.warning("%s It is left as it is, and this set takes the next name.", taken)
    return repo_id


def private_relative(repo_id: str, inputs: Inputs | Manifest) -> str | None:
    """Return a private repo of the same owner that has a default name for the same tokenizer, if any."""
    owner = repo_id.partition("/")[0]
    stem = f"{owner}/{_family_name(inputs)}"
    # The likeliest are asked for by name, so that they count even where the Hub's search lacks them.
    for relative in dict.fromkeys(
        f"{owner}/{name(inputs)}" for name in (_family_name, _short_name, default_name)
    ):
        if relative != repo_id and (head := find_head(relative, None, FIRST_CONTACT)) and head.is_private:
            return relative
    relatives = (
        name for name in private_repos(owner, _family_name(inputs)) if f"{name}-".startswith(f"{stem}-")
    )
    return min(relatives, default=None)


def default_name(inputs: Inputs | Manifest) -> str:
    """Name a set by its tokenizer, and by each setting that is not at its default."""
    options = inputs.settings.model_dump(exclude_defaults=True, exclude={"edition", "chat_template"})
    options["system"] = inputs.tokenizer.system is not None or None
    words = [*_words(options), *_words(inputs.tokenizer.chat_template_kwargs or {})]
    return _fitted(f"{_short_name(inputs)}-{_slug(' '.join(words).replace('_', ' '))}", _LONGEST_NAME)


def _short_name(inputs: Inputs | Manifest) -> str:
    """The default name of release 0.1.0. A set that is there already stays there."""
    words = [_family_name(inputs)]
    if inputs.settings.edition == "paper":
        words.append("paper")
    if inputs.settings.chat_template:
        words.append("chat")
    return "-".join(words)


def _family_name(inputs: Inputs | Manifest) -> str:
    """The start of every default name for this tokenizer."""
    return "-".join(filter(None, ["hayrick", _fitted(_slug(inputs.tokenizer.name.rpartition("/")[2]), 70)]))


def _words(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in sorted(options.items()):
        if isinstance(value, bool):
            yield name if value else f"no {name}"
        elif value is not None:
            yield f"{name} {value}".removesuffix(".0")


def _numbered(name: str) -> Iterator[str]:
    yield name
    for number in itertools.count(2):
        # A bare number would read as the model's version.
        suffix = f"-variant{number}"
        yield _fitted(name, _LONGEST_NAME - len(suffix)) + suffix


def _slug(text: str) -> str:
    return "-".join(re.findall(r"\w+(?:\.\w+)*", text, re.ASCII))


def _fitted(name: str, length: int) -> str:
    """Cut a name to `length`. The Hub takes none that ends in punctuation or .git."""
    return re.sub(r"(\.git|[._-])+$", "", name[:length]).lstrip("._-")
