"""The time and memory that loading a large file takes, and how well sentences are split.

    python -m benchmarks.reading [--megabytes 15 150] [--rules FILE]

The file is the addresses of "sotu-full", repeated with the vowels exchanged, so that no copy is set
aside. Each load has a new process, with its address space capped at 6 GB (on Linux). FILE is
`benchmarks/english_golden_rules.py` from the pysbd package, which lists the Golden Rules of Kevin
Dias's Pragmatic Segmenter.
"""

import argparse
import ast
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from itertools import islice, permutations
from pathlib import Path

from lmcourse.cli import report_errors
from lmcourse.show.tables import Table
from lmcourse.text import sentences, sotu

LOAD = """
import resource, sys, time, lmcourse
resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9,) * 2)
start = time.perf_counter()
lmcourse.load_corpus(sys.argv[1])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 10**6)
"""


def load(path: Path) -> tuple[float, float] | None:
    """Seconds and peak gigabytes, or None if the load fails."""
    try:
        printed = subprocess.check_output([sys.executable, "-c", LOAD, str(path)], text=True)
    except subprocess.CalledProcessError:
        return None
    seconds, peak = map(float, printed.split())
    return seconds, peak


def loading(megabytes: Sequence[float]) -> Table:
    """A row for each size of file."""
    text = "\n\n".join(sotu.split(sotu.EDITIONS["sotu-full"])).encode()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for size in megabytes:
            path, length = Path(folder, "large.txt"), int(size * 10**6)
            orders = islice(permutations(b"aeiou"), length // len(text) + 1)
            copies = (text.translate(bytes.maketrans(b"aeiou", bytes(order))) for order in orders)
            path.write_bytes(b"".join(copies)[:length].rpartition(b" ")[0])
            if cost := load(path):
                rows.append([f"{size:g}", f"{cost[0]:.1f}", f"{cost[1]:.2f}"])
            else:
                rows.append([f"{size:g}", "no result", ""])
    return Table(["MB", "Seconds", "GB"], rows)


def missed(rules: Sequence[tuple[str, list[str]]]) -> list[int]:
    """The numbers of the rules whose text is not split into their sentences."""
    return [
        number
        for number, (text, expected) in enumerate(rules, start=1)
        if list(sentences.split(sentences.plain(text), "en")) != [*map(sentences.plain, expected)]
    ]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--megabytes", type=float, nargs="*", default=[15, 150])
    parser.add_argument("--rules", type=Path, metavar="FILE")
    options = parser.parse_args(argv)
    if options.rules:
        listed = options.rules.read_text(encoding="utf-8").partition("GOLDEN_EN_RULES = ")[2]
        wrong = missed(rules := ast.literal_eval(listed))
        print(f"{len(rules) - len(wrong)} of {len(rules)} Golden Rules are met. Missed: {wrong}")
    print(loading(options.megabytes).aligned())


if __name__ == "__main__":
    sys.exit(report_errors(main))
