"""The one exception that bad input raises, and the checks on settings that raise it."""

import math
import traceback
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import distributions
from numbers import Integral, Real
from typing import NamedTuple, Self


class Argument(NamedTuple):
    """An argument that a message names. Python shows `name`, `name=` or `name='value'`."""

    name: str
    value: str | None = None  # The empty string stands for a value that the reader will choose.

    def __str__(self) -> str:
        if self.value is None:
            return self.name
        return f"{self.name}={self.value!r}" if self.value else f"{self.name}="


class Message(str):
    """Text that knows which of its parts are arguments, so that a command can show its flags.

    >>> advice = Message("Cut level=1.txt with ", Argument("level", "char"), ".")
    >>> advice, advice.with_flags({"level": "--level"})
    ("Cut level=1.txt with level='char'.", 'Cut level=1.txt with --level char.')
    """

    parts: tuple[str | Argument, ...]

    def __new__(cls, *parts: str | Argument) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        nested = (part.parts if isinstance(part, Message) else [part] for part in parts)
        message.parts = tuple(part for inner in nested for part in inner)
        return message

    def with_flags(self, flags: Mapping[str, str]) -> str:
        """The text, with a flag in place of each argument that has one."""
        pieces = []
        for part in self.parts:
            if isinstance(part, Argument) and part.name in flags:
                pieces.append(f"{flags[part.name]} {part.value or ''}".rstrip())
            else:
                pieces.append(str(part))
        return "".join(pieces)


class CourseError(ValueError):
    """Bad input. The message names the cause and the cure.

    `argument` is the name of the argument to change, if the message names one.
    """

    def __init__(self, *args: object, argument: str | None = None) -> None:
        super().__init__(*args)
        self.message = Message(args[0] if args and isinstance(args[0], Message) else str(self))
        named = (part.name for part in self.message.parts if isinstance(part, Argument))
        self.argument = argument or next(named, None)


class NotFittedError(CourseError, AttributeError):
    """A model lacks what `fit` would give it. As an `AttributeError`, it makes `hasattr` False."""


class OutOfMemoryError(CourseError, MemoryError):
    """The work needs more memory than this process may have."""


@contextmanager
def within_memory(advice: str) -> Iterator[None]:
    """Report a lack of memory in one line, as Python, numpy, numba or torch may find it."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        signs = ("can't allocate memory", "out of memory", "not enough memory", "bad_alloc")
        lacking = isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)
        if isinstance(error, CourseError) or not lacking:
            raise
        traceback.clear_frames(error.__traceback__)  # They hold what filled the memory.
        raise OutOfMemoryError(f"Ran out of memory. {advice}") from None


def bad_argument(name: str, complaint: str) -> CourseError:
    """The error whose message is the argument's name, followed by `complaint`."""
    return CourseError(Message(Argument(name), " ", complaint))


def require_extra(extra: str, *packages: str) -> None:
    """Refuse to go on unless `packages`, which come with this extra, are installed."""
    missing = [name for name in packages if not any(distributions(name=name))]
    if missing:
        raise CourseError(
            f"This needs {', '.join(missing)}. In a clone of the course's repository, run: "
            f"pip install '.[{extra}]'"
        )


def check_whole(name: str, value: object, *, least: int = 1, below: float = math.inf) -> None:
    """Refuse anything but a whole number of at least `least` and under `below`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) < below
    ):
        upper = f" and below {below:g}" if below < math.inf else ""
        raise bad_argument(name, f"must be a whole number, {least} or more{upper}, not {value!r}.")


def check_number(name: str, value: object, *, zero: bool = False, below: float = math.inf) -> None:
    """Refuse anything but a number above 0 (or equal to it, with `zero`) and under `below`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < below or (zero and number == 0):
            return
    lower = "0 or more" if zero else "above 0"
    upper = f" and below {below:g}" if below < math.inf else ""
    raise bad_argument(name, f"must be a finite number, {lower}{upper}, not {value!r}.")


def check_flag(name: str, value: object) -> None:
    """Refuse anything but True or False, since the string "False" would count as true."""
    if not isinstance(value, bool):
        raise bad_argument(name, f"must be True or False, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse anything but one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise bad_argument(name, f"must be one of {', '.join(map(repr, choices))}, not {value!r}.")
