"""`homework check` says what is wrong with an assignment, and `release` refuses it."""

import pytest

from lmcourse.cli import main
from tests.teach.grading import classroom

pytestmark = pytest.mark.slow
VARIANTS = """
[q1]
right = "def double(x): return 2 * x"
wrong = [{ hint = "the number itself", old = "x + x", new = "x" }]
"""


def course(tmp_path, cell=0, old="", new="", variants=VARIANTS):
    notebook = classroom.source()
    notebook.cells[cell].source = notebook.cells[cell].source.replace(old, new)
    (tmp_path / "variants").mkdir()
    (tmp_path / "variants/hw1.toml").write_text(variants)
    return ["--source", str(classroom.write_source(tmp_path / "source", notebook))]


def test_a_sound_assignment_passes(tmp_path, capsys):
    assert main(["homework", "check", "hw1", *course(tmp_path)]) == 0
    assert capsys.readouterr().out == "hw1: 6 of 6 trials went as they should.\n"


def test_a_real_assignment_passes():
    assert main(["homework", "check", "hw2"]) == 0  # The quickest to run.


@pytest.mark.parametrize(
    ("cell", "old", "new", "said"),
    [
        (4, "2469134", "0", "q1: the model answer earns 20 of 40"),
        (7, "**2,", "**3,", "q2: the model answer earns 0 of 35"),
        (1, "import public_check", "import public_check\nimport absent", "q1: setup raised Module"),
    ],
)
def test_a_model_answer_that_fails_is_not_released(tmp_path, capsys, cell, old, new, said):
    source = course(tmp_path, cell, old, new)
    assert main(["homework", "check", "hw1", *source]) == 1
    assert said in capsys.readouterr().out
    assert main(["homework", "release", "--out", str(tmp_path / "out"), *source]) == 2
    assert (said in capsys.readouterr().err, (tmp_path / "out").exists()) == (True, False)


def test_each_fault_of_the_variants_is_named(tmp_path, capsys):
    variants = """
[q1]
right = "def double(x): return 4"
wrong = [
  { hint = "halved", old = "x + x", new = "x" },
  { hint = "harmless", old = "x + x", new = "2 * x" },
  { hint = "stale", old = "y + y", new = "y" },
]
[q7]
"""
    source = course(tmp_path, 7, "assert ", "patch = 0  # ", variants)
    assert main(["homework", "check", "hw1", *source]) == 1
    said = capsys.readouterr().out
    for words in [
        "q1: the other right answer earns 0 of 40",
        "'halved' does not get its hint",
        "'harmless' earns 40 of 40",
        "'stale' needs an `old`",
        "q2: a blank answer earns 35 of 35",
        "q2, whose patch cannot see into an answer",
        "q7: the variants are for no test cell",
    ]:
        assert words in said
