"""The process that holds a student's code: an IPython shell that does what the judge asks."""

import ast
import io
import os
import sys
import warnings
from base64 import b64encode
from contextlib import suppress
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from traitlets.config import Config

from lmcourse.course.homework.checks import VERDICT
from lmcourse.teach.grading.apart.answering import Answering

_MOST_PRINTED, _MOST_SHOWN = 20_000, 2_000_000  # Characters at a time, and in one output.
_MOST_OUTPUTS = 50
_SHOWN = ("image/png", "text/markdown", "text/latex", "text/plain")  # The best first.


class _Shell(InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        """Figures are only ever pictures."""

    def ask_exit(self) -> None:
        sys.exit()


class _Screen(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, link: Answering) -> None:
        self.link = link

    def write(self, text: str) -> int:
        outputs = self.link.outputs
        if not outputs or outputs[-1][0] != "printed":
            outputs.append(["printed", ""])
        outputs[-1][1] += text[: _MOST_PRINTED - len(outputs[-1][1])]
        return len(text)

    def warn(self, message: Any, category: Any, *_: Any, **__: Any) -> None:
        if len(self.link.outputs) < _MOST_OUTPUTS:
            self.link.outputs.append(["warning", f"{category.__name__}: {message}"[:500]])

    def publish(self, data: Any, metadata: Any = None, *_: Any, **__: Any) -> None:
        for kind in [kind for kind in _SHOWN if kind in data][:1]:
            text = b64encode(data[kind]).decode() if type(data[kind]) is bytes else str(data[kind])
            if VERDICT in (metadata or ()):
                self.link.outputs.append(["verdict", text])
            elif len(text) < _MOST_SHOWN and len(self.link.outputs) < _MOST_OUTPUTS:
                self.link.outputs.append([kind, text])


def execute(code: str, *, is_last: bool = False) -> None:
    """Run some statements. At the end of a cell, show its value and its figures."""
    shell: Any = get_ipython()
    name = shell.compile.cache(code)
    tree = shell.compile.ast_parse(code, name)
    shown = tree.body.pop() if is_last and tree.body and type(tree.body[-1]) is ast.Expr else None
    try:
        exec(shell.compile(tree, name, "exec"), shell.user_ns)
        if shown:
            value = eval(compile(ast.Expression(shown.value), name, "eval"), shell.user_ns)
            display(*([] if value is None else [value]))
    finally:
        if is_last:
            shell.events.trigger("post_execute")


def look_up(name: str) -> Any:
    """One of the notebook's variables."""
    return eval(name, vars(sys.modules["__main__"]))


def assign(name: str, value: Any) -> None:
    """Set one."""
    setattr(sys.modules["__main__"], name, value)


def forget(name: str) -> None:
    """Delete one."""
    delattr(sys.modules["__main__"], name)


def main(memory: int) -> None:
    """Serve the judge, through what were this process's input and output."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    sys.set_int_max_str_digits(0)
    shell: Any = _Shell.instance(config=Config(HistoryManager={"enabled": False}))
    link = Answering(*pipes, shell.user_ns)
    sys.stdout = sys.stderr = screen = _Screen(link)
    shell.display_pub.publish, warnings.showwarning = screen.publish, screen.warn
    for category in (UserWarning, RuntimeWarning):
        warnings.simplefilter("always", category)
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    while True:
        link.serve(link.read()[1])
