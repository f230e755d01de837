"""How the golds of imported rows stood up to their solvers."""

from collections import Counter
from collections.abc import Mapping

from hayrick.schemas.manifest import Manifest

_OUTCOMES = ("proved", "doubtful", "unsolved")


def proof_counts(manifest: Manifest) -> dict[str, dict[str, int]]:
    """For each config whose rows were proved in the build, its rows by outcome."""
    found = {}
    for name, config in manifest.configs.items():
        if counts := sum((Counter(shard.proofs) for shard in config.shards), Counter[str]()):
            found[name] = {outcome: counts[outcome] for outcome in _OUTCOMES}
    return found


def describe_proofs(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{rows:,} {outcome}" for outcome, rows in counts.items())
