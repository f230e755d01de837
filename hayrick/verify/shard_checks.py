"""Every check of one shard, in one pass over its rows."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from time import process_time
from typing import IO, Any

from hayrick.schemas.row import Row, arrow_schema
from hayrick.schemas.tokenizer import Tokenizer
from hayrick.store.dataset import local_copy
from hayrick.store.shards import ShardSummary
from hayrick.system.parquet import READ_ERRORS, ParquetRows
from hayrick.system.workers import report_progress
from hayrick.verify.columns import column_faults, length_faults, promises_length, sharing_faults
from hayrick.verify.counting import RowCounter, Tally
from hayrick.verify.depths import Placement, placement_of, position_faults
from hayrick.verify.gold import document_faults, needs_solver, proof_faults, solver_faults
from hayrick.verify.reading import BadRow, Shard, describe, read_at
from hayrick.verify.rebuilding import Rebuild, differences
from hayrick.verify.report import Failure, Findings
from hayrick.verify.solvers.qa import has_documents

_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class ShardCheck:
    shard: Shard
    tokenizer: Tokenizer
    uses_engine: bool
    # The ascending indices of the rows that get the costly checks.
    proved: Sequence[int]
    # The row that the library encodes even if the engine confirms its count.
    judged: int | None
    rebuild: Rebuild | None
    # Another job scans the shard, and this one only proves its rows.
    is_helping: bool = False

    def cut(self, parts: int) -> list["ShardCheck"]:
        step = max(-(-len(self.proved) // parts), 1)
        return [
            replace(self, proved=self.proved[first : first + step], is_helping=first > 0)
            for first in range(0, len(self.proved) or 1, step)
        ]


@dataclass
class Scan(Findings):
    """Findings, with what the checks across shards need."""

    # Index -> id, unless it is a generated row's own `<config>-<index>`, which cannot occur twice.
    other_ids: dict[int, str] = field(default_factory=dict)
    # Index -> placement, for generated rows with spans.
    placements: dict[int, Placement] = field(default_factory=dict)
    rows_with_spans: int = 0
    # Index -> max_new_tokens, for generated rows.
    reply_rooms: dict[int, int] = field(default_factory=dict)
    # Rows that a helping job could not read.
    skipped: list[Failure] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    # CPU time spent on encoding and solving.
    proof_seconds: float = 0

    def add_shard(self, other: "Scan") -> None:
        self.add(other)
        self.other_ids |= other.other_ids
        self.placements |= other.placements
        self.rows_with_spans += other.rows_with_spans
        self.reply_rooms |= other.reply_rooms
        self.skipped += other.skipped
        self.tally.add(other.tally)
        self.proof_seconds += other.proof_seconds

    def row_id(self, config: str, index: int) -> str:
        """Of a row that was read."""
        return self.other_ids.get(index, f"{config}-{index}")


def check_shard(job: ShardCheck) -> Scan:
    shard, scan = job.shard, Scan()
    if job.is_helping:
        _help(job, scan)
        return scan
    try:
        with local_copy(shard.files, shard.record.path) as file:
            faults = _scan_file(file, job, scan)
    except OSError as error:
        faults = [f"the file cannot be read ({describe(error)})"]
    ids = [scan.other_ids.get(index) or shard.expected_id(index) for index in shard.indices if faults]
    scan.record("files", shard.record.path, faults, ids)
    return scan


def _help(job: ShardCheck, scan: Scan) -> None:
    shard, prover = job.shard, _Prover(job, scan)
    with ExitStack() as stack:
        try:
            parquet = ParquetRows(stack.enter_context(shard.files.open(shard.record.path)))
        except READ_ERRORS as error:
            unread = BadRow(f"the file cannot be read ({describe(error)})")
            scan.skipped += [shard.unread(index, unread) for index in job.proved]
            return
        for index, row in read_at(parquet, shard, job.proved):
            if isinstance(row, BadRow):
                scan.skipped.append(shard.unread(index, row))
            else:
                prover.prove(row, index)


def _scan_file(file: IO[bytes], job: ShardCheck, scan: Scan) -> list[str]:
    shard = job.shard
    faults = list(_byte_faults(file, shard))
    try:
        parquet = ParquetRows(file)
    except READ_ERRORS as error:
        return [f"{fault}; no row can be read" for fault in faults] or [f"not Parquet ({error})"]
    scan.record("schema", shard.record.path, _schema_faults(parquet.schema))
    return faults + _scan_rows(parquet, job, scan)


def _byte_faults(file: IO[bytes], shard: Shard) -> Iterator[str]:
    size, expected = file.seek(0, io.SEEK_END), shard.record.size
    file.seek(0)
    sha256 = hashlib.sha256()
    while chunk := file.read(_CHUNK_BYTES):
        sha256.update(chunk)
    file.seek(max(size - 4, 0))
    if size < expected and file.read(4) != b"PAR1":
        yield f"the file is truncated: {size:,} of {expected:,} bytes"
    elif sha256.hexdigest() != shard.record.sha256:
        yield "the file is altered: its SHA-256 is not the manifest's"
    elif size != expected:
        yield f"the file has {size:,} bytes, but the manifest says {expected:,}"


def _schema_faults(schema: Any) -> Iterator[str]:
    expected = arrow_schema()
    for column in expected:
        if schema.names.count(column.name) != 1:
            yield f"column {column.name} is missing or doubled"
        elif schema.field(column.name).type != column.type:
            yield f"column {column.name} is {schema.field(column.name).type}, not {column.type}"
    for name in schema.names:
        if name not in expected.names:
            yield f"column {name} is not in the row schema"
    if schema.names != expected.names and sorted(schema.names) == sorted(expected.names):
        yield "the columns are out of order"


def _scan_rows(parquet: ParquetRows, job: ShardCheck, scan: Scan) -> list[str]:
    """Check each row, and return the faults of the shard as a whole."""
    shard, summary, prover = job.shard, ShardSummary(), _Prover(job, scan)
    proved = set(job.proved)
    siblings: list[Row] = []
    for index, row in read_at(parquet, shard, shard.indices):
        if index % (shard.task.questions_per_context or 1) == 0:
            siblings.clear()
        if isinstance(row, BadRow):
            scan.failures.append(shard.unread(index, row))
        else:
            summary.add(row)
            _scan_row(row, index, siblings, shard, scan)
            siblings.append(row)
            if index in proved:
                prover.prove(row, index)

    if parquet.count != shard.record.rows:
        return [f"the file has {parquet.count:,} rows, but the manifest says {shard.record.rows:,}"]
    figures = summary.fields()
    differing = [name for name, value in figures.items() if value != getattr(shard.record, name)]
    # Unreadable rows are reported already.
    if not differing or "rows" in differing:
        return []
    if "content_hash" in differing:
        return ["a row is altered: the content hash is not the manifest's (--rebuild finds each such row)"]
    return [f"the rows do not have the manifest's {', '.join(differing)}"]


def _scan_row(row: Row, index: int, siblings: Sequence[Row], shard: Shard, scan: Scan) -> None:
    path, ids = shard.record.path, [row.id]
    faults = [*column_faults(row, index, shard), *sharing_faults(row, siblings)]
    scan.record("columns", path, faults, ids)
    if promises_length(shard.task):
        scan.record("length", path, length_faults(row, shard), ids)
    if shard.length is None:
        scan.other_ids[index] = row.id
        scan.record("ids", path, [] if row.id else [f"row {index} has no id"])
        return

    scan.reply_rooms[index] = row.max_new_tokens
    expected_id = shard.expected_id(index)
    if row.id != expected_id:
        scan.other_ids[index] = row.id
    scan.record("ids", path, [] if row.id == expected_id else [f"{expected_id} should stand here"], ids)
    scan.rows_with_spans += bool(row.spans)
    if not faults and (placement := placement_of(row, shard.task.questions_per_context or 1)):
        scan.placements[index] = placement
        scan.record("position", path, position_faults(placement), ids)


class _Prover:
    """The costly checks."""

    def __init__(self, job: ShardCheck, scan: Scan) -> None:
        self._job, self._scan = job, scan
        self._counter = RowCounter(job.tokenizer, uses_engine=job.uses_engine)
        scan.tally = self._counter.tally
        self._fresh = job.rebuild and job.rebuild.rows(job.shard.config, job.proved, job.tokenizer)

    def prove(self, row: Row, index: int) -> None:
        job, shard, started = self._job, self._job.shard, process_time()
        self._record("tokens", row, self._counter.faults(row, is_judged=index == job.judged))
        if needs_solver(shard.task):
            self._record("solver", row, solver_faults(row, shard.task))
        if (faults := proof_faults(row, shard.config)) is not None:
            self._record("proof", row, iter(faults))
        if has_documents(shard.task.family):
            self._record("documents", row, document_faults(row, shard.task))
        self._scan.proof_seconds += process_time() - started
        if self._fresh:
            fresh = next((fresh for place, fresh in self._fresh if place == index), None)
            self._record("rebuild", row, differences(row, fresh))
        report_progress(1)

    def _record(self, check: str, row: Row, reasons: Iterator[str]) -> None:
        self._scan.record(check, self._job.shard.record.path, reasons, [row.id])
