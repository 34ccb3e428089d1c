"""What grading writes for people: the tables, and a page of feedback for each student."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from lmcourse.files import write_atomically
from lmcourse.teach.grading import pages
from lmcourse.teach.grading.assignment import Assignment, Notebook, grade_id
from lmcourse.teach.grading.choosing import Job
from lmcourse.teach.grading.roster import Student
from lmcourse.teach.grading.sections import sections
from lmcourse.teach.grading.sheets import as_text, number, write_sheet
from lmcourse.teach.grading.submissions import UNLISTED


@dataclass
class Row:
    """A student's result. With no `marks`, nothing was graded, which is not the same as 0."""

    student: Student
    status: str
    marks: Mapping[str, float | None] = field(default_factory=dict)

    @property
    def total(self) -> float | None:
        """The marks given so far."""
        return sum(filter(None, self.marks.values())) if self.marks else None


def write_grades(path: Path, assignment: Assignment, rows: Iterable[Row]) -> None:
    """One line a student. A `name` column comes last, if any name is known."""
    rows, points = list(rows), assignment.points
    named = any(row.student.name for row in rows)
    lines = [["student", "total", "max", "status", *map(as_text, points)]]
    if named:
        lines[0].append("name")
    for row in rows:
        totals = number(row.total), number(sum(points.values()))
        marks = (number(row.marks.get(question)) for question in points)
        name = [as_text(row.student.name)] if named else []
        lines.append([as_text(row.student.id), *totals, as_text(row.status), *marks, *name])
    write_sheet(path, lines)


def write_attempts(path: Path, jobs: Iterable[Job]) -> None:
    """One line for each different thing that a student handed in."""
    lines = [["student", "file", "time", "late", "counts", "stored as"]]
    for job in jobs:
        for attempt in sorted(job.attempts, key=lambda attempt: attempt.file.order):
            file = attempt.file
            when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(max(file.order[0], 0)))
            late = "yes" if attempt.late else ""
            counts = "yes" if attempt is job.chosen else ""
            facts = when, late, counts, file.digest
            lines.append([as_text(job.student.id), as_text(file.path), *facts])
    write_sheet(path, lines)


def write_unmatched(path: Path, jobs: Iterable[Job]) -> None:
    """The files whose sender is in doubt, as a form for `--assign`. With none, there is no file."""
    lines = [
        [as_text(name), "", as_text(job.student.id), as_text(", ".join(reasons))]
        for job in jobs
        if (reasons := [*job.unsure, UNLISTED] if UNLISTED in job.notes else job.unsure)
        for name in sorted({file.path for attempt in job.attempts for file in attempt.files})
    ]
    if lines:
        write_sheet(path, [["file", "student", "graded as", "why"], *lines])
    else:
        path.unlink(missing_ok=True)


def write_feedback(
    path: Path,
    assignment: Assignment,
    row: Row,
    notebook: Notebook | None,
    comments: Mapping[str, str],
) -> None:
    """The student's own work, with verdicts, marks and comments.

    No test cell, traceback or printed output is copied, since any could show a hidden test.
    """
    most = number(sum(assignment.points.values()))
    total = "Not graded" if row.total is None else f"{number(row.total)} of {most} points"
    if None in row.marks.values():
        total += " so far"
    status = f" Status: {escape(row.status)}." if row.status else ""
    body = [f"<p><strong>{total}.</strong>{status}</p>"]
    for name, cells in sections(notebook).items() if notebook else ():
        earned = "not marked yet, out" if row.marks[name] is None else number(row.marks[name])
        body.append(f"<h2>{escape(name)}: {earned} of {number(assignment.points[name])}</h2>")
        body += filter(None, map(pages.work_in, cells))
        remarks = filter(None, (comments.get(grade_id(cell)) for cell in cells))
        body += [pages.comment(remark) for remark in remarks]
    page = pages.page(f"{assignment.name}: feedback for {row.student.id}", "\n".join(body))
    write_atomically(path, page.encode(errors="replace"))
