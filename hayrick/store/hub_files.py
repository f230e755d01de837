"""A Hub repo's files at one commit, read by ranges so that nothing is kept on disk."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, cast
from urllib.parse import urlencode

from fsspec.spec import AbstractBufferedFile
from huggingface_hub import HfApi, hf_hub_url
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import validate_repo_id

from hayrick.schemas.errors import InputError
from hayrick.system.hub_calls import FIRST_CONTACT, TRANSFER, Patience, call_hub, http_status, hub_get
from hayrick.system.retrying import PassingFault

REPO_TYPE = "dataset"
# How far a request reads ahead. It doubles while reads follow one another: the Hub rations requests.
_LEAST_AHEAD, _MOST_AHEAD = 1 << 20, 32 << 20


class RemoteFile(NamedTuple):
    size: int
    # SHA-256 for a file in large-file storage, else Git's blob id.
    oid: str


class RepoHead(NamedTuple):
    commit: str
    is_private: bool


@dataclass(frozen=True)
class RemoteFiles:
    """A repo's files at one commit. It holds no token: each process that reads finds its own."""

    endpoint: str
    repo_id: str
    commit: str
    is_private: bool
    # Hidden files are left out.
    entries: dict[str, RemoteFile]

    def sizes(self) -> dict[str, int]:
        return {path: entry.size for path, entry in self.entries.items()}

    def listed_sha256(self, path: str) -> str | None:
        return self.entries[path].oid if path in self.entries else None

    def repo_and_commit(self) -> tuple[str | None, str | None]:
        return (None, None) if self.is_private else (self.repo_id, self.commit)

    def open(self, path: str) -> IO[bytes]:
        if path not in self.entries:
            raise FileNotFoundError(f"{self.repo_id} has no {path}")
        url = hf_hub_url(
            self.repo_id, path, repo_type=REPO_TYPE, revision=self.commit, endpoint=self.endpoint
        )
        return cast(IO[bytes], _HubFile(f"{path} of {self.repo_id}", url, self.entries[path].size))


class _HubFile(AbstractBufferedFile):  # type: ignore[misc]
    """HfFileSystem's own file would look up repo and path again, and take a whole file for a range."""

    def __init__(self, name: str, url: str, size: int) -> None:
        super().__init__(None, name, block_size=_LEAST_AHEAD, size=size)
        self._url = url

    def _fetch_range(self, start: int, end: int) -> bytes:
        follows_on = start == self.cache.end
        self.cache.blocksize = min(2 * self.cache.blocksize, _MOST_AHEAD) if follows_on else _LEAST_AHEAD

        def fetch() -> bytes:
            headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
            response = hub_get(self._url, headers=headers)
            # A server may ignore the range and send the whole file.
            content: bytes = response.content if response.status_code == 206 else response.content[start:end]
            if len(content) != end - start:
                raise PassingFault("the reply was cut short")
            return content

        return call_hub(f"read {self.path}", fetch)


def open_remote_files(repo_id: str, revision: str | None = None) -> RemoteFiles:
    """The files of a dataset repo, pinned to the commit that `revision` (default `main`) names now."""
    check_repo_id(repo_id)
    if files := find_remote_files(repo_id, revision, FIRST_CONTACT):
        return files
    if revision and find_head(repo_id, None, FIRST_CONTACT):
        raise InputError(f"{repo_id} has no tag, branch or commit {revision!r}. Name one that it has.")
    raise InputError(
        f"{repo_id} is neither a folder nor a dataset on the Hub. Check the name; "
        "for a private dataset, log in with `hf auth login` or set HF_TOKEN."
    )


def find_remote_files(
    repo_id: str, revision: str | None = None, patience: Patience = TRANSFER
) -> RemoteFiles | None:
    """List a repo's files. Returns None if there is no such repo or revision."""
    head = find_head(repo_id, revision, patience)
    if head is None:
        return None
    endpoint = HfApi().endpoint
    url = f"{endpoint}/api/datasets/{repo_id}/tree/{head.commit}?recursive=true"
    entries = {
        file["path"]: RemoteFile(file["size"], (file.get("lfs") or file)["oid"])
        for file in _listing(url, f"list the files of {repo_id}")
        if file["type"] == "file" and not any(part.startswith(".") for part in file["path"].split("/"))
    }
    return RemoteFiles(endpoint, repo_id, head.commit, head.is_private, entries)


def private_repos(owner: str, search: str) -> list[str]:
    """The ids of an owner's private datasets that have `search` in their names."""
    url = f"{HfApi().endpoint}/api/datasets?{urlencode({'author': owner, 'search': search})}"
    repos = _listing(url, f"list the datasets of {owner}", may_be_missing=True)
    return [repo["id"] for repo in repos if repo.get("private")]


def _listing(url: str, action: str, *, may_be_missing: bool = False) -> Iterator[dict[str, Any]]:
    """Yield the items of all its pages. The client's own listings take no time limit."""

    def read_page() -> tuple[list[dict[str, Any]], str]:
        try:
            page = hub_get(url)
        except HfHubHTTPError as error:
            if may_be_missing and http_status(error) == 404:
                return [], ""
            raise
        return page.json(), page.links.get("next", {}).get("url", "")

    while url:
        items, url = call_hub(action, read_page)
        yield from items


def find_head(repo_id: str, revision: str | None, patience: Patience = TRANSFER) -> RepoHead | None:
    def look_up() -> RepoHead | None:
        try:
            info = HfApi().dataset_info(repo_id, revision=revision or "main", timeout=patience.timeout)
        except GatedRepoError:
            # A kind of RepositoryNotFoundError, though the repo is there.
            raise
        except (RepositoryNotFoundError, RevisionNotFoundError):
            return None
        except (KeyError, TypeError):
            # The client's answer to JSON of another shape.
            raise not_a_hub() from None
        if not info.sha:
            raise not_a_hub()
        return RepoHead(info.sha, bool(info.private))

    return call_hub(f"look up {repo_id}", look_up, patience)


def not_a_hub() -> InputError:
    return InputError(
        "The server does not answer as the Hugging Face Hub does. Check HF_ENDPOINT if it is set."
    )


def check_repo_id(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
    except HFValidationError:
        raise InputError(
            f"{repo_id!r} is not a Hub id. Write owner/name, with letters, digits and single . _ or - inside."
        ) from None
