"""The variables that the tests see: the instructor's own, and the student's for the rest."""

import ast
import builtins
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np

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

    def __missing__(self, name: str) -> Any:
        is_open = place.process and place.process.link.is_open
        if not is_open or name == "get_ipython":  # A magic would hand a test to the worker.
            raise KeyError(name)
        return in_worker("look_up")(name)


class _TopLevel(dict[str, Any]):
    """Sees each assignment of a test's, to pass on those that the answers may depend on."""

    def __init__(self, scope: "Scope") -> None:
        self.names, self.theirs = scope.names, scope.theirs

    def __missing__(self, name: str) -> Any:
        return self.names[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.names[name] = value
        is_shown = place.process.link.is_public and type(value) is not Question
        if is_shown or name in self.theirs:
            with suppress(Exception):
                in_worker("assign")(name, value)

    def __delitem__(self, name: str) -> None:
        if self.names.pop(name, self) is self or name in self.theirs:
            in_worker("forget")(name)


class Scope:
    """A student's `abs`, `np` or `public_check` is theirs alone, and never the tests'."""

    def __init__(self) -> None:
        self.builtins = _Builtins(vars(builtins), _type_of=type_of)
        self.names: dict[str, Any] = {"__name__": "__main__", "__builtins__": self.builtins}
        self.classes: dict[str, type] = {}
        self.theirs: set[str] = set()  # What the model answers define, their operators included.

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
                self.theirs |= bound_by(statement)

    def _cede(self, statement: ast.stmt) -> None:
        for name in bound_by(statement) | changed_by(statement):
            if not isinstance(self.names.get(name), ModuleType):
                self.names.pop(name, None)
                self.builtins.pop(name, None)

    def test(self, code: str, public_lines: int) -> Iterator[Any]:
        """Run a test cell, and give the value of each statement."""
        link = place.process.link
        link.operators = self.theirs
        for statement in ast.parse(code).body:
            link.is_public = (statement.end_lineno or 0) <= public_lines
            with ExitStack() as patches:
                for name in (name for name in _SEEDS if name.rpartition(".")[0] in sys.modules):
                    patches.enter_context(patch(name, partial(_seed, name, resolve_name(name))))
                yield self._run(statement, _TopLevel(self))

    def _run(self, statement: ast.stmt, top: _TopLevel | None = None) -> Any:
        for node in ast.walk(statement):
            match node:
                case ast.Call(ast.Name("type") as function, [_]):
                    function.id = "_type_of"
        if isinstance(statement, ast.Expr):
            return eval(compile(ast.Expression(statement.value), "test", "eval"), self.names)
        exec(compile(ast.Module([statement], []), "test", "exec", optimize=0), self.names, top)
        return None


def share_randomness() -> None:
    """Before a given cell, so that both ends draw the same data whatever the student has drawn."""
    in_worker("random.setstate")(random.getstate())
    in_worker("numpy.random.set_state")(np.random.get_state())  # noqa: NPY002
    if "torch" in sys.modules:
        in_worker("torch.set_rng_state")(sys.modules["torch"].get_rng_state())


def _seed(name: str, own: Any, *args: Any, **options: Any) -> Any:
    """A test that sets a seed means it for the answer too."""
    in_worker(name)(*args, **options)
    return own(*args, **options)
