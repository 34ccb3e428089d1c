"""What an answer does to its arguments in place is done to the test's own, too."""

from collections import deque
from random import Random
from typing import Any

import numpy as np

from lmcourse.teach.grading.apart.values import is_torch


def contents(thing: Any) -> Any:
    """A shallow copy of what a thing holds. None if it cannot change, or is not followed.

    The package's corpora, vocabularies and models are not, so no answer can alter a test's own.
    """
    kind = type(thing)
    if kind is np.ndarray:
        return thing.copy()
    if is_torch(thing, "Tensor"):
        return [thing.detach().numpy().copy(), thing.grad if thing.is_leaf else None]
    if kind in (np.random.Generator, Random):
        return thing.getstate() if kind is Random else thing.bit_generator.state
    if issubclass(kind, list | deque | set | dict):
        return list(thing.items() if issubclass(kind, dict) else thing)
    if is_torch(thing, "Module") or kind.__module__ == "__main__":
        return list(getattr(thing, "__dict__", {}).items())
    return None


def is_same(old: Any, new: Any) -> bool:
    """For two results of `contents`."""
    if old is new or type(old) is not type(new):
        return old is new
    if type(old) is np.ndarray:
        return bool(old.tobytes() == new.tobytes())
    return type(old) in (list, tuple) and len(old) == len(new) and all(map(is_same, old, new))


def put(thing: Any, new: Any) -> None:
    """Give a thing the `contents` that its copy now has. A method is never replaced."""
    if isinstance(thing, np.ndarray):
        thing[...] = new
    elif isinstance(thing, list | deque):
        thing.clear()
        thing.extend(new)
    elif is_torch(thing, "Tensor"):
        thing.detach().numpy()[...], thing.grad = new
    elif isinstance(thing, Random):
        thing.setstate(new)
    elif isinstance(thing, np.random.Generator):
        thing.bit_generator.state = new
    elif isinstance(thing, set | dict):
        thing.clear()
        thing.update(dict(new) if isinstance(thing, dict) else new)
    else:
        vars(thing).update(i for i in new if not callable(getattr(type(thing), i[0], None)))
