"""What a grading kernel runs before the student's code. It limits accidents, not attacks."""

import ast
import os
import sys
from contextlib import suppress
from typing import Any, TextIO

from ipykernel.kernelapp import IPKernelApp

MOST_OUTPUT = 20_000  # Characters a cell.
_SPARE_FILES = 6  # Enough for a chain of imports, and the files that an answer reads.


class _Capped:
    """A stream that drops what a cell prints beyond the cap, so that it is never sent."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.room = stream, MOST_OUTPUT

    def write(self, text: str) -> int:
        if self.room > 0:
            self.stream.write(
                text if len(text) < self.room else text[: self.room] + "\n[cut short]\n"
            )
            self.room -= len(text)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class _LineByLine(ast.NodeTransformer):
    """Lets a cell go on after a statement fails, so that `input()` costs only its own line."""

    _GUARD = """
try: pass
except (Exception, SystemExit) as _error:
    if isinstance(_error, MemoryError) or _error.__class__ is NotImplementedError: raise
    get_ipython().showtraceback()
"""

    def visit_Module(self, cell: ast.Module) -> ast.Module:
        for i, statement in enumerate(cell.body[:-1]):  # The last one's value may be shown.
            if getattr(statement, "module", None) != "__future__":
                guard: Any = ast.parse(self._GUARD).body[0]
                for node in ast.walk(guard):
                    ast.copy_location(node, statement)
                guard.body, cell.body[i] = [statement], guard
        return cell


def impose(shell: Any, gigabytes: float) -> None:
    """Cap this kernel's output and, on Linux, its memory. `exit()` then ends only its own line."""
    app: Any = IPKernelApp.instance()
    app.heartbeat.context.term()  # Nobody listens to it, and it holds seven file handles.
    for handle in [os.open(os.devnull, os.O_RDONLY) for _ in range(_SPARE_FILES)]:
        os.close(handle)  # If there are too few, it is better to fail now than in an answer.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 2**30),) * 2)
    stream = sys.stdout

    def before_each_cell(_: Any) -> None:
        capped: Any = _Capped(stream)  # A new one, since IPython slows the old with a record.
        sys.stdout = sys.stderr = capped

    shell.events.register("pre_run_cell", before_each_cell)
    shell.ast_transformers.append(_LineByLine())
    shell.ask_exit = sys.exit
