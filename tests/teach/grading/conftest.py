import os
from contextlib import contextmanager, suppress
from copy import deepcopy

import pytest

pytest.importorskip("nbgrader", reason="homework needs the 'grading' extra")

from lmcourse.cli import main
from lmcourse.teach.grading import authoring
from lmcourse.teach.grading import grade as grading
from lmcourse.teach.grading.assignment import Assignment, is_test, ours
from tests.teach.grading.classroom import arguments, read_grades, write_source

RUNS = {}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("course") / "source")


@pytest.fixture(scope="module")
def blank(source):
    return Assignment.read("hw1", source).released


@pytest.fixture
def each_run_once(monkeypatch):
    """The same code is really run only once, whether to release it or to grade it."""
    run = grading.run_notebook

    def remembered(notebook, *limits, **options):
        cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        if (
            key := tuple((c.source, c.metadata.get("nbgrader", {}).get("points")) for c in cells)
        ) not in RUNS:
            RUNS[key] = run(notebook, *limits, **options), deepcopy(cells)
        flags, ran = RUNS[key]
        for cell, done in zip(cells, ran, strict=True):
            cell.outputs = done.outputs
            if is_test(cell):
                ours(cell).update(ours(done))
        return flags

    monkeypatch.setattr(grading, "run_notebook", remembered)
    monkeypatch.setattr(authoring, "run_notebook", remembered)


@pytest.fixture
def grade(source, tmp_path, each_run_once):
    """Grades into `tmp_path`/out, and gives the table."""

    def command(work, *more, out=tmp_path / "out", source=source):
        assert main(arguments(source, work, out, *more)) == 0
        return read_grades(out)

    return command


class Killed(BaseException):
    pass


@pytest.fixture
def killed_at():
    """Within this, nothing is stored from the nth write on. It gives a list of the writes tried."""

    @contextmanager
    def killing(n):
        tried = []

        def guarded(write):
            def attempt(*arguments):
                tried.append(write)
                if len(tried) > n:
                    raise Killed
                return write(*arguments)

            return attempt

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "fsync", guarded(os.fsync))
            with suppress(Killed):
                yield tried

    return killing
