"""Making a workbook from a small lesson, and keeping a student's work in it through an update."""

import os

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import lmcourse as lm
from lmcourse.course import copies, workbook

NAME = "workbook/01_small.ipynb"
DOUBLE = """\
def double(x):
    # TASK: return twice x,
    # whatever its type.
    y = x + x
    return y"""
PAIR = """\
class Pair:
    def first(self):
        if self:
            # TASK: the first.
            a = 1
        return a

    def second(self):
        # TASK: the second.
        b = 2

        return b"""


def check_of(name):
    return f'@course.check_task\ndef check_{name}(check):\n    """Think of {name}."""'


def write_lesson(path, *sources, prose="It is 4<!--= double(2) -->."):
    printed = [new_output("stream", text="4")]
    cells = [
        new_markdown_cell("# A lesson\n\n[Back](00_first.ipynb), [on](02_next.ipynb#top)"),
        new_code_cell("from lmcourse import course"),
        *(new_code_cell(source, outputs=printed, execution_count=1) for source in sources),
        new_markdown_cell(prose, metadata={"tags": ["spoiler"]}),
    ]
    nbformat.write(new_notebook(cells=cells), path)
    return workbook.make_workbook(path.name, path.read_bytes(), ["02_next.ipynb"])


@pytest.fixture
def made(tmp_path):
    data = write_lesson(tmp_path / "01.ipynb", DOUBLE, check_of("double"), PAIR, check_of("pair"))
    return [cell.source for cell in nbformat.reads(data.decode(), 4).cells]


def test_a_region_ends_at_an_empty_line_or_with_its_block(made):
    blank = 'raise course.Blank("{}")  # YOUR CODE HERE'.format
    assert made[3] == DOUBLE.replace("y = x + x\n    return y", blank("double"))
    assert made[6] == PAIR.replace("a = 1", blank("Pair.first")).replace(
        "b = 2", blank("Pair.second")
    )


def test_the_hint_and_then_the_answer_are_folded_under_the_check(made):
    hint, answer = made[5].split("</details>")[:2]
    assert hint == "<details><summary>Hint</summary>\n\nThink of double.\n\n"
    assert "```python\ny = x + x\nreturn y\n```" in answer


def test_a_spoiler_is_folded_and_links_lead_from_the_workbooks_folder(made):
    assert made[-1].startswith("<details>")
    assert "It is 4.\n" in made[-1]
    assert made[0].endswith("[Back](../00_first.ipynb), [on](02_next.ipynb#top)")
    assert "It has 2 tasks" in made[1]


@pytest.mark.parametrize(
    ("sources", "complaint"),
    [
        ([DOUBLE], "needs a function with `@course.check_task`"),
        ([DOUBLE, "@course.check_task\ndef check_double(check): ..."], "has no hint"),
        (["# TASK: set x.\nx = 1", check_of("x")], "inside a function"),
        ([DOUBLE.replace("type.\n", "type.\n\n"), check_of("x")], "code on the next line"),
        ([f"{DOUBLE} +", check_of("x")], "is not Python"),
    ],
)
def test_a_task_that_is_marked_wrongly_is_named(tmp_path, sources, complaint):
    with pytest.raises(lm.CourseError, match=f"01.ipynb, the task in cell 3 .*{complaint}"):
        write_lesson(tmp_path / "01.ipynb", *sources)


@pytest.fixture
def student(tmp_path):
    """A student's workbook, and a function that sends out a corrected lesson."""

    def send(prose, pair=PAIR):
        sources = DOUBLE, check_of("double"), pair, check_of("pair")
        data = write_lesson(tmp_path / "01.ipynb", *sources, prose=prose)
        return copies.Copies(tmp_path / "mine", {NAME: data})

    [path] = send("At first.").add_missing()
    return path, lambda *correction: send(*correction).update()


def answer(path, place, code, *, at):
    notebook = nbformat.read(path, 4)
    notebook.cells[place].source = code
    nbformat.write(notebook, path)
    os.utime(path, (at, at))


def sources(path):
    return [cell.source for cell in nbformat.read(path, 4).cells]


def test_a_workbook_with_no_work_in_it_is_replaced(student):
    path, update = student
    assert update("Corrected.") == [f"Updated {NAME}."]
    assert "Corrected." in sources(path)[-1]


def test_the_students_file_stays_and_their_code_goes_into_the_new_one(student):
    path, update = student
    answer(path, 3, "my double", at=1)
    answer(path, 6, "my pair", at=1)
    mine, new = path.read_bytes(), path.with_stem("01_small (new)")
    [said] = update("Corrected.", PAIR.replace("second", "last"))
    assert said.endswith(f"{new.name}, with your code for each unchanged task.")
    assert path.read_bytes() == mine
    assert (sources(new)[3], "Pair.last" in sources(new)[6]) == ("my double", True)
    assert "Corrected." in sources(new)[-1]
    assert update("Corrected.", PAIR.replace("second", "last")) == []


@pytest.mark.parametrize(("first_saved", "wanted"), [(2, "in the new"), (4, "in the first")])
def test_of_two_answers_the_one_saved_last_goes_on(student, first_saved, wanted):
    path, update = student
    answer(path, 3, "in the first", at=first_saved)
    update("Corrected.")
    answer(path.with_stem("01_small (new)"), 3, "in the new", at=3)
    update("Corrected again.")
    assert sources(path.with_stem("01_small (new 2)"))[3] == wanted
    assert sources(path.with_stem("01_small (new)"))[3] == "in the new"


def test_a_new_copy_that_takes_the_old_ones_name_still_counts_as_work(student):
    path, update = student
    answer(path, 6, "my pair", at=1)
    update("Corrected.")
    path.with_stem("01_small (new)").replace(path)
    update("Corrected again.", PAIR.replace("second", "last"))
    assert sources(path)[6] == "my pair"


def test_a_broken_file_stays_and_gets_one_new_copy(student):
    path, update = student
    answer(path, 3, "my double", at=1)
    update("Corrected.")
    path.write_text("{ half saved")
    assert update("Corrected.") == []
    assert (len(update("Again.")), update("Again."), path.read_text()) == (1, [], "{ half saved")
    assert sources(path.with_stem("01_small (new 2)"))[3] == "my double"
