"""The shape of the series, and the pages beside it. `checks/` looks at each lesson as it runs."""

import re
from pathlib import Path

import nbformat
import pytest

import lmcourse as lm
from lmcourse import course
from lmcourse.course.lessons import lessons
from lmcourse.evaluate import unknown_share
from lmcourse.models.pretrained.hub import PINNED
from lmcourse.show import about, explore, timed
from tests.checks import stored, view
from tests.checks.claims import claims, unchecked
from tests.checks.view import has_figure

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(scope="module", params=lessons(), ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture(scope="module")
def notebook(path):
    return nbformat.read(path, as_version=4)


def cells(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def test_there_are_twenty_lessons():
    assert [int(path.name[:2]) for path in lessons()] == list(range(20))


def test_the_stored_lesson_has_no_fault(path):
    assert list(stored.faults(path)) == []


def test_a_lesson_has_figures_a_summary_answered_exercises_and_a_link_on(notebook, path):
    assert sum(map(has_figure, notebook.cells)) >= 3
    prose = "\n".join(cell.source for cell in cells(notebook, "markdown"))
    exercises = prose.split("## Summary")[1].split("## Exercises")[1]
    questions = re.findall(r"^\*\*\d\.\*\*", exercises, re.MULTILINE)
    assert len(questions) == exercises.count("<details>") >= 2
    following = lessons()[(int(path.name[:2]) + 1) % len(lessons())]
    assert f"({following.name})" in notebook.cells[-1].source


def test_a_lesson_is_short_enough_for_an_hour(notebook):
    assert len(notebook.cells) <= 100


def test_each_slide_has_a_title_and_one_thing_to_look_at(notebook):
    assert list(view.slide_faults(notebook)) == []
    assert "notes" in map(view.kind_of, notebook.cells)


def test_the_code_in_view_is_plain_and_no_check_can_stop_a_reader(notebook):
    assert list(view.code_faults(notebook)) == []


def test_each_explorer_is_in_a_lesson_with_a_question_and_a_still_picture():
    used = []
    for lesson in lessons():
        found = nbformat.read(lesson, as_version=4).cells
        for before, cell, after in zip(found, found[1:], found[2:], strict=False):
            if name := re.search(r"^explore\.(\w+)\(", cell.source, re.MULTILINE):
                assert re.search(r"\*\*Play\.\*\*.*\?", before.source)
                assert has_figure(cell)
                assert view.kind_of(cell) in view.SHOWN
                assert after.source.startswith("<details>")
                used.append(name[1])
    assert sorted(used) == [name for name in explore.__all__ if name != "Explorer"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert list(stored.dead_links(page.read_text("utf-8"), page.parent)) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["README.md", "docs/package.md", "docs/performance.md"])
def test_quoted_numbers_agree_with_the_package(name, sotu, sotu_full):
    prose = (ROOT / name).read_text("utf-8")
    if name == "docs/performance.md":  # Its other sections are the benchmarks'.
        prose = prose.split("## The leaderboard")[1].split("\n## ")[0]
    # The leaderboard's rows have tests of their own, against the recorded files.
    prose = re.sub(r"^\| Model \| Validation .*\n(\|.*\n)+", "", prose, flags=re.MULTILINE)
    names = {"lm": lm, "sotu": sotu, "full": sotu_full, "unknown_share": unknown_share}
    names["yours"] = course.your_scores()
    names["megabytes"] = sum(pin.megabytes for pin in PINNED.values())
    assert claims(prose)
    assert [fault for c in claims(prose) if (fault := c.fault(eval(c.expression, names)))] == []
    assert unchecked(prose) == []


def test_the_sanitiser_hides_marked_figures_and_no_others():
    settings = (ROOT / "tests/nbval.cfg").read_text("utf-8")
    [pattern] = re.findall(r"^regex: (.*)$", settings, re.MULTILINE)
    text = f"{about(1234.5)}, {about(-0.25, '.2f')}, {timed(3)}. 87.9 and 4,000"
    assert re.sub(pattern, r"\1", text) == "≈, ≈, ~. 87.9 and 4,000"
