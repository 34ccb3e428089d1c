"""A stand-in for a function or an object that lives in the other process."""

import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import deepcopy
from functools import cache
from itertools import islice
from pkgutil import resolve_name
from types import GeneratorType
from typing import Any, Self

import numpy as np

from lmcourse.course.homework.contest import audited_log_probs
from lmcourse.models.base import LanguageModel, fast_path
from lmcourse.models.events import Floats
from lmcourse.text.vocab import Sentence, Vocabulary

_PASSED_ON: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (len, iter, bool, float, int, str, repr, hash, abs, setattr)},
    **{n: getattr(operator, n) for n in ("call", "getitem", "setitem", "delitem", "neg")},
    "instancecheck": lambda kind, thing: isinstance(thing, kind),
    "enter": lambda manager: manager.__enter__(),
}
# These would show an answer the value that it is compared with, and let it say that they agree.
_BINARY = ("add", "sub", "mul", "matmul", "truediv", "pow", "lt", "le", "gt", "ge", "contains")
OPERATIONS = _PASSED_ON | {name: getattr(operator, name) for name in (*_BINARY, "eq")}
OPERATIONS |= {"getattr": getattr, "array": np.asarray, "deepcopy": deepcopy, "type": type}
OPERATIONS["next"] = lambda items: list(islice(items, 1))
# Compiled code may trust `isinstance`, so a handle can pass only for one of these.
_PLAIN = {"builtins:dict": dict, "builtins:list": list, "builtins:generator": GeneratorType}
_DOC = property(lambda self: self._link.ask("getattr", self, "__doc__"))
_LIBRARIES = ("lmcourse.models.", "lmcourse.text.", "torch.nn.modules.", "torch.optim.")


class Handle:
    """It does what the real thing does, but is never asked whether it equals plain data."""

    def __init__(self, link: Any, number: int, ancestry: list[str]) -> None:
        vars(self).update(_link=link, _number=number, _ancestry=ancestry)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__name__":
            raise AttributeError(name)
        return self._link.ask("getattr", self, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return next(filter(None, (_named(self._link, n) for n in self._ancestry)), Handle)

    def __eq__(self, other: object) -> Any:
        if is_handle(other):
            return self._link.ask("eq", self, other)
        return self.__class__ in (list, dict) and self.__class__(self) == other

    def __hash__(self) -> int:
        return self._link.ask("hash", self)  # type: ignore[no-any-return]

    def __array__(self, *_: Any, **__: Any) -> Any:
        return self._link.ask("array", self)

    def __deepcopy__(self, _: Any) -> Any:
        return self._link.ask("deepcopy", self)


def is_handle(thing: Any) -> bool:
    """`isinstance` would ask the thing itself."""
    return issubclass(type(thing), Handle)


def _method(name: str, *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Any, /, *args: Any, **options: Any) -> Any:
        if name in _BINARY and not is_handle(args[0]) and not self._link.allows(name):
            return any(item == args[0] for item in self) if name == "contains" else NotImplemented
        return self._link.ask(name, *((*args, self) if reflected else (self, *args)), **options)

    return method


_METHODS = {f"__{name}__": _method(name) for name in (*_PASSED_ON, *_BINARY)}
_METHODS |= {f"__r{name}__": _method(name, reflected=True) for name in _BINARY[:6]}
_METHODS["__next__"] = lambda self: next(iter(self._link.ask("next", self)))
_METHODS["__exit__"] = lambda self, *_: self._link.ask("getattr", self, "__exit__")(*[None] * 3)


def abilities(kind: type) -> list[str]:
    """The special methods that a handle to one of these should have."""
    return [name for name in _METHODS if any(name in vars(ancestor) for ancestor in kind.__mro__)]


@cache
def handle_class(*names: str) -> type[Handle]:
    """With just these special methods, so that `callable` and the like tell the truth."""
    return type("Handle", (Handle,), {"__doc__": _DOC} | {name: _METHODS[name] for name in names})


def _named(link: Any, name: str) -> type | None:
    with suppress(ImportError, AttributeError, ValueError):
        found = resolve_name(name) if name.startswith(_LIBRARIES) else None
        if isinstance(found, type) and name == f"{found.__module__}:{found.__qualname__}":
            return found
    return _PLAIN.get(name) or link.given.get(name.removeprefix("__main__:"))


def type_of(thing: Any) -> Any:
    """What `type` would say if there were no handles."""
    thing = thing.handle if type(thing) is RemoteModel else thing
    if not is_handle(thing):
        return type(thing)
    return _named(thing._link, thing._ancestry[0]) or thing._link.ask("type", thing)


class RemoteModel(LanguageModel):
    """A student's fitted model, which `lm.perplexity` can score."""

    reads_spelling = True  # The model itself hides unknown words, if it should.

    def __init__(self, handle: Handle, vocab: Vocabulary, across_sentences: bool) -> None:
        if not issubclass(type(vocab), Vocabulary):
            raise TypeError("A model's vocabulary must be plain data.")
        self.handle, self.vocab, self.across_sentences = handle, vocab, bool(across_sentences)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.handle, name)

    def next_word_probs(self, context: Sentence, **options: Any) -> Floats:
        """The model's own."""
        return np.asarray(self.handle.next_word_probs(context, **options))

    def log_probs(self, sentences: Iterable[Sentence]) -> Floats:
        """In a hidden test, the model gives each distribution before it is shown the next word."""
        if self.handle._link.is_public:
            fastest = self.handle._link.call(fast_path, self, "log_probs")
            return np.asarray(fastest(list(sentences)))
        if self.across_sentences:
            return super().log_probs(sentences)
        return audited_log_probs(self, self.vocab, list(sentences))

    def fit(self, corpus: Any) -> Self:
        """The model's own."""
        self.handle.fit(corpus)
        return self
