"""Grading a class: record the work, run what has not been run, and write the reports."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from copy import deepcopy
from pathlib import Path
from threading import Event

from nbgrader import utils

from lmcourse.errors import CourseError, check_whole
from lmcourse.models.threads import usable_cores
from lmcourse.teach.grading.apart.process import MachineError
from lmcourse.teach.grading.assignment import Assignment, Notebook, grade_id, is_test, source_folder
from lmcourse.teach.grading.attempts import read_assignments
from lmcourse.teach.grading.choosing import Job
from lmcourse.teach.grading.folder import Folder, claimed, last_source
from lmcourse.teach.grading.reports import report
from lmcourse.teach.grading.roster import read_roster
from lmcourse.teach.grading.rows import Row
from lmcourse.teach.grading.running import Limits, run_notebook
from lmcourse.teach.grading.runs import Record
from lmcourse.teach.grading.sandbox import Sandbox
from lmcourse.teach.grading.sections import marked
from lmcourse.teach.grading.stored import FORMAT
from lmcourse.teach.grading.submissions import files_in
from lmcourse.version import __version__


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
) -> tuple[list[Row], list[str]]:
    """Write `out`'s tables and feedback, for this work and all that it already holds.

    Returns the rows, and how the machine failed for each student that it did fail for.
    """
    limits, jobs = limits or Limits(), usable_cores() if jobs is None else jobs
    check_whole("jobs", jobs)
    if out.resolve() == submissions.resolve():
        raise CourseError(
            "--out is the folder of submissions. Name another, so that it stays whole."
        )
    assignment = Assignment.read(name, source := source or last_source(out))
    students = read_roster(roster, encoding) if roster else []
    settled = read_assignments(assign, encoding) if assign else {}
    lists = [path for path in (roster, assign) if path]
    files = files_in(submissions, ignore=[out, *lists])
    sandbox = (
        Sandbox.find([source_folder(source), submissions, out, *lists]) if contain else Sandbox()
    )
    settings = {"limits": list(map(float, limits)), "contained": contain}
    settings |= {"version": __version__, "format": FORMAT}
    with claimed(out):
        folder, problems = Folder(out, assignment), dict[str, str]()
        for file in folder.receive(files, students, settled, settings, source):
            print(f"--assign names {file}, which nobody has sent.")
        for warning in assignment.blind_spots:
            print(f"The source {warning}")
        waiting = [job for job in folder.jobs if job.work and _is_due(folder.row(job))]
        if waiting:
            report(folder)  # So that not even a kill leaves an old mark in the table.
            if not contain:
                print("Student code is not contained, and runs with your rights.", flush=True)
        try:
            again = _run_all(waiting, folder, problems, limits, sandbox, jobs)
            failed = _run_all(again, folder, problems, limits, sandbox, None)
        finally:
            folder.store_problems(problems)
            rows = report(folder)
    return rows, [problems[job.student.id] for job in failed]


def _is_due(row: Row) -> bool:
    return not row.record or (row.record.stalled and bool(row.holds))


def _run_all(
    waiting: list[Job],
    folder: Folder,
    problems: dict[str, str],
    limits: Limits,
    sandbox: Sandbox,
    jobs: int | None,
) -> list[Job]:
    """Returns those that the machine failed. With no `jobs`, this is their last try, each alone."""

    def run(job: Job) -> None:
        assert job.work and job.chosen  # noqa: PT018
        notebook, student = deepcopy(job.work.notebook), job.student
        said = run_notebook(notebook, limits, stop, sandbox=sandbox, is_last_try=not jobs)
        check_set_up(notebook)
        flags, blank = [*job.work.flags, *said.flags], not job.work.attempted
        record = Record(
            student.id, student.name, job.digest, blank, flags, said.holds, said.stalled
        )
        record.attempt = job.chosen.digest
        folder.runs.store(record, notebook)

    stop, pool, failed = Event(), ThreadPoolExecutor(jobs or 1), []
    try:
        futures = {pool.submit(run, job): job for job in waiting}
        for count, future in enumerate(as_completed(futures), start=1):
            id = (job := futures[future]).student.id
            try:
                future.result()
                problems.pop(id, None)
            except Exception as error:
                problems[id] = " ".join(str(error).split())[:200] or repr(error)
                if isinstance(error, MachineError | OSError):
                    problems[id] = f"this machine failed: {problems[id]}"
                    failed.append(job)
            said = (
                "will be run again, alone" if jobs and job in failed else problems.get(id, "done")
            )
            print(f"[{count}/{len(waiting)}] {id} {said}", flush=True)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    return failed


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
