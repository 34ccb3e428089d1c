"""From a grading folder of format 1 or 2, whose marks are in nbgrader's database.

Format 2 also has a table that ties each mark to its answer. Format 1 kept no submissions, only each
student's notebook as it was run. That holds the answers, so it becomes their first attempt.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from lmcourse.errors import CourseError
from lmcourse.teach.grading.assignment import Assignment, grade_id
from lmcourse.teach.grading.attempts import Attempts
from lmcourse.teach.grading.hand import DOUBTED, Entry
from lmcourse.teach.grading.layouts import ROW, Sender
from lmcourse.teach.grading.pieces import parse
from lmcourse.teach.grading.recovery import recover
from lmcourse.teach.grading.runs import Runs
from lmcourse.teach.grading.sections import answers, sections
from lmcourse.teach.grading.sheets import plain, read_sheet
from lmcourse.teach.grading.stored import read_json
from lmcourse.teach.grading.submissions import File

_FOLDER = "before the upgrade"
_QUERY = """SELECT student_id, base_cell.name, {} FROM {} AS row
    JOIN base_cell ON base_cell.id = row.cell_id
    JOIN submitted_notebook ON submitted_notebook.id = row.notebook_id
    JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id"""


def migrate(old: int, assignment: Assignment, runs: Runs, attempts: Attempts) -> list[Entry]:
    """Every hand mark and comment. It only adds to the folder, and so can be done again."""
    grades, comments, tied = _database(runs.root / "gradebook.db")
    records = {path.stem: read_json(path) for path in sorted(runs.root.glob("records/*.json"))}
    if old == 1:
        _keep_attempts(list(records.values()), assignment, runs, attempts)
    cells = {q: list(map(grade_id, part)) for q, part in sections(assignment.master).items()}
    entries: list[Entry] = []
    for key in sorted({*grades, *tied}):
        record = records.get(key, {})
        marks = (
            json.loads(tied[key])
            if key in tied
            else [
                {"question": q, "answer": record.get("answers", {}).get(q, ""), "shown": True}
                | {
                    "attempt": record.get("attempt", ""),
                    "comments": dict.fromkeys(cells.get(q, [q])),
                }
                for q in grades[key]
            ]
        )
        for mark in marks:
            if mark["shown"]:  # Then nbgrader's own tables have the last word.
                points, mark["extra"], automatic = grades[key].get(mark["question"], [None] * 3)
                if points != mark.get("points"):
                    is_flagged = record.get("outdated", {}).get(mark["question"], DOUBTED) == points
                    mark |= {"points": points, "automatic": DOUBTED if is_flagged else automatic}
                mark["comments"] = {
                    c: comments.get((key, c), w) for c, w in mark["comments"].items()
                }
            entries += _entries(record.get("student", key), mark)
    return entries


def _entries(student: str, mark: dict[str, Any]) -> Iterator[Entry]:
    mark["comment"] = "\n".join(filter(None, mark["comments"].values())) or None
    what = student, mark["attempt"], mark["question"], mark["answer"]
    for field in (field for field in ("points", "extra", "comment") if mark.get(field) is not None):
        yield Entry(*what, field, mark[field], mark.get("automatic"), mark.get("most"))


def _database(path: Path) -> tuple[dict[str, Any], dict[Any, str], dict[str, str]]:
    """By student, nbgrader's marks, its comments, and format 2's own table."""
    grades: dict[str, Any] = defaultdict(dict)
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True)) as db:
            scores = _QUERY.format("manual_score, extra_credit, auto_score", "grade")
            for key, question, *points in db.execute(scores):
                grades[key][question] = points
            said = db.execute(_QUERY.format("manual_comment", "comment"))
            comments = {(key, cell): words for key, cell, words in said}
            ours = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'lmcourse_hand'").fetchone()
            return grades, comments, dict(db.execute("SELECT * FROM lmcourse_hand") if ours else ())
    except sqlite3.Error as error:
        raise CourseError(
            f"{path} is missing or damaged ({error}). It holds the marks given by hand, so restore "
            "a copy. Nothing was changed."
        ) from error


def _keep_attempts(records: list[Any], assignment: Assignment, runs: Runs, kept: Attempts) -> None:
    """And note in each of format 1's records the attempt and the answers that it stands for."""
    late = _late(runs.root.parent / "grades.csv")
    for record in records:
        id, (graded, ran) = record["student"], runs.paths(record["student"])
        if ran.exists():
            try:
                record["answers"] = answers(recover(assignment, parse(ran.read_bytes())).notebook)
            except CourseError as error:
                raise CourseError(f"{ran} {error}. Check --source, or restore a copy.") from error
            sender, when = Sender(ROW, id, record["name"], late=id in late), graded.stat().st_mtime
            file = File((_FOLDER, f"{id}.ipynb"), 0, (when,), ran.read_bytes, sender=sender)
            record["attempt"] = kept.add([file])[0].digest
    ungraded = runs.root / "ungraded.json"
    for id, (name, problem) in (
        read_json(ungraded)["students"] if ungraded.exists() else {}
    ).items():
        parts, sender = (_FOLDER, f"{id}.unread.ipynb"), Sender(ROW, id, name)
        kept.add([File(parts, 0, (0,), partial(_refuse, problem), sender=sender)])


def _refuse(problem: str) -> bytes:
    raise CourseError(problem.removeprefix("not graded: "))


def _late(table: Path) -> set[str]:
    """Format 1 had lateness only in the table."""
    sheet = read_sheet(table, ["student"], ["status"]) if table.exists() else None
    if not sheet or (status := sheet.column(["status"])) is None:
        return set()
    return {plain(row[0]) for row in sheet.rows.values() if "late" in row[status].split("; ")}
