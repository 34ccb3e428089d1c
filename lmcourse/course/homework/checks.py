"""The cell that checks a coded question: a public part, and hidden ones that only graders have.

    @public_check("Question 2", lesson=3)
    def question_2(check):
        check.close("f(1)", f(1), 0.5, {"STOP is forgotten.": 0.75})

    @question_2.hidden
    def _(check): ...

    question_2.points(12)

The public part never raises: it says what it found. The points need it to pass, and are then
shared among the hidden parts. Each part is a function, so its names cannot replace the student's.
"""

import io
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from lmcourse.course.homework.mistakes import Check, MistakeError
from lmcourse.errors import CourseError

VERDICT = "lmcourse_verdict"  # Marks the outputs that feedback may repeat.
NOT_ATTEMPTED, PASSED = "not attempted.", "the public checks pass."
Part = Callable[[Check], object]


class Question:
    """The results so far of one question's checks."""

    def __init__(self, name: str, lesson: int, public: Part) -> None:
        self.name, self._check = name, Check()
        self.hidden_results: list[bool] = []
        self.score: float | None = None  # In a contest.
        error = attempt(lambda: public(self._check))
        self.passed, self.mistake = error is None, ""
        if error is None:
            self.said = f"{name}: {PASSED} Hidden checks remain, so test other cases too."
        elif isinstance(error, NotImplementedError):
            self.said, self.mistake = f"{name}: {NOT_ATTEMPTED}", NOT_ATTEMPTED.capitalize()
        else:
            self.said = f"{name}: not yet. {explain(error)} Reread lesson {lesson}."
            self.mistake = getattr(error, "hint", f"Python raised {type(error).__name__}.")
        _say(self.said)

    def hidden(self, part: Part) -> None:
        """Run a hidden part. Nothing that it prints or raises is shown."""
        if self.passed:
            self.hidden_results.append(self._passes(part))

    def contest(self, measure: Callable[[Any], float], *, thresholds: Sequence[float]) -> None:
        """Score `check.kept["model"]` once. Each threshold to get under is a hidden part."""

        def part(check: Check) -> None:
            self.score = float(measure(check.kept["model"]))

        if self.passed:
            self._passes(part)
            self.hidden_results += [self.score is not None and self.score < t for t in thresholds]

    def points(self, most: float) -> float:
        """The points earned out of `most`. As a cell's last line, it is the mark."""
        if not self.passed:
            raise AssertionError("The public checks did not pass.")
        if not self.hidden_results:
            return float(most)
        _say(self.summary)
        return round(most * sum(self.hidden_results) / len(self.hidden_results), 2)

    @property
    def summary(self) -> str:
        """All that a student is told of the hidden parts."""
        results = self.hidden_results
        failed = [str(number) for number, ok in enumerate(results, start=1) if not ok]
        which = f" Failed: number {', '.join(failed)}." if failed else ""
        return f"{sum(results)} of {len(results)} hidden checks pass.{which}"

    def _passes(self, part: Part) -> bool:
        with redirect_stdout(_Nowhere()):
            return attempt(lambda: part(self._check)) is None


def public_check(name: str, *, lesson: int) -> Callable[[Part], Question]:
    """Decorate a function of a `Check`, to run it at once and print a verdict."""
    return lambda part: Question(name, lesson, part)


def run_experiment(experiment: Callable[[], Any]) -> Any:
    """Return what `experiment()` does, or say that it, or something it calls, is not written."""
    try:
        return experiment()
    except NotImplementedError:
        _say(f"The experiment, or a function that it needs: {NOT_ATTEMPTED}")
        return None


class _Nowhere(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


def attempt(action: Callable[[], object]) -> BaseException | None:
    """What `action` raises, if anything. Warnings are hidden: a right answer may cause one."""
    with warnings.catch_warnings(), redirect_stderr(sys.stdout):
        warnings.simplefilter("ignore")
        try:
            action()
        except (MemoryError, KeyboardInterrupt):
            raise  # The grader must see these, to start a fresh process.
        except BaseException as error:
            return error
    return None


def explain(error: BaseException) -> str:
    """An error in a student's code, as one line for the student."""
    if isinstance(error, MistakeError | CourseError):
        return str(error)
    said = f"{type(error).__name__} ({str(error)[:200]})"
    if isinstance(error, NameError):
        cures = "Give it a value in your code, check its spelling, or run the cells above."
        return f"Python raised {said}. {cures}"
    if isinstance(error, OverflowError):
        return f"Python raised {said}. An exponential has overflowed."
    if "numpy()" in said:  # torch's own advice, to detach the tensor, would lose its gradient.
        return "A numpy function was given a tensor that has a gradient. Use torch's function."
    # The last line that ran in the notebook, where libraries' files have names.
    frames = traceback.extract_tb(error.__traceback__)
    cells = [f for f in frames if f.line and ("ipykernel_" in f.filename or "<" in f.filename)]
    return f"Python raised {said}" + (f" at `{cells[-1].line}`." if cells else ".")


def _say(text: str) -> None:
    if "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        from IPython.display import display

        display({"text/plain": text}, raw=True, metadata={VERDICT: True})
    else:
        print(text)
