"""Grading a class: record the work, run what has not been run, and write the reports."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event

from nbgrader import utils

from lmcourse.errors import CourseError, check_number, check_whole
from lmcourse.models.threads import usable_cores
from lmcourse.teach.grading.assignment import (
    Assignment,
    Notebook,
    grade_id,
    is_test,
    source_folder,
)
from lmcourse.teach.grading.attempts import read_assignments
from lmcourse.teach.grading.choosing import Job
from lmcourse.teach.grading.folder import NOT_RUN, Folder
from lmcourse.teach.grading.gradebook import Gradebook, Record
from lmcourse.teach.grading.kernel import MachineError, room_for_kernels
from lmcourse.teach.grading.reports import Row
from lmcourse.teach.grading.roster import read_roster
from lmcourse.teach.grading.running import Limits, run_notebook
from lmcourse.teach.grading.sandbox import Sandbox
from lmcourse.teach.grading.sections import marked
from lmcourse.teach.grading.submissions import files_in
from lmcourse.version import __version__

MACHINE = "not graded: this machine failed"
_UNCONTAINED = (
    "Student code is not contained, and runs with your rights. To contain it, grade on Linux with "
    "a working bubblewrap (apt install bubblewrap)."
)


def grade(
    name: str,
    submissions: Path,
    out: Path,
    *,
    source: Path | None = None,
    roster: Path | None = None,
    limits: Limits | None = None,
    jobs: int | None = None,
    assign: Path | None = None,
    contain: bool = True,
    encoding: str | None = None,
) -> list[Row]:
    """Write `out`/grades.csv and `out`/feedback, for this work and all that `out` already holds."""
    limits, jobs = limits or Limits(), usable_cores() if jobs is None else jobs
    check_whole("jobs", jobs)
    check_number("timeout", limits.seconds)
    check_number("memory", limits.gigabytes)
    if out.resolve() == submissions.resolve():
        raise CourseError(
            "--out is the folder of submissions. Name another, so that it stays whole."
        )
    assignment = Assignment.read(name, source)
    students = read_roster(roster, encoding) if roster else []
    settled = read_assignments(assign, encoding) if assign else {}
    lists = [path for path in (roster, assign) if path]
    files = files_in(submissions, ignore=[out, *lists])
    folder = Folder(out, assignment)
    private = [source_folder(source), submissions, out, *lists]
    sandbox = Sandbox.find(private) if contain else Sandbox()
    settings = {"limits": list(map(float, limits)), "contained": bool(sandbox.bubblewrap)}
    for file in folder.receive(files, students, settled, settings | {"version": __version__}):
        print(f"--assign names {file}, which nobody has sent.")
    everyone = folder.jobs()
    if waiting := [job for job in everyone if job.problem == NOT_RUN]:
        folder.report(everyone)  # So that not even a kill leaves an old mark in the table.
        if not sandbox.bubblewrap:
            print(_UNCONTAINED, flush=True)
    try:
        _run_all(waiting, folder.book, limits, sandbox, room_for_kernels(jobs))
        if jobs > 1:  # The machine may yet manage one at a time.
            again = [job for job in waiting if job.problem.startswith(MACHINE)]
            _run_all(again, folder.book, limits, sandbox, 1)
    finally:
        results = folder.report(everyone)
    return [result.row for result in results]


def _run_all(
    waiting: list[Job], book: Gradebook, limits: Limits, sandbox: Sandbox, jobs: int
) -> None:
    """Each thread only waits on a kernel, which is a process of its own."""
    stop, pool = Event(), ThreadPoolExecutor(jobs)
    try:
        futures = {
            pool.submit(run_notebook, job.work.notebook, limits, stop, sandbox=sandbox): job
            for job in waiting
            if job.work
        }
        for count, future in enumerate(as_completed(futures), start=1):
            job = futures[future]
            assert job.work is not None and job.chosen is not None  # noqa: PT018
            try:
                flags = [*job.work.flags, *future.result()]
                check_set_up(job.work.notebook)
            except CourseError as error:  # One submission never stops the batch.
                job.problem = f"not graded: {_briefly(error)}"
            except Exception as error:
                job.problem = f"{MACHINE}: {_briefly(error)}"
            else:
                student, blank = job.student, not job.work.attempted
                record = Record(student.id, student.name, job.digest, flags, blank)
                record.attempt = job.chosen.digest
                book.store(record, job.work.notebook)
                job.problem, job.work.notebook.cells = "", []  # Its outputs may be large.
            print(f"[{count}/{len(waiting)}] {job.student.id} {job.problem or 'done'}", flush=True)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _briefly(error: Exception) -> str:
    return " ".join(str(error).split())[:200] or repr(error)


def check_set_up(notebook: Notebook) -> None:
    """A failure in the given cells before the first answer is no fault of the student's."""
    for cell in notebook.cells:
        if (utils.is_solution(cell) and cell.cell_type == "code") or is_test(cell):
            break
        errors = [output for output in cell.get("outputs", ()) if output.output_type == "error"]
        if errors and not marked(cell, "added"):
            name = grade_id(cell) or "a given cell"
            kind = MachineError if errors[0].ename in ("OSError", "Stopped") else CourseError
            raise kind(f"{name}, which sets up the notebook, failed: {errors[0].evalue}")
