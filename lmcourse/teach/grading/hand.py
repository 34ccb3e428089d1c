"""All that the markers have typed or decided, as a list to which entries are only ever added.

Each entry names the attempt and the answer that it was made for. So nothing needs to move when the
work turns out to be another student's, or a new attempt arrives: which entries count is worked out.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from lmcourse.errors import CourseError
from lmcourse.teach.grading.stored import read_json, write_json

DECISIONS = ("accepted", "reopened", "waived")  # Of a flag, of that again, and of lateness.
DOUBTED = -1.0  # As `automatic`, where it is not certain what a mark was given for.


class Entry(NamedTuple):
    """`field` is "points", "comment" or "extra" for a question, or else one of `DECISIONS`.

    `attempt` and `answer` are digests. `automatic` and `most` are the points as they then stood.
    """

    student: str
    attempt: str
    question: str
    answer: str
    field: str
    value: Any
    automatic: float | None = None
    most: float | None = None


def read_entries(path: Path) -> list[Entry]:
    """The oldest first."""
    cure = "It holds the marks given by hand, so restore a copy. Nothing was changed."
    try:
        return [Entry(**fields) for fields in read_json(path, cure)["entries"]]
    except (KeyError, TypeError) as error:
        raise CourseError(f"{path} is damaged. {cure}") from error


def write_entries(path: Path, entries: list[Entry]) -> None:
    """Whole, or not at all."""
    write_json(path, {"entries": [entry._asdict() for entry in entries]})


def entries_of(
    student: str, entries: list[Entry], owners: Mapping[str, Collection[str]]
) -> list[Entry]:
    """Those for this student's work, the weightiest last. `owners` has the students by attempt."""
    shared, own = [], []
    for entry in entries:
        now = owners.get(entry.attempt) or [entry.student]
        heirs = [entry.student] if entry.student in now else now
        if student in heirs and len(heirs) > 1:  # They sent the very same file.
            shared.append(entry._replace(automatic=DOUBTED))
        elif student in heirs:
            own.append(entry)
    return shared + own
