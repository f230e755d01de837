import pytest

from hayrick import score_reply

QUESTION = "How many of the records of 2021 by amber-otter are refunds?"


def score(answer, reply):
    return score_reply({"metric": "final_answer", "answer": [answer], "question": QUESTION}, reply)


@pytest.mark.parametrize("answer", ["14", "-305", "calm-heron", "March", "[1, -2]"])
@pytest.mark.parametrize(
    "reply",
    [
        "Final Answer: {}",
        "Maybe 3 or 4.\n\nFinal Answer:  {}.\n",
        "**Final Answer:** {}",
        "**Final Answer: `{}`**",
    ],
)
def test_the_stated_format_scores_under_both_rules(answer, reply):
    assert score(answer, reply.format(answer)) == (1, 1)


@pytest.mark.parametrize("answer", ["14", "-305", "calm-tie", "March", "May 2020"])
@pytest.mark.parametrize(
    "reply",
    [
        "X",
        "**X**",
        "### Final Answer\n\nX",
        "final answer: `X`\nI hope that helps.",
        "Final Answer: [X]",
        "Final Answer: X (after 3 passes)",
        "So 3 + 4 = 7.\n\\[ \\boxed{X} \\]\nDone.",
        "The final answer is $\\boxed{\\text{X}}$.",
        '{"answer": "X"}',
        "<answer>X</answer>",
        "I counted 3 and 4.\n<answer>X</answer>",
        "I saw 7 at first. For amber-otter in 2021, the result is X.",
        "X is what the records give.",
        "Therefore, X is what the records give.",
        "Among those records, X has the most.",
        "- one: 3\n- two: 4\nTotal: X",
        "The result is:\n- X",
        "Final Answer: X\n\nI checked that the answer is complete.",
    ],
)
def test_robust_takes_the_usual_ways_of_answering(answer, reply):
    assert score(answer, reply.replace("X", answer)) == (0, 1)


@pytest.mark.parametrize(
    "reply",
    [
        "Final Answer:\n```python\n[124, 152, 715]\n```",
        "print(otter_123) would show [124, 152, 715].",
        "It prints [124,152,715].",
    ],
)
def test_robust_takes_a_list_as_code_gives_it(reply):
    assert score("[124, 152, 715]", reply) == (0, 1)


@pytest.mark.parametrize(
    ("answer", "given", "expected"),
    [
        ("[124, 152]", "[124,152]", (1, 1)),
        ("[124, 152]", "[12, 4152]", (0, 0)),
        ("7", "seven", (0, 1)),
        ("7", "seventeen", (0, 0)),
        ("December 2005", "Dec. 2005", (0, 1)),
        ("December 2005", "December, 2005", (0, 1)),
        ("September 2005", "Sept 2005", (0, 1)),
        ("December 2005", "Dec 2006", (0, 0)),
        ("June 2005", "Jul 2005", (0, 0)),
    ],
)
def test_other_spellings(answer, given, expected):
    assert score(answer, f"Final Answer: {given}") == expected


@pytest.mark.parametrize(
    ("answer", "rival"),
    [
        ("14", "15"),
        ("14", "-14"),
        ("14", "14.5"),
        ("14", "2021"),
        ("calm-heron", "red-fox"),
        ("May", "June"),
        ("May 2020", "June 2020"),
    ],
)
@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Final Answer:",
        "Final Answer: Y",
        "Final Answer: X or Y",
        "Final Answer: X, Y",
        "Final Answer: Y, X",
        "Final Answer: X Y",
        "Final Answer: X and Y",
        "Final Answer: X/Y",
        "Final Answer: X (or maybe Y)",
        "Final Answer: X\nFinal Answer: Y",
        "\\boxed{X} or \\boxed{Y}",
        "\\boxed{X} or Y",
        "Y\nX",
        "It is not X.",
        "It is Y, ahead of X.",
        "Y is ahead of X.",
        "Final Answer: Y. The runner-up is X.",
        "Y has the most records, and the runner-up is X.",
        "X is second, and Y leads.",
        "- Y: 9\n- X: 8",
        "Y: 9\nX: 8",
        "Matching records:\n1. Date: X April",
    ],
)
def test_wrong_and_hedged_replies_score_nothing(answer, rival, reply):
    assert score(answer, reply.replace("X", answer).replace("Y", rival)) == (0, 0)


@pytest.mark.parametrize(("answer", "rival"), [("calm-heron", "red-fox"), ("stock", "delay")])
def test_a_runner_up_is_no_hedge(answer, rival):
    assert score(answer, f"{answer} has the most records, followed by {rival}.") == (0, 1)
