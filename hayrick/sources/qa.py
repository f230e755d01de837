"""SQuAD and HotpotQA, downloaded or local, as a QaSet."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from hayrick.schemas.base import describe_invalid
from hayrick.schemas.documents import QaSet, Question, letters_of
from hayrick.schemas.errors import InputError, unknown_name
from hayrick.schemas.manifest import SourceRecord
from hayrick.sources.containment import outermost
from hayrick.sources.folders import is_folder, source_files
from hayrick.sources.provenance import HubSource
from hayrick.sources.qa_datasets import DATASETS, QaDataset, QaEntry
from hayrick.sources.records import JSON_SUFFIXES, place, read_records

log = logging.getLogger(__name__)


def load_qa(name: str, local: Path | None, pinned: SourceRecord | None = None) -> tuple[QaSet, SourceRecord]:
    """Read the answerable questions of `squad` or `hotpotqa`. The files must match the hashes in `pinned`."""
    if name not in DATASETS:
        raise unknown_name("QA dataset", name, DATASETS)
    dataset = DATASETS[name]
    if local is None:
        path, record = dataset.source.download(pinned)
        return _assemble(name, path, [_read_entries(dataset, path)]), record
    entries = {file: _read_entries(dataset, file) for file in _qa_files(local, dataset.source)}
    qa_set = _assemble(name, local, list(entries.values()))
    return qa_set, dataset.source.local_record(local, [file for file in entries if entries[file]], pinned)


def _qa_files(root: Path, source: HubSource) -> list[Path]:
    # A copy of the Hub's repository also holds the training split.
    if is_folder(root) and (root / source.filename).is_file():
        log.info("Reading only %s of %s.", source.filename, root)
        return [root / source.filename]
    return source_files(root, (*JSON_SUFFIXES, ".parquet"))


def _read_entries(dataset: QaDataset, file: Path) -> list[QaEntry]:
    entries: list[QaEntry] = []
    for number, record in read_records(file):
        try:
            if any(value is not None for value in record.values()):
                entries.extend(dataset.entries(record))
        except ValueError as error:
            cause = describe_invalid(error) if isinstance(error, ValidationError) else error
            raise InputError(
                f"{place(file, number)}: not a record of {dataset.title} ({cause}). "
                f"Mend it, or name another file with --source {dataset.source.name}=PATH."
            ) from None
    return entries


def _assemble(name: str, root: Path, files: list[list[QaEntry]]) -> QaSet:
    """Number the documents of all files, and give each answerable question its gold and related ones."""
    documents, indices = _distinct_documents(
        root, (text for entries in files for entry in entries for text in (*entry.gold, *entry.others))
    )
    questions: dict[Question, None] = {}
    position = 0
    for entries in files:
        # Titles are matched within a file only: a translation keeps the English ones.
        articles: defaultdict[str | None, dict[int, None]] = defaultdict(dict)
        for entry in filter(lambda entry: entry.article, entries):
            articles[entry.article].update(dict.fromkeys(indices[text] for text in entry.gold))
        for entry in filter(lambda entry: entry.answers and entry.question, entries):
            gold = tuple(dict.fromkeys(indices[text] for text in entry.gold))
            nearby = articles[entry.article] or dict.fromkeys(indices[text] for text in entry.others)
            related = tuple(index for index in nearby if index not in gold)
            answers = tuple(dict.fromkeys(entry.answers))
            questions[Question(entry.id or str(position), entry.question, answers, gold, related)] = None
            position += 1
    if not questions:
        raise InputError(f"{root} holds no answerable question. Name another with --source {name}=PATH.")
    if empty := [entry for entries in files for entry in entries if entry.answers and not entry.question]:
        noun = "question is" if len(empty) == 1 else "questions are"
        log.warning("%s: %d empty %s left out, the first with id %s.", root, len(empty), noun, empty[0].id)
    if len(questions) < position:
        log.warning("%s repeats %d questions; each is used once.", root, position - len(questions))
    if unquoted := [question.id for question in questions if not _is_quoted(name, question, documents)]:
        log.warning(
            "%s has %d questions with an answer that is not in their documents, the first with id %s. "
            "Rows that ask them will fail `hayrick verify`.",
            root,
            len(unquoted),
            unquoted[0],
        )
    return QaSet(documents, list(questions))


def _is_quoted(name: str, question: Question, documents: list[str]) -> bool:
    """Whether each answer stands in the gold documents, case and punctuation aside, or needs no quoting."""
    gold = " ".join(documents[index] for index in question.gold)
    loose = [letters_of(answer) for answer in question.answers if answer not in gold]
    return all(answer in DATASETS[name].verdicts or answer in letters_of(gold) for answer in loose)


def _distinct_documents(root: Path, texts: Iterable[str]) -> tuple[list[str], dict[str, int]]:
    """Return documents of which none lies inside another, and for each text the index of its document.

    A distractor that held a gold document would put the gold in a prompt twice.
    """
    normalized = {text: " ".join(text.split()) for text in dict.fromkeys(texts)}
    spellings: dict[str, str] = {}
    for text, key in normalized.items():
        spellings.setdefault(key, text)
    keys = list(spellings)
    containers = {key: keys[container] for key, container in zip(keys, outermost(keys), strict=True)}
    kept = {key: index for index, key in enumerate(key for key in keys if containers[key] == key)}
    if merged := len(normalized) - len(kept):
        log.warning(
            "%s has %d documents that stand whole in another, white space aside; that one is used for both.",
            root,
            merged,
        )
    return [spellings[key] for key in kept], {text: kept[containers[key]] for text, key in normalized.items()}
