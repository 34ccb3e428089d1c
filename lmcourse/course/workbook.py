"""The workbook edition of a lesson, made from the marked regions of the worked one.

A task is a code cell with one or more regions, and the check in the cell after it. A region is the
code under a `# TASK:` comment, as far as an empty line or the end of its block. In the workbook
the regions are blank, a hint and the answer are folded under the check, the text cells with the
tag `spoiler` are folded, and nothing has an output.
"""

import ast
import hashlib
import json
import re
import textwrap
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lmcourse.course.cells import Cell, Notebook, read, source, text_cell, written
from lmcourse.errors import CourseError

FOLDER = "workbook"
MARK, HERE, SPOILER = "# TASK:", "# YOUR CODE HERE", "spoiler"
START = "course.start_workbook()  # From here on, the code is yours."
FOLD = "<details><summary>{title}</summary>\n\n{text}\n\n</details>"
_REGION = re.compile(
    rf"^(?P<indent> +)(?P<task>{MARK}.*\n(?:(?P=indent)#.*\n)*+)(?P<code>(?:(?P=indent).+\n)+)",
    re.MULTILINE,
)
_BANNER = """\
**This is your workbook.** It has {count} marked `YOUR CODE HERE`. Write your code in \
place of that line, and run the cell and then the check below it. If you are stuck, open the hint, \
and then the answer. The [worked lesson](../{name}) has every answer and output, and the \
[glossary](../glossary.ipynb) has the technical words."""


@dataclass(frozen=True)
class Task:
    """A cell with regions to blank. `place` counts the worked lesson's cells from 0."""

    place: int
    source: str
    check: str

    @property
    def name(self) -> str:
        """That of its check, without `check_`."""
        return _check_function(self.check).name.removeprefix("check_")

    @property
    def hint(self) -> str:
        """Its check's docstring, which is Markdown."""
        return ast.get_docstring(_check_function(self.check)) or ""

    @property
    def answers(self) -> list[str]:
        """The code of each region."""
        return [textwrap.dedent(found["code"]).rstrip() for found in self._regions()]

    @property
    def functions(self) -> list[str]:
        """For each region, the function or method that it is in."""
        tree = ast.parse(self.source)
        lines = (self.source.count("\n", 0, found.start("code")) + 1 for found in self._regions())
        return [".".join(_definitions_around(line, tree)) for line in lines]

    @property
    def blank(self) -> str:
        """The cell as a student gets it."""
        return self.filled(f'raise course.Blank("{name}")  {HERE}' for name in self.functions)

    def filled(self, answers: Iterable[str]) -> str:
        """The cell with this code in its regions."""
        each = iter(answers)

        def fill(found: re.Match[str]) -> str:
            code = textwrap.indent(next(each), found["indent"])
            return f"{found['indent']}{found['task']}{code}\n"

        return _REGION.sub(fill, f"{self.source}\n")[:-1]

    def _regions(self) -> list[re.Match[str]]:
        return list(_REGION.finditer(f"{self.source}\n"))


def tasks_of(lesson: Path) -> list[Task]:
    """A lesson's tasks, in order. A task that is marked wrongly is a `CourseError`."""
    return _tasks_in(lesson.name, read(lesson)["cells"])


def _tasks_in(name: str, cells: list[Cell]) -> list[Task]:
    found = []
    for place, cell in enumerate(cells):
        if cell["cell_type"] == "code" and MARK in source(cell):
            task = Task(place, source(cell), "".join(map(source, cells[place + 1 : place + 2])))
            if fault := _fault(task):
                raise CourseError(f"In {name}, the task in cell {place + 1} {fault}")
            found.append(task)
    return found


def has_tasks(lesson: Notebook) -> bool:
    """Whether the lesson has a workbook."""
    return any(cell["cell_type"] == "code" and MARK in source(cell) for cell in lesson["cells"])


def make_workbook(name: str, lesson: bytes, others: Collection[str]) -> bytes:
    """The workbook's file. `others` names the lessons that are in the workbook's folder too."""
    notebook = json.loads(lesson)
    tasks = _tasks_in(name, notebook["cells"])
    cells = [_for_workbook(cell, others) for cell in notebook["cells"]]
    imports = (c for c in cells if re.search(r"^from lmcourse import course\b", source(c), re.M))
    if (first := next(imports, None)) is None:
        raise CourseError(f"{name} has tasks, so it needs: from lmcourse import course")
    first["source"] += f"\n\n{START}"
    for task in reversed(tasks):
        cell = cells[task.place]
        cell["source"] = task.blank
        cell["metadata"]["task"] = _digest(task.blank)
        cells.insert(task.place + 2, text_cell(f"help-{_digest(task.name)}", _help(task)))
    count = f"{len(tasks)} tasks, each" if len(tasks) > 1 else "one task, which is"
    cells.insert(1, text_cell("workbook", _BANNER.format(count=count, name=name)))
    return written(notebook, cells)


def with_answers(workbook: bytes, earlier: Iterable[bytes]) -> bytes:
    """A new workbook, with the student's code for each task that has not changed since.

    `earlier` are their copies, of which the last one that has an answer gives it. Any other
    notebook comes back as it is.
    """
    answers: dict[str, str] = {}
    for copy in earlier:
        answers |= _answers_in(copy)
    notebook = json.loads(workbook)
    answered = [cell for cell in notebook["cells"] if cell["metadata"].get("task") in answers]
    for cell in answered:
        cell["source"] = answers[cell["metadata"]["task"]]
    return written(notebook, notebook["cells"]) if answered else workbook


def _answers_in(copy: bytes) -> dict[str, str]:
    """The task cells that are no longer as they were handed out, by the digest of the blank."""
    try:
        tasks = [(c.get("metadata", {}).get("task"), source(c)) for c in json.loads(copy)["cells"]]
        return {task: code for task, code in tasks if task not in (None, _digest(code))}
    except (ValueError, LookupError, TypeError, AttributeError):  # The file itself is kept.
        return {}


def _fault(task: Task) -> str | None:
    try:
        functions = task.functions
    except SyntaxError as error:
        return f"is not Python: {error.msg}."
    if len(functions) != task.source.count(MARK) or not all(functions):
        return f"must have each `{MARK}` inside a function, with its code on the next line."
    try:
        return None if task.hint else "has no hint. Write one as its check's docstring."
    except (SyntaxError, StopIteration):
        return "needs a function with `@course.check_task` in the next cell."


def _check_function(check: str) -> ast.FunctionDef:
    functions = (node for node in ast.parse(check).body if isinstance(node, ast.FunctionDef))
    return next(f for f in functions if "course.check_task" in map(ast.unparse, f.decorator_list))


def _definitions_around(line: int, node: ast.AST) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt) and child.lineno <= line <= (child.end_lineno or 0):
            if isinstance(child, ast.FunctionDef | ast.ClassDef):
                yield child.name
            yield from _definitions_around(line, child)


def _for_workbook(cell: Cell, others: Collection[str]) -> Cell:
    def from_the_folder(link: re.Match[str]) -> str:
        target = link[1].removeprefix(f"{FOLDER}/")
        return f"]({target}" if target in others else f"](../{target}"

    text = source(cell)
    if cell["cell_type"] == "code":
        return cell | {"source": text, "outputs": [], "execution_count": None}
    text = re.sub(r"<!--.*?-->", "", text)  # The tests' expressions for its numbers.
    text = re.sub(r"\]\(([\w/-]+\.ipynb)(?=[#)])", from_the_folder, text)
    if SPOILER in cell["metadata"].get("tags", ()):
        text = FOLD.format(title="Open this once you have the result", text=text)
    return cell | {"source": text}


def _help(task: Task) -> str:
    parts = zip(task.functions, task.answers, strict=True)
    answer = "\n\n".join(f"In `{name}`:\n\n```python\n{code}\n```" for name, code in parts)
    return "\n\n".join(
        [FOLD.format(title="Hint", text=task.hint), FOLD.format(title="Answer", text=answer)]
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
