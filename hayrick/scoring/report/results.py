"""What scoring finds. Scores are in percent, and None where they were not computed."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from hayrick.schemas.version import VERSION
from hayrick.scoring.metrics import metric_named
from hayrick.scoring.metrics.definition import ExtraColumns
from hayrick.scoring.predictions import Prediction, RunIdentity
from hayrick.scoring.report.headline import Headline
from hayrick.scoring.report.templating import macro

if TYPE_CHECKING:
    import polars as pl

KINDS = ("official", "robust")


class MeanScore(NamedTuple):
    """A mean with its 95% interval."""

    mean: float
    low: float
    high: float
    rows: float


@dataclass(frozen=True)
class RowScore:
    prediction: Prediction
    official: float | None
    robust: float | None

    @property
    def weight(self) -> int:
        """How much the row counts in its task's mean."""
        return len(self.prediction.answer) if metric_named(self.prediction.metric).pooled_by_golds else 1


class DepthRange(NamedTuple):
    """A band of depths, or with both ends alike, a point of a grid."""

    low: float
    high: float

    @property
    def label(self) -> str:
        return "–".join(dict.fromkeys(f"{100 * end:.4g}" for end in self)) + "%"


class TokenCounts(NamedTuple):
    least: int
    mean: float
    most: int


@dataclass(frozen=True, kw_only=True)
class Scores:
    # Rows that were scored, and rows that got no reply.
    rows: int
    unscored: int = 0
    official: MeanScore | None
    robust: MeanScore | None

    def score_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"rows": self.rows}
        for name, found in (("official", self.official), ("robust", self.robust)):
            fields |= {name: found and found.mean, f"{name}_interval": found and [found.low, found.high]}
        return fields

    def to_dict(self) -> dict[str, Any]:
        return _fields_of(self) | self.score_fields()


@dataclass(frozen=True, kw_only=True)
class TaskScore(Scores):
    benchmark: str
    suite: str
    task: str
    # That of generated rows, or the bin of imported ones.
    length: int | None
    metrics: ExtraColumns
    # Only where a task has several: kinds of question, or rows with and without their needle.
    categories: dict[str, Scores]
    # By a label and its value, such as "difficulty easy".
    labels: dict[str, Scores]
    depths: dict[DepthRange, Scores]
    # Of the scored prompts, as the model or its server counted them.
    prompt_tokens: TokenCounts | None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "metrics": self.metrics.values,
            "not_computed": self.metrics.not_computed,
            "model_labelled": self.metrics.model_labelled,
            "depths": _depth_fields(self.depths),
            "prompt_tokens": self.prompt_tokens and self.prompt_tokens._asdict(),
        }


@dataclass(frozen=True, kw_only=True)
class LengthScore(Scores):
    """The mean of a set of tasks, or no score if some are missing."""

    length: int
    missing_tasks: list[str]


@dataclass(frozen=True, kw_only=True)
class TaskMean(Scores):
    """The mean of those tasks of a suite, or of a whole run, that were answered at every length."""

    suite: str | None
    tasks: list[str]
    # The suite's other tasks.
    missing_tasks: list[str]
    lengths: list[LengthScore]
    # Left out: beyond the model's window, or without any answer.
    unanswered_lengths: list[int]
    # RULER's figures by kind of score. Other suites have none.
    headlines: dict[str, Headline]
    # Each task's own mean over all its lengths.
    task_means: dict[str, Scores]
    is_imported: bool

    @property
    def title(self) -> str:
        if self.missing_tasks:
            return f"{self.suite} ({len(self.tasks)} of {len(self.tasks + self.missing_tasks)} tasks)"
        return self.suite or (self.tasks[0] if len(self.tasks) == 1 else f"these {len(self.tasks)} tasks")

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | ({} if self.suite else {"is_the_papers": False, **_headline_fields(self)})


@dataclass(frozen=True, kw_only=True)
class RunScore:
    name: str
    run: RunIdentity
    # A record for each row, from which every figure is computed. `rows` and `unscored` list the same rows.
    table: "pl.DataFrame" = field(compare=False, repr=False)
    rows: list[RowScore]
    unscored: list[Prediction]
    tasks: list[TaskScore]
    suites: list[TaskMean]
    # RULER's. There are no headlines unless every length that was answered has all 13 tasks.
    lengths: list[LengthScore]
    headlines: dict[str, Headline]
    # Over all generated tasks; None where it would only repeat RULER's.
    task_mean: TaskMean | None
    unanswered_lengths: list[int]
    # Each benchmark with published scores -> why these cannot stand beside them; empty where they can.
    differences: dict[str, list[str]]
    # The ids of the rows that need attention, by the kind of problem.
    problems: dict[str, list[str]]
    # By length, over the tasks whose rows have their gold in one place.
    depths: dict[int, dict[DepthRange, Scores]]
    depth_tasks: list[str]
    # The totals of prompt, cached, reply and reasoning tokens; None where no record has that count.
    tokens: dict[str, int | None]

    @property
    def content_hashes(self) -> list[str]:
        """The hashes that the dataset's card gave. A run has several if its dataset grew meanwhile."""
        return sorted({row.prediction.content_hash for row in self.rows} - {""})

    def notes(self) -> list[str]:
        """What a reader of the scores has to know, in sentences."""
        return list(dict.fromkeys(macro("notes.jinja", "notes")(self).splitlines()))

    def to_dict(self) -> dict[str, Any]:
        return _fields_of(self, "name", "table", "rows", "unscored", "tasks", "differences") | {
            "run": self.name,
            **dict(self.run),
            **_headline_fields(self),
            "content_hashes": self.content_hashes,
            "depths": [cell for at, cells in self.depths.items() for cell in _depth_fields(cells, length=at)],
            "comparable": not any(self.differences.values()) if self.differences else None,
            "not_comparable_because": self.differences,
            "problems": {kind: {"count": len(ids), "ids": ids[:1000]} for kind, ids in self.problems.items()},
        }


class Flip(NamedTuple):
    """One row, as two runs answered it."""

    first: RowScore
    second: RowScore


@dataclass(frozen=True, kw_only=True)
class PairedScores(Scores):
    """The second run's scores less the first's, on the rows that both answered."""

    # None stands for all.
    suite: str | None = None
    task: str | None = None
    length: int | None = None
    # By kind of score: the rows on which the second run did better, and worse, and the test over units.
    wins: dict[str, list[Flip]]
    losses: dict[str, list[Flip]]
    p_values: dict[str, float]

    def p_value(self, kind: str) -> float:
        return self.p_values.get(kind, 1.0)

    def to_dict(self) -> dict[str, Any]:
        fields = {"suite": self.suite, "task": self.task, "length": self.length, **self.score_fields()}
        for kind in KINDS:
            won, lost = _ids(self.wins[kind]), _ids(self.losses[kind])
            figures: dict[str, Any] = {"wins": len(won), "losses": len(lost), "p_value": self.p_value(kind)}
            figures |= {"won": won, "lost": lost} if self.task else {}
            fields |= {f"{kind}_{name}": figure for name, figure in figures.items()}
        return fields


@dataclass(frozen=True, kw_only=True)
class RunComparison:
    first: str
    second: str
    overall: PairedScores
    suites: list[PairedScores]
    lengths: list[PairedScores]
    tasks: list[PairedScores]

    def parts(self) -> list[PairedScores]:
        """What is worth a line beside the overall figure: its lengths, and tasks in which a row flipped."""
        moved = [task for task in self.tasks if any([*task.wins.values(), *task.losses.values()])]
        has_means = 1 < len(self.lengths) < len(self.tasks)
        return [*(self.lengths if has_means else []), *(moved if len(self.tasks) > 1 else [])]

    def to_dict(self) -> dict[str, Any]:
        return self.overall.to_dict() | _fields_of(self, "overall")


@dataclass(frozen=True)
class ScoreReport:
    runs: list[RunScore]
    threshold: float
    # One for each two runs that share rows.
    comparisons: list[RunComparison] = field(default_factory=list)
    # The release whose rules made the scores.
    hayrick_version: str = VERSION

    def to_dict(self) -> dict[str, Any]:
        """What `hayrick score --json` prints."""
        tasks = [task.to_dict() | {"run": run.name} for run in self.runs for task in run.tasks]
        return {"tasks": tasks, "summary": _as_json(self.runs), **_fields_of(self, "runs")}


def _fields_of(found: object, *others: str) -> dict[str, Any]:
    """The JSON of a result's fields, without the `others` and the headlines, which have their own keys."""
    return {name: _as_json(item) for name, item in vars(found).items() if name not in ("headlines", *others)}


def _ids(flips: list[Flip]) -> list[str]:
    return [flip.second.prediction.full_id for flip in flips]


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_json, value))
    return value.to_dict() if hasattr(value, "to_dict") else value


def _headline_fields(found: RunScore | TaskMean) -> dict[str, Any]:
    kinds = {kind: asdict(headline) for kind, headline in found.headlines.items()}
    official, robust = (kinds.get(kind, dict.fromkeys(Headline.__annotations__)) for kind in KINDS)
    return {**official, "robust": robust}


def _depth_fields(depths: dict[DepthRange, Scores], **shared: int) -> list[dict[str, Any]]:
    return [
        {**shared, "depth": round(sum(span) / 2, 6), "depth_range": list(span), **scores.score_fields()}
        for span, scores in depths.items()
    ]
