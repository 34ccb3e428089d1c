"""The variables that the tests see: the instructor's own, and the student's for the rest."""

import ast
import builtins
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any
from unittest.mock import patch

from lmcourse.course.homework import place
from lmcourse.course.homework.checks import Question
from lmcourse.teach.grading.apart.handles import type_of
from lmcourse.teach.grading.statements import bound_by, changed_by, statements

_WORKER = "lmcourse.teach.grading.apart.worker"
_SEEDS = ("random.seed", "numpy.random.seed", "torch.manual_seed")


def in_worker(name: str) -> Any:
    """A function of worker.py's, or any other by its full name, to be called there."""
    return place.process.link.call(resolve_name, name if "." in name else f"{_WORKER}:{name}")


class _Builtins(dict[str, Any]):
    """Python looks here last, so this is where a name turns out to be the student's."""

    is_open = False

    def __missing__(self, name: str) -> Any:
        if not self.is_open or name == "get_ipython":  # A magic would hand a test to the worker.
            raise KeyError(name)
        return in_worker("look_up")(name)


class Scope:
    """A student's `abs`, `np` or `public_check` is theirs alone, and never the tests'."""

    def __init__(self) -> None:
        self.builtins = _Builtins(vars(builtins), _type_of=type_of)
        self.names: dict[str, Any] = {"__name__": "__main__", "__builtins__": self.builtins}
        self.classes: dict[str, type] = {}
        self.operators: set[str] = set()

    def take_given(self, code: str) -> None:
        """Run a given cell. What cannot be made without the answers is left to the worker."""
        for statement in statements(code) or ():
            try:
                self._run(statement)
            except Exception:
                self._cede(statement)
            else:
                if isinstance(statement, ast.ClassDef):
                    self.classes[statement.name] = self.names[statement.name]

    def take_answer(self, outline: str) -> None:
        """What the model answer defines or changes is the student's. What it imports is not."""
        for statement in statements(outline) or ():
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self.take_given(ast.unparse(statement))
            else:
                self._cede(statement)
                self.operators |= bound_by(statement)

    def _cede(self, statement: ast.stmt) -> None:
        for name in bound_by(statement) | changed_by(statement):
            if not isinstance(self.names.get(name), ModuleType):
                self.names.pop(name, None)
                self.builtins.pop(name, None)

    def test(self, code: str, public_lines: int) -> Iterator[Any]:
        """Run a test cell, and give the value of each statement."""
        link = place.process.link
        link.operators = self.operators
        for statement in ast.parse(code).body:
            link.is_public = (statement.end_lineno or 0) <= public_lines
            with ExitStack() as patches:
                for name in (name for name in _SEEDS if name.rpartition(".")[0] in sys.modules):
                    patches.enter_context(patch(name, partial(_seed, name, resolve_name(name))))
                patches.enter_context(patch.object(self.builtins, "is_open", True))
                yield self._run(statement)
            # As in the student's own notebook, an answer may use what a public test has defined.
            for name in bound_by(statement) & self.names.keys() if link.is_public else ():
                if type(self.names[name]) is not Question:
                    with suppress(Exception):
                        in_worker("assign")(name, self.names[name])

    def _run(self, statement: ast.stmt) -> Any:
        for node in ast.walk(statement):
            match node:
                case ast.Call(ast.Name("type") as function, [_]):
                    function.id = "_type_of"
        if isinstance(statement, ast.Expr):
            return eval(compile(ast.Expression(statement.value), "test", "eval"), self.names)
        exec(compile(ast.Module([statement], []), "test", "exec", optimize=0), self.names)
        return None


def _seed(name: str, own: Any, *args: Any, **options: Any) -> Any:
    """A test that sets a seed means it for the answer too."""
    in_worker(name)(*args, **options)
    return own(*args, **options)
