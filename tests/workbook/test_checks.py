"""Each task's check refuses the blank and the usual mistakes, and accepts another right answer.

answers/NN.toml has a table for each task of lesson NN. `right` lists other right answers, and each
`wrong` has its `code` and a part of what the check `says`. A task with several regions has a list
of code for each answer.
"""

import tomllib
from functools import cache
from pathlib import Path

import nbformat
import pytest

from lmcourse.course import tasks
from lmcourse.course.lessons import lessons
from lmcourse.course.workbook import tasks_of
from tests.workbook.needed import needed

TASKS = {f"{path.name[:2]}-{t.name}": (path, t) for path in lessons() for t in tasks_of(path)}


@cache
def answers_of(lesson):
    file = Path(__file__).parent / f"answers/{lesson.name[:2]}.toml"
    return tomllib.loads(file.read_text("utf-8"))


@pytest.fixture(scope="module", params=TASKS)
def desk(request):
    """A task, its other answers, and a function that checks a version of its cell."""
    lesson, task = TASKS[request.param]
    cells = nbformat.read(lesson, as_version=4).cells
    above = {}
    for place in needed(cells, task.place + 1):
        if place < task.place:
            exec(cells[place].source, above)

    def check(source):
        exec(source, above)
        exec(task.check, above)

    yield task, answers_of(lesson)[task.name], check
    tasks.progress.failing.clear()


def filled(task, code):
    return task.filled(part.strip("\n") for part in ([code] if isinstance(code, str) else code))


def test_the_blank_is_refused_in_one_line(desk):
    task, _, check = desk
    with pytest.raises(tasks.Blank) as stop:
        check(task.blank)
    [line] = stop.value._render_traceback_()
    assert any(f"in {name}, replace" in line for name in task.functions)


def test_every_region_is_checked(desk):
    task, _, check = desk
    for i in range(len(task.answers)):
        with pytest.raises(tasks.Stop, match="Not yet"):
            check(task.filled([*task.answers[:i], "pass", *task.answers[i + 1 :]]))


def test_the_usual_mistakes_are_named(desk):
    task, answers, check = desk
    assert len({wrong["says"] for wrong in answers["wrong"]}) >= 2
    for wrong in answers["wrong"]:
        with pytest.raises(tasks.Stop, match="Not yet") as stop:
            check(filled(task, wrong["code"]))
        assert wrong["says"] in str(stop.value)
        assert "\n" not in str(stop.value)


def test_the_answer_and_other_right_ones_pass(desk, capsys):
    task, answers, check = desk
    versions = {task.source, *(filled(task, code) for code in answers["right"])}
    assert len(versions) >= 2
    for source in versions:
        check(source)
    assert capsys.readouterr().out.count(tasks.PASSED) == len(versions)
