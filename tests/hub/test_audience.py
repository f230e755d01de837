"""A private set never goes public unless its owner asks."""

import shutil

import pytest

import hayrick
from hayrick.cli import main
from hayrick.schemas.errors import HayrickError, InputError
from hayrick.schemas.spec import Settings
from tests.cards.datasets_by_hand import task_record, write_dataset
from tests.hub.pushing import REPO, dataset, send
from tests.real_tokenizers import MISTRAL

ADVICE = r"once pushed with --private.*keep it private.*pass --public"


def test_it_and_its_copies_go_public_only_when_asked_each_time(hub, tmp_path):
    folder = dataset(tmp_path / "set")
    send(folder, private=True)
    copy = shutil.copytree(folder, tmp_path / "copy")
    hub.seed("tester/open", {})
    sent = hub.uploaded_bytes
    for one, repo in [(folder, None), (folder, "new"), (folder, "open"), (copy, "new")]:
        with pytest.raises(InputError, match=ADVICE):
            send(one, repo, overwrite=True, allow_restricted=True)
    assert (list(hub.repos), hub.uploaded_bytes) == ([REPO, "tester/open"], sent)

    assert not send(folder).committed
    for repo in ("new", "open", REPO):
        send(folder, repo, public=True)
    assert [name for name, repo in hub.repos.items() if repo.private] == [REPO]
    with pytest.raises(InputError, match=ADVICE):
        send(folder, "newer")


def test_an_interrupted_private_push_counts(hub, tmp_path):
    folder = dataset(tmp_path / "set")
    hub.fail("repos/create", 500, times=8)
    with pytest.raises(HayrickError):
        send(folder, private=True)
    with pytest.raises(InputError, match=ADVICE):
        send(folder)


def test_a_folder_that_cannot_take_the_note_is_pushed_with_a_warning(hub, tmp_path, caplog):
    folder = dataset(tmp_path / "set")
    (folder / ".hayrick").write_text("In the way")
    assert send(folder, private=True).committed
    assert "nothing will stop a later public push" in caplog.text


def test_private_and_public_together_are_refused(hub, tmp_path):
    with pytest.raises(InputError, match="Leave one out"):
        send(dataset(tmp_path / "set"), private=True, public=True)
    assert not hub.requests


@pytest.mark.slow
def test_both_commands_refuse_it_and_build_does_so_before_building(hub, tmp_path, capsys):
    out, config = tmp_path / "out", tmp_path / "config.json"
    build = ["build", "--tasks", "vt", "--samples", "1", "--workers", "1", "--tokenizer", MISTRAL]
    build += ["--out", str(out), "--lengths"]
    assert main([*build, "1k", "--push", REPO, "--private"]) == 0
    assert main([*build, "2k", "--push"]) == main(["push", str(out)]) == 2
    assert capsys.readouterr().err.count("pass --public") == 2
    assert not (out / "2k").exists()
    config.write_text('{"public": true}')
    assert main([*build, "1k", "--push", "by-config", "--config", str(config)]) == 0
    assert main([*build, "1k", "--push", "by-flag", "--public"]) == 0
    assert main(["push", str(out), "by-push", "--public", "--workers", "1"]) == 0
    assert [repo.private for repo in hub.repos.values()] == [True, False, False, False]


@pytest.mark.slow
def test_a_set_built_from_it_is_private_too(hub, tmp_path, capsys):
    first, second = str(tmp_path / "first"), str(tmp_path / "second")
    build = ["build", "--workers", "1", "--tokenizer", MISTRAL]
    options = ["--tasks", "vt", "--samples", "1", "--lengths", "1k"]
    assert main([*build, *options, "--out", first, "--push", REPO, "--private"]) == 0
    assert main([*build, "--from", first, "--out", second, "--push", "new"]) == 2
    assert main([*build, "--from", first, "--out", second]) == 0
    assert main(["push", second, "new"]) == 2
    assert (capsys.readouterr().err.count("pass --public"), list(hub.repos)) == (2, [REPO])


@pytest.mark.parametrize("can_search", [True, False])
def test_a_default_name_beside_a_private_repo_is_private(hub, tmp_path, can_search):
    if not can_search:
        hub.fail("GET /api/datasets$", 404, times=99)
    first = send(dataset(tmp_path / "first"), None, private=True).repo_id
    other_version = {"task0": task_record("task0").model_copy(update={"version": 7})}
    write_dataset(tmp_path / "newer", other_version)
    assert send(tmp_path / "newer", None).repo_id == f"{first}-variant2"
    assert send(dataset(tmp_path / "seed", settings=Settings(seed=5)), None).is_private
    assert send(dataset(tmp_path / "paper", settings=Settings(edition="paper")), None).is_private
    assert [repo.private for repo in hub.repos.values()] == [True] * 4
    assert not send(dataset(tmp_path / "asked", settings=Settings(seed=6)), None, public=True).is_private
    assert not send(dataset(tmp_path / "named", settings=Settings(seed=7)), "named").is_private


@pytest.mark.parametrize("repo", [None, "secret"])
def test_a_set_that_went_to_a_private_repo_unasked_makes_no_public_one(hub, tmp_path, repo):
    hub.seed("tester/secret", {}, private=True)
    spec = hayrick.make_spec("niah_single_1", "1k", 1, tokenizer=MISTRAL, seed=5)
    hayrick.build(spec, tmp_path / "set", workers=1)
    hub.seed("tester/hayrick-tokenizer.model.v1", {}, private=True)
    assert send(tmp_path / "set", repo).is_private
    child = hayrick.rebuild(tmp_path / "set", tmp_path / "child", workers=1).folder
    assert send(tmp_path / "set", "other").is_private and send(child, "another").is_private
    assert not send(child, "open", public=True).is_private
    assert not send(child, "open").is_private


def test_any_private_repo_of_the_family_counts_and_no_other(hub, tmp_path):
    first = send(dataset(tmp_path / "first"), None).repo_id
    for stranger in (f"{first}x", "tester/hayrick-other", first.replace("tester", "somebody")):
        hub.seed(stranger, {}, private=True)
    assert not send(dataset(tmp_path / "second", settings=Settings(seed=2)), None).is_private
    hub.seed(f"{first}-chat-seed-9", {}, private=True)
    assert send(dataset(tmp_path / "third", settings=Settings(seed=3)), None).is_private


def test_a_set_built_from_a_private_repo_stays_private_through_its_children(hub, tmp_path, caplog):
    spec = hayrick.make_spec("niah_single_1", "1k", 1, tokenizer=MISTRAL)
    hayrick.build(spec, tmp_path / "parent", workers=1)
    hub.seed("owner/parent", tmp_path / "parent", private=True)
    hub.seed("tester/open", {})
    child = hayrick.make_spec(from_dataset="owner/parent")
    with pytest.raises(InputError, match=r"built from a private repo.*pass --public"):
        hayrick.build(child, tmp_path / "child", workers=1, push="open")
    hayrick.build(child, tmp_path / "child", workers=1)
    grandchild = hayrick.rebuild(tmp_path / "child", tmp_path / "grandchild", workers=1).folder
    assert send(grandchild, None).is_private and send(grandchild, "named").is_private
    with pytest.raises(InputError, match="built from a private repo"):
        send(grandchild, "open")
    assert not send(grandchild, "open", public=True).is_private


def test_every_push_and_dry_run_says_where_and_whether_it_is_public(hub, tmp_path, capsys):
    def said(*arguments):
        assert main(list(map(str, arguments))) == 0
        return "".join(capsys.readouterr())

    build = ["build", "--tasks", "niah_single_1", "--samples", "1", "--lengths", "1k", "--workers", "1"]
    build += ["--tokenizer", MISTRAL, "--out", tmp_path / "out"]
    name = "tester/hayrick-tokenizer.model.v1"
    hub.namespaces.add("org")
    assert f"to {name}, a new public repo" in said(*build, "--push", "--dry-run")
    assert "to org/set, a new private repo" in said(*build, "--push", "org/set", "--private", "--dry-run")
    assert hub.count("POST") == 0
    assert "Pushing to tester/open, a new public repo" in said(*build, "--push", "open")
    assert f"Pushing to {name}, a new private repo" in said(*build, "--push", "--private")
    assert f"Pushing to {name}, a private repo" in said("push", tmp_path / "out", "--workers", "1")
    other = [*build, "--out", tmp_path / "other", "--seed", "5", "--push", "--dry-run"]
    assert f"{name}-seed-5, a new private repo, since {name} is private" in said(*other)
    with hub.in_process(token=None):
        assert "would fail: You are not logged in" in said(*other)
