"""The worker's end of the link. It reads pickles, and answers in plain data."""

import io
import json
import pickle
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from lmcourse.models.base import LanguageModel
from lmcourse.teach.grading.apart.arguments import contents, is_same
from lmcourse.teach.grading.apart.handles import is_handle
from lmcourse.teach.grading.apart.link import Link
from lmcourse.teach.grading.apart.values import KINDS, is_torch


class Answering(Link):
    """Each message takes along what has been put in `outputs`, and the changes to arguments."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.shared: list[list[Any]] = []  # Each argument, and its contents as the judge has them.
        self.fresh: list[Any] = []
        self.outputs: list[list[str]] = []
        self.on_errors = np.geterr()

    def serve(self, request: Any) -> None:
        """And watch its arguments."""
        before = len(self.shared)
        self.shared += [[thing, contents(thing)] for thing in self.fresh]
        super().serve(request)
        del self.shared[before:]

    def loads(self, message: bytes) -> tuple[str, Any]:
        """From a pickle."""
        places: dict[str, Any] = {"yours": self.lent.__getitem__, "given": self.given.get}
        places |= {"module": import_module, "handle": self.handle}

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, key: Any) -> Any:
                return places[key[0]](*key[1:])

        kind, body, self.fresh, on_errors = Unpickler(io.BytesIO(message)).load()
        if kind == "ask" and on_errors != self.on_errors:  # As under a test's `np.errstate`.
            np.seterr(**on_errors)
            self.on_errors = on_errors
        return kind, self.error(*body) if kind == "error" else body

    def dumps(self, kind: str, body: Any) -> bytes:
        """As JSON."""
        self.places = {id(thing): number for number, (thing, _) in enumerate(self.shared)}
        body, changes = self._encode(body), []
        for number, entry in enumerate(self.shared):
            if not is_same(entry[1], now := contents(entry[0])):
                changes.append([number, self._encode(now)])
                entry[1] = now
        outputs, self.outputs = self.outputs, []
        return json.dumps([kind, body, changes, outputs]).encode()

    def _encode(self, value: Any) -> Any:
        kind = type(value)
        if value is None or (issubclass(kind, str | int | float) and kind is not np.float64):
            return value
        name, *parts = self._parts(value, kind)
        return [name, *map(self._encode, parts)]

    def _parts(self, value: Any, kind: type) -> tuple[Any, ...]:
        if is_handle(value):
            return "yours", value._number
        if id(value) in self.places:
            return "shared", self.places[id(value)]
        if issubclass(kind, tuple) and hasattr(value, "_fields"):
            return "named", kind.__name__, value._fields, tuple(value)
        methods = {n for k in kind.__mro__ if k.__module__ == "__main__" for n in vars(k)}
        if issubclass(kind, list | dict) and any(
            n[0] != "_" or n == "__missing__" for n in methods
        ):
            return "handle", *self.lend(value)  # A copy would lose what it can do.
        if plain := next((k for k in (kind, *KINDS) if k in KINDS and issubclass(kind, k)), None):
            return plain.__name__, *KINDS[plain][0](value)
        if is_torch(value, "Tensor"):
            inputs = [x for x, _ in self.shared if is_torch(x, "Tensor") and x.requires_grad]
            pull = partial(_pull, value, inputs) if value.requires_grad else None
            return "tensor", *contents(value), pull, inputs
        if issubclass(kind, type) and issubclass(value, Exception):
            return "error", *(ancestor.__name__ for ancestor in value.__mro__)
        if issubclass(kind, LanguageModel) and hasattr(value, "vocab"):
            return "model", *self.lend(value), value.vocab, bool(value.across_sentences)
        return "handle", *self.lend(value)


def _pull(tensor: Any, inputs: list[Any], above: Any) -> list[Any]:
    for x in inputs:
        x.grad = None
    tensor.backward(above, retain_graph=True)
    return [x.grad for x in inputs]
