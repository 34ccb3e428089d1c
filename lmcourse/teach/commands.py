"""The instructor's commands: `site`, `homework`, `refresh` and `record`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from lmcourse.course.lessons import lessons, read_course
from lmcourse.course.syllabus import FILE
from lmcourse.teach.grading.commands import add_homework_commands
from lmcourse.teach.record import record_checkpoints, record_leaderboard, record_yours
from lmcourse.teach.refresh import refresh
from lmcourse.teach.site.build import build_site


def add_instructors_commands(command: Callable[[str, str], ArgumentParser]) -> None:
    """`command(name, help)` adds a command to `lmcourse`, and returns its parser."""
    site = command("site", "build the static site: lessons, slides, downloads and reference")
    site.add_argument("--out", type=Path, required=True, metavar="DIR")
    site.add_argument("--course", type=Path, metavar="FILE", help=f"default: {FILE}")
    site.add_argument("--url", metavar="BASE", help="where it will be served, if not at its url")
    site.add_argument("--no-pdf", action="store_true", help="do not print the decks")
    site.set_defaults(run=_site)

    add_homework_commands(command("homework", "release, grade and mark the assignments"))

    again = command("refresh", "run notebooks and store their outputs")
    again.add_argument("notebooks", type=Path, nargs="*", help="default: every lesson")
    again.set_defaults(run=_refresh)

    record = command("record", "train again what the package stores").add_subparsers(required=True)
    record.add_parser("leaderboard").set_defaults(run=_record_leaderboard)
    record.add_parser("checkpoints").set_defaults(run=_record_checkpoints)
    record.add_parser("yours").set_defaults(run=_record_yours)
    explorers = record.add_parser("explorers")
    explorers.add_argument("notebooks", type=Path, nargs="*", help="default: every lesson")
    explorers.set_defaults(run=_record_explorers)


def _site(options: Namespace) -> None:
    course = read_course(options.course or (Path(FILE) if Path(FILE).is_file() else None))
    print(f"Built {build_site(course, options.out, url=options.url, pdf=not options.no_pdf)}")


def _refresh(options: Namespace) -> None:
    for path in options.notebooks or lessons():
        print(refresh(path), flush=True)


def _record_leaderboard(_: Namespace) -> None:
    print(record_leaderboard().aligned())


def _record_checkpoints(_: Namespace) -> None:
    for name, perplexity in record_checkpoints().items():
        print(f"{name}: validation perplexity {perplexity:.1f}")


def _record_yours(_: Namespace) -> None:
    print(record_yours().aligned())


def _record_explorers(options: Namespace) -> None:
    from lmcourse.teach.site import frames  # Here, for it loads matplotlib.

    for path in options.notebooks or lessons():
        if path.stem in frames.PLANS:
            frames.record(path)
            print(f"Recorded the explorer of {path.name}.", flush=True)
