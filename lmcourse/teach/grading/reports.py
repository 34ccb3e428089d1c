"""What grading writes for people: the tables, and a page of feedback for each student."""

import time
from html import escape
from pathlib import Path

from lmcourse.files import make_folder, write_atomically
from lmcourse.teach.grading import pages, summary
from lmcourse.teach.grading.assignment import Assignment, is_test
from lmcourse.teach.grading.choosing import Job
from lmcourse.teach.grading.folder import Folder
from lmcourse.teach.grading.rows import Row, State
from lmcourse.teach.grading.runs import file_name
from lmcourse.teach.grading.sections import sections
from lmcourse.teach.grading.sheets import as_text, number, write_sheet
from lmcourse.teach.grading.submissions import UNLISTED


def report(folder: Folder) -> list[Row]:
    """Write the tables and the feedback, from the marks as they are now."""
    rows, assignment = folder.rows(), folder.assignment
    tables = {
        "grades": _grades(assignment, rows),
        "questions": summary.questions(assignment, rows),
        "ranking": summary.ranking(rows),
        "attempts": _attempts(folder.jobs),
        "unmatched": _unmatched(folder.jobs),
    }
    for name, table in tables.items():
        if table:
            write_sheet(folder.out / f"{name}.csv", [list(map(as_text, line)) for line in table])
        else:
            (folder.out / f"{name}.csv").unlink(missing_ok=True)
    make_folder(folder.out / "feedback")
    due = {page_of(folder, row): row for row in rows if row.state is not State.MISSING}
    for path in set(folder.out.glob("feedback/*.html")) - due.keys():
        if f"<title>{assignment.name}: feedback for ".encode() in path.read_bytes():
            path.unlink()  # It is ours, and the work has turned out to be another's.
    for path, row in due.items():
        write_atomically(path, _feedback(assignment, row).encode(errors="replace"))
    return rows


def page_of(folder: Folder, row: Row) -> Path:
    """Where a student's feedback is."""
    return folder.out / "feedback" / f"{file_name(row.student.id)}.html"


def _grades(assignment: Assignment, rows: list[Row]) -> list[list[str]]:
    """A `name` column comes last, if any name is known."""
    points, named = assignment.points, any(row.student.name for row in rows)
    lines = [["student", "total", "max", "status", *points, *["name"] * named]]
    for row in rows:
        totals = number(row.total), number(sum(points.values()))
        marks = (number(row.marks[name].points) if row.marks else "" for name in points)
        lines.append([row.student.id, *totals, row.status, *marks, *[row.student.name] * named])
    return lines


def _attempts(jobs: list[Job]) -> list[list[str]]:
    """One line for each different thing that a student handed in."""
    lines = [["student", "file", "time", "late", "counts", "stored as"]]
    for job in jobs:
        for attempt in sorted(job.attempts, key=lambda attempt: attempt.file.order):
            file = attempt.file
            when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(max(file.order[0], 0)))
            facts = "yes" * attempt.late, "yes" * (attempt is job.chosen), file.digest
            lines.append([job.student.id, file.path, when, *facts])
    return lines


def _unmatched(jobs: list[Job]) -> list[list[str]]:
    """The files whose sender is in doubt, as a form for `--assign`."""
    lines = [
        [name, "", job.student.id, ", ".join(reasons)]
        for job in jobs
        if (reasons := [*job.unsure, UNLISTED] if UNLISTED in job.notes else job.unsure)
        for name in sorted({file.path for attempt in job.attempts for file in attempt.files})
    ]
    return lines and [["file", "student", "graded as", "why"], *lines]


def _feedback(assignment: Assignment, row: Row) -> str:
    """Their own work, with verdicts, marks and comments. Flags may name others, and stay out."""
    most = number(sum(assignment.points.values()))
    total = f"{number(row.total)} of {most} points" if row.record else "Not graded"
    why = escape(row.job.problem or "Late" * row.is_late)
    body = [f"<p><strong>{total}{' so far' * bool(row.unmarked)}.</strong> {why and why + '.'}</p>"]
    for name, cells in sections(row.notebook).items() if row.notebook else ():
        mark = row.marks[name]
        earned = "not marked yet, out" if mark.points is None else number(mark.points)
        body.append(f"<h2>{escape(name)}: {earned} of {number(assignment.points[name])}</h2>")
        if mark.by_hand is not None and any(map(is_test, cells)):
            body.append(pages.said("A marker gave these points, in place of the checks'."))
        body += [*map(pages.work_in, cells), mark.comment and pages.comment(mark.comment)]
    title = f"{assignment.name}: feedback for {pages.name_of(row.student)}"
    return pages.page(title, "\n".join(filter(None, body)))
