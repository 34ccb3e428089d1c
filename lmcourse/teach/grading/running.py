"""Having a notebook judged, and putting the results into its cells."""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Event
from typing import Any, NamedTuple

import psutil
from nbformat.v4 import new_output
from nbgrader import utils

from lmcourse.course.homework.checks import VERDICT
from lmcourse.errors import CourseError
from lmcourse.teach.grading.apart.process import KILLED, WAITED, MachineError, kill
from lmcourse.teach.grading.apart.steps import Kind, Step, Task
from lmcourse.teach.grading.assignment import Cell, Notebook, grade_id, is_test, ours
from lmcourse.teach.grading.sandbox import SETTINGS, Sandbox
from lmcourse.teach.grading.statements import as_python

STOPPED = "Stopped"  # The name of the errors that are recorded here.
# What a line raises if it needs the student's own computer or editor.
_ELSEWHERE = ("ModuleNotFoundError", "FileNotFoundError", "EOFError", "OSError")


class Limits(NamedTuple):
    """Processor seconds for a cell, unless its metadata allows more, and memory for a process."""

    seconds: float = 30
    gigabytes: float = 4


class Remarks(NamedTuple):
    """What a person should look at, what they must decide, and whether a new run may settle it."""

    flags: list[str]
    holds: list[str]
    stalled: bool


def run_notebook(
    notebook: Notebook, caps: Limits, stop: Event, *, sandbox: Sandbox, is_last_try: bool = True
) -> Remarks:
    """Give each code cell its outputs, and each test its "points", "mistakes" and "score".

    Unless this is the last try, a stall that the machine may have caused is a `MachineError`.
    """
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    steps, memory = [_step(cell, caps) for cell in cells], int(caps.gigabytes * 2**30)
    steps = _judged(Task(steps, sandbox, caps.seconds, memory, is_last_try), stop)
    for cell, step in zip(cells, steps, strict=True):
        stopped = [("error", f"{STOPPED}: The cell {step.trouble}.")] if step.trouble else []
        cell.outputs = [_output(*output) for output in (*stopped, *step.outputs)]
        if step.kind is Kind.TEST:
            mistakes = [
                *filter(None, step.mistakes),
                *(f"The cell {step.trouble}." for _ in stopped),
            ]
            ours(cell).update(
                points=step.points, mistakes=mistakes, score=step.score, error=step.error
            )
    lost = any(step.points < step.most for step in steps)
    stalls = [f"{s.name} {s.trouble}" for s in steps if lost and s.trouble in (WAITED, KILLED)]
    flags = [f"{step.name} {step.trouble}" for step in steps if step.trouble] + [
        f"{step.name} raised {error}, so it may need the student's own computer"
        for step in steps
        for error in _ELSEWHERE
        if lost and error in str(step.outputs)
    ]
    holds = [f"{step.name} {step.hold}" for step in steps if step.hold]
    return Remarks(flags, list(dict.fromkeys([*stalls, *holds])), bool(stalls))


def _step(cell: Cell, caps: Limits) -> Step:
    code, seconds = as_python(cell.source), max(caps.seconds, ours(cell).get("seconds", 0))
    if ours(cell).get("added"):
        return Step(Kind.ADDED, "an added cell", code, seconds)
    if is_test(cell):
        return Step(Kind.TEST, grade_id(cell), code, seconds, float(cell.metadata.nbgrader.points))
    if utils.is_solution(cell):
        return Step(Kind.ANSWER, grade_id(cell), code, seconds, outline=ours(cell)["outline"])
    return Step(Kind.GIVEN, grade_id(cell) or "a given cell", code, seconds)


def _judged(task: Task, stop: Event) -> list[Step]:
    command = [sys.executable, "-c", "from lmcourse.teach.grading.apart.judge import main; main()"]
    options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    options["env"] = os.environ | SETTINGS | {"MPLBACKEND": "agg"}
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, TemporaryFile() as sent:
        os.chmod(folder, 0o711)  # A worker may run as another user.
        pickle.dump(task, sent)
        sent.seek(0)
        with psutil.Popen(command, cwd=folder, stdin=sent, **options) as judge:
            try:
                while not stop.is_set():
                    with suppress(subprocess.TimeoutExpired):
                        results, said = judge.communicate(timeout=0.2)
                        break
                else:
                    raise InterruptedError
            finally:
                kill(judge)
    if judge.returncode == -getattr(signal, "SIGXCPU", 99):
        raise CourseError("what an answer returned kept its test running for ever")
    if judge.returncode:
        last = (said.decode(errors="replace").strip().splitlines() or ["it was killed"])[-1]
        raise MachineError(f"the tests could not be run: {last}")
    if isinstance(found := pickle.loads(results), Exception):
        raise found
    return list(found)


def _output(kind: str, text: str) -> Any:
    text = text.encode(errors="replace").decode()
    if kind == "error":
        name, _, words = text.partition(": ")
        return new_output("error", ename=name, evalue=words, traceback=[text])
    kept = kind if kind in ("image/png", "text/markdown", "text/latex") else "text/plain"
    marks = {VERDICT: True} if kind == "verdict" else {}
    return new_output("display_data", {kept: text}, metadata=marks)
