"""An instructor's source notebook, checked, and the two notebooks that nbgrader makes of it."""

import hashlib
import json
import logging
import re
from copy import deepcopy
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, TypeAlias

import nbformat
from nbgrader import preprocessors, utils
from nbgrader.nbgraderformat import SchemaTooNewError, SchemaTooOldError, ValidationError, reads

from lmcourse.course.copies import fingerprint
from lmcourse.course.lessons import checkout
from lmcourse.errors import CourseError
from lmcourse.teach.refresh import KERNEL

Notebook: TypeAlias = Any  # Both are nbformat's nodes.
Cell: TypeAlias = Any
QUIET = logging.Logger("nbgrader", logging.CRITICAL)
_INVALID = (ValidationError, SchemaTooNewError, SchemaTooOldError)
_REGIONS = ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")
_MARKERS = [f"{edge} {region}" for region in _REGIONS for edge in ("BEGIN", "END")]


@dataclass(frozen=True)
class Assignment:
    """`source` has everything, `master` has no solutions, and `released` no hidden tests either."""

    name: str
    source: Notebook
    master: Notebook
    released: Notebook

    @classmethod
    def read(cls, name: str, folder: Path | None = None) -> "Assignment":
        """Read `folder`/name/name.ipynb, refusing anything that could let a solution out."""
        if name not in (known := names(folder)):
            raise CourseError(f"There is no assignment {name!r}. Choose from {', '.join(known)}.")
        path = source_folder(folder) / name / f"{name}.ipynb"
        try:
            source = reads(path.read_text("utf-8-sig"), as_version=4)
            for number, cell in enumerate(source.cells, start=1):
                if fault := _fault(cell):
                    raise ValueError(f"cell {number}: {fault}")
            # Anything else in a source's metadata, such as widget state, could hold a result.
            bare = nbformat.v4.new_notebook(metadata=deepcopy(KERNEL))
            bare.cells = [_bare(cell, number) for number, cell in enumerate(source.cells)]
            master = _apply(bare, "LockCells", "ClearSolutions", "ComputeChecksums")
            released = _apply(master, "ClearHiddenTests", "ClearMarkScheme")
            for cell in released.cells:  # The blank lines that stood above a hidden part.
                cell.source = cell.source.rstrip() if cell.cell_type == "code" else cell.source
            released = _apply(released, "ComputeChecksums")
            released.metadata.lmcourse = {"released": fingerprint(json.dumps(released).encode())}
        except (OSError, ValueError, RuntimeError, *_INVALID) as error:
            raise CourseError(f"{path} cannot be used: {' '.join(str(error).split())}") from error
        assignment = cls(name, bare, master, released)
        if not assignment.points:
            raise CourseError(f"{path} has no graded cell. Mark some with nbgrader's toolbar.")
        return assignment

    @property
    def points(self) -> dict[str, float]:
        """What each question is worth, by its cell's nbgrader id."""
        graded = filter(is_question, self.master.cells)
        return {grade_id(cell): float(cell.metadata.nbgrader.points) for cell in graded}

    @property
    def blind_spots(self) -> list[str]:
        """A warning for each test that watches its own process, and so could pass anything."""
        return [
            f"has a test, {grade_id(cell)}, whose {found[0]} cannot see into an answer. "
            'See "Changing an assignment" in instructor/homework.md.'
            for cell in filter(is_test, self.master.cells)
            if (found := re.search(r"\b(shares_memory|patch|FlopCounterMode)\b", cell.source))
        ]

    @property
    def digest(self) -> str:
        """Changes whenever what is run or marked does."""
        return hashlib.sha256(nbformat.writes(self.master).encode()).hexdigest()


def grade_id(cell: Cell) -> str:
    """A cell's nbgrader id, or "" if it has none."""
    found = cell.metadata.get("nbgrader")
    return str(found.get("grade_id", "")) if isinstance(found, dict) else ""


def is_test(cell: Cell) -> bool:
    """Whether this is code that earns points by being run."""
    return bool(cell.cell_type == "code" and utils.is_grade(cell) and not utils.is_solution(cell))


def is_question(cell: Cell) -> bool:
    """Whether this cell carries points, from a test or from a person."""
    return bool(utils.is_grade(cell) or utils.is_task(cell))


def ours(cell: Cell) -> dict[str, Any]:
    """The metadata that the course keeps in a cell, to read or to change."""
    return cell.metadata.setdefault("lmcourse", {})  # type: ignore[no-any-return]


def source_folder(folder: Path | None) -> Path:
    """`folder`, or else instructor/source: here, or in the checkout that the package runs from."""
    notebooks, usual = checkout(), Path("instructor", "source")
    return folder or (notebooks.parent / usual if notebooks and not usual.is_dir() else usual)


def names(folder: Path | None) -> list[str]:
    """The assignments in a source folder."""
    found = sorted(
        p.stem for p in source_folder(folder).glob("*/*.ipynb") if p.stem == p.parent.name
    )
    if not found:
        raise CourseError(
            f"{source_folder(folder)} holds no hwN/hwN.ipynb. The sources come only with a clone: "
            "name its instructor/source with --source."
        )
    return found


def _fault(cell: Cell) -> str | None:
    """nbgrader passes a marker that it does not recognise, and the solution with it."""
    found, inside = [], None
    for line in cell.source.splitlines():
        exact = re.fullmatch(rf"\s*(?:#+|=+) ({'|'.join(_MARKERS)})(?: =+)?\s*", line)
        letters = " ".join(re.findall("[A-Z]+", line.upper()))
        alike = max(SequenceMatcher(None, letters, marker).ratio() for marker in _MARKERS)
        looks_like_one = re.match(r"\s*(?:#{2,}|={2,}) *(?:BEGIN|END|START)(?![a-z])", line)
        suspect = alike > 0.8 and (line.lstrip()[:1] in "#=" or line.isupper())
        if exact:
            edge, _, region = exact[1].partition(" ")
            if inside != (None if edge == "BEGIN" else region):
                return f"{line.strip()!r} has no partner. Markers come in BEGIN and END pairs."
            inside = region if edge == "BEGIN" else None
            found.append(region)
        elif suspect or looks_like_one or any(marker in line for marker in _MARKERS):
            return f"{line.strip()!r} is a misspelt marker. Write it like '### BEGIN SOLUTION'."
    if inside:
        return f"'BEGIN {inside}' has no END."
    if "SOLUTION" in found and not utils.is_solution(cell):
        return "it holds a solution, but is not marked as an answer cell."
    if "HIDDEN TESTS" in found and (utils.is_solution(cell) or not utils.is_grade(cell)):
        return "it holds hidden tests, but is not marked as a test cell."
    if utils.is_solution(cell) and cell.get("attachments"):
        return "an answer cell has an attachment, which the students would get."
    stated = re.findall(r"^\w+\.points\(([\d.]+)\)$", cell.source, re.MULTILINE)
    if "public_check(" in cell.source and utils.is_grade(cell):
        worth = float(cell.metadata.nbgrader.points)
        *_, last = (s for s in cell.source.splitlines() if s.strip()[:1] not in ("", "#"))
        if [float(points) for points in stated] != [worth] or ".points(" not in last:
            return f"it is worth {worth:g}, so its hidden part must end with .points({worth:g})."
    return None


def _bare(cell: Cell, number: int) -> Cell:
    kept = {key: cell.metadata[key] for key in ("nbgrader", "lmcourse") if key in cell.metadata}
    cell = nbformat.from_dict({**cell, "metadata": kept, "id": cell.get("id", f"cell-{number}")})
    if cell.cell_type == "code":
        cell.outputs, cell.execution_count = [], None
    return cell


def _apply(notebook: Notebook, *steps: str) -> Notebook:
    notebook = deepcopy(notebook)
    for step in steps:
        options = {"enforce_metadata": False} if step == "ClearMarkScheme" else {}
        notebook, _ = getattr(preprocessors, step)(log=QUIET, **options).preprocess(notebook, {})
    return notebook
