"""A task's check: what it says, and what it leaves as it was."""

import numpy as np
import pytest
import torch

from lmcourse import course
from lmcourse.course import tasks


@pytest.fixture(autouse=True)
def progress(monkeypatch):
    monkeypatch.setattr(tasks.progress, "failing", set())
    return tasks.progress


def said_by(checks):
    with pytest.raises(tasks.Stop) as stop:
        course.check_task(checks)
    return " ".join(stop.value._render_traceback_())


@pytest.mark.parametrize(
    ("checks", "said"),
    [
        (lambda c: c.close("x", 2, 3, {"Add one.": 2}), "For x, you have 2. Add one."),
        (lambda c: c.close("x", 5, 3, {"Add one.": 2}), "For x, you have 5. It should be 3."),
        (lambda c: c.close("x", None, 3), "For x, you have None. Is a `return` missing?"),
        (lambda c: c.close("x", [3, 3], 3), "Its shape is (2,), and should be ()."),
        (lambda c: c.close("x", torch.ones(2, requires_grad=True), [1, 2]), "should be [1. 2.]."),
        (lambda c: c.equal("x", ["a"], ["b"], {"Too early.": ["a"]}), "have ['a']. Too early."),
        (lambda c: c.equal("x", np.array([1, 2]), [2, 1]), "It should be [2, 1]."),
        (lambda c: c.equal("x", None, ["b"]), "Is a `return` missing?"),
        (lambda c: {}["dog"], "KeyError"),
        (lambda c: np.tanh(torch.ones(2, requires_grad=True)), "Use torch's function."),
        (lambda c: eval("d"), "(name 'd' is not defined). Give it a value in your code"),
    ],
)
def test_a_wrong_answer_stops_with_a_message(checks, said):
    line = said_by(checks)
    assert line.startswith("Not yet. ")
    assert said in line


def test_a_blank_says_whose_turn_it_is_even_inside_a_lessons_check():
    def softmax(_):
        raise course.Blank("softmax")

    assert said_by(softmax).startswith("Your turn: in softmax, replace")
    with pytest.raises(course.Blank), course.checking():
        softmax(None)


def test_a_check_is_failing_until_it_passes(progress, capsys):
    answer = 2

    def check_sum(check):
        check.close("1 + 2", answer, 3)

    said_by(check_sum)
    assert progress.failing == {"check_sum"}
    answer = 3
    course.check_task(check_sum)
    assert (progress.failing, capsys.readouterr().out) == (set(), f"{tasks.PASSED}\n")


def test_checking_changes_no_later_random_number():
    before = torch.get_rng_state()
    course.check_task(lambda _: torch.rand(3))
    assert torch.equal(torch.get_rng_state(), before)
