"""What a marker can do. Each change is refused unless things still stand as their page showed."""

import re

from lmcourse.errors import CourseError
from lmcourse.teach.grading.folder import Folder
from lmcourse.teach.grading.hand import Entry
from lmcourse.teach.grading.sheets import number


class ClashError(CourseError):
    """Somebody else has changed the field. `now` is what it holds."""

    def __init__(self, box: str, now: str) -> None:
        done = f"made the {box} “{now}”" if now else f"emptied the {box}"
        super().__init__(f"Somebody else has {done}. Reload to keep theirs, or Save to replace it.")
        self.now = now


def give(
    folder: Folder, student: str, question: str, *, answer: str, field: str, seen: str, typed: str
) -> str:
    """Store a question's "points" or its "comment", and return it as the page should show it."""
    with folder.marking(student) as (row, entries):
        assert row.record and row.job.chosen  # noqa: PT018
        if row.record.answers.get(question) != answer:
            raise CourseError("This answer has changed. Load the page again.")
        mark, most = row.marks[question], folder.assignment.points[question]
        value: float | str | None = typed
        now, new = mark.comment, typed
        if field == "points":
            value = _points(typed, most)
            now, new = number(mark.by_hand), number(value)
        if now not in (seen, new):
            raise ClashError("mark" if field == "points" else field, now)
        then = row.record.points.get(question), most
        entries.append(Entry(student, row.job.chosen.digest, question, answer, field, value, *then))
    return new


def _points(typed: str, most: float) -> float | None:
    if not (typed := typed.strip()):
        return None
    if not re.fullmatch(r"[0-9]+|[0-9]*[.,][0-9]{1,2}", typed):
        raise CourseError("A mark is a number with at most two decimals, such as 7, 7.5 or 7,5.")
    if (points := float(typed.replace(",", "."))) > most:
        raise CourseError(f"A mark is a number from 0 to {number(most)}.")
    return points


def decide(folder: Folder, student: str, *, basis: str, field: str, value: str) -> None:
    """Store that the flag `value` is "accepted" or "reopened", or whether lateness is "waived"."""
    with folder.marking(student) as (row, entries):
        assert row.job.chosen
        if basis != row.basis:
            raise CourseError("This student's work has changed. Load the page again.")
        decision = bool(value) if field == "waived" else value
        entries.append(Entry(student, row.job.chosen.digest, "", basis, field, decision))
