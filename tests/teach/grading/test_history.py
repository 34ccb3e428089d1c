"""What later downloads, a changed source and `--assign` do to the table."""

import csv
import os
from datetime import datetime

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from lmcourse.cli import main
from tests.teach.grading import classroom
from tests.teach.grading.classroom import RIGHT, WRONG, answered, by_hand, download, rows_in, save

pytestmark = pytest.mark.slow
PARTLY = "def double(x):\n    return abs(2 * x)"
ORIGINAL = classroom.source()


def changed_source(folder, *, mended=False, erratum=False, most=25):
    notebook = classroom.nbformat.from_dict(ORIGINAL)
    notebook.cells[9].metadata.nbgrader.points = most
    if mended:
        notebook.cells[4].source = notebook.cells[4].source.replace("(-1), -2", "(1), 2")
    if erratum:
        note = new_markdown_cell("An erratum.", id="erratum", metadata=classroom.graded("erratum"))
        notebook.cells.insert(2, note)
    return classroom.write_source(folder, notebook)


def summary(grades):
    return {id: (row["total"], row["status"]) for id, row in grades.items()}


def test_an_old_download_does_not_bring_back_an_old_answer(grade, blank, tmp_path):
    first = download(tmp_path / "A.zip", {"s001.ipynb": answered(blank, WRONG)}, day=1)
    late = download(tmp_path / "late.zip", {"s001.ipynb": answered(blank)}, day=2)
    assert [grade(batch)["s001"]["q1"] for batch in (first, late, first)] == ["0", "40", "40"]
    assert grade(first)["s001"]["status"] == "needs marking: q3"
    with (tmp_path / "out/attempts.csv").open(encoding="utf-8") as file:
        listed = [(row["time"], row["counts"]) for row in csv.DictReader(file)]
    assert listed == [("2026-03-01 12:00:00", ""), ("2026-03-02 12:00:00", "yes")]

    # With a new date it is either a copy or a change of mind, and only a person can tell which.
    copy = download(tmp_path / "copy.zip", {"s001.ipynb": answered(blank, WRONG)}, day=3)
    row = grade(copy)["s001"]
    assert (row["q1"], "may be the later" in row["status"]) == ("40", True)


@pytest.mark.parametrize(("content", "cause"), [(b'{"cells": [', "is corrupt"), (None, "is blank")])
def test_a_newer_attempt_that_cannot_count_is_flagged(grade, blank, tmp_path, content, cause):
    grade(download(tmp_path / "A.zip", {"s001.ipynb": answered(blank)}))
    row = grade(download(tmp_path / "B.zip", {"s001.ipynb": content or blank}, day=2))["s001"]
    assert (row["total"], row["status"][:5], cause in row["status"]) == ("75", "check", True)


def test_a_mended_test_regrades_everybody_and_flags_a_mark_by_hand(grade, blank, tmp_path):
    work = answered(blank, PARTLY)
    first = {"astudent_LATE_101_5001_hw1.ipynb": work, "bstudent_102_5002_hw1.ipynb": work}
    grade(download(tmp_path / "A.zip", first), source=changed_source(tmp_path / "source"))
    by_hand(tmp_path / "out", "102", "q1", 30)
    late = download(tmp_path / "late.zip", {"cstudent_LATE_103_5003_hw1.ipynb": work})
    source = changed_source(tmp_path / "source", mended=True, erratum=True)
    assert summary(grade(late, source=source)) == {
        "101": ("75", "needs marking: q3; late"),
        "102": ("65", "check: q1 changed after it was marked; needs marking: q3"),
        "103": ("75", "needs marking: q3; late"),
    }
    assert rows_in(tmp_path / "out")["102"].holds
    by_hand(tmp_path / "out", "102", "q1", 30)
    assert summary(grade(late, source=source))["102"] == ("65", "needs marking: q3")


def test_a_question_can_be_taken_out_put_back_and_added(grade, blank, tmp_path):
    work = download(tmp_path / "A.zip", {"s001.ipynb": answered(blank)})
    grade(work)
    by_hand(tmp_path / "out", "s001", "q3", 20, "Good.")
    fewer, more = classroom.source(), classroom.source()
    del fewer.cells[9]
    more.cells.insert(8, new_code_cell("assert square(0) == 0"))
    more.cells[8].metadata = classroom.nbformat.from_dict(classroom.graded("q2b", points=5))
    totals = [
        grade(work, source=classroom.write_source(tmp_path / "source", notebook))["s001"]["total"]
        for notebook in (fewer, more)
    ]
    assert totals == ["75", "100"]
    assert "Good." in (tmp_path / "out/feedback/s001.html").read_text("utf-8")


def test_marks_follow_the_work_when_its_owner_is_settled(grade, blank, tmp_path, capsys):
    files = {"xname_101_5001_hw1.ipynb": answered(blank), "bstudent_102_5002_hw1.ipynb": blank}
    work, out, roster = download(tmp_path / "A.zip", files), tmp_path / "out", tmp_path / "r.csv"
    grade(work)
    by_hand(out, "101", "q3", 20, "Good.")
    roster.write_text("id,name\ns001,Student A\ns002,Student B\n")
    grades = summary(grade(work, "--roster", roster))
    assert (grades["s001"], grades["101"]) == (("", "missing"), ("95", "ok; not on the roster"))
    assert "--assign" in capsys.readouterr().out

    form, assign = (out / "unmatched.csv").read_text("utf-8"), tmp_path / "assign.csv"
    assign.write_text(form.replace(".ipynb,,", ".ipynb,s009,"))
    assert (
        main(classroom.arguments(changed_source(tmp_path / "s"), work, out, "--assign", assign))
        == 2
    )
    assign.write_text(form.replace(".ipynb,,", ".ipynb,s001,"))
    grades = summary(grade(work, "--assign", assign))
    assert (list(grades), grades["s001"]) == (["s001", "s002"], ("95", "ok"))
    assert "Good." in (out / "feedback/s001.html").read_text("utf-8")
    assert sorted(page.stem for page in (out / "feedback").iterdir()) == ["s001", "s002"]
    assert not (out / "unmatched.csv").exists()

    again = download(tmp_path / "B.zip", {"xname_101_5003_hw1.ipynb": answered(blank, WRONG)})
    assert grade(again)["s001"]["total"] == "55"  # The same sender, so the same student.
    assign.write_text("file;student\nxname_101_5003_hw1.ipynb;-\n")
    assert grade(again, "--assign", assign)["s001"]["total"] == "95"


def test_nameless_files_are_never_one_person(grade, blank, tmp_path):
    for folder, code in [("a", RIGHT), ("b", WRONG)]:
        save(answered(blank, code), tmp_path / folder / "hw1.ipynb")
        grades = grade(tmp_path / folder)
    assert sorted(row["q1"] for row in grades.values()) == ["0", "40"]


def test_a_groups_mark_goes_to_its_members(grade, blank, tmp_path):
    roster = tmp_path / "roster.csv"
    rows = ["11,Student A,Red", "12,Student B,Red", "13,Student C,", "14,Student D,Red"]
    roster.write_text("\nParticipant ".join(["Identifier,Full name,Group", *rows]))
    files = {"Red_13_assignsubmission_file/hw1.ipynb": answered(blank)}
    files["Student D_14_assignsubmission_file/hw1.ipynb"] = answered(blank, WRONG)
    grade(download(tmp_path / "A.zip", files), "--roster", roster)
    by_hand(tmp_path / "out", "group Red", "q3", 25)
    assert summary(grade(tmp_path / "A.zip")) == {
        "11": ("100", "ok; group Red"),
        "12": ("100", "ok; group Red"),
        "13": ("", "missing"),
        "14": ("35", "check: group Red also sent work; needs marking: q3"),
    }


@pytest.mark.parametrize("listed", ["", "id,name\n101,Student A\n102,Student B"])
def test_assigning_one_file_leaves_the_senders_own(grade, blank, tmp_path, listed):
    files = {"astudent_101_5001_theirs.ipynb": answered(blank, WRONG)}
    files["astudent_101_5002_hw1.ipynb"] = answered(blank)
    (assign := tmp_path / "a.csv").write_text("file,student\nastudent_101_5001_theirs.ipynb,102")
    (roster := tmp_path / "r.csv").write_text(listed)
    work, more = download(tmp_path / "A.zip", files), ["--roster", roster] if listed else []
    assert "has other answers" in grade(work, *more)["101"]["status"]
    grades = grade(work, "--assign", assign)
    assert (grades["101"]["q1"], grades["102"]["q1"]) == ("40", "0")


def test_a_later_upload_that_is_no_notebook_is_flagged(grade, blank, tmp_path):
    first = {"astudent_101_5001_hw1.ipynb": answered(blank), "astudent_101_5002_a.py": b"x = 1"}
    assert "check" not in grade(download(tmp_path / "A.zip", first))["101"]["status"]
    later = download(tmp_path / "B.zip", {"astudent_101_6001_hw1.py": RIGHT.encode()})
    assert "came later by itself" in grade(later)["101"]["status"]


def test_a_mark_for_a_pdf_lapses_when_another_is_sent(grade, blank, tmp_path):
    work = answered(blank, essay="See my PDF.")
    for n in (1, 2):
        files = {f"astudent_101_{n}001_hw1.ipynb": work}
        files[f"astudent_101_{n}002_q3.pdf"] = b"%PDF-1." + b"7" * n
        row = grade(download(tmp_path / f"{n}.zip", files))["101"]
        if n == 1:
            by_hand(tmp_path / "out", "101", "q3", 3)
            assert grade(tmp_path / "1.zip")["101"]["q3"] == "3"
    assert (row["q3"], "its 3 does not count" in row["status"]) == ("", True)


def test_a_mark_outlives_the_next_question_and_is_flagged_if_its_maximum_moves(
    grade, blank, tmp_path
):
    work = download(tmp_path / "A.zip", {"s001.ipynb": answered(blank)})
    grade(work)
    by_hand(tmp_path / "out", "s001", "q1", 30)
    by_hand(tmp_path / "out", "s001", "q3", 25)
    changed = classroom.nbformat.from_dict(ORIGINAL)
    del changed.cells[5:8]
    source = classroom.write_source(tmp_path / "source", changed)
    assert summary(grade(work, source=source)) == {"s001": ("55", "ok")}
    for most in (10, 30):
        changed.cells[-1].metadata.nbgrader.points = most
        status = grade(work, source=classroom.write_source(source, changed))["s001"]["status"]
        assert status == f"check: q3 is now out of {most}, and was given 25"


def test_partners_who_sent_one_file_keep_a_mark_when_their_ids_change(grade, blank, tmp_path):
    work = answered(blank)
    files = {"astudent_101_5001_hw1.ipynb": work, "bstudent_102_5002_hw1.ipynb": work}
    grade(download(tmp_path / "A.zip", files))
    by_hand(tmp_path / "out", "101", "q1", 30)
    (roster := tmp_path / "r.csv").write_text("id,name\ns001,Student A\ns002,Student B\n")
    grades = grade(tmp_path / "A.zip", "--roster", roster)
    assert [(row["q1"], row["status"][:5]) for row in grades.values()] == [("30", "check")] * 2


def test_a_strangers_file_displaces_no_students_own_until_a_person_decides(grade, blank, tmp_path):
    files = {"astudent_101_5001_hw1.ipynb": answered(blank)}
    files["xname_199_5002_hw1.ipynb"] = answered(blank, WRONG, "Mine.")
    grade(work := download(tmp_path / "A.zip", files))
    by_hand(out := tmp_path / "out", "101", "q3", 17)
    (assign := tmp_path / "a.csv").write_text("file,student\nxname_199_5002_hw1.ipynb,101")
    row = grade(work, "--assign", assign)["101"]
    assert (row["total"], "came from another sender" in row["status"]) == ("92", True)
    assert not rows_in(out)["101"].is_final
    classroom.accept(out, "101")
    assert (rows_in(out)["101"].is_final, grade(work)["101"]["total"]) == (True, "92")

    assign.write_text("file,student\nastudent_101_5001_hw1.ipynb,-")  # The other decision.
    assert (grade(work, "--assign", assign)["101"]["q1"], len(rows_in(out))) == ("0", 1)


@pytest.mark.parametrize(("hours", "in_doubt"), [(0, True), (-9, True), (20, False), (-20, False)])
def test_times_that_a_zip_cannot_tell_apart_do_not_choose_silently(
    grade, blank, tmp_path, hours, in_doubt
):
    save(answered(blank), path := tmp_path / "class/s001.ipynb")
    os.utime(path, (datetime(2026, 3, 1, 12).timestamp() + 3600 * hours + 1,) * 2)
    grade(path.parent)
    row = grade(download(tmp_path / "A.zip", {"s001.ipynb": answered(blank, WRONG)}))["s001"]
    assert (row["q1"], "may be the later" in row["status"]) == (
        "0" if hours < 0 else "40",
        in_doubt,
    )


@classroom.needs_bubblewrap
def test_a_folder_remembers_its_source(grade, blank, tmp_path):
    work = download(tmp_path / "A.zip", {"s001.ipynb": answered(blank)})
    before = grade(work, source=changed_source(tmp_path / "mine", most=7))
    assert main(["homework", "grade", "hw1", str(work), "--out", str(tmp_path / "out")]) == 0
    assert (classroom.read_grades(tmp_path / "out"), before["s001"]["max"]) == (before, "82")
