"""The package's version, and the check with which each notebook begins."""

from packaging.version import InvalidVersion, Version

from lmcourse.errors import CourseError

__version__ = "0.3.0"


def require_version(least: str) -> None:
    """Raise a `CourseError`, with the cure, if this package is older than `least`.

    >>> require_version("0.1")
    """
    if _release(__version__) < _release(least):
        raise CourseError(
            f"This notebook needs lmcourse {least} or newer, and this kernel has {__version__}. "
            "Install the newer package from where you got the notebook, and restart the kernel."
        )


def _release(version: str) -> Version:
    """The version without its suffix: work towards 0.2.0, as in 0.2.0.dev0, runs its notebooks."""
    try:
        if isinstance(version, str):
            return Version(Version(version).base_version)
    except InvalidVersion:
        pass
    raise CourseError(f"A version is written like '0.1.0', not {version!r}.", argument="least")
