"""What defines a benchmark, and each task that is imported from it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

from hayrick.generators.author_wording import AuthorFile
from hayrick.generators.raw_values import RawRecord
from hayrick.schemas.row import Span
from hayrick.schemas.wording import Wording


@dataclass(frozen=True, kw_only=True)
class ImportedItem:
    """What a normalizer makes of a raw record: a row but for its wording and token count."""

    # The end of the row's id. None stands for its position in the file.
    name: str | None
    # The long text.
    text: str
    # What a wording's placeholders stand for, and why this record cannot supply some of them.
    fields: dict[str, str]
    lacks: dict[str, str] = field(default_factory=dict)
    answer: list[str]
    # Why the answer looks wrong, though the record parses.
    doubt: str | None = None
    category: str
    metric: str
    options: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    # Offsets in `text`, in order of position.
    spans: list[Span] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ImportedTask(ABC):
    """A benchmark's subclass has its normalizer. An instance is a task."""

    benchmark: ClassVar[str]
    # Raise it whenever the same raw files would give other rows.
    version: ClassVar[int] = 1

    task: str
    description: str
    category: str
    metric: str
    # Those that some of its rows have instead.
    other_metrics: tuple[str, ...] = ()
    # The open edition's.
    wording: Wording
    # The authors' reply length.
    max_new_tokens: int
    language: str = "en"
    # How many rows the paper scored, where its files can be held to that.
    paper_rows: int | None = None
    # An estimate of its file's size, for a dry run.
    megabytes: int
    # What the Hub now calls its file, if not by the task's name.
    hub_name: str | None = None
    # The width of its golds, leading zeros included, where all have one.
    digits: int | None = None

    @property
    def key(self) -> str:
        """Its name in a manifest, and that of its config."""
        return f"{self.benchmark}_{self.task}"

    @abstractmethod
    def normalize(self, record: RawRecord) -> Iterator[ImportedItem]:
        """One item for each question in the record. Raises BrokenRecordError."""

    def placeholders(self) -> set[str]:
        """Those that a user's wording may have."""
        return self.wording.placeholders()

    def needed_placeholders(self) -> list[Sequence[str]]:
        """A user's wording must have one of each group, or its rows could not be answered."""
        return [[name] for name in sorted(self.wording.placeholders())]


class HubPin(NamedTuple):
    """A Hub dataset at one commit. Unless it names its `files`, each task has TASK.jsonl in `folder`."""

    repo: str
    revision: str
    folder: str
    licence: str
    # Path in the dataset -> SHA-256.
    files: Mapping[str, str] = MappingProxyType({})


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    title: str
    # BibTeX.
    citation: str
    # What the card must say of it.
    caveat: str | None = None
    # The authors' wording, for the paper edition.
    author_file: AuthorFile | None = None
    # Imported tasks by name, and where their files are. Without a pin, --source must give them.
    tasks: Mapping[str, ImportedTask] = field(default_factory=dict)
    pin: HubPin | None = None
    # Whether `--tasks all` imports it.
    is_in_all: bool = True
    # Whether scores of its own rows have been published. An `author_file` implies it.
    has_published_scores: bool = False
    # How the paper ran its models, which a run must match to stand beside its table.
    paper_rows: int | None = None
    paper_lengths: tuple[int, ...] = ()
    paper_cuts_prompts: bool = False
    paper_retrieves: bool = False
    paper_uses_chat_api: bool = False
    paper_skips_long_rows: bool = False
    paper_limits_replies: bool = True
    # The values of its rows' labels, in the order of the paper's table.
    label_order: tuple[str, ...] = ()
    # The suite whose mean at each length is the paper's score, and the bar for its effective length.
    headline_suite: str | None = None
    threshold: float | None = None
