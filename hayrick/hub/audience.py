"""What may be made public: no restricted text and no private set, unless the user asks for it."""

import logging
from collections.abc import Mapping
from pathlib import Path

from hayrick.cards.licences import restricted_sources
from hayrick.hub.options import PushOptions
from hayrick.schemas.errors import InputError
from hayrick.schemas.manifest import SourceRecord
from hayrick.store.folder import OutputFolder, Privacy

_log = logging.getLogger(__name__)

WHY_PRIVATE = {
    Privacy.PUSHED_PRIVATELY: "this set, or the one that it is built from, was once pushed with --private",
    Privacy.FROM_PRIVATE_REPO: "this set is built from a private repo",
    Privacy.IN_PRIVATE_REPO: "this set, or the one that it is built from, is in a private repo",
}


def note_private_push(folder: Path, privacy: Privacy) -> None:
    try:
        OutputFolder(folder).note_privacy(privacy)
    except OSError as error:
        _log.warning(
            "Cannot note in %s that it is private (%s), so nothing will stop a later public push of it.",
            *(folder, error.strerror),
        )


def check_may_be_public(
    repo_id: str,
    privacy: Privacy | None,
    sources: Mapping[str, SourceRecord],
    options: PushOptions,
    way_to_hide: str,
) -> None:
    # A public set may have a private mirror, so being in one forbids no push to a repo that exists.
    if privacy and privacy is not Privacy.IN_PRIVATE_REPO and not options.public:
        raise InputError(
            f"{repo_id} would be public, but {WHY_PRIVATE[privacy]}. "
            f"To keep it private, {way_to_hide}. To publish it, pass --public."
        )
    if not options.allow_restricted and (restricted := restricted_sources(sources)):
        listed = ", ".join(f"{name} ({reason})" for name, reason in restricted.items())
        advice = f"If you have the right to publish it, pass --allow-restricted; otherwise {way_to_hide}."
        if not any(sources[name].licence for name in restricted):
            advice = f"If it has a free licence, run its build again with --source-licence NAME=ID. {advice}"
        raise InputError(f"{repo_id} would be public, with text from {listed}. {advice}")
