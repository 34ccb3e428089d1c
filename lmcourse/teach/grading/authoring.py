"""Trying an assignment as its author would: the model answers, a blank, and the variants."""

import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from nbgrader import utils

from lmcourse.errors import CourseError
from lmcourse.models.threads import usable_cores
from lmcourse.teach.grading.assignment import (
    Assignment,
    Cell,
    grade_id,
    is_test,
    ours,
    source_folder,
)
from lmcourse.teach.grading.kernel import MachineError, room_for_kernels
from lmcourse.teach.grading.pages import verdicts
from lmcourse.teach.grading.running import Limits, run_notebook
from lmcourse.teach.grading.sandbox import Sandbox
from lmcourse.teach.grading.sections import sections
from lmcourse.teach.grading.statements import names_in


class Trial(NamedTuple):
    """An answer to a question, and what is wrong with how it was marked, if anything is."""

    question: str
    answer: str
    fault: str


class _Case(NamedTuple):
    """A test cell of the trial notebook. With a `hint` it must lose points, and else earn all."""

    question: str
    answer: str
    cell: Cell
    hint: str | None = None


def read_variants(name: str, source: Path | None) -> dict[str, Any]:
    """From variants/hwN.toml, beside the source folder, if there is one."""
    path = source_folder(source).resolve().parent / "variants" / f"{name}.toml"
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except (OSError, ValueError) as error:
        raise CourseError(f"{path} cannot be read: {error}") from error


def model_faults(assignments: list[Assignment], limits: Limits) -> list[str]:
    """A line for each cell that fails with the model answers in place."""
    stop, sandbox = Event(), Sandbox.find()
    with ThreadPoolExecutor(room_for_kernels(usable_cores())) as pool:
        try:
            tried = list(
                pool.map(lambda a: list(_try(a, None, limits, stop, sandbox)), assignments)
            )
        finally:
            stop.set()
    return [
        f"{assignment.name} {trial.question}: {trial.answer} {trial.fault}"
        for assignment, trials in zip(assignments, tried, strict=True)
        for trial in trials
        if trial.fault
    ]


def check(assignment: Assignment, variants: dict[str, Any], limits: Limits) -> list[Trial]:
    """Run the model answers and, at each test, a blank answer and the variants."""
    tests = {grade_id(cell) for cell in assignment.master.cells if is_test(cell)}
    strays = [Trial(q, "the variants", "are for no test cell") for q in variants if q not in tests]
    return [*_try(assignment, variants, limits, Event(), Sandbox.find()), *strays]


def _try(
    assignment: Assignment,
    variants: dict[str, Any] | None,
    limits: Limits,
    stop: Event,
    sandbox: Sandbox,
) -> Iterator[Trial]:
    notebook, cases, given = deepcopy(assignment.source), [], []
    stubs = {grade_id(cell): cell.source for cell in assignment.master.cells}
    questions, notebook.cells = sections(notebook), []
    for question, cells in questions.items():
        code = [cell for cell in cells if cell.cell_type == "code"]
        answers = list(filter(utils.is_solution, code))
        for cell in answers:
            ours(cell)["defines"] = sorted(names_in(cell.source))
        notebook.cells += code
        given += [(question, cell) for cell in code if not is_test(cell)]
        for test in filter(is_test, code):
            cases.append(_Case(question, "the model answer", test))
            if variants is None or not answers:
                continue
            model, stub = answers[-1], stubs[grade_id(answers[-1])]
            for label, text, hint in _others(model.source, stub, variants.get(question, {})):
                if text is None:
                    yield Trial(question, label, "needs an `old` that the model answer has once")
                    continue
                # Nothing of the model answer may be left to pass in a variant's place.
                forget = f"for _ in {ours(model)['defines']}: globals().pop(_, None)\n"
                cases.append(_Case(question, label, deepcopy(test), hint))
                notebook.cells += [_with(model, forget), _with(model, text), cases[-1].cell]
            notebook.cells.append(deepcopy(model))
    try:
        run_notebook(notebook, limits, stop, sandbox=sandbox)
    except MachineError as error:
        raise CourseError(f"This machine failed: {error}.") from error
    for question, cell in given:
        if errors := _errors(cell):
            yield Trial(question, grade_id(cell) or "a given cell", f"raised {errors}")
    for case in cases:
        yield Trial(case.question, case.answer, _fault(case))


def _with(cell: Cell, source: str) -> Cell:
    copy = deepcopy(cell)
    copy.source = source
    return copy


def _others(
    model: str, stub: str, variants: dict[str, Any]
) -> Iterator[tuple[str, str | None, str | None]]:
    """Each other answer's label, its code, and the hint that it should get if it is wrong."""
    yield "a blank answer", stub, ""
    if "right" in variants:
        yield "the other right answer", f"{model}\n{variants['right']}", None
    for wrong in variants.get("wrong", ()):
        old, hint = wrong.get("old", ""), wrong.get("hint", "")
        code = model.replace(old, wrong.get("new", "")) if model.count(old) == 1 else None
        yield f"the wrong answer {hint!r}", code, hint


def _errors(cell: Cell) -> str:
    errors = (output for output in cell.outputs if output.output_type == "error")
    return " ".join(f"{error.ename}: {error.evalue}".strip(": ") for error in errors)


def _fault(case: _Case) -> str:
    earned, worth = ours(case.cell)["points"], float(case.cell.metadata.nbgrader.points)
    told = " ".join(verdicts(case.cell))
    if case.hint is None:
        why = told if "hidden checks" in told or "not yet" in told else _errors(case.cell)
        return f"earns {earned:g} of {worth:g}. {why}".strip() if earned < worth else ""
    if worth and earned >= (worth if case.hint else 1e-9):
        return f"earns {earned:g} of {worth:g}"
    return "" if case.hint in told else f"does not get its hint. It is told: {told}"
