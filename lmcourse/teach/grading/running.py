"""Running a submission, so that a cell that goes wrong costs no more than it must.

A cell that runs too long is interrupted, and the kernel goes on. If the kernel dies, runs out of
memory or ignores the interrupt, a new one is started, and the earlier cells are run again.
"""

import math
import time
from contextlib import ExitStack
from threading import Event
from typing import Any, NamedTuple

from nbformat.v4 import new_output
from nbgrader import utils

from lmcourse.errors import CourseError
from lmcourse.teach.grading.assignment import Cell, Notebook, grade_id, is_test, ours
from lmcourse.teach.grading.kernel import (
    DIED,
    FEW_FILES,
    MEMORY,
    TIMEOUT,
    MachineError,
    is_short_of_files,
    start_kernel,
)
from lmcourse.teach.grading.sandbox import Sandbox
from lmcourse.teach.grading.statements import as_python, definitions, names_in

STOPPED = "Stopped"  # The name of the errors that are recorded here.
_MOST_RESTARTS = 12
# What a line raises if it needs the student's own computer or editor.
_ELSEWHERE = ("ModuleNotFoundError", "FileNotFoundError", "StdinNotImplementedError", "OSError")


class Limits(NamedTuple):
    """Seconds for a cell, unless its metadata allows more, and memory for a kernel."""

    seconds: float = 30
    gigabytes: float = 4


def run_notebook(notebook: Notebook, caps: Limits, stop: Event, *, sandbox: Sandbox) -> list[str]:
    """Run every code cell, and return what a person should look at.

    Each cell gets its outputs, and each test cell its points, as `ours(cell)["points"]`.
    """
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    with ExitStack() as stack:
        run = _Run(stack, caps, stop, sandbox, code)
        for count, cell in enumerate(code, start=1):
            run.cell(cell)
            cell.execution_count = count
    if any(ours(c)["points"] < c.metadata.nbgrader.points for c in code if is_test(c)):
        if is_short_of_files(3) and any("[Errno 24]" in str(cell.outputs) for cell in code):
            raise MachineError(FEW_FILES)  # Under so low a limit, a sound answer can fail.
        run.flags += [
            f"{_name(cell)} raised {error}, so it may need the student's own computer"
            for cell in code
            for error in _ELSEWHERE
            if any(error in str(output) for output in cell.outputs)
        ]
    return list(dict.fromkeys(run.flags))


def _name(cell: Cell) -> str:
    return grade_id(cell) or ("an added cell" if ours(cell).get("added") else "a given cell")


class _Run:
    def __init__(
        self, stack: ExitStack, caps: Limits, stop: Event, sandbox: Sandbox, code: list[Cell]
    ) -> None:
        self.stack, self.caps, self.stop, self.sandbox = stack, caps, stop, sandbox
        self.answers = [name for cell in code for name in ours(cell).get("defines", ())]
        self.flags: list[str] = []
        self.sound: list[tuple[Cell, str]] = []  # What a new kernel must run again.
        self.spare = 3 * caps.seconds  # The time that all the student's added cells share.
        self.restarts = 0
        self.restart()

    def restart(self) -> None:
        self.stack.close()
        starting = start_kernel(self.caps.gigabytes, self.stop, self.sandbox)
        self.kernel, self.littered = self.stack.enter_context(starting), False
        for cell, code in self.sound:
            self.attempt(cell, code)

    def attempt(self, cell: Cell, code: str) -> tuple[list[Any], str | None]:
        seconds = max(self.caps.seconds, ours(cell).get("seconds", 0))
        if ours(cell).get("added"):
            return self.kernel.run(code, min(seconds, max(self.spare, 1)))
        if utils.is_solution(cell):
            return self.kernel.run(code, seconds)
        if is_test(cell):
            test = {"code": as_python(code), "answers": self.answers}
            outputs, trouble, report = self.kernel.ask(seconds, trust=names_in(code), **test)
            ours(cell)["points"] = 0.0 if trouble else _points(cell, report)
            if "ename" in report:
                outputs.append(_error(report["ename"], report["evalue"]))
            elif not report and not trouble:
                self.flags.append(f"the checks of {_name(cell)} gave no report")
        else:
            (outputs, trouble), report = self.kernel.run(code, seconds), {}
            if not trouble:
                _, trouble, report = self.kernel.ask(seconds, trust=names_in(code))
        if report.get("tampered"):
            self.flags.append(f"it tampered with the checks ({' '.join(report['tampered'][:5])})")
        return outputs, trouble

    def cell(self, cell: Cell) -> None:
        began = time.monotonic()
        cell.outputs, trouble = self.attempt(cell, cell.source)
        if trouble in (MEMORY, DIED) and self.littered:  # An interrupted cell may be to blame.
            self.restart()
            cell.outputs, trouble = self.attempt(cell, cell.source)
        if ours(cell).get("added"):
            self.spare -= time.monotonic() - began
        if trouble:
            self.flags.append(f"{_name(cell)} {trouble}")
            cell.outputs.insert(0, _error(STOPPED, f"The cell {trouble}."))
        if not is_test(cell):
            self.sound.append((cell, definitions(cell.source) if trouble else cell.source))
        if trouble == TIMEOUT:
            self.littered = True
            if not is_test(cell):  # Its functions may stand below the line that was stopped.
                self.attempt(*self.sound[-1])
        elif trouble:
            self.restarts += 1
            if self.restarts > _MOST_RESTARTS:
                raise CourseError(f"its kernel had to be restarted {_MOST_RESTARTS} times")
            self.restart()


def _points(cell: Cell, report: dict[str, Any]) -> float:
    """As in nbgrader, a number on the last line is the mark. Without one, a pass earns it all."""
    most = float(cell.metadata.nbgrader.points)
    if report.get("passed") is not True:
        return 0.0
    earned = most if report["value"] is None else float(report["value"])
    return min(max(earned, 0.0), most) if math.isfinite(earned) else 0.0


def _error(name: str, words: str) -> Any:
    return new_output("error", ename=name, evalue=words, traceback=[f"{name}: {words}"])
