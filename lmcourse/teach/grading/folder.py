"""A grading folder. The table follows from what it records, and never from the order of events.

grades.csv, attempts.csv, unmatched.csv, feedback/    written afresh each time
nbgrader/                                             the records, in format 2:
    assignment.json               which assignment this folder is for, and its format
    attempts/                     every file that was handed in: see attempts.py
    class.json                    the roster, what `--assign` settled, and the grader's settings
    source/hwN/hwN.ipynb          the source, as it was last graded by
    gradebook.db                  every mark and comment: see hand.py
    autograded/ID/hwN/hwN.ipynb   the attempt that counts, as it was run, hidden tests included
    records/ID.json               that run's points, so that it need not be run again
    ungraded.json                 why the last run could not grade somebody
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import nbformat

from lmcourse.errors import CourseError
from lmcourse.files import make_folder, write_atomically
from lmcourse.teach.grading import reports
from lmcourse.teach.grading.assignment import Assignment
from lmcourse.teach.grading.attempts import Attempts, files_named
from lmcourse.teach.grading.choosing import Job, choose
from lmcourse.teach.grading.gradebook import COURSE, Gradebook, Record, Standing, file_name
from lmcourse.teach.grading.identity import groups_in
from lmcourse.teach.grading.migration import migrate
from lmcourse.teach.grading.pieces import fingerprint
from lmcourse.teach.grading.reports import Row
from lmcourse.teach.grading.roster import Student, find_student
from lmcourse.teach.grading.sections import answers
from lmcourse.teach.grading.stored import read_json, write_json
from lmcourse.teach.grading.submissions import ASIDE, File, gather

NOT_RUN = "not graded: the run was stopped first"


class Result(NamedTuple):
    """A row of the table, and the work that it comes from, which may be a group's."""

    row: Row
    job: Job
    standing: Standing | None


class Folder:
    """Opens `out` for this assignment, making it or migrating it if need be."""

    def __init__(self, out: Path, assignment: Assignment) -> None:
        self.out, self.assignment = out, assignment
        self.book = Gradebook(out, assignment)
        self.attempts = Attempts(self.book.root / "attempts")
        migrate(self.book, self.attempts)
        self._path = self.book.root / "class.json"
        kept = read_json(self._path) if self._path.exists() else {}
        self.roster = [
            Student(**{**fields, "aliases": frozenset(fields["aliases"])})
            for fields in kept.get("roster", ())
        ]
        self.assigned: dict[str, str] = kept.get("assigned", {})
        self.settings: dict[str, Any] = kept.get("settings", {})

    @classmethod
    def reopen(cls, out: Path) -> Self:
        """With the source that it was last graded by."""
        if not (out / COURSE / "assignment.json").exists():
            raise CourseError(f"Nothing has been graded in {out}. Run `homework grade` first.")
        name = read_json(out / COURSE / "assignment.json")["assignment"]
        if not (out / COURSE / "class.json").exists():
            raise CourseError(f"Run `homework grade` on {out} again, to bring it up to date.")
        return cls(out, Assignment.read(name, out / COURSE / "source"))

    def receive(
        self,
        files: list[File],
        roster: Sequence[Student],
        assign: Mapping[str, str],
        settings: dict[str, Any],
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
        name, source = self.assignment.name, nbformat.writes(self.assignment.source)
        write_atomically(self.book.root / "source" / name / f"{name}.ipynb", source.encode())
        students = [asdict(s) | {"aliases": sorted(s.aliases)} for s in self.roster]
        write_json(
            self._path, {"roster": students, "assigned": self.assigned, "settings": settings}
        )
        return unknown

    def _known(self, id: str) -> str:
        if id == ASIDE or not self.roster:
            return id
        rows = [*self.roster, *groups_in(self.roster)]
        if found := next((s for s in rows if s.id == id), None) or find_student(rows, id):
            return found.id
        raise CourseError(f"--assign names {id}, who is not one student of the roster.")

    def jobs(self) -> list[Job]:
        """One for each student or group. Those that are still to be run have `NOT_RUN`."""
        submissions = gather(self.attempts.downloads(), self.roster, self.assigned)
        recipe = fingerprint(self.assignment.digest, sorted(self.settings.items()))
        jobs, records = choose(submissions, self.assignment, recipe), self.book.records()
        self.book.follow({job.student.id: [a.digest for a in job.attempts] for job in jobs})
        for job in (job for job in jobs if job.work):
            assert job.work and job.chosen  # noqa: PT018
            record = records.get(job.student.id)
            for copy in (a for a in job.attempts if a.is_migrated and a.is_copy_of(job.chosen)):
                given = answers(job.work.notebook)
                self.book.inherit(job.student.id, copy.digest, job.chosen.digest, given)
            if not (record and record.digest == job.digest and self.book.has(record.student)):
                job.problem = NOT_RUN
        return jobs

    def results(self, jobs: list[Job]) -> list[Result]:
        """A row for each student. A group's work stands in the rows of its members."""
        records = self.book.records()
        standings = self.book.standings([records[j.student.id] for j in jobs if not j.problem])
        groups = {member.id: job for job in jobs for member in job.members}
        found = []
        for own in (job for job in jobs if not job.members):
            job, group = own, groups.get(own.student.id)
            if group and own.problem == "missing":
                job = replace(group, notes=[group.student.id, *group.notes])
            elif group:
                job = replace(own, doubts=[*own.doubts, f"{group.student.id} also sent work"])
            standing = standings.get(job.student.id)
            row = Row(own.student, "; ".join([job.problem, *job.notes]))
            if standing:
                row.marks = {name: standing.marks[name].points for name in self.assignment.points}
                row.status = _status(row, job, records[job.student.id], standing)
            found.append(Result(row, job, standing))
        return found

    def report(self, jobs: list[Job]) -> list[Result]:
        """Write the tables and the feedback."""
        results, pages = self.results(jobs), self.out / "feedback"
        reports.write_grades(self.out / "grades.csv", self.assignment, [r.row for r in results])
        reports.write_attempts(self.out / "attempts.csv", jobs)
        reports.write_unmatched(self.out / "unmatched.csv", jobs)
        make_folder(pages)
        stale = {*self.book.records(), *self.book.ungraded(), *(s.id for s in self.roster)}
        for row, job, standing in (result for result in results if result.job.problem != "missing"):
            stale.discard(row.student.id)
            # What is flagged is for the lecturer, and may name somebody else.
            told = replace(row, status=job.problem or ("late" if "late" in job.notes else ""))
            ran = self.book.notebook(job.student.id) if standing else None
            comments = standing.comments if standing else {}
            reports.write_feedback(self.page(row.student), self.assignment, told, ran, comments)
        for id in stale:  # The work has turned out to be another's.
            self.page(Student(id)).unlink(missing_ok=True)
        left = (job for job in jobs if job.attempts and job.problem)
        self.book.store_ungraded({job.student.id: [job.student.name, job.problem] for job in left})
        return results

    def jobs_as_left(self) -> list[Job]:
        """As `jobs`, each with the reason that the last run gave for leaving it ungraded."""
        jobs, reasons = self.jobs(), self.book.ungraded()
        for job in jobs:
            if job.problem == NOT_RUN and job.student.id in reasons:
                job.problem = reasons[job.student.id][1]
        return jobs

    def page(self, student: Student) -> Path:
        """Where a student's feedback is."""
        return self.out / "feedback" / f"{file_name(student.id)}.html"


def _status(row: Row, job: Job, record: Record, standing: Standing) -> str:
    flags = list(dict.fromkeys([*job.unsure, *job.doubts, *record.flags]))
    flags += [standing.outdated[name] for name in row.marks if name in standing.outdated]
    # Once a person has marked a blank answer, the places where it might be have been seen.
    seen = tuple(f"{q} is blank" for q, mark in standing.marks.items() if mark.by_hand is not None)
    flags = [flag for flag in flags if not flag.startswith(seen)]
    unmarked = [name for name, points in row.marks.items() if points is None]
    parts = [f"check: {', '.join(flags)}"] if flags else []
    if record.blank and not row.total and not unmarked:
        parts.append("blank: nothing was attempted")
    elif not row.total:
        parts.append("no points: no coded answer passed its checks")
    if unmarked:
        parts.append(f"needs marking: {' '.join(unmarked)}")
    return "; ".join([*(parts or ["ok"]), *job.notes])
