"""The teaching guide's slide counts and section names are those of the notebooks."""

import re
from collections import Counter

import nbformat
import pytest

from lmcourse.course.lessons import lessons
from tests.checks.view import slides
from tests.guide import rows_under


@pytest.fixture(scope="module")
def titles():
    """For each lesson, the first line of each slide."""
    decks = [slides(nbformat.read(path, as_version=4)) for path in lessons()]
    return [[cells[0].source.partition("\n")[0] for cells in deck] for deck in decks]


def named(row):
    return re.findall(r'"([^"]+)"', " ".join(map(str, row.values())))


def minutes_by_lecture(rows):
    totals, lecture = Counter(), None
    for row in rows:
        lecture = row["Lecture"] or lecture
        totals[lecture] += 2 * int(row["Slides"]) + 5 * int(row.get("Tasks in class") or 0)
    return list(totals.values())


def test_twelve_lectures_hold_every_slide(titles):
    rows = rows_under("Twelve lectures")
    assert {row["Lesson"]: int(row["Slides"]) for row in rows} == dict(enumerate(map(len, titles)))
    assert [70 <= total <= 90 for total in minutes_by_lecture(rows)] == [True] * 12


def test_the_short_course_has_the_slides_that_it_says(titles):
    rows = rows_under("The original lecture, in two")
    for row in rows:
        section, count = "", 0
        for title in titles[row["Lesson"]]:
            section = title[3:] if title.startswith("## ") else section
            count += section.startswith(tuple(named(row)))
        assert count == int(row["Slides"]), row
    assert [70 <= total <= 90 for total in minutes_by_lecture(rows)] == [True] * 2


@pytest.mark.parametrize("row", rows_under("Before class"), ids=lambda row: row["Slide"])
def test_each_live_change_is_to_code_on_its_slide(row):
    deck = slides(nbformat.read(lessons()[row["Lesson"]], as_version=4))
    [cells] = [c for c in deck if c[0].source.lstrip("# ").startswith(row["Slide"].strip('"'))]
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert row["Change"].strip("`") in code


@pytest.mark.parametrize(
    "heading",
    ["The original lecture, in two", "What to cut", "Misconceptions to expect"],
)
def test_each_named_section_is_a_slide(titles, heading):
    for row in rows_under(heading):
        for name in named(row):
            assert any(title.lstrip("# ").startswith(name) for title in titles[row["Lesson"]]), name
