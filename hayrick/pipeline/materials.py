"""Reading the corpus and QA sets that generated tasks draw on, once in each process."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hayrick.generators.puzzle import Materials
from hayrick.haystacks.corpus import Corpus
from hayrick.schemas.documents import QaSet
from hayrick.schemas.manifest import LOCAL, Manifest, SourceRecord, TaskRecord, digest
from hayrick.sources.languages import language_of
from hayrick.system.seen_paths import recall, remember

log = logging.getLogger(__name__)

TEXT_SOURCES = ("essays", "squad", "hotpotqa")

# The latest content of each source, with the record that it was read under.
_read: dict[str, tuple[SourceRecord, Corpus | QaSet]] = {}


@dataclass(frozen=True)
class SourceFiles:
    """Where sources are and what they must hold: small enough to send to a worker."""

    paths: Mapping[str, Path] = field(default_factory=dict)
    records: Mapping[str, SourceRecord] = field(default_factory=dict)

    def materials(self, names: list[str]) -> Materials:
        corpus, qa_sets = None, {}
        for name in set(names).intersection(TEXT_SOURCES):
            if name not in _read or _read[name][0] != self.records[name]:
                read_source(name, self.paths.get(name), self.records[name])
            content = _read[name][1]
            if isinstance(content, Corpus):
                corpus = content
            else:
                qa_sets[name] = content
        return Materials(corpus, qa_sets)

    def language(self, name: str) -> str:
        """Detect the language of a source that this process has read. All downloads are English."""
        if self.records[name].origin != LOCAL:
            return "en"
        content = _read[name][1]
        return language_of(name, content.sentences if isinstance(content, Corpus) else content.documents)


def warn_of_turn_tokens(names: Iterable[str], tasks: Iterable[TaskRecord], tokens: Sequence[str]) -> None:
    """Warn of sources, already read, and wordings that spell one of a chat template's own `tokens`."""
    if not tokens:
        return
    texts = {f"The wording of {task.task}": task.wording.template for task in tasks}
    for name in names:
        content = _read[name][1]
        if isinstance(content, Corpus):
            texts[f"The source {name}"] = "".join(content.sentences)
        else:
            questions = (question.text for question in content.questions)
            texts[f"The source {name}"] = "\n".join([*content.documents, *questions])
    for where, text in texts.items():
        if spelled := [token for token in tokens if token in text]:
            log.warning(
                "%s spells %s, which the chat template writes to mark turns. A model will read it as that "
                "mark, in the middle of the prompt. Remove it from the text.",
                *(where, " and ".join(spelled)),
            )


def read_source(name: str, path: Path | None, pinned: SourceRecord | None = None) -> SourceRecord:
    """Read or download a source afresh, and keep its content for this process and its forks."""
    if name == "essays":
        from hayrick.sources.corpus import load_essays

        text, record = load_essays(path, pinned)
        _read[name] = record, Corpus(text)
    else:
        from hayrick.sources.qa import load_qa

        qa_set, record = load_qa(name, path, pinned)
        _read[name] = record, qa_set
    return record


def remember_sources(paths: Mapping[str, Path], records: Mapping[str, SourceRecord]) -> None:
    """Note where local sources are, so that `--from` and `verify` need no `--source` on this machine."""
    for name in paths.keys() & records.keys():
        for sha256 in records[name].files.values():
            remember(digest(["source", name, sha256]), str(paths[name]))


def recalled_sources(manifest: Manifest) -> dict[str, Path]:
    """Where this machine last saw a manifest's local sources, if they are still there."""
    paths = {}
    for name, record in manifest.sources.items():
        seen = recall(digest(["source", name, next(iter(record.files.values()), "")]))
        if seen and Path(seen).exists():
            paths[name] = Path(seen)
    return paths
