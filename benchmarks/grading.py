"""How long a class of mixed submissions takes to grade.

    python -m benchmarks.grading [hwN] [--students 100]

The class is a zip in Canvas's layout, made from the assignment's source and its variants. Every
submission that has answers also has the model answer to the experiment. For scale, the model answer
is first graded alone. The last run grades the class again, and finds nothing new.
"""

import argparse
import io
import json
import sys
import tomllib
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import redirect_stdout
from copy import deepcopy
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.peers import seconds
from lmcourse.cli import report_errors
from lmcourse.show.tables import table
from lmcourse.teach.grading.assignment import Assignment, grade_id, source_folder
from lmcourse.teach.grading.grade import grade

# What a spoilt submission has at the end of its first coded answer.
TROUBLE = {
    "syntax error": "def broken(:",
    "endless loop": "while True: pass",
    "sys.exit()": "import sys; sys.exit()",
    "flood of output": "for _ in range(10**6): print('x' * 100)",
    "flood of memory": "hoard = []\nwhile True: hoard.append(bytes(10**8))",
}
SHARES = {  # Of 100 students.
    "model answers": 30,
    "other right answers": 20,
    "a wrong answer": 25,
    "no metadata": 4,
    "a duplicated cell": 4,
    "blank": 3,
    **dict.fromkeys(TROUBLE, 2),
    "corrupt": 2,
    "a PDF": 2,
}


def submission(assignment: Assignment, variants: dict[str, Any], kind: str, number: int) -> bytes:
    notebook = deepcopy(assignment.released)
    cells = {grade_id(cell): cell for cell in notebook.cells}
    for cell in assignment.source.cells if kind != "blank" else ():
        if cell.metadata.get("nbgrader", {}).get("solution"):
            cells[grade_id(cell)].source = cell.source
    first = cells[f"{min(variants)}_code"]
    if kind == "other right answers":
        for question, answers in variants.items():
            cells[f"{question}_code"].source = answers["right"]
    elif kind == "a wrong answer":
        wrongs = [(q, wrong) for q, answers in variants.items() for wrong in answers["wrong"]]
        question, wrong = wrongs[number % len(wrongs)]
        cell = cells[f"{question}_code"]
        cell.source = cell.source.replace(wrong["old"], wrong["new"])
    elif kind == "no metadata":
        notebook.cells = [{**cell, "metadata": {}, "id": None} for cell in notebook.cells]
    elif kind == "a duplicated cell":
        notebook.cells.insert(notebook.cells.index(first), first)
    elif kind in TROUBLE:
        first.source += f"\n{TROUBLE[kind]}"
    data = json.dumps(notebook).encode()
    return {"corrupt": data[: len(data) // 2], "a PDF": b"%PDF-1.7"}.get(kind, data)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("assignment", nargs="?", default="hw1")
    parser.add_argument("--students", type=int, default=100)
    options = parser.parse_args(argv)
    assignment = Assignment.read(name := options.assignment)
    variants = tomllib.loads(
        (source_folder(None).parent / f"variants/{name}.toml").read_text("utf-8")
    )
    hundred = [kind for kind, share in SHARES.items() for _ in range(share)]
    kinds = list(islice(cycle(hundred[37 * i % 100] for i in range(100)), options.students))

    with TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()):
        runs = []
        for size in (1, len(kinds)):
            with zipfile.ZipFile(archive := Path(scratch, f"{size}.zip"), "w") as file:
                for i, kind in enumerate(kinds[:size]):
                    work = submission(assignment, variants, kind, i)
                    file.writestr(f"s{i:03}_{i}_{i}_{name}.ipynb", work)
            runs.append(partial(grade, name, archive, Path(scratch, f"out{size}")))
        alone, together, again = (seconds(run) for run in (*runs, runs[1]))
        results = defaultdict(list)
        for row in runs[1]()[0]:
            results[kinds[int(row.student.id)]].append(row)

    rows = []
    for kind, found in results.items():
        totals = [row.total for row in found if row.total is not None]
        statuses = ", ".join(sorted({row.state for row in found}))
        lowest, highest = min(totals, default=None), max(totals, default=None)
        rows.append((kind, len(found), lowest, highest, statuses))
    print(table(["Submission", "count", "lowest", "highest", "status"], rows, digits=0).aligned())
    print(
        f"The class: {together:.0f} s, or {together / alone:.0f} times one alone ({alone:.1f} s)."
    )
    print(f"The class again: {again:.1f} s.")


if __name__ == "__main__":
    sys.exit(report_errors(main))
