"""Which of a student's attempts counts: the latest that is this assignment and has answers."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from nbgrader import utils

from lmcourse.errors import CourseError
from lmcourse.teach.grading.assignment import Assignment, is_question, ours
from lmcourse.teach.grading.attempts import UnreadError
from lmcourse.teach.grading.layouts import ROW
from lmcourse.teach.grading.pieces import fingerprint, parse
from lmcourse.teach.grading.recovery import Recovered, recover
from lmcourse.teach.grading.roster import Student
from lmcourse.teach.grading.sections import answers, marked
from lmcourse.teach.grading.submissions import File, Submission, notebooks_within

_POINTER = 20  # An answer of fewer words may only say "see my PDF".


@dataclass
class Attempt:
    """One content, each time that it was met, and either its `work` or why it has none."""

    files: list[File]
    digest: str
    work: Recovered | None = None
    complaint: str = ""
    inner: str = ""  # Its name, if it came in a student's own zip.

    @property
    def file(self) -> File:
        """As it first came. A copy gets a new time, but on Canvas only an upload gets a new id."""
        return min(self.files, key=lambda file: (-_file_id(file), file.order, file.parts))

    @property
    def name(self) -> str:
        """Without its folders."""
        return self.inner or self.file.parts[-1]

    @property
    def late(self) -> bool:
        """Unless the platform once gave the same work as on time."""
        said = [f.sender.late for f in self.files if f.sender and (_file_id(f) or f.sender.late)]
        return bool(said) and all(said)

    @property
    def is_migrated(self) -> bool:
        """Whether this is only the copy that format 1 kept."""
        return all(file.sender and file.sender.kind == ROW for file in self.files)

    @property
    def texts(self) -> tuple[str, ...]:
        """Its answer cells, without their pictures, which format 1 did not keep."""
        cells = filter(utils.is_solution, self.work.notebook.cells if self.work else ())
        texts = ("" if marked(cell, "blank") else cell.source for cell in cells)
        return tuple(re.sub(r"(?:attachment|data):[^)\"']*", "", text).strip() for text in texts)

    def is_copy_of(self, other: "Attempt") -> bool:
        """Whether format 1 could have made this from `other`, of which it lost some parts."""
        holds = all(map(str.__contains__, other.texts, self.texts))
        return bool(self.work and other.work and holds and self.is_migrated > other.is_migrated)

    @property
    def title(self) -> str:
        """Its name as the student gave it, without what Canvas or a browser adds."""
        own = self.name.rpartition(f"_{_file_id(self.file)}_")[2]
        return re.sub(r"(?:-\d+| ?\(\d+\))*\.\w+$", "", own)

    @property
    def senders(self) -> set[tuple[str, str, str]]:
        """As the files' names give them."""
        return {file.sender.key for file in self.files if file.sender}

    def came_with(self, other: "Attempt") -> bool:
        """In any one download."""
        return bool({f.download for f in self.files} & {f.download for f in other.files})

    def is_after(self, other: "Attempt") -> bool:
        """Or too nearly at the same time to tell."""
        if _file_id(self.file) and _file_id(other.file):
            return _file_id(self.file) >= _file_id(other.file)
        mine, theirs = max(self.files, key=lambda file: file.order), other.file
        # A zip's times are rounded down by up to two seconds, and it does not give their zone.
        slack = 14 * 3600 if mine.is_zipped != theirs.is_zipped else 2 * mine.is_zipped
        return mine.order >= theirs.order or mine.order[0] + slack > theirs.order[0]


@dataclass(eq=False)
class Job:
    """A submission on its way. It has `work` to run, or a `problem`, or else nothing was sent."""

    student: Student
    notes: list[str] = field(default_factory=list)
    work: Recovered | None = None
    digest: str = ""  # Of all that decides the run's result.
    problem: str = ""
    unsure: list[str] = field(default_factory=list)  # Doubts about whose it is.
    doubts: list[str] = field(default_factory=list)  # Those, and about which attempt should count.
    members: list[Student] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    chosen: Attempt | None = None
    extras: list[Attempt] = field(default_factory=list)  # Files that are no notebooks.
    copies: set[str] = field(default_factory=set)  # What format 1 made from the chosen attempt.


def choose(submissions: list[Submission], assignment: Assignment, recipe: str) -> list[Job]:
    """A job for each submission. `recipe` stands for the source and the grader's settings."""
    jobs = [Job(s.student, list(s.notes), unsure=s.doubts, members=s.members) for s in submissions]
    for job, submission in zip(jobs, submissions, strict=True):
        job.doubts = list(job.unsure)
        try:
            job.attempts = _attempts(submission.files, assignment)
        except CourseError as error:  # A stored file is damaged, and may be the one that counts.
            job.problem = str(error)
    sent = {a.texts for job in jobs for a in job.attempts if not a.is_migrated and any(a.texts)}
    for job in (job for job in jobs if job.attempts):
        _choose(job, sent)
        if job.chosen:
            job.copies = {a.digest for a in job.attempts if a.is_copy_of(job.chosen)}
            job.digest = fingerprint(recipe, job.chosen.digest, _extras(job) or False)
    return jobs


def _extras(job: Job) -> list[str]:
    return sorted(extra.digest for extra in job.extras)


def _file_id(file: File) -> int:
    return (file.sender.file_id or 0) if file.sender else 0


def _attempts(files: list[File], assignment: Assignment) -> list[Attempt]:
    same = defaultdict(list)
    for file in files:
        same[file.digest or file.path].append(file)
    read = {(file.parts, file.order) for file in files if file.digest}
    found = []
    for digest, copies in sorted(same.items()):
        try:
            data = copies[0].load()
        except UnreadError as error:
            if any((file.parts, file.order) not in read for file in copies):
                found.append(Attempt(copies, digest, complaint=str(error)))
            continue
        inner = notebooks_within(replace(copies[0], order=()), data)
        for file in inner:
            met = [replace(copy, order=copy.order + file.order) for copy in copies]
            attempt = Attempt(met, f"{digest}/{file.path}", inner=file.parts[-1])
            found.append(_opened(attempt, file, assignment))
        if not inner:
            found.append(_opened(Attempt(copies, digest), copies[0], assignment))
    return found


def _opened(attempt: Attempt, file: File, assignment: Assignment) -> Attempt:
    try:
        attempt.work = recover(assignment, parse(file.read()))
    except CourseError as error:
        attempt.complaint = str(error)
    except Exception as error:  # However odd one file is, the rest of the class goes on.
        attempt.complaint = f"cannot be taken apart ({type(error).__name__})"
    return attempt


def _choose(job: Job, sent: set[tuple[str, ...]]) -> None:
    real = [a for a in job.attempts if not a.is_migrated]

    def is_superseded(old: Attempt) -> bool:
        """By the file that it was made from, or because that file is known to be another's."""
        return any(not old.work or old.texts in sent or old.is_copy_of(a) for a in real if a.work)

    kept = real + [a for a in job.attempts if a.is_migrated and not is_superseded(a)]
    usable = [a for a in kept if a.work and a.work.attempted] or [a for a in kept if a.work]
    if not usable:
        said = [a.complaint if a.is_migrated else f"{a.name} {a.complaint}" for a in real or kept]
        job.problem = "; ".join(sorted(set(said))[:3])
        return
    # Until a person decides, what --assign brought from another sender displaces nothing.
    senders = {f.sender.key for a in usable for f in a.files if f.sender and not f.is_assigned}
    own = [a for a in usable if a.senders & senders] or usable
    newest = max(_file_id(a.file) for a in own)
    rivals = [a for a in own if _file_id(a.file) in (0, newest)]
    job.chosen = best = max(rivals, key=lambda a: (a.file.order, a.file.parts, a.digest))
    assert best.work is not None
    job.work = best.work
    for other in (a for a in kept if a is not best):
        if not other.work and PurePosixPath(other.name).suffix.lower() != ".ipynb":
            job.extras.append(other)
            if other.is_after(best) and not other.came_with(best):
                job.doubts.append(f"{other.name} came later by itself, but {other.complaint}")
        elif any(other is a for a in usable):
            assert other.work is not None
            differs = answers(other.work.notebook) != answers(best.work.notebook)
            # Within one upload, Canvas's numbers say nothing of which file is meant.
            together = _file_id(other.file) and other.came_with(best) and other.title != best.title
            is_brought = any(file.is_assigned for file in (*other.files, *best.files))
            if differs and is_brought and not other.senders & best.senders:
                job.doubts.append(f"{other.name} has other answers, and came from another sender")
            elif differs and (other.is_after(best) or best.is_migrated or together):
                job.doubts.append(f"{other.name} has other answers, and may be the later")
        elif other.is_after(best):
            job.doubts.append(f"{other.name} may be the later, but {other.complaint or 'is blank'}")
    if len({a.name for a in usable}) > 1:
        job.notes.append(f"{len(usable)} notebooks, of which {best.name} was graded")
    if job.extras:  # A written answer may be in one of them.
        job.notes.append(f"also sent {', '.join(sorted({a.name for a in job.extras})[:3])}")
        for cell in filter(is_question, job.work.notebook.cells):
            ours(cell).pop("points", None)
            if cell.cell_type == "markdown" and len(cell.source.split()) < _POINTER:
                ours(cell)["files"] = _extras(job)
