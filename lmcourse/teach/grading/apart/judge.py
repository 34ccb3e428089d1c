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
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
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
from lmcourse.teach.grading.apart.scope import Scope, in_worker, share_randomness
from lmcourse.teach.grading.apart.steps import Kind, Step, Task
from lmcourse.teach.grading.statements import is_definition, names_in, split

_MOST_RESTARTS = 12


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
            with worker.within(seconds), _own_time(seconds):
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
                    if step.kind is not Kind.TEST and not self.is_only_seen(code):
                        self.history.append((step, code))
            step.outputs += link.outputs if shown else []
            waiting = list(filter(is_definition, waiting))  # They may stand below a stopped line.

    def is_only_seen(self, code: str) -> bool:
        """Whether this runs an experiment, which takes long, and from which no test can gain."""
        sets_globals = (re.search(r"(?m)^ *global ", step.code) for step in self.task.steps)
        return bool(re.search(r"(?m)^run_experiment\(", code)) and not any(sets_globals)

    def mark(self, tests: list[Step], history: list[tuple[Step, str]]) -> None:
        """In a new worker, which is brought as far as each test in turn."""
        self.begin()
        for step in self.task.steps[: self.task.steps.index(tests[-1]) + 1]:
            if step.kind is Kind.GIVEN:
                with self.attempt(step), suppress(Exception):
                    share_randomness()
            self.run(step, [code for origin, code in history if origin is step], shown=False)
            with _own_time(step.seconds):
                self.scope.take_given(step.code if step.kind is Kind.GIVEN else "")
            self.scope.take_answer(step.outline)
            if step in tests:
                self.test(step)

    def test(self, step: Step) -> None:
        """Where the distance between test and answer may have cost points, a person must decide."""
        passed_there, passed = not step.is_contest and _passes_there(step), False
        with self.attempt(step):
            passed = _test(step, self.scope)
        if step.is_contest and not step.trouble and "Python raised" in str(step.mistakes[:1]):
            step.outputs = []
            self.run(step, [step.public], shown=True)
            passed_there = _passes_there(step)
        if step.trouble:
            step.points = 0.0
            step.hold = step.trouble if passed_there else ""
        elif passed_there and not passed:
            step.hold = "passes its public check only inside the notebook"
            step.outputs.append(("verdict", "Run from outside your notebook, the checks fail."))


def _passes_there(step: Step) -> bool:
    """Whether the public check did, in the student's own process."""
    return not any(k == "error" or (k == "verdict" and PASSED not in t) for k, t in step.outputs)


def _test(step: Step, scope: Scope) -> bool:
    """Returns whether the public part passed.

    As in nbgrader, a number on the last line is the mark. Without one, a pass earns it all.
    """
    failure, value = None, cast(Any, None)
    try:
        *_, value = None, *scope.test(step.code, step.public_lines)
    except (MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # pytest's failures are no `Exception`.
        failure, step.error = error, f"{type(error).__name__}: {error}"[:300]
    bound = map(scope.names.get, sorted(names_in(step.code)))
    questions = [thing for thing in bound if type(thing) is Question]
    is_public = place.process.link.is_public
    passed = all(question.passed for question in questions) and not (failure and is_public)
    if passed and not failure:
        is_a_mark = isinstance(value, Real) and not isinstance(value, bool)
        earned = float(value) if is_a_mark else step.most
        step.points = min(max(earned, 0.0), step.most) if math.isfinite(earned) else 0.0
    said = [question.said for question in questions if step.is_contest]
    if passed and not _passes_there(step):  # The student's own names got in the way of their check.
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
    return passed


def _own_time(seconds: float) -> AbstractContextManager[None]:
    return _own_limit("CPU", sum(os.times()[:2]) + 2 * seconds + 10)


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
