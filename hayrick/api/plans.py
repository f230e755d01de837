"""The plan for a spec: a fresh one, or one for the puzzles of the dataset that `--from` names."""

from hayrick.pipeline.planning import BuildPlan, plan_build
from hayrick.pipeline.rebuilding import plan_from_dataset
from hayrick.schemas.spec import BuildSpec
from hayrick.schemas.tokenizer import TokenizerRecord


def plan_spec(spec: BuildSpec, *, download: bool = True, held: TokenizerRecord | None = None) -> BuildPlan:
    """The arguments are those of `plan_build`."""
    if spec.from_dataset is None:
        return plan_build(spec, download=download, held=held)
    return plan_from_dataset(spec.from_dataset, spec, download=download)
