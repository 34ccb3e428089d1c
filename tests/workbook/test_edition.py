"""The workbook is the worked lesson with its tasks blank, and gives no answer away."""

import ast
import re
from itertools import dropwhile

import nbformat
import pytest

from lmcourse.course import workbook
from lmcourse.course.lessons import lessons
from lmcourse.teach.folding import title_of
from tests.checks.view import kind_of
from tests.workbook.needed import names, needed

WITH_TASKS = lessons()[1:]
PREDICT = "**Predict.**"


@pytest.fixture(scope="module", params=WITH_TASKS, ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture(scope="module")
def worked(path):
    return nbformat.read(path, as_version=4).cells


@pytest.fixture(scope="module")
def tasks(path):
    return workbook.tasks_of(path)


@pytest.fixture(scope="module")
def edition(path):
    made = workbook.make_workbook(
        path.name, path.read_bytes(), [lesson.name for lesson in WITH_TASKS]
    )
    notebook = nbformat.reads(made.decode(), as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


def code(cells):
    return [cell for cell in cells if cell.cell_type == "code"]


def test_a_lesson_has_two_to_four_tasks(tasks, worked):
    assert 2 <= len({task.name for task in tasks}) == len(tasks) <= 4
    for task in tasks:
        cell, check = worked[task.place : task.place + 2]
        assert (title_of(cell), kind_of(check)) == (None, "skip")
        assert title_of(check).startswith("Check")


def test_the_workbook_filled_from_its_own_answers_is_the_worked_lesson(edition, worked):
    filled = []
    for i, cell in enumerate(edition):
        source = cell.source.removesuffix(f"\n\n{workbook.START}")
        if cell.cell_type == "code":
            if workbook.HERE in source:
                answer = edition[i + 2].source.partition("<summary>Answer</summary>")[2]
                for lines in re.findall(r"```python\n(.*?)\n```", answer, re.DOTALL):
                    blank = re.search(rf"^( +).*{workbook.HERE}$", source, re.MULTILINE)
                    typed = "\n".join(blank[1] + line for line in lines.split("\n"))
                    source = source.replace(blank[0], typed, 1)
            filled.append(source)
    assert filled == [cell.source for cell in code(worked)]
    assert sum(workbook.START in cell.source for cell in edition) == 1


def test_nothing_has_run(edition):
    assert {(len(cell.outputs), cell.execution_count) for cell in code(edition)} == {(0, None)}


def test_a_task_cell_only_defines_things_so_that_its_check_is_the_first_to_run_it(tasks):
    for task in tasks:
        statements = ast.parse(task.source).body
        assert all(isinstance(s, ast.FunctionDef | ast.ClassDef | ast.Assign) for s in statements)
        calls = [
            ast.unparse(node.func)
            for statement in statements
            if isinstance(statement, ast.Assign)
            for node in ast.walk(statement)
            if isinstance(node, ast.Call)
        ]
        assert not set(calls) & names(task.source)[0], task.name


def test_no_line_of_an_answer_is_in_view_elsewhere(edition, tasks):
    in_view = "\n".join(
        re.sub(r"<details>.*?</details>", "", cell.source, flags=re.DOTALL)
        for cell in edition
        if not title_of(cell)
    )
    for task in tasks:
        lines = [line.partition("  #")[0].strip() for line in "\n".join(task.answers).split("\n")]
        longest = max(lines, key=len).removeprefix("return ")
        assert longest not in in_view + task.hint, task.name


def test_the_lesson_goes_on_with_what_the_student_wrote(worked, tasks):
    checks = {task.place + 1 for task in tasks}
    users = [i for i, cell in enumerate(worked) if cell.cell_type == "code" and i not in checks]
    for task in tasks:
        assert any(task.place in needed(worked, i)[:-1] for i in users), task.name


def test_a_row_called_yours_rests_on_a_task(worked, tasks, path):
    for i, cell in enumerate(worked):
        if cell.cell_type == "code" and re.search(r'leaderboard\(.*"Your ', cell.source, re.DOTALL):
            assert f"lesson={int(path.name[:2])}" in cell.source
            assert {task.place for task in tasks} & set(needed(worked, i))


def test_the_text_after_a_prediction_is_folded(worked):
    asked = [i for i, cell in enumerate(worked) if PREDICT in cell.source]
    assert asked
    for i in asked:
        from_the_run = dropwhile(lambda cell: cell.cell_type != "code", worked[i:])
        text = next(cell for cell in from_the_run if cell.cell_type == "markdown")
        assert workbook.SPOILER in text.metadata.get("tags", ()), worked[i].source


def test_code_repeated_from_an_earlier_lesson_is_that_lessons(worked):
    for cell in worked:
        if found := re.match(r"From lesson (\d+)", title_of(cell) or ""):
            earlier = nbformat.read(lessons()[int(found[1])], as_version=4).cells
            there = {ast.dump(s) for c in code(earlier) for s in ast.parse(c.source).body}
            assert {ast.dump(statement) for statement in ast.parse(cell.source).body} <= there
