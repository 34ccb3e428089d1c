"""A small assignment, and ways to spoil a submission of it."""

import base64
import csv
import io
import json
import zipfile
from contextlib import suppress
from copy import deepcopy
from functools import cache

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

from lmcourse.errors import CourseError
from lmcourse.teach.grading.entering import decide, give
from lmcourse.teach.grading.folder import Folder
from lmcourse.teach.grading.sandbox import Sandbox
from lmcourse.teach.grading.sheets import number

SECRET = "1234567"  # Only the hidden tests hold this.


def graded(id, *, solution=False, points=None):
    settings = {"grade_id": id, "grade": points is not None, "solution": solution}
    settings |= {"locked": not solution, "task": False, "schema_version": 3}
    return {"nbgrader": settings | ({} if points is None else {"points": points})}


def source():
    """Question 1 uses the course's checks, question 2 plain asserts, and question 3 is written."""

    def answer(id, name, body):
        code = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return {body}\n    ### END SOLUTION"
        return new_code_cell(code, metadata=graded(id, solution=True))

    first = (
        '@public_check("Question 1", lesson=1)\ndef question_1(check):\n'
        '    check.close("double(2)", double(2), 4, {"That is the number itself.": 2})\n'
        "### BEGIN HIDDEN TESTS\n"
        f'@question_1.hidden\ndef _(check):\n    check.close("", double({SECRET}), 2469134)\n'
        '@question_1.hidden\ndef _(check):\n    check.close("", double(-1), -2)\n'
        "question_1.points(40)\n### END HIDDEN TESTS"
    )
    second = (
        "assert square(3) == 9\n### BEGIN HIDDEN TESTS\n"
        f"assert square({SECRET}) == {SECRET}**2, 'on {SECRET}'\n### END HIDDEN TESTS"
    )
    written = "**Answer 3.**\n\n### BEGIN SOLUTION\nBecause of the chain rule.\n### END SOLUTION"
    return new_notebook(
        cells=[
            new_markdown_cell("# Homework 1"),
            new_code_cell(
                "from lmcourse.course.homework import public_check", metadata=graded("setup")
            ),
            new_markdown_cell("Double a number."),
            answer("q1_code", "double", "x + x  # twice over"),
            new_code_cell(first, metadata=graded("q1", points=40)),
            new_markdown_cell("Square a number."),
            answer("q2_code", "square", "pow(x, 2)"),
            new_code_cell(second, metadata=graded("q2", points=35)),
            new_markdown_cell("Say why."),
            new_markdown_cell(written, metadata=graded("q3", solution=True, points=25)),
        ]
    )


def write_source(folder, notebook=None):
    (folder / "hw1").mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook or source(), folder / "hw1/hw1.ipynb")
    return folder


def answered(released, first="def double(x):\n    return 2 * x", essay="It follows."):
    notebook = deepcopy(released)
    notebook.cells[3].source = first
    notebook.cells[6].source = "def square(x):\n    return x * x"
    notebook.cells[9].source = f"**Answer 3.**\n\n{essay}"
    return notebook


def read_grades(out):
    with (out / "grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


RIGHT = "def double(x):\n    return 2 * x\n"
WRONG = "def double(x):\n    return x\n"


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), "utf-8")


def download(path, files, day=1):
    """A zip of notebooks or bytes, all dated this day of the month."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            data = content if isinstance(content, bytes) else json.dumps(content)
            archive.writestr(zipfile.ZipInfo(name, (2026, 3, day, 12, 0, 0)), data)
    return path


@cache
def can_contain():
    with suppress(CourseError):
        return bool(Sandbox.find())
    return False


def needs_bubblewrap(test):
    return pytest.mark.skipif(not can_contain(), reason="it needs a working bubblewrap")(test)


def arguments(source, folder, out, *more):
    words = ["homework", "grade", "hw1", folder, "--out", out, "--source", source, *more]
    return list(map(str, words)) + ["--uncontained"] * (not can_contain())


def enter(folder, student, question, field, typed, seen=None):
    """As the marking page does it. Without `seen`, the page is a fresh one."""
    [row] = {r.job.student.id: r for r in folder.rows() if r.job.student.id == student}.values()
    mark = row.marks[question]
    if seen is None:
        seen = number(mark.by_hand) if field == "points" else mark.comment
    answer = row.record.answers[question]
    return give(folder, student, question, answer=answer, field=field, seen=seen, typed=typed)


def by_hand(out, student, question, points, comment=None):
    enter(folder := Folder.reopen(out), student, question, "points", str(points))
    if comment:
        enter(folder, student, question, "comment", comment)


def rows_in(out):
    return {row.student.id: row for row in Folder.reopen(out).rows()}


def accept(out, student):
    """Press each of the student's Accept buttons."""
    row = rows_in(out)[student]
    for words in row.holds:
        decide(Folder.reopen(out), student, basis=row.basis, field="accepted", value=words)


def contents_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files}


def picture():
    """A small PNG, in base 64."""
    Image.new("RGB", (120, 40), "teal").save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode()
