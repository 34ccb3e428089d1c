"""Each student's last run: the notebook with its outputs, and a record of its results."""

import hashlib
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

import nbformat

from lmcourse.errors import CourseError
from lmcourse.files import make_folder, write_atomically
from lmcourse.teach.grading.assignment import Notebook, grade_id, is_question, is_test, ours
from lmcourse.teach.grading.sections import answers
from lmcourse.teach.grading.stored import read_json, write_json

_CURE = "Run `homework grade` again, which makes it anew."


@dataclass
class Record:
    """`digest` stands for all that decided the run. The tables are by question."""

    student: str
    name: str
    digest: str
    blank: bool
    flags: list[str]
    holds: list[str] = field(default_factory=list)
    stalled: bool = False
    attempt: str = ""
    answers: dict[str, str] = field(default_factory=dict)  # As digests.
    points: dict[str, float | None] = field(default_factory=dict)
    mistakes: dict[str, list[str]] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)  # In the contests.


def file_name(student: str) -> str:
    """An id as a name that is safe on any system, and still its own."""
    safe = re.sub(r"[^A-Za-z0-9@_.-]|^\.|\.$", "_", student)[:80]
    digest = hashlib.sha256(student.encode(errors="replace")).hexdigest()[:8]
    return safe if safe == student else f"{safe}-{digest}"


class Runs:
    """Those of the assignment `name`. All of this can be made again from the attempts."""

    def __init__(self, root: Path, name: str) -> None:
        self.root, self.name = root, name

    def paths(self, student: str) -> tuple[Path, Path]:
        """Of the record and the notebook."""
        key, name = file_name(student), self.name
        return (
            self.root / f"records/{key}.json",
            self.root / f"autograded/{key}/{name}/{name}.ipynb",
        )

    def store(self, record: Record, notebook: Notebook) -> None:
        """Fill in the record from the notebook, and replace the student's earlier run."""
        record.answers = answers(notebook)
        for cell in filter(is_question, notebook.cells):
            question, found = grade_id(cell), ours(cell)
            record.points[question] = found.get("points", 0 if is_test(cell) else None)
            record.mistakes[question] = found.get("mistakes", [])
            record.scores |= {} if found.get("score") is None else {question: found["score"]}
        for path in (paths := self.paths(record.student)):
            make_folder(path.parent)
        paths[0].unlink(missing_ok=True)
        write_atomically(paths[1], nbformat.v4.writes(notebook).encode(errors="replace"))
        write_json(paths[0], asdict(record))  # Last: it means "done".

    def load(self, student: str, digest: str) -> tuple[Record, Notebook] | None:
        """The run with this digest, if it was made. A damaged file is a `CourseError`."""
        record, notebook = self.paths(student)
        if not record.exists() or (fields := read_json(record, _CURE)).get("digest") != digest:
            return None
        try:
            ran = nbformat.v4.reads(notebook.read_text("utf-8"))
            return Record(**{k: v for k, v in fields.items() if k in Record.__annotations__}), ran
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise CourseError(f"{notebook} is damaged. {_CURE}") from error
