"""A grading folder. The table follows from what it records, and never from the order of events.

*.csv, feedback/                  written afresh each time
nbgrader/                         the records, in format 3:
    assignment.json               which assignment this folder is for, and its format
    attempts/                     every file that was handed in: see attempts.py
    class.json                    the roster, what `--assign` settled, and the other options
    source/hwN/hwN.ipynb          the source, as it was last graded by
    marks.json                    every mark, comment and decision of a person's: see hand.py
    records/, autograded/         each student's last run: see runs.py
    ungraded.json                 why the last run could not grade somebody
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import nbformat

from lmcourse.errors import CourseError
from lmcourse.files import make_folder, write_atomically
from lmcourse.teach.grading.assignment import Assignment
from lmcourse.teach.grading.attempts import Attempts, files_named
from lmcourse.teach.grading.choosing import Job, choose
from lmcourse.teach.grading.hand import Entry, entries_of, read_entries, write_entries
from lmcourse.teach.grading.identity import groups_in
from lmcourse.teach.grading.migration import migrate
from lmcourse.teach.grading.pieces import fingerprint
from lmcourse.teach.grading.roster import Student, find_student
from lmcourse.teach.grading.rows import Row
from lmcourse.teach.grading.runs import Runs
from lmcourse.teach.grading.stored import FORMAT, locked, read_json, write_json
from lmcourse.teach.grading.submissions import ASIDE, File, gather

RECORDS = "nbgrader"
_NOT_RUN = "it waits to be run, by the `grade` that is at work or by the next"


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Only one command at a time may write to a folder. Markers can go on meanwhile."""
    about = out / RECORDS / "assignment.json"
    signs = [out / "grades.csv", *(about.with_name(name) for name in ("gradebook.db", "attempts"))]
    if not about.exists() and (clash := next(filter(Path.exists, signs), None)):
        raise CourseError(
            f"{clash} is there without {about}. Restore that, or choose another --out."
        )
    make_folder(about.parent)
    with locked(about.with_name("folder.lock")):
        yield


def last_source(out: Path) -> Path | None:
    """The `--source` that the folder was last graded with, if it had one."""
    path = out / RECORDS / "class.json"
    return Path(found) if path.exists() and (found := read_json(path).get("source")) else None


class Folder:
    """Opens `out` for this assignment, making it or migrating it if need be."""

    def __init__(self, out: Path, assignment: Assignment) -> None:
        self.out, self.assignment, self.root = out, assignment, out / RECORDS
        self.attempts, self.runs = (
            Attempts(self.root / "attempts"),
            Runs(self.root, assignment.name),
        )
        self._marks, self._class = self.root / "marks.json", self.root / "class.json"
        if self._format() < FORMAT:
            with claimed(out):
                self._upgrade()
        read_entries(self._marks)  # Before anything is written.
        kept = read_json(self._class)
        self.roster = [
            Student(**{**fields, "aliases": frozenset(fields["aliases"])})
            for fields in kept.get("roster", ())
        ]
        self.assigned: dict[str, str] = kept.get("assigned", {})
        self.settings: dict[str, Any] = kept.get("settings", {})

    def _format(self) -> int:
        """0 for a new folder."""
        if not (path := self.root / "assignment.json").exists():
            return 0
        if (name := read_json(path).get("assignment")) != self.assignment.name:
            raise CourseError(f"{self.out} holds the grades of {name}. Choose another --out.")
        return int(read_json(path)["format"])

    def _upgrade(self) -> None:
        """The format is raised last, so an upgrade that is killed starts afresh."""
        if (old := self._format()) < FORMAT:
            entries = migrate(old, self.assignment, self.runs, self.attempts) if old else []
            write_entries(self._marks, entries)
            if not self._class.exists():
                write_json(self._class, {})
            write_json(self.root / "assignment.json", {"assignment": self.assignment.name})

    @classmethod
    def reopen(cls, out: Path) -> Self:
        """With the source that it was last graded by."""
        if not (about := out / RECORDS / "assignment.json").exists():
            raise CourseError(f"Nothing has been graded in {out}. Run `homework grade` first.")
        name = read_json(about)["assignment"]
        if not (about.parent / "source" / name / f"{name}.ipynb").exists():
            raise CourseError(f"Run `homework grade` on {out} again, to bring it up to date.")
        return cls(out, Assignment.read(name, about.parent / "source"))

    def receive(
        self,
        files: list[File],
        roster: Sequence[Student],
        assign: Mapping[str, str],
        settings: dict[str, Any],
        place: Path | None,
    ) -> list[str]:
        """Record a download, and the source. Returns the files of `assign` that are not there."""
        self.roster, self.settings = list(roster) or self.roster, settings
        latest, unknown = self.attempts.add(files), []
        earlier = [file for download in self.attempts.downloads() for file in download]
        for name, student in assign.items():
            named = files_named(name, latest, earlier)
            self.assigned |= dict.fromkeys((file.key for file in named), self._known(student))
            if not named:
                unknown.append(name)
        name, source = self.assignment.name, nbformat.v4.writes(self.assignment.source)
        make_folder(self.root / "source" / name)
        write_atomically(self.root / "source" / name / f"{name}.ipynb", source.encode())
        self.store_problems({})
        students = [asdict(s) | {"aliases": sorted(s.aliases)} for s in self.roster]
        kept = {"roster": students, "assigned": self.assigned, "settings": settings}
        write_json(self._class, kept | {"source": place and str(place.resolve())})
        return unknown

    def _known(self, id: str) -> str:
        if id == ASIDE or not self.roster:
            return id
        rows = [*self.roster, *groups_in(self.roster)]
        if found := next((s for s in rows if s.id == id), None) or find_student(rows, id):
            return found.id
        raise CourseError(f"--assign names {id}, which fits nobody on the roster, or several.")

    def store_problems(self, problems: dict[str, str]) -> None:
        """Say, by student, why a run failed."""
        write_json(self.root / "ungraded.json", {"problems": problems})

    @cached_property
    def jobs(self) -> list[Job]:
        """One for each student or group."""
        submissions = gather(self.attempts.downloads(), self.roster, self.assigned)
        recipe = fingerprint(self.assignment.digest, sorted(self.settings.items()))
        return choose(submissions, self.assignment, recipe)

    def row(self, job: Job, entries: list[Entry] | None = None) -> Row:
        """As it stands now."""
        row, id = Row(job.student, job, job.problem), job.student.id
        try:
            if job.work and (run := self.runs.load(id, job.digest)):
                record, row.notebook = run
            elif job.work:
                row.problem = read_json(self.root / "ungraded.json").get("problems", {}).get(id)
                row.problem = row.problem or _NOT_RUN
        except CourseError as error:
            row.problem = str(error)
        if row.notebook:
            entries = read_entries(self._marks) if entries is None else entries
            row.apply(record, entries_of(id, entries, self._owners), self.assignment.points)
        return row

    @cached_property
    def _owners(self) -> dict[str, list[str]]:
        owners = defaultdict(list)
        for job in self.jobs:
            for attempt in job.attempts:
                owners[attempt.digest].append(job.student.id)
        return owners

    def rows(self) -> list[Row]:
        """One for each student. A group's work stands in the rows of its members."""
        groups = {member.id: job for job in self.jobs for member in job.members}
        entries, found = read_entries(self._marks), []
        for own in (job for job in self.jobs if not job.members):
            job, group = own, groups.get(own.student.id)
            if group and not (own.attempts or own.problem):
                job = replace(group, notes=[group.student.id, *group.notes])
            elif group:
                job = replace(own, doubts=[*own.doubts, f"{group.student.id} also sent work"])
            found.append(replace(self.row(job, entries), student=own.student))
        return found

    @contextmanager
    def marking(self, student: str) -> Iterator[tuple[Row, list[Entry]]]:
        """A student's or a group's row, and the entries to add to. Other markers must wait."""
        with locked(self.root / "marks.lock", patience=30):
            entries, jobs = read_entries(self._marks), {job.student.id: job for job in self.jobs}
            if student not in jobs or not (row := self.row(jobs[student], entries)).record:
                raise CourseError("This work has moved, or is being graded. Load the page again.")
            yield row, entries
            write_entries(self._marks, entries)
