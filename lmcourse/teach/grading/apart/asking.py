"""The judge's end of the link. It sends pickles, and trusts nothing that comes back."""

import io
import json
import pickle
import warnings
from collections.abc import Generator, MappingView
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from lmcourse.teach.grading.apart.arguments import contents, put
from lmcourse.teach.grading.apart.handles import RemoteModel, is_handle
from lmcourse.teach.grading.apart.link import Link
from lmcourse.teach.grading.apart.values import MAKERS, error_class, is_torch

_MOST_OUTPUTS, _MOST_CHARACTERS = 100, 2_000_000  # Kept for one cell.
_NAMES = ("__name__", "__doc__")


class Asking(Link):
    """`outputs` gathers what the worker shows, each as a kind and a text."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.shared: list[Any] = []  # The changeable arguments of the calls that are under way.
        self.fresh: list[Any] = []  # Those of the call that is being sent.
        self.outputs: list[tuple[str, str]] = []
        self.operators: set[str] = set()
        self.is_public = False
        self.is_open = False  # Only while something limits the worker's time.
        self.warnings: list[str] = []

    def call(self, function: Any, /, *args: Any, **options: Any) -> Any:
        """Call a handle, or a function that the worker can import."""
        return self.ask("call", function, *args, **options)

    def allows(self, operator: str) -> bool:
        """Only if a model answer defines it, so that the question is about it."""
        return not self.operators.isdisjoint([f"__{operator}__", f"__r{operator}__"])

    def ask(self, operation: str, /, *args: Any, **options: Any) -> Any:
        """And follow the changes to its arguments."""
        if not self.is_open:
            raise NameError("The answers cannot be used here.")
        before, self.fresh = len(self.shared), self._changeable([*args, *options.values()])
        self.shared += self.fresh
        try:
            return super().ask(operation, *args, **options)
        finally:
            del self.shared[before:]
            while self.warnings:  # A test may expect one, or forbid it.
                category, _, words = self.warnings.pop(0).partition(": ")
                warnings.warn(error_class(category, "Warning")(words), stacklevel=1)  # type: ignore[call-overload]

    def _changeable(self, waiting: list[Any]) -> list[Any]:
        found = {}
        while waiting:
            thing = waiting.pop()
            is_new = id(thing) not in found and not is_handle(thing) and not self.stays(thing)
            if type(thing) is tuple:
                waiting += thing
            elif is_new and (inside := contents(thing)) is not None:
                found[id(thing)] = thing
                waiting += inside if type(inside) is list and not is_torch(thing, "Tensor") else []
        return list(found.values())

    def stays(self, thing: Any) -> bool:
        """Whether to lend this and not copy it: a test's own code, and what cannot be copied."""
        kind = type(thing)
        if kind in (MethodType, BuiltinMethodType):
            return not isinstance(thing.__self__, ModuleType | type | None)
        code = thing if kind is FunctionType or issubclass(kind, type) else kind
        if code.__module__ == "__main__" or "<" in code.__qualname__:
            return self.given.get(code.__name__) is not code
        return issubclass(kind, Generator | MappingView)

    def dumps(self, kind: str, body: Any) -> bytes:
        """As a pickle."""
        fresh = self.fresh if kind == "ask" else []
        _Pickler(file := io.BytesIO(), self).dump((kind, body, fresh, np.geterr()))
        return file.getvalue()

    def loads(self, message: bytes) -> tuple[str, Any]:
        """From JSON. A request is refused unless it is a fair use of something that was lent."""
        kind, body, changes, outputs = json.loads(message)
        for number, inside in changes:
            put(self.shared[number], self._decode(inside))
        for sort, text in outputs:
            self.show(str(sort), str(text))
            print(text if sort == "printed" else "", end="")  # A test may be listening.
            self.warnings += [str(text)] if sort == "warning" else []
        body = self._decode(body)
        if kind == "error":
            return kind, self.error(body[0], str(body[1]))
        if kind != "result" and not self._is_fair(body[0], *body[1]):
            body = "getattr", (None, "what was not lent"), {}
        return kind, body

    def _is_fair(self, operation: str, *args: Any) -> bool:
        if operation == "getattr":  # A function's or a generator's would lead to the whole test.
            thing, name = args
            is_public = type(thing).__module__ == "__main__" and not name.startswith("_")
            return type(name) is str and id(thing) in self.lent and (is_public or name in _NAMES)
        return operation not in ("setattr", "type") and id(args[0]) in self.lent

    def show(self, kind: str, text: str) -> None:
        """However much a cell has shown, there is room for its verdict and its errors."""
        room = 2 if kind in ("verdict", "error") else 1
        size = len(text) + sum(len(words) for _, words in self.outputs)
        if len(self.outputs) < room * _MOST_OUTPUTS and size < room * _MOST_CHARACTERS:
            self.outputs.append((kind, text))

    def _decode(self, data: Any) -> Any:
        if not isinstance(data, list):
            return data
        places = {"shared": self.shared.__getitem__, "yours": self.lent.__getitem__}
        makers: dict[str, Any] = {"handle": self.handle, "model": self._model, **places}
        return (MAKERS.get(data[0]) or makers[data[0]])(*map(self._decode, data[1:]))

    def _model(self, number: int, ancestry: Any, able: Any, *facts: Any) -> RemoteModel:
        return RemoteModel(self.handle(number, ancestry, able), *facts)


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, link: Asking) -> None:
        super().__init__(file)
        self.link = link

    def persistent_id(self, thing: Any) -> Any:
        kind = type(thing)
        if kind in (str, int, float, tuple, list):
            return None
        if kind is RemoteModel or is_handle(thing):
            return "yours", (thing.handle if kind is RemoteModel else thing)._number
        if issubclass(kind, ModuleType):
            return "module", thing.__name__
        if self.link.stays(thing):
            return "handle", *self.link.lend(thing)
        is_given = issubclass(kind, type) and thing.__module__ == "__main__"
        return ("given", thing.__name__) if is_given else None

    def reducer_override(self, thing: Any) -> Any:
        """torch would send a view with all that it is a view of, which may hold what comes next."""
        if not is_torch(thing, "Tensor"):
            return NotImplemented
        strides = thing.detach().clone().stride()
        return _tensor, (type(thing), strides, thing.requires_grad, *contents(thing))


def _tensor(kind: type, strides: Any, requires_grad: bool, array: Any, grad: Any) -> Any:
    import torch

    data = torch.from_numpy(array)
    tensor = torch.empty_strided(data.shape, strides, dtype=data.dtype).copy_(data)
    tensor = torch.nn.Parameter(tensor, False) if kind is torch.nn.Parameter else tensor
    tensor.requires_grad_(requires_grad).grad = grad
    return tensor
