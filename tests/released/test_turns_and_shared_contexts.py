"""The kinds of row that release 0.3.0 first wrote: conversations, proved imports and shared contexts."""

from pathlib import Path

import pytest

import hayrick

DATASET = Path(__file__).with_name("version-0.3.0") / "dataset"


def test_they_open_whole_and_verify():
    report = hayrick.verify_dataset(DATASET, workers=1)
    checked = {check.name: check.checked for check in report.checks}
    assert (report.failures, checked["tokens"], checked["proof"]) == ([], 8, 3)
    contexts = [hayrick.read_row(DATASET, f"niah_multikey_2_512-{index}").context for index in range(4)]
    assert contexts[0] == contexts[1] != contexts[2] == contexts[3]
    messages = hayrick.to_messages(hayrick.read_row(DATASET, "mrcr_needles_2-d80fe2f373"))
    assert [message["role"] for message in messages] == ["user", *["user", "assistant"] * 4, "user"]


@pytest.mark.parametrize("data", [None, DATASET])
def test_their_predictions_score_as_they_did(data):
    tasks = hayrick.score_files([DATASET.with_name("predictions.jsonl")], data=data).to_dict()["tasks"]
    assert {task["task"]: (task["rows"], task["official"]) for task in tasks} == {
        "niah_multikey_2": (4, 50),
        "needles_2": (1, 0),
        "parents": (2, 0),
        "multiple_choice": (1, 0),
    }
