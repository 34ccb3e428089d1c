"""The package's version, and the check with which each notebook begins."""

import re

from lmcourse.errors import CourseError

__version__ = "0.1.0"


def require_version(least: str) -> None:
    """Raise a `CourseError`, with the cure, if this package is older than `least`.

    >>> require_version("0.1")
    """
    if _numbers(__version__) < _numbers(least):
        raise CourseError(
            f"This notebook needs lmcourse {least} or newer, and this kernel has {__version__}. "
            "Install the newer package from where you got the notebook, and restart the kernel."
        )


def _numbers(version: str) -> tuple[int, ...]:
    if not isinstance(version, str) or not re.fullmatch(r"[0-9]+(\.[0-9]+){0,2}", version):
        raise CourseError(f"A version is written like '0.1.0', not {version!r}.")
    return (*map(int, version.split(".")), 0, 0)[:3]
