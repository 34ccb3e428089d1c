"""The plain data that a worker can send, as JSON. Anything else stays there, behind a handle."""

import builtins
import sys
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, ItemsView, KeysView
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any, cast

import numpy as np

from lmcourse.course.homework.mistakes import MistakeError
from lmcourse.errors import CourseError
from lmcourse.text.subwords import Subwords
from lmcourse.text.vocab import Vocabulary

# StopIteration would end a test's own loop early, and the others cannot be made from a message.
_UNFIT = (StopIteration, ExceptionGroup, UnicodeError)
_ERRORS = {
    kind.__name__: kind
    for kind in (*vars(builtins).values(), CourseError, MistakeError, np.linalg.LinAlgError)
    if isinstance(kind, type) and issubclass(kind, Exception) and not issubclass(kind, _UNFIT)
}


def is_torch(value: Any, name: str) -> bool:
    """Whether this is a torch "Tensor" or "Module". It never imports torch."""
    torch = sys.modules.get("torch")
    return bool(torch and issubclass(type(value), getattr(torch, name, None) or torch.nn.Module))


@cache
def error_class(*names: str) -> type[Exception]:
    """The exception that has the first of these names, and the rest as its ancestors."""
    if not names:
        return Exception
    return _ERRORS.get(names[0]) or type(names[0], (error_class(*names[1:]),), {})


def _array(kind: str, shape: tuple[int, ...], data: Any) -> Any:
    if isinstance(data, list):
        return np.fromiter(data, object).reshape(shape)
    return np.frombuffer(data, np.dtype(str(kind))).reshape(shape).copy()


def _tensor(array: Any, grad: Any, pull: Any, inputs: list[Any]) -> Any:
    """If it has a `pull`, a backward pass goes on through the worker, and comes out at `inputs`."""
    import torch

    class Bridge(torch.autograd.Function):
        @staticmethod
        def forward(*_: Any, **__: Any) -> Any:
            return torch.from_numpy(array)

        @staticmethod
        def backward(_: Any, *above: Any) -> Any:
            return None, *pull(*above)

    anchor, apply = torch.empty(0, requires_grad=True), cast(Any, Bridge).apply
    tensor = torch.from_numpy(array) if pull is None else apply(anchor, *inputs)
    tensor.grad = grad
    return tensor


def _items(table: Any) -> Any:
    return table.items()


# For each type, how to take it apart and put it together. A subclass goes as the first that fits.
KINDS: dict[type, tuple[Callable[[Any], Any], Callable[..., Any]]] = {
    np.ndarray: (
        lambda a: [a.dtype.str, a.shape, list(a.flat) if a.dtype.hasobject else a.tobytes()],
        _array,
    ),
    np.generic: (lambda x: [np.asarray(x)], lambda array: array[()]),
    Counter: (_items, lambda *items: Counter(dict(items))),
    OrderedDict: (_items, lambda *items: OrderedDict(items)),
    defaultdict: (lambda d: [d.default_factory, dict(d)], defaultdict),
    dict: (_items, lambda *items: dict(items)),
    ItemsView: (iter, lambda *items: dict(items).items()),
    KeysView: (iter, lambda *keys: dict.fromkeys(keys).keys()),
    **{k: (iter, lambda *xs, k=k: k(xs)) for k in (list, tuple, set, frozenset, deque)},
    bytes: (lambda data: [b64encode(data).decode()], b64decode),
    complex: (lambda z: [z.real, z.imag], complex),
    Fraction: (Fraction.as_integer_ratio, Fraction),
    Decimal: (lambda x: [str(x)], Decimal),
    **{k: (lambda r: [r.start, r.stop, r.step], k) for k in (range, slice)},
    Subwords: (lambda v: [v.merges, v.words], lambda merges, words: Subwords(merges, order=words)),
    Vocabulary: (lambda v: [v.words], Vocabulary),
}
MAKERS: dict[str, Callable[..., Any]] = {kind.__name__: make for kind, (_, make) in KINDS.items()}
MAKERS["named"] = lambda name, fields, values: namedtuple(name, fields)(*values)
MAKERS |= {"error": error_class, "tensor": _tensor}
