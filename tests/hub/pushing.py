"""Pushing hand-written datasets, whose rows no solver could verify, through all the steps after that."""

import hashlib

from hayrick.hub import PushOptions
from hayrick.hub.destination import check_destination
from hayrick.hub.publishing import publish
from hayrick.schemas.manifest import CheckRecord, Manifest
from hayrick.store.folder import OutputFolder
from hayrick.store.opening import open_dataset
from tests.cards.datasets_by_hand import task_record, write_dataset

REPO = "tester/set"


def dataset(folder, tasks=1, sources=None, **fields):
    sources = sources or {}
    names = tasks if isinstance(tasks, list) else [f"task{number}" for number in range(tasks)]
    records = {name: task_record(name, sources=list(sources)) for name in names}
    write_dataset(folder, records, sources=sources, **fields)
    return folder


def send(folder, repo=REPO, checked=1, **options):
    manifest, options = open_dataset(folder).manifest, PushOptions(**options)
    rows = sum(shard.rows for shard in manifest.shards)
    checks = [CheckRecord(name="tokens", description="Encoded", checked=checked, total=rows, unit="rows")]
    destination = check_destination(repo, manifest, options, OutputFolder(folder).privacy())
    return publish(folder, manifest, checks, destination, options)


def published(hub, revision="main"):
    return Manifest.from_json(hub.repos[REPO].files(revision)["manifest.json"], REPO)


def assert_always_whole(hub):
    """At each commit that `main` has had, the repo held nothing, or a whole dataset and no other shard."""
    repo = hub.repos[REPO]
    for commit in repo.history[1:]:
        files, manifest = repo.files(commit), published(hub, commit)
        shards = {
            path: hashlib.sha256(files[path]).hexdigest() for path in files if path.endswith(".parquet")
        }
        assert shards == {shard.path: shard.sha256 for shard in manifest.shards}
        assert manifest.content_hash in files["README.md"].decode()
        assert all(f"lm_eval/hayrick_{name}.yaml" in files for name in manifest.configs)
