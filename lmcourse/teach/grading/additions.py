"""What a student wrote outside the answer cells, as cells of the notebook that is graded."""

import ast
from difflib import SequenceMatcher
from typing import NamedTuple

from nbformat import v4

from lmcourse.teach.grading.apart.steps import HIDDEN
from lmcourse.teach.grading.assignment import Cell
from lmcourse.teach.grading.pieces import Piece
from lmcourse.teach.grading.statements import bound_by, statements


class Additions(NamedTuple):
    """Cells to go before and after a given one. `unused` if some of them are only to be shown."""

    before: list[Cell]
    after: list[Cell]
    unused: bool = False


def added_cell(kind: str, text: str, **marks: bool) -> Cell:
    """A cell that is known as the student's own. A raw one is shown and never run."""
    make = getattr(v4, f"new_{kind if kind in ('code', 'markdown') else 'raw'}_cell")
    return make(text, metadata={"lmcourse": {"added": True, **marks}})


def is_like(text: str, given: str) -> bool:
    """Whether most of the words of `given` are in `text`, in their order, and little is missing."""
    words, theirs = given.split(), text.split()[:2000]
    if len(set(words) & set(theirs)) < 0.7 * len(set(words)):
        return False
    blocks = SequenceMatcher(None, words, theirs, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) >= 0.7 * len(words) > 0


def additions_to(given: Cell, piece: Piece) -> Additions:
    """What `piece` has that the instructor's cell has not. That cell itself is always restored."""
    if piece.as_given or piece.text.split() == given.source.split():
        return Additions([], [])
    if given.cell_type != "code" or piece.kind != "code":
        return Additions([], _cells("markdown", _new_lines(piece.text, given.source)))
    known, found = statements(given.source) or [], statements(HIDDEN.sub("", piece.text))
    if found is None:
        return Additions([], _cells("raw", _new_lines(piece.text, given.source)), unused=True)
    same, taken = set(map(ast.dump, known)), bound_by(*known)
    before: list[str] = []
    after: list[str] = []
    unused: list[str] = []
    side = before
    for statement in found:
        if ast.dump(statement) in same:
            side = after
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            before.append(ast.unparse(statement))  # The given cell then has the last word.
        else:
            (unused if bound_by(statement) & taken else side).append(ast.unparse(statement))
    notes = [line for line in _new_lines(piece.text, given.source) if line.lstrip()[:1] == "#"]
    shown = _cells("raw", unused + notes)
    return Additions(_cells("code", before), _cells("code", after) + shown, bool(unused))


def _cells(kind: str, lines: list[str]) -> list[Cell]:
    return [added_cell(kind, "\n".join(lines), amends=True)] if lines else []


def _new_lines(text: str, given: str) -> list[str]:
    """Less those that differ only as the lines of an earlier release might."""
    old = [" ".join(line.split()) for line in given.splitlines() if line.strip()]

    def is_new(line: str) -> bool:
        if line in old or not line:
            return False
        return any(map(line.startswith, old)) or not any(
            is_like(line, other) and is_like(other, line) for other in old
        )

    return [line for line in HIDDEN.sub("", text).splitlines() if is_new(" ".join(line.split()))]
