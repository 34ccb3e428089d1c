"""An autograder for Gradescope: the zip that builds it, and what it runs for a submission."""

import argparse
import io
import json
import re
import zipfile
from copy import deepcopy
from importlib.metadata import requires, version
from pathlib import Path
from threading import Event
from typing import Any

import nbformat
from nbgrader import preprocessors, utils
from packaging.requirements import Requirement
from packaging.version import Version

from lmcourse.course.lessons import PACKAGE
from lmcourse.errors import CourseError
from lmcourse.files import make_folder, write_atomically
from lmcourse.teach.grading.assignment import QUIET, Assignment, is_test, ours
from lmcourse.teach.grading.choosing import choose
from lmcourse.teach.grading.grade import check_set_up
from lmcourse.teach.grading.pages import verdicts
from lmcourse.teach.grading.roster import Student
from lmcourse.teach.grading.running import Limits, run_notebook
from lmcourse.teach.grading.sandbox import Sandbox
from lmcourse.teach.grading.sections import sections
from lmcourse.teach.grading.statements import outline
from lmcourse.teach.grading.submissions import Submission, files_in
from lmcourse.text.sotu import later_addresses

_SETUP = """#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
cd "$(dirname "$0")"

python=python3
if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y software-properties-common
    add-apt-repository -y ppa:deadsnakes/ppa
    apt-get install -y python3.12 python3.12-venv
    python=python3.12
fi
"$python" -m venv venv
venv/bin/pip install --no-cache-dir -r requirements.txt \\
    --extra-index-url "${TORCH_INDEX:-https://download.pytorch.org/whl/cpu}"
venv/bin/python -m compileall -q lmcourse

# Students' code runs as a user who cannot read the hidden tests or write the results.
id lmcourse > /dev/null 2>&1 || useradd --system --user-group lmcourse
chmod -R a+rX,go-w .
chmod 700 assignment
"""
_RUN = """#!/usr/bin/env bash
# Gradescope runs this in /autograder, for each submission.
set -euo pipefail
export PYTHONPATH="$PWD/source"
if [ -x source/venv/bin/python ]; then
    exec "$PWD/source/venv/bin/python" -m {module} --user lmcourse
fi
exec python3 -m {module}
"""


def build(name: str, out: Path, source: Path | None, limits: Limits) -> None:
    """Write the zip. It has this package and the hidden tests, but no solution or rubric."""
    assignment = Assignment.read(name, source)
    strip = preprocessors.ClearMarkScheme(log=QUIET, enforce_metadata=False)
    master = strip.preprocess(deepcopy(assignment.master), {})[0]
    outlined = deepcopy(master)  # In place of each solution, only its outline.
    for cell, whole in zip(outlined.cells, assignment.source.cells, strict=True):
        if cell.cell_type == "code" and utils.is_solution(cell):
            cell.source = outline(whole.source)
    files = {
        "setup.sh": _SETUP,
        "run_autograder": _RUN.format(module="lmcourse.teach.grading.gradescope"),
        "requirements.txt": _requirements(),
        "assignment/about.json": json.dumps({"name": name, "limits": limits}),
        "assignment/source.ipynb": nbformat.writes(outlined),
        "assignment/master.ipynb": nbformat.writes(master),
        "assignment/released.ipynb": nbformat.writes(assignment.released),
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            entry = zipfile.ZipInfo(path)
            mode = 0o100755 if text.startswith("#!") else 0o100644
            entry.create_system, entry.external_attr = 3, mode << 16  # 3 is Unix.
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
        for file in _package_files():
            archive.writestr(f"lmcourse/{file.as_posix()}", (PACKAGE / file).read_bytes())
    make_folder(out.parent)
    write_atomically(out, packed.getvalue())


def _package_files() -> list[Path]:
    """The code and the data that grading can need, as paths within the package."""
    files = (path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*")) if path.is_file())
    left_out = {"notebooks", "docs", "site", "__pycache__"}
    return [file for file in files if left_out.isdisjoint(file.parts) and file.name[0] != "."]


def _requirements() -> str:
    """The versions that are installed here, on which the model answers can be checked."""
    needed = (Requirement(line) for line in requires("lmcourse") or ())
    names = [r.name for r in needed if not r.marker or r.marker.evaluate({"extra": "grading"})]
    return "".join(f"{name}=={Version(version(name)).public}\n" for name in names)


def autograde(root: Path, sandbox: Sandbox) -> dict[str, Any]:
    """The results for `root`/submission. Work that cannot be graded gets words, and no score."""
    kept = root / "source/assignment"
    about = json.loads((kept / "about.json").read_text("utf-8"))
    notebooks = [nbformat.read(kept / f"{n}.ipynb", 4) for n in ("source", "master", "released")]
    try:
        files = files_in(root / "submission")
    except CourseError:
        return {"output": "Nothing was handed in. Upload your notebook.", "tests": []}
    assignment = Assignment(about["name"], *notebooks)
    [job] = choose([Submission(Student(""), files)], assignment, "")
    if not job.work:
        return {
            "output": f"This was not graded: {job.problem}. Upload your .ipynb file.",
            "tests": [],
        }
    flags, holds, _ = run_notebook(
        job.work.notebook, Limits(*about["limits"]), Event(), sandbox=sandbox
    )
    check_set_up(job.work.notebook)
    print(*job.doubts, *job.work.flags, *flags, *holds, sep="\n")  # Only staff are shown this.
    tests, public = [], []
    for question, cells in sections(job.work.notebook).items():
        for cell in filter(is_test, cells):
            told = [line for each in cells for line in verdicts(each)]
            public += [
                line for line in verdicts(cell) if re.match(r"[^:]+: (not|the public)", line)
            ]
            worth = {"score": ours(cell)["points"], "max_score": assignment.points[question]}
            # Shown at once, the hidden tests could be learned by handing in again and again.
            when = {"visibility": "after_published"}
            tests.append({"name": question, "output": "\n".join(told), **worth, **when})
    said = [f"Graded {job.chosen.name if job.chosen else ''}.", *public]
    return {"output": "\n".join(said), "output_format": "text", "tests": tests}


def main() -> None:
    """If the machine or the set-up fails, so does this, and no result is written."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--user", help="to run the student's code as")
    user, root = parser.parse_args().user, Path.cwd()
    make_folder(root / "results")
    (root / "results/results.json").unlink(missing_ok=True)
    (root / "results").chmod(0o755)
    for path in later_addresses() if user else ():  # The contests are scored on those.
        path.chmod(0o600)
    results = autograde(root, Sandbox(user=user) if user else Sandbox.find([root]))
    write_atomically(root / "results/results.json", json.dumps(results, indent=1).encode())


if __name__ == "__main__":
    main()
