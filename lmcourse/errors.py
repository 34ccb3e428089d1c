"""The one exception that bad input raises, and the checks on settings that raise it."""

import math
from collections.abc import Collection
from importlib.metadata import distributions
from numbers import Integral, Real


class CourseError(ValueError):
    """Bad input. The message names the cause and the cure."""


def require_extra(extra: str, *packages: str) -> None:
    """Refuse to go on unless `packages`, which come with this extra, are installed."""
    missing = [name for name in packages if not any(distributions(name=name))]
    if missing:
        raise CourseError(
            f"This needs {', '.join(missing)}. Install lmcourse again with its '{extra}' extra, "
            f"as in: pip install '.[{extra}]' in a clone, or pip install 'FILE.whl[{extra}]'."
        )


def check_whole(name: str, value: object, *, least: int = 1) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise CourseError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def check_number(name: str, value: object, *, zero: bool = False, below: float = math.inf) -> None:
    """Refuse anything but a number above 0 (or equal to it, with `zero`) and under `below`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < below or (zero and number == 0):
            return
    lower = "0 or more" if zero else "above 0"
    upper = f" and below {below:g}" if below < math.inf else ""
    raise CourseError(f"{name} must be a finite number, {lower}{upper}, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse anything but one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise CourseError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
