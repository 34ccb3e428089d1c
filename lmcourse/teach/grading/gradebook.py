"""Each student's last run, and the marks, kept as an ordinary nbgrader course."""

import hashlib
import json
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
from nbgrader import api, utils
from sqlalchemy import URL
from sqlalchemy.exc import DatabaseError, OperationalError, SAWarning

from lmcourse.course.lessons import put_own_programs_on_path
from lmcourse.errors import CourseError
from lmcourse.files import make_folder, write_atomically
from lmcourse.teach.grading.assignment import (
    Assignment,
    Notebook,
    grade_id,
    is_question,
    is_test,
    ours,
)
from lmcourse.teach.grading.hand import DOUBTED, HandMarks
from lmcourse.teach.grading.sections import answers, sections
from lmcourse.teach.grading.stored import read_json, write_json

COURSE = "nbgrader"
_CONFIG = b'c = get_config()\nc.CourseDirectory.course_id = "lmcourse"\nc.Exchange.root = "."\n'


@dataclass
class Record:
    """One student's last run, with a digest of each question's answer and its automatic points."""

    student: str
    name: str
    digest: str
    flags: list[str]
    blank: bool
    answers: dict[str, str] = field(default_factory=dict)
    outdated: dict[str, float] = field(default_factory=dict)  # In format 1: the marks it flagged.
    attempt: str = ""
    points: dict[str, float | None] = field(default_factory=dict)


class Mark(NamedTuple):
    """`points` is None until a person has marked a written answer."""

    points: float | None
    by_hand: float | None


class Standing(NamedTuple):
    """A student's marks by question, comments by answer cell, and hand marks that need a look."""

    marks: dict[str, Mark]
    comments: dict[str, str]
    outdated: dict[str, str]


def file_name(student: str) -> str:
    """An id as a name that is safe on any system, and still its own."""
    safe = re.sub(r"[^A-Za-z0-9@_.-]|^\.|\.$", "_", student)[:80]
    digest = hashlib.sha256(student.encode(errors="replace")).hexdigest()[:8]
    return safe if safe == student else f"{safe}-{digest}"


class Gradebook:
    """Opens `out` for this assignment, making it if need be."""

    def __init__(self, out: Path, assignment: Assignment) -> None:
        self.root, self.assignment = out.resolve() / COURSE, assignment
        database, about = self.root / "gradebook.db", self.root / "assignment.json"
        self._url = URL.create("sqlite", database=str(database))
        if not about.exists():
            if clash := next((p for p in (out / "grades.csv", database) if p.exists()), None):
                raise CourseError(f"{clash} is not from this command. Choose another --out.")
            make_folder(self.root)
            write_json(about, {"assignment": assignment.name})
        if (name := read_json(about).get("assignment")) != assignment.name:
            raise CourseError(f"{out} holds the grades of {name}. Choose another --out.")
        make_folder(self.root / "records")
        make_folder(self.root / "source" / assignment.name)  # nbgrader's pages list these folders.
        if not (self.root / "nbgrader_config.py").exists():
            write_atomically(self.root / "nbgrader_config.py", _CONFIG)
        self._commented = {
            question: [grade_id(c) for c in cells if utils.is_solution(c) or utils.is_task(c)]
            for question, cells in sections(assignment.master).items()
        }
        put_own_programs_on_path()  # To make a gradebook, nbgrader runs `alembic`.
        with self._open() as book:
            self._describe(book)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        # nbgrader links each new row before it adds it, which works, but makes SQLAlchemy warn.
        quiet = warnings.catch_warnings(action="ignore", category=SAWarning)
        try:
            with quiet, api.Gradebook(self._url) as book:
                yield book
                book.db.commit()
        except (OperationalError, api.InvalidEntry) as error:
            cause = getattr(error, "orig", error)
            raise CourseError(f"Cannot use the gradebook in {self.root}: {cause}.") from error
        except DatabaseError as error:
            raise CourseError(
                f"The gradebook in {self.root} is damaged. Restore a copy."
            ) from error

    def _describe(self, book: Any) -> None:
        """Tell nbgrader of the source's cells. One that has gone stays, with any marks it had."""
        name, master = self.assignment.name, self.assignment.master
        HandMarks.make_table(book.db)
        book.update_or_create_assignment(name)
        book.update_or_create_notebook(
            name, name, kernelspec=json.dumps(master.metadata.kernelspec)
        )
        for cell in filter(grade_id, master.cells):
            where, kind = (grade_id(cell), name, name), {"cell_type": cell.cell_type}
            worth = {"max_score": self.assignment.points.get(grade_id(cell)), **kind}
            if utils.is_grade(cell):
                book.update_or_create_grade_cell(*where, **worth)
            if utils.is_task(cell):
                book.update_or_create_task_cell(*where, **worth)
            if utils.is_solution(cell):
                book.update_or_create_solution_cell(*where)

    def _path(self, student: str, step: str = "autograded") -> Path:
        name = self.assignment.name
        return self.root / step / file_name(student) / name / f"{name}.ipynb"

    def record_path(self, student: str) -> Path:
        """Where a student's record is kept."""
        return self.root / "records" / f"{file_name(student)}.json"

    def records(self) -> dict[str, Record]:
        """Every finished student's, by id."""
        found = {}
        for path in sorted((self.root / "records").glob("*.json")):
            fields = {name: value for name, value in read_json(path).items() if name != "format"}
            found[fields["student"]] = Record(**fields)
        return found

    def ungraded(self) -> dict[str, list[str]]:
        """By id, the name and the problem of each student whose work could not be graded."""
        path = self.root / "ungraded.json"
        return dict(read_json(path)["students"]) if path.exists() else {}

    def store_ungraded(self, students: dict[str, list[str]]) -> None:
        """Replace what `ungraded` gives."""
        write_json(self.root / "ungraded.json", {"students": students})

    def store(self, record: Record, notebook: Notebook) -> None:
        """Keep a run and its automatic marks. It replaces an earlier run, and keeps hand marks."""
        record.answers = answers(notebook)
        for cell in filter(is_question, notebook.cells):
            record.points[grade_id(cell)] = ours(cell).get("points", 0 if is_test(cell) else None)
        path = self._path(record.student)
        for folder in (path.parent, self._path(record.student, "submitted").parent):
            make_folder(folder)  # nbgrader's pages list the students from the second.
        self.record_path(record.student).unlink(missing_ok=True)
        write_atomically(path, nbformat.writes(notebook).encode())
        write_json(self.record_path(record.student), asdict(record))  # Last: it means "done".
        self.standings([record])

    def _hand(self, book: Any, key: str, name: str = "") -> HandMarks:
        """With a row for each cell that the source has now."""
        title = self.assignment.name
        try:
            submitted = book.find_submission_notebook(title, title, key)
        except api.MissingEntry:
            book.update_or_create_student(key, last_name=name or None)
            submitted = book.add_submission(title, key).notebooks[0]
        source = submitted.notebook
        for kind, rows, cells in [
            (api.Grade, submitted.grades, source.grade_cells),
            (api.Comment, submitted.comments, source.solution_cells),
        ]:
            for id in {c.id for c in (*cells, *source.task_cells)} - {r.cell_id for r in rows}:
                book.db.add(kind(cell_id=id, notebook=submitted))
                book.db.commit()
        return HandMarks(book.db, key, submitted)

    def standings(self, records: Collection[Record]) -> dict[str, Standing]:
        """Bring the marks into line with these runs, and give them by student."""
        found = {}
        with self._open() as book:
            for record in records:
                hand = self._hand(book, file_name(record.student), record.name)
                hand.show(record.answers, self._commented, record.attempt)
                for question, grade in hand.grades.items():
                    grade.auto_score = record.points.get(question)
                hand.save()
                found[record.student] = _standing(hand)
        return found

    def adopt(self, record: Record) -> None:
        """Tie the marks that format 1 kept to the answers in `record`. Only the first call acts."""
        with self._open() as book:
            hand = self._hand(book, file_name(record.student), record.name)
            if hand.stored is None:
                gone = dict.fromkeys(hand.grades, "")  # A question that the source has lost.
                cells = {question: [question] for question in gone} | self._commented
                hand.show(gone | record.answers, cells, record.attempt)
                for mark in hand.marks:
                    if record.outdated.get(mark.question, DOUBTED) == mark.points:
                        mark.automatic = DOUBTED
                hand.save()

    def follow(self, owned: Mapping[str, Collection[str]]) -> None:
        """Move hand marks with the attempts that they were given for. `owned` is by student."""
        keys = {file_name(student): attempts for student, attempts in owned.items()}
        with self._open() as book:
            for key in [student.id for student in book.students]:
                old = self._hand(book, key)
                gone = [m for m in old.marks if m.attempt not in keys.get(key, ())]
                for attempt in {mark.attempt for mark in gone if not mark.is_empty}:
                    owners = [other for other, attempts in keys.items() if attempt in attempts]
                    moved = [m for m in gone if m.attempt == attempt and not m.is_empty]
                    if len(owners) > 1:  # They sent the very same file.
                        moved = [replace(mark, automatic=DOUBTED) for mark in moved]
                    for new in [self._hand(book, owner) for owner in owners]:
                        new.take([replace(mark, shown=False) for mark in moved])
                        new.save()
                    if owners:
                        old.marks = [mark for mark in old.marks if mark.attempt != attempt]
                        old.save()
                        book.db.commit()

    def inherit(self, student: str, copy: str, attempt: str, answers: Mapping[str, str]) -> None:
        """Pass the marks of format 1's `copy` to the attempt that it was made from.

        Where that shows more than the copy did, such as a picture, the mark stays and is flagged.
        """
        with self._open() as book:
            hand = self._hand(book, file_name(student))
            old = [m for m in hand.marks if m.attempt == copy and m.question in answers]
            hand.marks = [mark for mark in hand.marks if mark not in old]
            for mark in old:
                if mark.answer != answers[mark.question]:
                    mark.answer, mark.automatic = answers[mark.question], DOUBTED
                mark.attempt = attempt
            hand.take(old)
            hand.save()

    def give(
        self, student: str, question: str, answer: str, points: float | None, comment: str
    ) -> None:
        """Store a person's mark and comment, if `answer` is still the digest of the answer."""
        with self._open() as book:
            hand = self._hand(book, file_name(student))
            mark = hand.shown.get(question)
            if not mark or mark.answer != answer:
                raise CourseError("This answer has changed. Load the page again.")
            mark.give(points, hand.grades[question])
            *others, last = self._commented[question] or [question]
            mark.comments = dict.fromkeys(others, "") | {last: comment}
            hand.save()

    def has(self, student: str) -> bool:
        """Whether the run that a record describes is still here."""
        return self._path(student).exists()

    def notebook(self, student: str) -> Notebook:
        """As it was run."""
        return nbformat.from_dict(nbformat.v4.reads(self._path(student).read_text("utf-8")))


def _standing(hand: HandMarks) -> Standing:
    marks = {}
    for name, grade in hand.grades.items():
        points = grade.auto_score if grade.manual_score is None else grade.manual_score
        extra = grade.extra_credit or 0
        marks[name] = Mark(None if points is None else points + extra, grade.manual_score)
    comments = {name: comment.manual_comment or "" for name, comment in hand.comments.items()}
    comments |= {name: words for m in hand.shown.values() for name, words in m.comments.items()}
    outdated = {question: hand.outdated(question) for question in hand.shown}
    return Standing(marks, comments, {q: words for q, words in outdated.items() if words})
