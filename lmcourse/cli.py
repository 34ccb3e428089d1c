"""The `lmcourse` command."""

import argparse
import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from io import TextIOWrapper
from pathlib import Path

import lmcourse as lm
from lmcourse.course import lessons
from lmcourse.course.checkpoints import record_checkpoints
from lmcourse.course.homework import commands as homework
from lmcourse.course.lineup import LINEUP, record_leaderboard
from lmcourse.course.refresh import refresh
from lmcourse.course.site import build_site
from lmcourse.errors import CourseError, check_choice
from lmcourse.evaluate import score, unknown_share
from lmcourse.show.models import scores
from lmcourse.text.reading import FORMATS, LEVELS

FAMILIES = {
    "ngram": "Kneser-Ney 5-gram",
    "loglinear": "Log-linear, L2",
    "bengio": "Bengio",
    "rnn": "LSTM",
}


def parser() -> argparse.ArgumentParser:
    """The commands and their options."""
    top = argparse.ArgumentParser(
        prog="lmcourse", description="From Log-Linear to Neural Language Models"
    )
    top.add_argument("--version", action="version", version=f"lmcourse {lm.__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, help: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=help, description=help, allow_abbrev=False)

    lab = command("lab", "open the course in JupyterLab")
    lab.usage = "lmcourse lab [DIR] [Jupyter's flags ...]"

    init = command("init", "copy the lessons and homework into a folder; never overwrites")
    init.add_argument("folder", type=Path, metavar="DIR")

    compare = command("compare", "train models on a corpus and print their leaderboard")
    compare.add_argument("corpus", metavar="CORPUS", help="toy, sotu, sotu-full, brown or a path")
    compare.add_argument("--models", default=",".join(FAMILIES), help="default: %(default)s")
    compare.add_argument("--vocab-size", type=int, metavar="N")
    compare.add_argument("--format", choices=FORMATS)
    compare.add_argument("--level", choices=LEVELS)
    compare.add_argument("--encoding", metavar="NAME", help="such as cp1251; default: guessed")
    compare.add_argument("--json", action="store_true", help="print JSON in place of the table")

    site = command("site", "build the lessons, slides and reference as a static site")
    site.add_argument("--out", type=Path, required=True, metavar="DIR")

    homework.add_arguments(command("homework", "release, grade and mark the assignments"))

    again = command("refresh", "run notebooks and store their outputs")
    again.add_argument("notebooks", type=Path, nargs="*", help="default: every lesson")

    record = command("record", "train again what the package stores")
    record.add_argument("what", choices=["leaderboard", "checkpoints"])
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Bad input prints one line and gives 2."""
    top = parser()
    options, rest = top.parse_known_args(argv)
    if rest and options.command != "lab" and getattr(options, "action", "") != "mark":
        top.error(f"unrecognized arguments: {' '.join(rest)}")
    return report_errors(lambda: _run(options, rest))


def report_errors(action: Callable[[], int | None]) -> int:
    """Run `action` and return an exit status, with a `CourseError` as a line on stderr."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal may not be able to show every word.
    try:
        return action() or 0
    except CourseError as error:
        print(f"lmcourse: {error}".rstrip(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _run(options: argparse.Namespace, rest: list[str]) -> int:
    if options.command == "lab":
        # Only a first argument is the folder: in `--port 9000`, the number belongs to Jupyter.
        named = bool(rest) and not rest[0].startswith("-")
        return lessons.lab(Path(rest[0]) if named else None, rest[named:])
    if options.command == "homework":
        return homework.run(options, rest)
    if options.command == "init":
        print(f"Copied {len(lessons.init(options.folder))} new notebooks into {options.folder}.")
    elif options.command == "compare":
        _compare(options)
    elif options.command == "site":
        print(f"Built {build_site(options.out)}")
    elif options.command == "refresh":
        for path in options.notebooks or lessons.lessons():
            print(refresh(path), flush=True)
    elif options.what == "leaderboard":
        print(record_leaderboard().aligned())
    else:
        for name, perplexity in record_checkpoints().items():
            print(f"{name}: validation perplexity {perplexity:.1f}")
    return 0


def _with_flags(message: str) -> str:
    """Advice that names Python's arguments, reworded for the command line.

    >>> _with_flags("Try level='char', or give encoding=.")
    'Try --level char, or give --encoding.'
    """
    message = re.sub(r"\b(format|level)='(\w+)'", r"--\1 \2", message)
    message = re.sub(r"\b(format|level|encoding)=", r"--\1", message)
    return re.sub("^vocab_size", "--vocab-size", message)


def _compare(options: argparse.Namespace) -> None:
    families = [family.strip() for family in options.models.split(",")]
    for family in families:
        check_choice("Each of --models", family, FAMILIES)
    reading = {key: getattr(options, key) for key in ("vocab_size", "format", "level", "encoding")}
    try:
        corpus = lm.load_corpus(options.corpus, **reading)
    except CourseError as error:
        raise CourseError(_with_flags(str(error))) from error
    rows, notes = [], list(map(_with_flags, corpus.notes))
    if notes and not options.json:  # Before training, so that a wrong guess costs no wait.
        print(*notes, sep="\n", end="\n\n", flush=True)
        notes = []
    for name in dict.fromkeys(FAMILIES[family] for family in families):
        model = LINEUP[name]().fit(corpus)
        rows.append(score(name, model, corpus, test=True))
        notes += [f"{name}: {note}" for note in model.notes]
    if options.json:
        parts = {"valid": corpus.valid, "test": corpus.test}
        unknown = {s: unknown_share(corpus.vocab, p) if p else None for s, p in parts.items()}
        about = {"corpus": corpus.name, "vocabulary": len(corpus.vocab), "unknown": unknown}
        print(
            json.dumps({**about, "rows": [asdict(row) for row in rows], "notes": notes}, indent=1)
        )
    else:
        print("\n".join([scores(rows, corpus).aligned(), *notes]))
