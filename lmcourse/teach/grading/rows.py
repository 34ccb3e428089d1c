"""A student's row of the table: their last run, with what the markers made of it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from lmcourse.teach.grading.assignment import Notebook
from lmcourse.teach.grading.choosing import Job
from lmcourse.teach.grading.hand import Entry
from lmcourse.teach.grading.pieces import fingerprint
from lmcourse.teach.grading.roster import Student
from lmcourse.teach.grading.runs import Record


class State(StrEnum):
    """Where a row stands. More than one may hold, and then the first is its state."""

    MISSING = "missing"
    NOT_GRADED = "not graded"
    CHECK = "check"
    BLANK = "blank"
    NO_POINTS = "no points"
    NEEDS_MARKING = "needs marking"
    OK = "ok"


class Mark(NamedTuple):
    """`points` is None until a person has marked a written answer."""

    points: float | None
    by_hand: float | None
    comment: str


@dataclass
class Row:
    """`job` may be a group's. With no `record`, nothing was graded, which is not the same as 0."""

    student: Student
    job: Job
    problem: str = ""
    record: Record | None = None
    notebook: Notebook = None
    marks: dict[str, Mark] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)  # To be looked at.
    holds: list[str] = field(default_factory=list)  # To be decided, before the mark is exported.
    too_high: list[str] = field(default_factory=list)  # Holds that only a new mark can settle.
    accepted: list[str] = field(default_factory=list)
    lapsed: dict[str, str] = field(default_factory=dict)  # What earlier answers were given.
    is_waived: bool = False

    @property
    def total(self) -> float | None:
        """The marks given so far."""
        return sum(mark.points or 0 for mark in self.marks.values()) if self.record else None

    @property
    def unmarked(self) -> list[str]:
        """The questions that wait for a person."""
        return [question for question, mark in self.marks.items() if mark.points is None]

    @property
    def is_final(self) -> bool:
        """Whether the total can be exported."""
        return bool(self.record) and not (self.unmarked or self.holds or self.too_high)

    @property
    def is_late(self) -> bool:
        """Unless that was waived."""
        return bool(self.job.chosen and self.job.chosen.late) and not self.is_waived

    @property
    def basis(self) -> str:
        """Changes when the work or its automatic points do, so that a decision on them lapses."""
        return fingerprint(
            [a.digest for a in self.job.attempts], self.record and self.record.points
        )

    @property
    def states(self) -> dict[State, str]:
        """Each that holds, with its reason."""
        if not self.record:
            return {State.NOT_GRADED: self.problem} if self.problem else {State.MISSING: ""}
        found = {State.CHECK: ", ".join(dict.fromkeys([*self.holds, *self.too_high, *self.flags]))}
        if not self.total and self.record.blank and not self.unmarked:
            found[State.BLANK] = "nothing was attempted"
        elif not self.total:
            found[State.NO_POINTS] = "no coded answer passed its checks"
        found[State.NEEDS_MARKING] = " ".join(self.unmarked)
        return {state: why for state, why in found.items() if why} or {State.OK: ""}

    @property
    def state(self) -> State:
        """The first of them."""
        return next(iter(self.states))

    @property
    def status(self) -> str:
        """All of it in words, for people to read."""
        parts = [f"{state}: {why}" if why else state for state, why in self.states.items()]
        lateness = ["late"] if self.is_late else ["lateness waived"] if self.is_waived else []
        return "; ".join([*parts, *self.job.notes, *lateness])

    def apply(self, record: Record, entries: list[Entry], points: dict[str, float]) -> None:
        """Work out the marks and the flags, from a run and the entries that are this student's."""
        self.record, self.holds = record, list(self.job.doubts)
        for question, most in points.items():
            self._mark(record, question, most, [e for e in entries if e.question == question])
        by_hand = [question for question, mark in self.marks.items() if mark.by_hand is not None]
        self.holds += [words for words in record.holds if words.split()[0] not in by_hand]
        # Once a person has marked a blank answer, the places where it might be have been seen.
        seen = tuple(f"{question} is blank" for question in by_hand)
        flags = [flag for flag in (*record.flags, *self.flags) if not flag.startswith(seen)]
        basis = self.basis
        flags = [flag for flag in flags if flag not in self.holds]
        decided = {e.value: e.field for e in entries if e.answer == basis}
        self.accepted = [w for w in (*self.holds, *flags) if decided.get(w) == "accepted"]
        self.flags = [words for words in flags if words not in self.accepted]
        self.holds = [words for words in self.holds if words not in self.accepted]
        self.is_waived = {e.field: e.value for e in entries}.get("waived", False)

    def _mark(self, record: Record, question: str, most: float, entries: list[Entry]) -> None:
        answer, automatic = record.answers[question], record.points.get(question)
        now = {e.field: e for e in entries if e.answer == answer or e.attempt in self.job.copies}
        values, given = {name: entry.value for name, entry in now.items()}, now.get("points")
        points = automatic if values.get("points") is None else values["points"]
        points = None if points is None else points + values.get("extra", 0)
        self.marks[question] = Mark(points, values.get("points"), values.get("comment", ""))
        before = {e.field: e.value for e in entries if e.answer != answer and e.field not in now}
        self.lapsed[question] = " / ".join(
            f"{value:g}" if name == "points" else str(value)
            for name, value in before.items()
            if value
        )
        changed = f"{question} changed after it was marked"
        if given is None or given.value is None:
            others = {e.answer: e.value for e in entries if e.field == "points"}
            if lapsed := [value for value in others.values() if value is not None]:
                self.holds.append(f"{changed}, so its {lapsed[-1]:g} does not count")
        elif given.value > most or given.most not in (None, most):
            words = f"{question} is now out of {most:g}, and was given {given.value:g}"
            (self.too_high if given.value > most else self.flags).append(words)
        elif given.answer != answer or (given.automatic or 0) != (automatic or 0):
            self.holds.append(changed)
