"""From whatever a student's editor saved to the notebook that is graded.

That notebook is the instructor's, with the student's answers in their places and the student's
own added cells beside them. So a test cell that was deleted, edited or copied makes no difference.
An answer is known by its metadata or its cell id, and failing those by what it defines or follows.
"""

import re
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field

from nbgrader import utils

from lmcourse.course.copies import is_installer
from lmcourse.errors import CourseError
from lmcourse.teach.grading.additions import added_cell, additions_to, is_like
from lmcourse.teach.grading.assignment import (
    Assignment,
    Cell,
    Notebook,
    grade_id,
    is_question,
    ours,
)
from lmcourse.teach.grading.pieces import Piece
from lmcourse.teach.grading.sections import answer_in, marked, sections
from lmcourse.teach.grading.statements import names_in, outline, statements

_STUB_LINES = re.compile(r"^.*YOUR (?:CODE|ANSWER) HERE.*$", re.MULTILINE)
_UNFINISHED = "raise NotImplementedError"
_LONG = 8  # Words in a given cell by which it can be known after an edit.


@dataclass
class Recovered:
    """A notebook ready to run, what a person should look at, and the answers that were changed."""

    notebook: Notebook
    flags: list[str] = field(default_factory=list)
    attempted: set[str] = field(default_factory=set)


def _defines(text: str) -> set[str]:
    """The functions and classes in a cell, or else its variables. It need not be valid Python."""
    functions = re.findall(r"^(?:def|class) +(\w+)", text, re.MULTILINE)
    return set(functions or re.findall(r"^(\w+) *=", text, re.MULTILINE)) - {"_"}


def _same(a: str, b: str) -> bool:
    return a.split() == b.split()


def _is_blank(piece: Piece, given: Cell) -> bool:
    stub = piece.as_given and _STUB_LINES.search(piece.text) and "](data:" not in piece.text
    return bool(stub) or _same(piece.text, given.source)


def _gist(text: str) -> list[str]:
    return _STUB_LINES.sub("", text).split()


def recover(assignment: Assignment, pieces: list[Piece]) -> Recovered:
    """Raise a `CourseError` if the pieces are not of this assignment."""
    cells = assignment.released.cells
    answers = [i for i, cell in enumerate(cells) if utils.is_solution(cell)]
    wanted = {
        i: _defines(assignment.source.cells[i].source)
        for i in answers
        if cells[i].cell_type == "code"
    }
    _refuse_another_notebook(assignment, pieces, set().union(*wanted.values()))

    pieces = [piece for piece in pieces if not is_installer(piece.text)]
    places = [_place(piece, assignment) for piece in pieces]

    def tried(i: int) -> list[Piece]:
        found = (piece for piece, place in zip(pieces, places, strict=True) if place == i)
        return [p for p in found if p.text.strip() and not _is_blank(p, cells[i])]

    for i in answers:  # Where the answer cell is lost or blank, the answer may be in a loose cell.
        if all(_UNFINISHED in piece.text for piece in tried(i)):
            names = _defines(cells[i].source) or wanted.get(i, set())
            for n in _loose_answers(i, cells, pieces, places, names):
                places[n] = i

    result, anchor = Recovered(deepcopy(assignment.master)), -1
    added: dict[int, list[Cell]] = defaultdict(list)  # By the cell that they follow.
    for i in answers:
        cell = result.notebook.cells[i]
        added[i] += _fill(result, cell, tried(i), lost=i not in places)
        if cell.cell_type == "code":
            ours(cell)["outline"] = outline(assignment.source.cells[i].source)
    withdrawn = _withdrawn(pieces, cells)
    for n, (piece, place) in enumerate(zip(pieces, places, strict=True)):
        if place is None and piece.text.strip() and not piece.as_given:
            added[anchor].append(added_cell(piece.kind, piece.text, amends=n in withdrawn))
            result.flags += [
                f"{grade_id(cells[i])} is defined again below its check, where it does not count"
                for i in wanted
                if i < anchor
                and piece.kind == "code"
                and _redefines(piece, result.notebook.cells[i])
            ]
        elif place is not None:
            anchor = place
            if place not in answers:
                before, after, unused = additions_to(assignment.master.cells[place], piece)
                added[place - 1] += before
                added[place] += after
                if unused:
                    name = grade_id(cells[place]) or "a given cell"
                    result.flags.append(f"a change to {name} was not used")
    result.notebook.cells = added[-1] + [
        c for i, cell in enumerate(result.notebook.cells) for c in (cell, *added[i])
    ]
    _judge_blanks(result)
    return result


def _withdrawn(pieces: list[Piece], cells: list[Cell]) -> set[int]:
    """The answer and the prompt of each question that the source no longer has."""
    ids = {"", *map(grade_id, cells)}
    gone = {n for n, piece in enumerate(pieces) if piece.grade_id not in ids}
    return gone | {n - 1 for n in gone if n and pieces[n - 1].kind == "markdown"}


def _redefines(piece: Piece, answer: Cell) -> bool:
    functions = set(re.findall(r"(?m)^(?:def|class) +(\w+)", piece.text))
    wanted = names_in(ours(answer)["outline"])
    return bool(functions & wanted) and not _same(piece.text, answer.source)


def _judge_blanks(result: Recovered) -> None:
    """A blank written answer gets 0 unseen only if the student wrote nothing that could be it."""
    added = [cell for cell in result.notebook.cells if marked(cell, "added")]
    prose = any(cell.cell_type != "code" or not statements(cell.source) for cell in added)
    for section in sections(result.notebook).values():
        beside = [cell for cell in answer_in(section) if marked(cell, "added")]
        for cell in (cell for cell in section if marked(cell, "blank")):
            if is_question(cell) and not (prose or beside):
                ours(cell)["points"] = 0.0
            elif is_question(cell) or any(other.cell_type != "code" for other in beside):
                result.flags.append(f"{grade_id(cell)} is blank, but may be answered elsewhere")


def _refuse_another_notebook(assignment: Assignment, pieces: list[Piece], names: set[str]) -> None:
    given = {
        " ".join(c.source.split()) for c in assignment.released.cells if not utils.is_solution(c)
    }
    shared = given & {" ".join(piece.text.split()) for piece in pieces}
    defined = names & {name for piece in pieces for name in _defines(piece.text)}
    if len(shared) < len(given) / 3 and len(defined) <= len(names) / 3:
        title = re.match(r"# (.{1,60})", pieces[0].text) if pieces else None
        raise CourseError(f"is not {assignment.name}" + (f": it is {title[1]!r}" if title else ""))


def _place(piece: Piece, assignment: Assignment) -> int | None:
    """Which of the assignment's cells this is, if any."""
    cells = assignment.released.cells
    for i, cell in enumerate(cells):
        if piece.grade_id == grade_id(cell) != "" or (not piece.grade_id and piece.id == cell.id):
            # A copied test cell may have been emptied and used for something else.
            reused = utils.is_grade(cell) and not utils.is_solution(cell) and _defines(cell.source)
            if not reused or reused & _defines(piece.text):
                return i
    for i, cell in enumerate(cells):
        if utils.is_solution(cell):
            heading = _gist(cell.source) if cell.cell_type == "markdown" else []
            if heading and piece.text.split()[: len(heading)] == heading:
                return i
        elif piece.kind == cell.cell_type:
            versions = cell.source, assignment.source.cells[i].source
            if any(_same(piece.text, text) for text in versions) or (
                utils.is_grade(cell) and _defines(cell.source) & _defines(piece.text)
            ):
                return i
    for i, cell in enumerate(cells if piece.kind == "markdown" else ()):
        is_a_prompt = cell.cell_type == "markdown" and not utils.is_solution(cell)
        if is_a_prompt and len(cell.source.split()) >= _LONG and is_like(piece.text, cell.source):
            return i
    return None


def _loose_answers(
    i: int, cells: list[Cell], pieces: list[Piece], places: list[int | None], names: set[str]
) -> list[int]:
    loose = [n for n, place in enumerate(places) if place is None and pieces[n].text.strip()]
    loose = [n for n in loose if not pieces[n].as_given]
    named = [n for n in loose if names & _defines(pieces[n].text)]
    if code := [n for n in named if pieces[n].kind == "code"]:
        return code
    if named := [n for n in named if statements(pieces[n].text)]:  # In a cell of the wrong type.
        return named
    found, last = [], None  # Otherwise, the loose cells that stand where the answer should.
    for n, place in enumerate(places):
        last = last if place is None else place
        fits = (pieces[n].kind == "code") == (cells[i].cell_type == "code")
        if n in loose and last in (i - 1, i) and fits:
            found.append(n)
    if cells[i].cell_type != "code":
        return found
    return [] if i in places else found[:1]


def _fill(result: Recovered, cell: Cell, versions: list[Piece], *, lost: bool) -> list[Cell]:
    """Put the answer into its cell. Returns the versions that are left out, to be shown."""
    name, written = grade_id(cell), list(dict.fromkeys(piece.text for piece in versions))
    if cell.cell_type == "code":
        # A copy that still has its stub is a blank with a comment or two, and not the answer.
        finished = [piece for piece in versions if _UNFINISHED not in piece.text]
        done = {name for piece in finished for name in _defines(piece.text)}
        partly = [p for p in versions if finished and p not in finished and _defines(p.text) - done]
        versions = finished or versions
        if all(piece.ran for piece in versions):
            versions.sort(key=lambda piece: piece.ran)
        versions = partly + versions  # It may hold another function, which is finished.
    texts = list(dict.fromkeys(piece.text for piece in reversed(versions)))[::-1]
    if lost:
        result.flags.append(f"no answer cell was found for {name}")
    if cell.cell_type == "code" and len(texts) > 1:
        if any(_defines(earlier) & _defines(texts[-1]) for earlier in texts[:-1]):
            result.flags.append(f"{name} has {len(texts)} versions, and the last one counts")
        texts = [text for text in texts if statements(text) is not None] or texts[-1:]
    if texts:
        result.attempted.add(name)
        cell.source = "\n\n".join(texts)
    else:
        ours(cell)["blank"] = True
    return [added_cell("raw", text) for text in written if text not in texts]
