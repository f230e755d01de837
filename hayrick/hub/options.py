"""What a push is asked to do, and what it did."""

from dataclasses import dataclass

# Rows of each config that are put to the costly checks before a push, where all would take long.
DEFAULT_SAMPLE = 3


@dataclass(frozen=True)
class PushOptions:
    private: bool = False
    tag: str | None = None
    # Replace whatever the repo holds, instead of adding to it.
    overwrite: bool = False
    # Publish text that may not be redistributed, or whose licence is unknown.
    allow_restricted: bool = False
    # Make a new repo public, even for a set that is private or beside a private one.
    public: bool = False


@dataclass(frozen=True)
class PushResult:
    repo_id: str
    url: str
    # The head of `main` after the push.
    commit: str
    # False if the repo already held all of it.
    committed: bool
    is_private: bool = False

    def __str__(self) -> str:
        return f"Published {self.url}" if self.committed else f"Already up to date: {self.url}"
