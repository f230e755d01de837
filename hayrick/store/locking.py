"""Keeping builds into one folder out of each other's way. The system frees a lock when its holder dies."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

log = logging.getLogger(__name__)

WHOLE = "whole"
_POLL_SECONDS = 0.2

Entered = TypeVar("Entered")


@contextmanager
def claim(state: Path, part: str, on_entry: Callable[[bool], Entered]) -> Iterator[Entered]:
    """Hold the `WHOLE` folder, or one job array part of it, waiting for whoever is in the way.

    `on_entry` runs while no other build can enter, and is told whether any other part is at work.
    What it returns is yielded.
    """
    locks = state / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    own, has_waited = FileLock(locks / f"{part}.held"), False
    while True:
        with FileLock(locks / "entry"):
            busy = {path.stem for path in locks.glob("*.held") if _is_held(path)}
            if not (busy if part == WHOLE else busy & {WHOLE, part}):
                entered = on_entry(bool(busy))
                own.acquire()
                break
        if not has_waited:
            log.info("Waiting for another build in %s to finish.", state.parent)
        has_waited = True
        time.sleep(_POLL_SECONDS)
    try:
        yield entered
    finally:
        own.release()


def _is_held(path: Path) -> bool:
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
