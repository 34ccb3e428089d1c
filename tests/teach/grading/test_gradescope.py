"""The autograder, run in Gradescope's folder layout. `setup.sh` needs a network, and is not run."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from lmcourse.cli import main
from tests.secrets import leaks
from tests.teach.grading.classroom import SECRET, answered, needs_bubblewrap, save

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="It runs bash.")]


def unpacked(root, *words):
    assert main(["homework", "gradescope", *map(str, words), "--out", f"{root}.zip"]) == 0
    with zipfile.ZipFile(f"{root}.zip") as archive:
        archive.extractall(root / "source")
        modes = [archive.getinfo(n).external_attr >> 16 for n in ("setup.sh", "run_autograder")]
    assert modes == [0o100755] * 2
    shutil.copy(root / "source/run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    return root


def autograde(root):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["./run_autograder"], cwd=root, env=env, check=True)
    return json.loads((root / "results/results.json").read_text("utf-8"))


@needs_bubblewrap
def test_it_marks_the_coded_questions_and_shows_only_the_public_checks(source, blank, tmp_path):
    root = unpacked(tmp_path / "autograder", "hw1", "--source", source)
    subprocess.run(["bash", "-n", root / "source/setup.sh"], check=True)
    assert "nbgrader==" in (root / "source/requirements.txt").read_text()
    (root / "submission").mkdir()
    (root / "submission/hw1.pdf").write_bytes(b"%PDF-1.7")
    results = autograde(root)
    assert ("is a PDF" in results["output"], "score" in results, results["tests"]) == (
        True,
        False,
        [],
    )

    save(answered(blank, "def double(x):\n    return abs(2 * x)"), root / "submission/mine.ipynb")
    results = autograde(root)
    marks = [(t["name"], t["score"], t["max_score"], t["visibility"]) for t in results["tests"]]
    assert marks == [("q1", 20, 40, "after_published"), ("q2", 35, 35, "after_published")]
    assert results["output"] == "Graded mine.ipynb.\nQuestion 1: the public checks pass."
    assert SECRET not in json.dumps(results)


@needs_bubblewrap
def test_a_real_one_holds_no_solution_and_gives_the_model_answers_their_points(tmp_path):
    root = unpacked(tmp_path / "autograder", "hw2")  # The quickest to run.
    shipped = list(root.glob("source/assignment/*"))
    assert (leaks(shipped, "SOLUTION"), len(leaks(shipped, "HIDDEN TESTS")) > 10) == ([], True)
    (root / "submission").mkdir()
    shutil.copy(Path(__file__).parents[3] / "instructor/source/hw2/hw2.ipynb", root / "submission")
    assert sum(test["score"] for test in autograde(root)["tests"]) == 62
