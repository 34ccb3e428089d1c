"""The `lmcourse` command."""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from io import TextIOWrapper
from pathlib import Path

from lmcourse.course import lessons
from lmcourse.course.compare import FAMILIES, FLAGS, READING, compare
from lmcourse.errors import CourseError, within_memory
from lmcourse.models.pretrained.hub import PINNED, download
from lmcourse.text.cutting import FORMATS, LEVELS
from lmcourse.text.reading import PREFIXES
from lmcourse.version import __version__

INSTRUCTORS_COMMANDS = ("site", "homework", "refresh", "record")


def parser() -> argparse.ArgumentParser:
    """The commands and their options."""
    top = argparse.ArgumentParser(
        prog="lmcourse", description="The notebooks and tools of a course on language models"
    )
    top.add_argument("--version", action="version", version=f"lmcourse {__version__}")
    top.set_defaults(takes_any_flags=False)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, help: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=help, description=help, allow_abbrev=False)

    lab = command("lab", "open the course in JupyterLab")
    lab.usage = "lmcourse lab [DIR] [--course FILE] [Jupyter's flags ...]"
    lab.set_defaults(run=_lab, takes_any_flags=True)

    init = command("init", "copy the course's notebooks into a folder; never overwrites")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.set_defaults(run=_init)

    update = command("update", "bring a folder of lessons up to date; never loses an edit")
    update.add_argument("folder", type=Path, metavar="DIR")
    update.set_defaults(run=_update)
    for copying in (lab, init, update):
        copying.add_argument("--course", type=Path, metavar="FILE", help="another course.toml")

    fetch = command("download", "fetch the pretrained models of lessons 17 to 19, ahead of class")
    fetch.set_defaults(run=_download)

    board = command("compare", "train models on a corpus and print their leaderboard")
    board.add_argument("corpus", metavar="CORPUS", help="toy, sotu, sotu-full, brown or a path")
    board.add_argument(
        "--models",
        default=",".join(FAMILIES),
        help=f"any of {', '.join(FLAGS)}; hf:NAME for a pretrained model, and lora:NAME to tune "
        "it; FILE.py:build for a network of your own; default: %(default)s",
    )
    board.add_argument("--vocab-size", type=int, metavar="N")
    board.add_argument("--format", choices=FORMATS)
    board.add_argument("--level", choices=LEVELS, help="naming one also gives bits per character")
    board.add_argument("--encoding", metavar="NAME", help="such as cp1251; default: guessed")
    board.add_argument("--language", metavar="CODE", help="for ending sentences; default: en")
    board.add_argument("--column", metavar="NAME", help="the text's field in a table or JSON Lines")
    board.add_argument(
        "--prefixes", choices=PREFIXES, help="the dates, names or numbers that open the lines"
    )
    board.add_argument("--json", action="store_true", help="print JSON in place of the table")
    board.set_defaults(run=_compare)

    if (lessons.PACKAGE / "teach/commands.py").exists():
        from lmcourse.teach.commands import add_instructors_commands

        add_instructors_commands(command)
    else:  # The students' wheel. With no help of their own, these stay out of `lmcourse --help`.
        for name in INSTRUCTORS_COMMANDS:
            commands.add_parser(name, add_help=False).set_defaults(
                run=_absent, takes_any_flags=True
            )
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Bad input prints one line and gives 2."""
    top = parser()
    options, unparsed = top.parse_known_args(argv)
    if unparsed and not options.takes_any_flags:
        top.error(f"unrecognized arguments: {' '.join(unparsed)}")
    options.unparsed = unparsed
    return report_errors(lambda: options.run(options), _flags(options))


def report_errors(action: Callable[[], int | None], flags: Mapping[str, str] | None = None) -> int:
    """Run `action` and return an exit status, with a `CourseError` as a line on stderr.

    `flags` has the flag to show for each argument that an error may name.
    """
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal may not be able to show every word.
    try:
        with within_memory("Use less text, or a smaller vocabulary."):
            return action() or 0
    except CourseError as error:
        print(f"lmcourse: {error.message.with_flags(flags or {})}".rstrip(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        return 141


def _flags(options: argparse.Namespace) -> dict[str, str]:
    return {name: f"--{name.replace('_', '-')}" for name in vars(options)}


def _lab(options: argparse.Namespace) -> int:
    # Only a first argument is the folder: in `--port 9000`, the number belongs to Jupyter.
    words = options.unparsed
    if words and not words[0].startswith("-"):
        return lessons.lab(Path(words[0]), words[1:], options.course)
    return lessons.lab(None, words, options.course)


def _init(options: argparse.Namespace) -> None:
    copied = lessons.init(options.folder, options.course)
    print(f"Copied {len(copied)} new notebooks into {options.folder}.")


def _update(options: argparse.Namespace) -> None:
    changes = lessons.update(options.folder, options.course)
    print(*changes, f"{options.folder} is up to date.", sep="\n")


def _download(_: argparse.Namespace) -> int:
    """One model that cannot be had does not stop the others."""

    def fetch(name: str) -> None:
        print(f"{name} is in {download(name)}")

    return max(report_errors(partial(fetch, name)) for name in PINNED)


def _compare(options: argparse.Namespace) -> None:
    reading = {name: getattr(options, name) for name in READING}
    compare(options.corpus, options.models, reading, _flags(options), as_json=options.json)


def _absent(options: argparse.Namespace) -> None:
    raise CourseError(
        f"`{options.command}` is for instructors, and the students' package leaves it out. "
        "In a clone of the course's repository, run: pip install '.[site,grading]'"
    )
