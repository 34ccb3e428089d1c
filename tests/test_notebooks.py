"""What nbval does not check about the stored notebooks."""

import re
from pathlib import Path

import nbformat
import pytest

from lmcourse.course.lessons import lessons
from lmcourse.course.refresh import METADATA
from lmcourse.show import about

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module", params=lessons(), ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture(scope="module")
def notebook(path):
    return nbformat.read(path, as_version=4)


def cells(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def outputs(notebook):
    return [output for cell in cells(notebook, "code") for output in cell.outputs]


def test_there_are_fourteen_lessons():
    assert [int(path.name[:2]) for path in lessons()] == list(range(14))


def test_every_cell_ran_once_and_in_order(notebook):
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in cells(notebook, "code")]
    assert counts == list(range(1, len(counts) + 1))


def test_only_cells_that_assert_may_drift_and_none_is_skipped(notebook):
    for cell in cells(notebook, "code"):
        assert "NBVAL" not in cell.source
        if tags := cell.metadata.get("tags"):
            assert tags == ["nbval-ignore-output"]
            assert re.search(r"^assert ", cell.source, re.MULTILINE)


def test_outputs_are_clean_and_small(notebook, path):
    assert notebook.metadata == METADATA
    assert path.stat().st_size < 600_000
    for output in outputs(notebook):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        text = output.get("text") or output.data["text/plain"]
        assert not re.search(r"(?<![\w<])/\w+/\w|[A-Z]:\\| at 0x", text)


def test_every_figure_has_alt_text(notebook):
    figures = [output for output in outputs(notebook) if "image/png" in output.get("data", {})]
    assert len(figures) >= 3
    assert all(len(figure.metadata["image/png"]["alt"]) > 20 for figure in figures)


def test_a_lesson_ends_with_a_summary_answered_exercises_and_the_next(notebook, path):
    prose = "\n".join(cell.source for cell in cells(notebook, "markdown"))
    exercises = prose.split("## Summary")[1].split("## Exercises")[1]
    questions = re.findall(r"^\*\*\d\.\*\*", exercises, re.MULTILINE)
    assert len(questions) == exercises.count("<details>") >= 2
    following = lessons()[(int(path.name[:2]) + 1) % 14]
    assert f"({following.name})" in notebook.cells[-1].source


@pytest.mark.parametrize(
    "page", [*lessons(), ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_sanitiser_hides_marked_figures_and_no_others():
    [pattern] = re.findall(
        r"^regex: (.*)$", (ROOT / "tests/nbval.cfg").read_text("utf-8"), re.MULTILINE
    )
    text = f"{about(1234.5)}, {about(-0.25, '.2f')}. 87.9 and 4,000"
    assert re.sub(pattern, "≈", text) == "≈, ≈. 87.9 and 4,000"
