"""The homework on the site, which is made from the instructor's sources, and its pages."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any

from lmcourse.course import cells
from lmcourse.course.edition import Edition
from lmcourse.course.syllabus import Course, did_you_mean
from lmcourse.errors import CourseError
from lmcourse.teach.grading.assignment import Assignment, grade_id, is_test, source_folder


def read_assignments(course: Course) -> list[Assignment]:
    """Never the copies in notebooks/homework, in which somebody may have worked."""
    found = _sources(course)
    for name in course.homework:
        if name not in found:
            hint = did_you_mean(name, found) or " Build the site in a clone that has it."
            raise CourseError(
                f"In {course.file}: homework.{name} has no instructor/source/{name}/{name}.ipynb."
                + hint
            )
    return [Assignment.read(name, found[name]) for name in course.homework]


def left_out(course: Course) -> Iterator[str]:
    """A line that names the sources that the course does not list, if there are any."""
    if names := sorted(_sources(course).keys() - course.homework.keys()):
        yield (
            f"Homework that is not in {course.file.name}, and so not on the site: "
            f"{', '.join(names)}. To publish one, add a line like [homework.{names[0]}]."
        )


def _sources(course: Course) -> dict[str, Path]:
    """The source folder of each assignment. One beside the course file comes first."""
    folders = (source_folder(None), course.file.parent / "instructor/source")
    paths = (path for folder in folders for path in folder.glob("*/*.ipynb"))
    return {path.stem: path.parents[1] for path in paths if path.stem == path.parent.name}


def facts_of(assignment: Assignment, edition: Edition) -> dict[str, Any]:
    """What an assignment's page says."""
    name, given = assignment.name, assignment.released.cells
    tested = {grade_id(cell) for cell in given if is_test(cell)}
    prose = "\n".join(cell.source for cell in given if cell.cell_type == "markdown")
    due = edition.course.homework[name].due
    return {
        "name": name,
        "title": edition.homework_titles[name],
        "opening": edition.unlinked(cells.opening(edition.blanks[name])[1], ".."),
        "lessons": edition.lessons_of[name],
        "due": due and f'<time datetime="{due.isoformat()}">{_in_words(due)}</time>',
        "questions": re.findall(r"^## (Question.*|.*\d points?\))", prose, re.MULTILINE),
        "time": (found := re.search(r"should take [\w ]+ hours", prose)) and found[0],
        "points": sum(assignment.points.values()),
        "coded": sum(points for id_, points in assignment.points.items() if id_ in tested),
    }


def _in_words(due: date) -> str:
    time = f", at {due:%H:%M %Z}".rstrip() if isinstance(due, datetime) else ""
    return f"{due:%A} {due.day} {due:%B %Y}{time}"
