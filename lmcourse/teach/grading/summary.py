"""How the class did: a table of the questions, and each contest's ranking."""

import re
from collections import Counter
from statistics import fmean, median, pstdev
from typing import Any

from lmcourse.teach.grading.assignment import Assignment, grade_id
from lmcourse.teach.grading.rows import Row
from lmcourse.teach.grading.sheets import number

_FIGURES: dict[str, Any] = {"mean": fmean, "standard deviation": pstdev}
_FIGURES |= {"lowest": min, "median": median, "highest": max}


def graded(rows: list[Row]) -> list[Row]:
    """A row for each piece of work that was run, so a group's comes once."""
    return list({row.job.student.id: row for row in rows if row.record}.values())


def questions(assignment: Assignment, rows: list[Row]) -> list[list[str]]:
    """With its headings. An answer that waits for a mark is in none of the figures."""
    rows, sources = graded(rows), {grade_id(cell): cell.source for cell in assignment.master.cells}
    table = [["question", "max", "marked", "waiting", *_FIGURES, "lesson", "mistakes"]]
    for name, most in assignment.points.items():
        marks = [points for row in rows if (points := row.marks[name].points) is not None]
        figures = [number(figure(marks)) if marks else "" for figure in _FIGURES.values()]
        made = Counter(m for row in rows if row.record for m in row.record.mistakes.get(name, ()))
        mistakes = "\n".join(f"{mistake} ({count})" for mistake, count in made.most_common(3))
        lesson = "".join(re.findall(r"public_check\(.*lesson=(\d+)", sources[name])[:1])
        counts = str(len(marks)), str(len(rows) - len(marks))
        table.append([name, number(most), *counts, *figures, lesson, mistakes])
    return table


def ranking(rows: list[Row]) -> list[list[str]]:
    """With its headings, if any contest was scored. The lowest score is first, and ties share."""
    scores = sorted(
        (question, round(score, 4), row.job.student.id, row.job.student.name)
        for row in graded(rows)
        for question, score in (row.record.scores if row.record else {}).items()
    )
    table = [["question", "rank", "student", "name", "score"]]
    for question, score, id, name in scores:
        rank = 1 + sum(other[0] == question and other[1] < score for other in scores)
        table.append([question, str(rank), id, name, f"{score:.4f}"])
    return table if scores else []
