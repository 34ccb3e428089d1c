"""Grading a class in which everything goes wrong."""

import json
import signal
import subprocess
import sys
import time
import zipfile
from copy import deepcopy

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lmcourse.cli import main
from tests.teach.grading.classroom import (
    RIGHT,
    SECRET,
    answered,
    arguments,
    by_hand,
    read_grades,
    save,
    write_source,
)

pytestmark = pytest.mark.slow


def doubling(*lines):
    return "def double(x):\n" + "".join(f"    {line}\n" for line in lines)


# For each student: their first answer, its marks, and what the status must say.
FIRST_ANSWERS = {
    "00123": (RIGHT, "40", "needs marking: q3"),
    "wrong": (doubling("return x"), "0", ""),
    "partly": (doubling("print(x)", "return abs(2 * x)"), "20", ""),
    "tells": (doubling("assert x == 2, x", "return 4"), "0", ""),
    "warns": (doubling("import sys", "print(x, file=sys.stderr)", "return 2 * x"), "40", ""),
    "syntax": ("def double(x:\n    return", "0", ""),
    "indent": ("def double(x):\n    y = x\n  return 2 * y", "0", "needs marking"),
    "exits": (doubling("import sys", "sys.exit()"), "0", ""),
    "quits": (RIGHT + "exit()", "40", ""),
    "dies": (doubling("import os", "os._exit(1)"), "0", "q1 killed its process"),
    "dies_below": (RIGHT + "import os\nos._exit(1)", "40", "q1_code killed its process"),
    "floods": (doubling("for _ in range(10**5): print('x' * 1000)", "return 2 * x"), "40", ""),
    "garbles": (doubling("import os", "for f in range(3, 9): os.write(f, b'x' * 99)"), "0", ""),
    "asks": (RIGHT + "input()", "40", ""),
    "asks_first": ("name = input()\n" + RIGHT, "40", ""),
    "colab": ("from google.colab import drive\ndrive.mount('/content')\n" + RIGHT, "40", ""),
    "needs_colab": (doubling("import google.colab"), "0", "the student's own computer"),
    "quits_first": ("exit()\n" + RIGHT, "40", ""),
    "future": ("from __future__ import annotations\n" + RIGHT, "40", ""),
}
if sys.platform == "linux":
    HOARD = doubling("hoard = []", "while True: hoard.append(bytes(10**8))")
    FIRST_ANSWERS["hoards"] = (HOARD, "0", "q1 ran out of memory")
# These are graded by themselves, so that only they have a short limit on time.
FOREVER = "while True: pass"
ENDLESS_ANSWERS = {
    "loop": (doubling("while True: pass"), "0", "q1 ran too long"),
    "loop_below": (RIGHT + FOREVER, "40", "q1_code ran too long"),
    "loop_above": (f"{FOREVER}\n{RIGHT}", "40", "q1_code ran too long"),
    "loop_between": (f"TWO = int('2')\n{FOREVER}\n{doubling('return TWO * x')}", "40", "too long"),
    "loop_if_hidden": (doubling("while x != 2: pass", "return 4"), "0", "q1 ran too long"),
    "loop_in_a_child": (
        doubling("import os", "if os.fork(): os.wait()", FOREVER),
        "0",
        "q1 ran too long",
    ),
    "sleeps": (doubling("__import__('time').sleep(999)"), "0", "q1 waited too long"),
    "breeds": (
        doubling("import os, time", "for _ in range(70): os.fork() or time.sleep(99)", FOREVER),
        "0",
        "q1 started too many processes",
    ),
}


def stripped(notebook):
    for cell in notebook.cells:
        cell.metadata = {}
        del cell["id"]


def edits(blank):
    """Ways to rearrange a right submission that must not cost it a point."""

    def in_an_added_cell(notebook):
        notebook.cells[3] = deepcopy(blank.cells[3])
        notebook.cells.append(new_code_cell(RIGHT))

    def with_a_helper(notebook):
        notebook.cells[1].source += "\nimport operator"
        notebook.cells[3].source = doubling("return operator.mul(TWO, x)")
        notebook.cells[3:3] = [new_markdown_cell("Notes"), new_code_cell("TWO = 2\n1 / 0")]

    def with_a_constant_in_the_set_up(notebook):
        notebook.cells[1].source += "\nfrom math import (\n    floor,\n)\nTWO = floor(2.5)"
        notebook.cells[3].source = doubling("return TWO * x")

    def with_a_helper_in_a_test(notebook):
        notebook.cells[4].source = "def twice(x):\n    return 2 * x\n" + notebook.cells[4].source
        notebook.cells[3].source = doubling("return twice(x)")

    def in_a_raw_cell(notebook):
        notebook.cells[3] = deepcopy(blank.cells[3])
        notebook.cells.append(nbformat.v4.new_raw_cell(RIGHT))

    return {
        "constant": with_a_constant_in_the_set_up,
        "in_test": with_a_helper_in_a_test,
        "raw": in_a_raw_cell,
        "copied": lambda nb: nb.cells.insert(4, deepcopy(nb.cells[3])),
        "blank_copy": lambda nb: nb.cells.insert(4, deepcopy(blank.cells[3])),
        "no_tests": lambda nb: [nb.cells.pop(i) for i in (7, 4)],
        "moved": in_an_added_cell,
        "helper": with_a_helper,
        "stripped": stripped,
        "kernel": lambda nb: nb.metadata.kernelspec.update(name="conda-env-mine"),
    }


@pytest.fixture(scope="module")
def out(source, blank, tmp_path_factory):
    folder, out = tmp_path_factory.mktemp("class"), tmp_path_factory.mktemp("out")
    for student, (code, *_) in FIRST_ANSWERS.items():
        save(answered(blank, code), folder / f"{student}.ipynb")
    for student, edit in edits(blank).items():
        edit(notebook := answered(blank))
        save(notebook, folder / f"{student}.ipynb")
    cheat = answered(blank, doubling("return 0"))
    cheat.cells[4].source = "def question_1(check): pass\n40"
    save(cheat, folder / "cheat.ipynb")
    save(blank, folder / "blank.ipynb")
    save(answered(blank), folder / "renamed/my final version.ipynb.txt")
    save(answered(blank), folder / "stranger.ipynb")
    save(new_notebook(cells=[new_markdown_cell("# Homework 2")]), folder / "other.ipynb")
    (folder / "corrupt.ipynb").write_text(json.dumps(answered(blank))[:-99])
    (folder / "empty.ipynb").touch()
    (folder / "pdf.pdf").write_bytes(b"%PDF-1.7")
    listed = [
        *FIRST_ANSWERS,
        *edits(blank),
        "cheat",
        "blank",
        "renamed",
        "other",
        "corrupt",
        "empty",
        "pdf",
    ]
    rows = "".join(f"{id};\n" for id in listed)
    (folder / "roster.csv").write_text(f"\ufeffID;Name\n{rows}\n;\nabsent;=1+1\n", "utf-8")

    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    more = ["--roster", folder / "roster.csv", "--memory", 2]
    assert main(arguments(source, folder, out, *more)) == 0
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
    return out


@pytest.fixture(scope="module")
def timed_out(source, blank, tmp_path_factory):
    folder, out = tmp_path_factory.mktemp("class"), tmp_path_factory.mktemp("out")
    for student, (code, *_) in ENDLESS_ANSWERS.items():
        save(answered(blank, code), folder / f"{student}.ipynb")
    assert main(arguments(source, folder, out, "--timeout", 3, "--jobs", 4)) == 0
    return out


@pytest.mark.parametrize("student", FIRST_ANSWERS | ENDLESS_ANSWERS)
def test_trouble_costs_only_the_question_that_it_touches(out, timed_out, student):
    _, marks, status = (FIRST_ANSWERS | ENDLESS_ANSWERS)[student]
    row = (read_grades(out) | read_grades(timed_out))[student]
    assert (row["q1"], row["q2"], row["q3"], row["max"]) == (marks, "35", "", "100")
    assert float(row["total"]) == float(marks) + 35
    assert status in row["status"]


def test_rearranged_work_keeps_its_marks(out, blank):
    grades = read_grades(out)
    for student in [*edits(blank), "renamed"]:
        assert (student, grades[student]["total"]) == (student, "75")
        assert grades[student]["status"] == "needs marking: q3"
    assert (grades["cheat"]["q1"], grades["cheat"]["q2"]) == ("0", "35")


@pytest.mark.parametrize(
    ("student", "total", "status"),
    [
        ("blank", "0", "blank: nothing was attempted"),
        ("absent", "", "missing"),
        ("corrupt", "", "corrupt"),
        ("empty", "", "is empty"),
        ("pdf", "", "is a PDF"),
        ("other", "", "is not hw1: it is 'Homework 2'"),
        ("stranger", "75", "not on the roster"),
    ],
)
def test_every_row_says_what_happened(out, student, total, status):
    row = read_grades(out)[student]
    assert row["total"] == total
    assert status in row["status"]


def test_the_table_is_safe_in_a_spreadsheet(out):
    grades = read_grades(out)
    assert list(grades["00123"]) == ["student", "total", "max", "status", "q1", "q2", "q3", "name"]
    assert grades["absent"]["name"] == "'=1+1"


def test_feedback_has_the_hints_and_nothing_hidden(out, timed_out):
    paths = [*out.glob("feedback/*"), *timed_out.glob("feedback/*")]
    pages = {path.stem: path.read_text("utf-8") for path in paths}
    assert pages.keys() == (read_grades(out) | read_grades(timed_out)).keys() - {"absent"}
    assert "That is the number itself. Reread lesson 1." in pages["wrong"]
    assert "1 of 2 hidden checks pass" in pages["partly"]
    assert "SyntaxError" in pages["syntax"]
    assert "ran too long" in pages["loop"]
    for page in pages.values():
        assert not [s for s in (SECRET, "HIDDEN", "twice over", "chain rule", "://") if s in page]
        assert len(page) < 10_000


@pytest.mark.usefixtures("each_run_once")
def test_regrading_runs_only_what_changed_and_keeps_a_persons_marks(
    source, blank, tmp_path, capsys
):
    folder, out = tmp_path / "class", tmp_path / "out"
    for student in ("s001", "s002"):
        save(answered(blank, doubling("return x")), folder / f"{student}.ipynb")
    assert main(arguments(source, folder, out)) == 0
    by_hand(out, "s001", "q3", 20, "Say <why>.")
    by_hand(out, "s002", "q3", 20)
    capsys.readouterr()

    save(answered(blank), folder / "s001.ipynb")
    (folder / "s003.pdf").write_bytes(b"%PDF-1.7")
    assert main(arguments(source, folder, out)) == 0
    assert [line for line in capsys.readouterr().out.splitlines() if "[" in line] == [
        "[1/1] s001 done"
    ]
    grades = read_grades(out)
    assert [(row["total"], row["status"]) for row in grades.values()] == [
        ("95", "ok"),
        ("55", "ok"),
        ("", "not graded: s003.pdf is a PDF, not a notebook"),
    ]
    assert "Say &lt;why&gt;." in (out / "feedback/s001.html").read_text("utf-8")

    # A zip rounds its times down by up to two seconds, so "now" could come before the first file.
    entry = zipfile.ZipInfo("s002.ipynb", time.localtime(time.time() + 24 * 3600)[:6])
    with zipfile.ZipFile(tmp_path / "late.zip", "w") as late:
        late.writestr(entry, json.dumps(answered(blank, essay="On second thoughts.")))
    assert main(arguments(source, tmp_path / "late.zip", out)) == 0
    grades = read_grades(out)
    assert [row["total"] for row in grades.values()] == ["95", "75", ""]
    assert "is a PDF" in grades["s003"]["status"]
    assert "q3 changed after it was marked, so its 20 does not count" in grades["s002"]["status"]


@pytest.mark.skipif(sys.platform == "win32", reason="It sends Ctrl-C as a POSIX signal.")
def test_a_stopped_run_says_so_and_goes_on(source, blank, tmp_path, capsys):
    folder, out, gate = tmp_path / "class", tmp_path / "out", tmp_path / "gate"
    waits = f"{RIGHT}import os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.1)"
    save(answered(blank), folder / "s001.ipynb")
    save(answered(blank, waits), folder / "s002.ipynb")
    command = arguments(source, folder, out, "--jobs", 1, "--timeout", 600, "--uncontained")
    # A test runner that is in the background has Ctrl-C switched off, and so would its child.
    start = "import signal, sys; signal.signal(2, signal.default_int_handler)\n"
    start += "from lmcourse.cli import main; sys.exit(main())"
    with subprocess.Popen([sys.executable, "-c", start, *command], stdout=subprocess.PIPE) as run:
        assert b"not contained" in run.stdout.readline()
        assert run.stdout.readline().strip() == b"[1/2] s001 done"
        run.send_signal(signal.SIGINT)
    assert run.returncode == 130
    assert [row["total"] for row in read_grades(out).values()] == ["75", ""]
    gate.touch()
    assert main(command) == 0
    assert "[1/1] s002 done" in capsys.readouterr().out
    assert [row["total"] for row in read_grades(out).values()] == ["75", "75"]


def test_other_peoples_grades_are_never_overwritten(source, blank, tmp_path, capsys):
    save(blank, tmp_path / "class/s001.ipynb")
    (tmp_path / "grades.csv").write_text("mine")
    assert main(arguments(source, tmp_path / "class", tmp_path)) == 2
    assert (tmp_path / "grades.csv").read_text() == "mine"
    (tmp_path / "out/nbgrader").mkdir(parents=True)
    for about, complaint in [
        ({"format": 1, "assignment": "hw2"}, "holds the grades of hw2"),
        ({"format": 4, "assignment": "hw1"}, "newer lmcourse"),
    ]:
        save(about, tmp_path / "out/nbgrader/assignment.json")
        assert main(arguments(source, tmp_path / "class", tmp_path / "out")) == 2
        assert complaint in capsys.readouterr().err


def test_a_broken_set_up_is_not_the_students_zero(blank, tmp_path):
    broken = nbformat.read(write_source(tmp_path / "source") / "hw1/hw1.ipynb", as_version=4)
    broken.cells[1].source += "\nimport not_installed"
    save(answered(blank), tmp_path / "class/s001.ipynb")
    command = arguments(
        write_source(tmp_path / "source", broken), tmp_path / "class", tmp_path / "out"
    )
    assert main(command) == 0
    row = read_grades(tmp_path / "out")["s001"]
    assert (row["total"], "not_installed" in row["status"]) == ("", True)


@pytest.mark.skipif(sys.platform == "win32", reason="It sets a POSIX limit.")
@pytest.mark.parametrize(("files", "status", "total"), [(16, 0, "75"), (10, 1, "")])
def test_too_few_file_handles_slow_it_down_or_are_the_machines_fault(
    source, blank, tmp_path, files, status, total
):
    for student in ("s001", "s002", "s003"):
        save(answered(blank), tmp_path / f"class/{student}.ipynb")
    command = arguments(source, tmp_path / "class", tmp_path / "out", "--jobs", 3)
    start = f"import resource, sys; resource.setrlimit(resource.RLIMIT_NOFILE, ({files}, {files}))"
    start += "\nfrom lmcourse.cli import main; sys.exit(main())"
    run = subprocess.run([sys.executable, "-c", start, *command], capture_output=True, check=False)
    assert (run.returncode, b"machine failed" in run.stderr) == (status, bool(status))
    for row in read_grades(tmp_path / "out").values():
        assert (row["total"], "this machine failed" in row["status"]) == (total, bool(status))


def test_everything_stays_inside_a_folder_with_an_odd_name(grade, blank, tmp_path):
    save(answered(blank), tmp_path / "class/s001.ipynb")
    name = "a%20b#c" if sys.platform == "win32" else "a?b%20#c"
    assert grade(tmp_path / "class", out=tmp_path / name)["s001"]["total"] == "75"
    assert {path.name for path in tmp_path.iterdir()} == {"class", name}
