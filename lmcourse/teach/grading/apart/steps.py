"""What the judge is given, and what it fills in."""

import re
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from lmcourse.teach.grading.sandbox import Sandbox

Kind = Enum("Kind", "GIVEN ANSWER ADDED TEST")
HIDDEN = re.compile(r"(?ms)^[ \t#=]*BEGIN HIDDEN TESTS.*?(?:END HIDDEN TESTS[ =]*|\Z)")


@dataclass(eq=False)
class Step:
    """A code cell, as plain Python. A test is worth `most`, and an answer has an `outline`."""

    kind: Kind
    name: str
    code: str
    seconds: float
    most: float = 0.0
    outline: str = ""

    outputs: list[tuple[str, str]] = field(default_factory=list)
    trouble: str = ""
    points: float = 0.0
    mistakes: list[str] = field(default_factory=list)
    error: str = ""  # It may quote a hidden test, so it is for the author alone.
    score: float | None = None
    hold: str = ""  # Why a person must confirm the points.

    @property
    def public(self) -> str:
        """The code that the student has."""
        return HIDDEN.sub("", self.code)

    @property
    def public_lines(self) -> int:
        """How many come before the first hidden one."""
        return HIDDEN.split(self.code)[0].count("\n") + (not HIDDEN.search(self.code))

    @property
    def is_contest(self) -> bool:
        """Whether it trains the student's model."""
        return self.kind is Kind.TEST and "train_within(" in self.code


class Task(NamedTuple):
    """`seconds` is for a cell that asks for no more, and `memory` is in bytes."""

    steps: list[Step]
    sandbox: Sandbox
    seconds: float
    memory: int
    is_last_try: bool
