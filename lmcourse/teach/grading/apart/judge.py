"""The process that decides one submission's marks.

A first worker runs the notebook as the student has it, with no hidden test. All that they are shown
comes from that. A second runs the answers again, for the whole tests to call. A contest has a third
to itself, so that its model is trained once, and by a process that has seen nothing hidden.
"""

import math
import os
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from numbers import Real
from typing import Any, cast

from lmcourse.course.homework import place
from lmcourse.course.homework.checks import PASSED, Question
from lmcourse.errors import CourseError
from lmcourse.teach.grading.apart.process import (
    KILLED,
    WAITED,
    MachineError,
    StoppedError,
    Worker,
    kill,
)
from lmcourse.teach.grading.apart.scope import Scope, in_worker
from lmcourse.teach.grading.apart.steps import Kind, Step, Task
from lmcourse.teach.grading.statements import is_definition, names_in, split

_MOST_RESTARTS = 12
_EXPERIMENT = re.compile(r"^run_experiment\(", re.MULTILINE)  # It is only there to be seen.


class _Judge:
    """A worker that is stopped is replaced, and the statements that went well are run again."""

    def __init__(self, task: Task) -> None:
        self.task, self.restarts = task, 0
        self.begin()

    def begin(self) -> None:
        if place.process:
            kill(place.process.process)
        place.process, self.scope = None, Scope()
        self.history: list[tuple[Step, str]] = []
        self.spare = 3 * self.task.seconds  # The time that all the student's added cells share.

    @contextmanager
    def attempt(self, step: Step) -> Iterator[None]:
        """With a worker that is up to date, within the step's time."""
        while not place.process:
            place.process = Worker(self.task.sandbox, self.task.memory, self.scope.classes)
            history, self.history = self.history, []
            for earlier, code in history:
                self.run(earlier, [code], shown=False)
        worker, began = place.process, place.process.seconds()
        seconds = min(step.seconds, max(self.spare, 3)) if step.kind is Kind.ADDED else step.seconds
        worker.link.outputs = []
        try:
            with worker.within(seconds), _own_limit("CPU", sum(os.times()[:2]) + 2 * seconds + 10):
                yield
        except StoppedError as error:
            place.process, step.trouble, self.restarts = None, str(error), self.restarts + 1
            if step.trouble in (WAITED, KILLED) and not self.task.is_last_try:
                raise MachineError(f"{step.name} {step.trouble}") from error
            if self.restarts > _MOST_RESTARTS:
                raise CourseError(f"its code had to be stopped {_MOST_RESTARTS} times") from error
        if step.kind is Kind.ADDED:
            self.spare -= seconds if step.trouble else worker.seconds() - began

    def run(self, step: Step, waiting: list[str], *, shown: bool) -> None:
        """Go on after a statement fails, so that `input()` costs only its own line."""
        while waiting:
            with self.attempt(step):
                link = place.process.link
                while waiting:
                    code = waiting.pop(0)
                    try:
                        in_worker("execute")(code, is_last=shown and not waiting)
                    except MemoryError:
                        raise
                    except Exception as error:
                        link.show("error", f"{type(error).__name__}: {error}")
                    if step.kind is not Kind.TEST and not _EXPERIMENT.search(code):
                        self.history.append((step, code))
            step.outputs += link.outputs if shown else []
            waiting = list(filter(is_definition, waiting))  # They may stand below a stopped line.

    def mark(self, tests: list[Step], history: list[tuple[Step, str]]) -> None:
        """In a new worker, which is brought as far as each test in turn."""
        self.begin()
        for step in self.task.steps[: self.task.steps.index(tests[-1]) + 1]:
            self.run(step, [code for origin, code in history if origin is step], shown=False)
            if step.kind is Kind.GIVEN:
                self.scope.take_given(step.code)
            self.scope.take_answer(step.outline)
            if step in tests:
                with self.attempt(step):
                    _test(step, self.scope)
                step.points = 0.0 if step.trouble else step.points


def _test(step: Step, scope: Scope) -> None:
    """As in nbgrader, a number on the last line is the mark. Without one, a pass earns it all."""
    failure, value = None, cast(Any, None)
    try:
        *_, value = None, *scope.test(step.code, step.public_lines)
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        failure, step.error = error, f"{type(error).__name__}: {error}"[:300]
    bound = map(scope.names.get, sorted(names_in(step.code)))
    questions = [thing for thing in bound if type(thing) is Question]
    is_public = place.process.link.is_public
    passed = all(question.passed for question in questions) and not (failure and is_public)
    if passed and not failure:
        is_a_mark = isinstance(value, Real) and not isinstance(value, bool)
        earned = float(value) if is_a_mark else step.most
        step.points = min(max(earned, 0.0), step.most) if math.isfinite(earned) else 0.0
    passed_there = not step.is_contest and not any(
        kind == "error" or (kind == "verdict" and PASSED not in text) for kind, text in step.outputs
    )
    step.disagrees = passed_there and not passed
    said = ["When they are run from outside your notebook, they fail."] if step.disagrees else []
    if step.is_contest:
        said = [question.said for question in questions]
    elif passed and not passed_there:  # The student's own names got in the way of their check.
        step.outputs = []
    for question in questions:
        failed = (n for n, ok in enumerate(question.hidden_results, start=1) if not ok)
        step.mistakes += [question.mistake, *(f"Hidden check {n} fails." for n in failed)]
        step.score, step.error = question.score, "" if question.passed else question.said
        said += [question.summary] if question.hidden_results else []
    if failure and not questions:
        step.mistakes.append(f"A {'public' if is_public else 'hidden'} test fails.")
        said += [] if is_public else step.mistakes
    step.outputs += [("verdict", words) for words in said]


@contextmanager
def _own_limit(name: str, most: float) -> Iterator[None]:
    """What an answer returns can make a test itself run for ever, or fill the memory."""
    with ExitStack() as stack:
        with suppress(ImportError, ValueError, OSError):
            import resource

            before = resource.getrlimit(which := getattr(resource, f"RLIMIT_{name}"))
            resource.setrlimit(which, (int(most), before[1]))
            stack.callback(resource.setrlimit, which, before)
        yield


def judge(task: Task) -> None:
    """Fill in the task's steps."""
    judge = _Judge(task)
    for step in (step for step in task.steps if not step.is_contest):
        code = [step.public] if step.kind is Kind.TEST else split(step.code)
        judge.run(step, code, shown=True)
    history = judge.history
    tests = [step for step in task.steps if step.kind is Kind.TEST and not step.trouble]
    usual = [step for step in tests if not step.is_contest]
    for group in filter(None, [usual, *([step] for step in tests if step.is_contest)]):
        judge.mark(group, history)


def main() -> None:
    """Read a task, and write back its steps or the error that is to be raised."""
    task, results = pickle.load(sys.stdin.buffer), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.set_int_max_str_digits(0)
    try:
        with _own_limit("DATA", task.memory):
            judge(task)
        pickle.dump(task.steps, results)
    except (MachineError, CourseError) as error:
        pickle.dump(error, results)
    results.close()
    if place.process:
        kill(place.process.process)
    os._exit(0)  # Tidying up would take longer than many a test.
