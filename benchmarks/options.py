"""The command line of the benchmarks that record their results, and what they print."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from lmcourse.course import results
from lmcourse.course.results import Column, Result, results_table
from lmcourse.errors import check_whole
from lmcourse.models.threads import usable_cores


def recording_parser(
    description: str | None, out: Path, *, work: bool = True
) -> argparse.ArgumentParser:
    """The flags of a run whose results go by default to `out`. `work` is for its models."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--validation-only", action="store_true")
    parser.add_argument("--threads", type=int, default=usable_cores())
    if work:
        parser.add_argument(
            "--work", type=Path, default=Path("build", out.stem), help="default: %(default)s"
        )
    parser.add_argument(
        "--out", type=Path, default=out, help="default: the file that the lessons show"
    )
    return parser


def start(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> argparse.Namespace:
    """Read the flags, and give torch the threads that they ask for."""
    options = parser.parse_args(argv)
    check_whole("--threads", options.threads)
    torch.set_num_threads(min(options.threads, usable_cores()))
    return options


def report(rows: Iterable[Result]) -> list[Result]:
    """Print a line as each row is measured, and then a table of them all."""
    finished = []
    for row in rows:
        finished.append(row)
        figures = " ".join(f"{figure:.4f}" for figure in row.valid or row.test)
        print(f"{row.model}, {row.tokens or row.dataset.name}: {figures}", flush=True)
    columns: list[Column] = [
        results.MODEL,
        ("Text", lambda row: row.tokens or row.dataset.name),
        results.VALID,
        results.VALID_RANGE,
        results.TEST,
        results.PARAMETERS,
        ("Seconds", lambda row: row.seconds),
    ]
    print("", results_table(finished, columns).aligned(), sep="\n")
    return finished
