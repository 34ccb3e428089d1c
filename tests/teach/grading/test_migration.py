"""Stored folders open whole. They are as users have them, and must never be made again."""

import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from lmcourse.errors import CourseError
from lmcourse.teach.grading.assignment import Assignment
from lmcourse.teach.grading.folder import Folder
from tests.teach.grading.classroom import (
    WRONG,
    answered,
    contents_of,
    download,
    read_grades,
    rows_in,
)

pytestmark = pytest.mark.slow
KEPT = Path(__file__).parent / "format1"


def test_a_mark_and_a_comment_stay(grade, tmp_path):
    shutil.copytree(KEPT / "marks", out := tmp_path / "out")
    before = read_grades(out)
    assert grade(KEPT / "class", source=KEPT / "source") == before
    assert (before["s001"]["q3"], before["s001"]["total"]) == ("20", "95")
    assert "Say more." in (out / "feedback/s001.html").read_text("utf-8")


def unpack(folder):
    """A.zip was graded and marked, and then late.zip, in which 102 has a new essay and new code.

    101 was late and has 3 by hand for q1, 103 sent a PDF, and 104's answer is a picture.
    """
    zipfile.ZipFile(KEPT / "term.zip").extractall(folder)
    graded = datetime(2026, 3, 10).timestamp()
    for record in folder.glob("out/nbgrader/records/*.json"):
        os.utime(record, (graded, graded))
    return folder / "out"


def marks(grades):
    return {id: [row[q] for q in ("q1", "q2", "q3", "name")] for id, row in grades.items()}


def assert_whole(grades, before, out):
    assert marks(grades) == marks(before)
    assert grades["101"]["status"] == "ok; late"
    assert grades["102"]["status"].startswith("check: ")
    assert "q3 changed after it was marked" in grades["102"]["status"]
    assert "is a PDF" in grades["103"]["status"]
    for id, words in [("101", "Half right."), ("101", "Say more."), ("102", "On second thoughts")]:
        assert words in (out / f"feedback/{id}.html").read_text("utf-8")


@pytest.mark.parametrize("batches", [["late"], ["late", "A"], ["A"]])
def test_a_term_opens_whole_whichever_download_is_graded_next(grade, tmp_path, batches):
    before = read_grades(out := unpack(tmp_path))
    assert (before["101"]["q1"], before["102"]["q3"], before["104"]["q3"]) == ("3", "15", "5")
    for batch in batches:
        grades = grade(tmp_path / f"{batch}.zip", source=KEPT / "source")
    assert_whole(grades, before, out)
    assert ("<img" in (out / "feedback/104.html").read_text("utf-8")) == ("A" in batches)
    assert grades["104"]["status"].startswith("check: q3" if "A" in batches else "ok")


def test_newer_work_takes_over(grade, tmp_path):
    unpack(tmp_path)
    work = answered(Assignment.read("hw1", KEPT / "source").released, WRONG, "Anew.")
    newer = download(tmp_path / "B.zip", {"dstudent_104_6000_hw1.ipynb": work}, day=20)
    row = grade(newer, source=KEPT / "source")["104"]
    assert (row["q1"], row["q3"], "its 5 does not count" in row["status"]) == ("0", "", True)


def test_a_kill_at_any_write_loses_nothing(grade, tmp_path, killed_at):
    assignment = Assignment.read("hw1", KEPT / "source")
    with killed_at(10**6) as writes:
        Folder(unpack(tmp_path / "whole"), assignment)
    assert len(writes) > 8
    for n in range(len(writes)):
        before = read_grades(out := unpack(tmp_path / str(n)))
        with killed_at(n):
            Folder(out, assignment)
        assert (
            '"format": 1' in (out / "nbgrader/assignment.json").read_text() or n == len(writes) - 1
        )
        grades = grade(out.parent / "late.zip", source=KEPT / "source", out=out)
        assert_whole(grades, before, out)


def test_format_2_opens_with_its_roster_its_assignments_and_both_attempts_marks(grade, tmp_path):
    """s001 got 10 for a first essay, and 20 for a late one. Both were theirs by `--assign`."""
    out = second_format(tmp_path / "out")
    before, blank = read_grades(out), Assignment.read("hw1", KEPT / "source").released
    other = download(tmp_path / "A.zip", {"s002.pdf": b"%PDF-1.7"})
    assert grade(other, source=KEPT / "source")["s001"] == before["s001"]
    assert (before["s001"]["total"], before["s001"]["status"].endswith("; late")) == ("95", True)
    (again := answered(blank)).metadata.saved = 3
    first = download(tmp_path / "B.zip", {"xname_101_5003_hw1.ipynb": again}, day=3)
    assert grade(first, source=KEPT / "source")["s001"]["total"] == "85"
    assert "Say more." in (out / "feedback/s001.html").read_text("utf-8")


def test_format_3_opens_with_its_marks_comments_and_waiver(grade, tmp_path):
    zipfile.ZipFile(KEPT.with_name("format3.zip")).extractall(out := tmp_path / "out")
    before = read_grades(out)
    assert [(row["total"], row["status"]) for row in before.values()] == [
        ("95", "ok; lateness waived"),
        ("43", "ok"),
        ("", "missing"),
    ]
    other = download(tmp_path / "A.zip", {"s003.pdf": b"%PDF-1.7"})
    after = grade(other, source=KEPT / "source")
    assert (after["s001"], after["s002"]) == (before["s001"], before["s002"])
    assert "Half right." in (out / "feedback/s002.html").read_text("utf-8")


def second_format(folder):
    zipfile.ZipFile(KEPT.with_name("format2.zip")).extractall(folder)
    return folder


def test_format_2_needs_no_new_run_and_keeps_what_nbgraders_own_pages_stored(tmp_path):
    with closing(sqlite3.connect(second_format(tmp_path) / "nbgrader/gradebook.db")) as db, db:
        cell = "cell_id IN (SELECT id FROM base_cell WHERE name = ?)"
        db.execute(f"UPDATE grade SET manual_score = 30, extra_credit = 2 WHERE {cell}", ["q1"])
        db.execute(f"UPDATE comment SET manual_comment = 'Neat.' WHERE {cell}", ["q1_code"])
    row = rows_in(tmp_path)["s001"]
    assert (row.marks["q1"], row.total, row.is_final) == ((32, 30, "Neat."), 87, True)


def test_format_2_survives_a_kill_at_any_write(tmp_path, killed_at):
    with killed_at(10**6) as writes:
        whole = rows_in(second_format(tmp_path / "whole"))["s001"]
    assert (whole.total, len(writes)) == (95, 2)
    for n in range(len(writes)):
        with killed_at(n):
            Folder.reopen(second_format(tmp_path / str(n)))
        assert rows_in(out := tmp_path / str(n))["s001"].marks == whole.marks
        assert (out / "nbgrader/marks.json").read_text().count('"points"') == 2


@pytest.mark.parametrize("kept", [None, 0, 50_000])
def test_an_older_folder_that_has_lost_its_marks_is_refused(tmp_path, kept):
    database = second_format(tmp_path) / "nbgrader/gradebook.db"
    database.unlink() if kept is None else database.write_bytes(database.read_bytes()[:kept])
    before = contents_of(tmp_path)
    with pytest.raises(CourseError, match=r"gradebook\.db is missing or damaged"):
        Folder.reopen(tmp_path)
    assert contents_of(tmp_path) == before
