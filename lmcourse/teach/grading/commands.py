"""The `lmcourse homework` commands. nbgrader is imported only when one of them runs."""

import argparse
import shlex
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lmcourse.course.lessons import run_jupyter
from lmcourse.errors import check_number, require_extra

if TYPE_CHECKING:
    from lmcourse.teach.grading.running import Limits

Command = Callable[[argparse.Namespace], int]


def add_homework_commands(homework: argparse.ArgumentParser) -> None:
    """Give `lmcourse homework` its commands."""
    actions = homework.add_subparsers(required=True, metavar="COMMAND")

    def action(name: str, run: Command, help: str) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=help, description=f"{help}.", allow_abbrev=False)
        parser.set_defaults(run=partial(_run, run))
        return parser

    check = action("check", _check, "try an assignment's model answers and its variants")
    release = action("release", _release, "run the model answers, and write the students' copies")
    grade = action("grade", _grade, "grade a folder or zip of submissions")
    mark = action("mark", _mark, "mark written answers, one question at a time")
    export = action(
        "export", _export, "fill in Canvas's or Moodle's download, and zip the feedback"
    )
    contest = action("contest", _contest, "give a contest a new text, and derive its thresholds")
    gradescope = action("gradescope", _gradescope, "build an autograder for Gradescope")

    release.add_argument("only", nargs="*", metavar="hwN", help="default: all")
    for parser in (check, grade, contest, gradescope):
        parser.add_argument("assignment", metavar="hwN")
    grade.add_argument("submissions", type=Path, metavar="SUBMISSIONS")
    contest.add_argument("text", type=Path, metavar="TEXT", help="a file of English prose")
    export.add_argument("graded", type=Path, metavar="DIR", help="the --out of grade")
    for parser in (release, grade, export, gradescope):
        what = "ZIP" if parser is gradescope else "DIR"
        parser.add_argument("--out", type=Path, required=True, metavar=what)
    for parser in (check, release, grade, contest, gradescope):
        parser.add_argument("--source", type=Path, metavar="DIR", help="default: instructor/source")
        parser.add_argument(
            "--timeout",
            type=float,
            default=30,
            metavar="S",
            help="of processor time for a cell; default 30",
        )
        parser.add_argument(
            "--memory", type=float, default=4, metavar="GB", help="for a job; default 4"
        )
    grade.add_argument("--roster", type=Path, metavar="CSV", help="so that missing work gets a row")
    grade.add_argument("--assign", type=Path, metavar="CSV", help="rows of file,student")
    for parser in (grade, export):
        parser.add_argument("--encoding", metavar="NAME", help="of the CSV files; default: guessed")
    grade.add_argument("--jobs", type=int, metavar="N", help="default: one for each core")
    grade.add_argument(
        "--uncontained", action="store_true", help="run student code with your own rights"
    )
    mark.usage = "lmcourse homework mark DIR [Jupyter's flags ...]"
    mark.set_defaults(takes_any_flags=True)
    mark.add_argument("out", type=Path, metavar="DIR", help="the --out of grade")
    platform = export.add_mutually_exclusive_group(required=True)
    platform.add_argument("--canvas", type=Path, metavar="CSV", help="the exported gradebook")
    platform.add_argument("--moodle", type=Path, metavar="CSV", help="the grading worksheet")
    export.add_argument(
        "--column", metavar="HEADING", help="where the marks go, if it is not plain"
    )


def _run(command: Command, options: argparse.Namespace) -> int:
    """Its exit status. 1 means a failed check, or that the machine failed."""
    require_extra("grading", "nbgrader", "filelock", "latex2mathml", "psutil", "mdit-py-plugins")
    try:
        return command(options)
    except OSError as error:
        print(f"lmcourse: this machine failed: {error}", file=sys.stderr)
        return 1


def _limits(options: argparse.Namespace) -> "Limits":
    from lmcourse.teach.grading.running import Limits

    limits = Limits(options.timeout, options.memory)
    check_number("timeout", limits.seconds)
    check_number("memory", limits.gigabytes)
    return limits


def _check(options: argparse.Namespace) -> int:
    from lmcourse.teach.grading.assignment import Assignment
    from lmcourse.teach.grading.authoring import check, read_variants

    name = options.assignment
    assignment, variants = (
        Assignment.read(name, options.source),
        read_variants(name, options.source),
    )
    trials = check(assignment, variants, _limits(options))
    faults = [trial for trial in trials if trial.fault]
    for question, answer, fault in faults:
        print(f"{question}: {answer} {fault}")
    found = "" if variants else " It has no variants."
    print(
        f"{name}: {len(trials) - len(faults)} of {len(trials)} trials went as they should.{found}"
    )
    return int(bool(faults))


def _release(options: argparse.Namespace) -> int:
    from lmcourse.teach.release import release

    for path in release(options.out, options.source, only=options.only, limits=_limits(options)):
        print(f"Wrote {path}")
    if options.only:
        print("The site hands out an assignment if course.toml has a [homework.NAME] line for it.")
    return 0


def _grade(options: argparse.Namespace) -> int:
    from lmcourse.teach.grading.grade import grade

    out = options.out
    rows, failures = grade(
        options.assignment,
        options.submissions,
        out,
        source=options.source,
        roster=options.roster,
        limits=_limits(options),
        jobs=options.jobs,
        assign=options.assign,
        contain=not options.uncontained,
        encoding=options.encoding,
    )
    tally = Counter(row.state for row in rows)
    counts = ", ".join(f"{status} {count}" for status, count in tally.items())
    print(f"Wrote {out / 'grades.csv'}: {counts}.")
    if (out / "unmatched.csv").exists():
        print(f"Some work is unmatched. Fill in a copy of {out / 'unmatched.csv'}, for --assign.")
    if waiting := sum(bool(row.record) and not row.is_final for row in rows):
        command = f"lmcourse homework mark {shlex.quote(str(out))}"
        print(f"Waiting for a mark or a decision: {waiting}. Run: {command}")
    if failures:
        why = f"{len(failures)} not graded: {failures[0]}"
        print(f"lmcourse: {why}. Mend that, and run again.", file=sys.stderr)
    return int(bool(failures))


def _mark(options: argparse.Namespace) -> int:
    from lmcourse.teach.grading import server
    from lmcourse.teach.grading.folder import Folder

    Folder.reopen(options.out)  # So that what is wrong with it is said here.
    ours = f"--ServerApp.jpserver_extensions={server.__name__}=True"
    return run_jupyter(options.out, server.PAGE, [ours, *options.unparsed])


def _export(options: argparse.Namespace) -> int:
    from lmcourse.teach.grading.export import export
    from lmcourse.teach.grading.layouts import CANVAS, MOODLE

    platform, download = (CANVAS, options.canvas) if options.canvas else (MOODLE, options.moodle)
    more = {"column": options.column, "encoding": options.encoding}
    done = export(options.graded, download, options.out, platform=platform, **more)
    for note in done.notes:
        print(note)
    print(f"Wrote {done.paths[0]} and {done.paths[1]}. Marks under {done.column!r}: {done.count}.")
    return 0


def _contest(options: argparse.Namespace) -> int:
    from lmcourse.teach.grading.thresholds import change_text

    print(change_text(options.assignment, options.text, options.source, _limits(options)))
    return 0


def _gradescope(options: argparse.Namespace) -> int:
    from lmcourse.teach.grading.gradescope import build

    build(options.assignment, options.out, options.source, _limits(options))
    print(f"Wrote {options.out}. It holds the hidden tests.")
    return 0
