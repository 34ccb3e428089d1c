"""Trying an assignment as its author would: the model answers, a blank, and the variants."""

import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import deepcopy
from itertools import product
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from nbgrader import utils

from lmcourse.errors import CourseError
from lmcourse.models.threads import usable_cores
from lmcourse.teach.grading.apart.process import MachineError
from lmcourse.teach.grading.assignment import (
    Assignment,
    Cell,
    Notebook,
    grade_id,
    is_test,
    ours,
    source_folder,
)
from lmcourse.teach.grading.pages import verdicts
from lmcourse.teach.grading.running import Limits, run_notebook
from lmcourse.teach.grading.sandbox import Sandbox
from lmcourse.teach.grading.sections import sections
from lmcourse.teach.grading.statements import names_in, outline


class Trial(NamedTuple):
    """An answer to a question, and what is wrong with how it was marked, if anything is."""

    question: str
    answer: str
    fault: str


def read_variants(name: str, source: Path | None) -> dict[str, Any]:
    """From variants/hwN.toml, beside the source folder, if there is one."""
    path = source_folder(source).resolve().parent / "variants" / f"{name}.toml"
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except (OSError, ValueError) as error:
        raise CourseError(f"{path} cannot be read: {error}") from error


def model_faults(assignments: list[Assignment], limits: Limits) -> list[str]:
    """A line for each cell that fails with the model answers in place."""
    return [
        f"{assignment.name} {trial.question}: {trial.answer} {trial.fault}"
        for assignment, notebook in zip(assignments, run_models(assignments, limits), strict=True)
        for trial in _trials(notebook)
        if trial.fault
    ]


def run_models(assignments: list[Assignment], limits: Limits) -> list[Notebook]:
    """Each source, graded as a student's notebook would be."""
    return _run_all([_prepared(assignment.source) for assignment in assignments], limits)


def check(assignment: Assignment, variants: dict[str, Any], limits: Limits) -> list[Trial]:
    """Run the model answers and, at each test, a blank answer and the variants."""
    tests = {grade_id(cell) for cell in assignment.master.cells if is_test(cell)}
    trials = [Trial(q, "the variants", "are for no test cell") for q in variants if q not in tests]
    trials += [Trial(assignment.name, "the source", why) for why in assignment.blind_spots]
    stubs = {grade_id(cell): cell.source for cell in assignment.master.cells}
    notebook = _prepared(assignment.source)
    questions, notebook.cells = sections(notebook), []
    for question, cells in questions.items():
        notebook.cells += cells
        answers = [cell for cell in cells if cell.cell_type == "code" and utils.is_solution(cell)]
        for test, model in product(filter(is_test, cells), answers[-1:]):
            others = _others(model.source, stubs[grade_id(model)], variants.get(question, {}))
            # Nothing of the model answer may be left to pass in a variant's place.
            forget = f"for _ in {sorted(names_in(model.source))}: globals().pop(_, None)"
            for label, text, hint in others:
                if text is None:
                    trials.append(Trial(question, label, "needs an `old` that the model has once"))
                    continue
                for cell, code in [(model, forget), (model, text), (test, test.source)]:
                    notebook.cells.append(copy := deepcopy(cell))
                    copy.source, ours(copy)["variant"] = code, (label, hint)
            notebook.cells.append(deepcopy(model))
    return [*_trials(*_run_all([notebook], limits)), *trials]


def _prepared(source: Notebook) -> Notebook:
    notebook = deepcopy(source)
    for question, cells in sections(notebook).items():
        for cell in (cell for cell in cells if cell.cell_type == "code"):
            ours(cell).update(question=question, outline=outline(cell.source))
    return notebook


def _run_all(notebooks: list[Notebook], limits: Limits) -> list[Notebook]:
    """This is the instructor's own code, so it may run where nothing can be contained."""
    stop, sandbox = Event(), Sandbox()
    with suppress(CourseError):
        sandbox = Sandbox.find()
    with ThreadPoolExecutor(usable_cores()) as pool:
        try:
            list(pool.map(lambda n: run_notebook(n, limits, stop, sandbox=sandbox), notebooks))
        except MachineError as error:
            raise CourseError(f"This machine failed: {error}.") from error
        finally:
            stop.set()
    return notebooks


def _trials(notebook: Notebook) -> Iterator[Trial]:
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        label, hint = ours(cell).get("variant", ("the model answer", None))
        if is_test(cell):
            yield Trial(grade_id(cell), label, _fault(cell, hint))
        elif "variant" not in ours(cell) and (errors := _errors(cell)):
            yield Trial(
                ours(cell)["question"], grade_id(cell) or "a given cell", f"raised {errors}"
            )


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


def _fault(test: Cell, hint: str | None) -> str:
    """With a `hint` it must lose points, and without one it must earn them all."""
    earned, worth = ours(test)["points"], float(test.metadata.nbgrader.points)
    told = " ".join(verdicts(test))
    if hint is None:
        why = " ".join([told, _errors(test), ours(test)["error"]])
        return f"earns {earned:g} of {worth:g}. {why}".strip() if earned < worth else ""
    if worth and earned >= (worth if hint else 1e-9):
        return f"earns {earned:g} of {worth:g}"
    return "" if hint in told else f"does not get its hint. It is told: {told}"
