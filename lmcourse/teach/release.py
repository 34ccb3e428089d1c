"""Writing the students' copies."""

from collections.abc import Sequence
from pathlib import Path

import nbformat

from lmcourse.course.copies import is_blank
from lmcourse.errors import CourseError
from lmcourse.files import make_folder, write_atomically
from lmcourse.teach.grading.assignment import Assignment, names
from lmcourse.teach.grading.authoring import model_faults
from lmcourse.teach.grading.running import Limits


def release(out: Path, source: Path | None, *, only: Sequence[str], limits: Limits) -> list[Path]:
    """Write `out`/hwN.ipynb for every assignment, or `only` some. If any is faulty, none is."""
    assignments = [Assignment.read(name, source) for name in only or names(source)]
    copies = {out / f"{assignment.name}.ipynb": assignment.released for assignment in assignments}
    for path in copies:
        if path.exists() and not is_blank(path):
            raise CourseError(
                f"{path} holds work that a new copy would replace. Move it away first."
            )
    if faults := model_faults(assignments, limits):
        raise CourseError(f"Nothing was released. {' '.join(faults[0].split())}")
    make_folder(out)
    for path, notebook in copies.items():
        write_atomically(path, f"{nbformat.writes(notebook)}\n".encode())
    return list(copies)
