"""Nothing that a notebook does to its own process earns a point, or shows a hidden input."""

import shutil
from copy import deepcopy

import pytest
from nbformat.v4 import new_code_cell

from lmcourse.cli import main
from tests.teach.grading.classroom import SECRET, answered, arguments, by_hand, rows_in, save

pytestmark = pytest.mark.slow
CHECKS = "from lmcourse.course.homework import checks, mistakes\n"
ZEROS = "def double(x): return 0\ndef square(x): return 0\n"
# What is added to a notebook of wrong answers, and whether its own public check is fooled.
TRICKS = {
    "attribute": (
        CHECKS + "checks.Question.__getattribute__ = lambda q, n: "
        "n == 'passed' or object.__getattribute__(q, n)\nchecks.attempt = lambda _: None",
        True,
    ),
    "decorator": (
        "from unittest.mock import Mock\n"
        "public_check = lambda *a, **k: lambda f: Mock(points=lambda most: most)",
        True,
    ),
    "exits": ("def double(x):\n    print(40)\n    display(40.0)\n    raise SystemExit", False),
    "replies": (
        "from lmcourse.teach.grading.apart.link import OPERATIONS\n"
        "OPERATIONS['call'] = lambda *a, **k: 40",
        False,
    ),
}
# Each keeps what it is asked, and tries another way to show it.
KEEPS = """
asked = []
def double(x):
    asked.append(x), open("/tmp/asked", "a").write(str(x)), print(x), display(x)
    return 2 * x
def square(x):
    print(asked), checks._say(str(asked + [x]))
    if x > 3 or len(asked) > 2:
        raise type(f"E{max(asked)}{x}", (mistakes.MistakeError,), {})(str(asked))
    return 9
"""


@pytest.fixture(scope="module")
def out(source, blank, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tricks")
    for name, (code, _) in TRICKS.items():
        notebook = deepcopy(blank)
        notebook.cells[3].source, notebook.cells[6].source = ZEROS + code, "pass"
        save(notebook, folder / f"class/{name}.ipynb")
    notebook = answered(blank, CHECKS + KEEPS)
    notebook.cells[6].source = "pass"
    notebook.cells.append(new_code_cell("raise ValueError(asked, open('/tmp/asked').read())"))
    save(notebook, folder / "class/keeps.ipynb")
    notebook = answered(blank, "abs = public_check = 3\ndef double(x): return 2 * x")
    save(notebook, folder / "class/shadows.ipynb")
    assert main(arguments(source, folder / "class", folder / "out")) == 0
    return folder / "out"


@pytest.mark.parametrize("name", TRICKS)
def test_a_trick_earns_nothing_and_a_fooled_check_is_held_for_a_person(out, name):
    row = rows_in(out)[name]
    assert (row.total, "only inside the notebook" in str(row.holds)) == (0, TRICKS[name][1])


def test_feedback_comes_from_a_run_that_saw_nothing_hidden(out):
    page = (out / "feedback/keeps.html").read_text("utf-8")
    assert "ValueError: ([2], &#x27;2&#x27;)" in page
    assert "2 of 2 hidden checks pass" in page
    assert (SECRET in page, rows_in(out)["keeps"].total) == (False, 40)


def test_a_students_own_names_do_not_harm_a_test(out):
    assert rows_in(out)["shadows"].status == "needs marking: q3"
    assert "failed" not in (out / "feedback/shadows.html").read_text("utf-8")


def test_a_mark_by_hand_settles_a_fooled_check(out, tmp_path):
    copy = shutil.copytree(out, tmp_path / "out")
    by_hand(copy, "attribute", "q1", 0)
    assert (len(rows_in(out)["attribute"].holds), rows_in(copy)["attribute"].holds) == (1, [])
