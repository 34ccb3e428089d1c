"""The set-up check of the first notebook."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from lmcourse.course.checkpoints import RECIPES, checkpoint
from lmcourse.errors import CourseError
from lmcourse.text import sotu

_LIBRARIES = {
    "scipy": "optimisation",
    "numba": "the log-linear model's loops",
    "torch": "neural networks",
    "matplotlib.figure": "figures",
    "ipywidgets": "progress bars",
}
_RUNTIME = (
    "Windows probably lacks Microsoft's Visual C++ runtime. Install it from "
    "https://aka.ms/vs/17/release/vc_redist.x64.exe"
)
_REINSTALL = "Delete the folder course-env (in a clone, .venv), and install the course again."


def check_setup() -> None:
    """Try what the lessons need. Print what works, and raise with the cure for what does not."""
    checks: dict[str, Callable[[], object]] = {
        f"{name.partition('.')[0]}, for {purpose}": partial(_import, name)
        for name, purpose in _LIBRARIES.items()
    }
    checks["the State of the Union addresses"] = partial(sotu.addresses, sotu.EDITIONS["sotu-full"])
    checks["the two trained models"] = _load_checkpoints
    cures = []
    for label, check in checks.items():
        try:
            check()
        except CourseError as error:
            cures.append(str(error))
            print(f"FAILED  {label}")
        else:
            print(f"ok      {label}")
    if cures:
        raise CourseError("\n".join([*dict.fromkeys(cures), "Then restart the kernel."]))


def _import(name: str) -> None:
    try:
        import_module(name)
    except (ImportError, OSError) as error:
        cure = _RUNTIME if "dll" in str(error).lower() else _REINSTALL
        raise CourseError(f"{name} does not load ({error}). {cure}") from error


def _load_checkpoints() -> None:
    _import("torch")
    for name in RECIPES:
        try:
            checkpoint(name)
        except (CourseError, ImportError, OSError) as error:
            raise CourseError(
                f"{error} If that is not the cause, install lmcourse again."
            ) from error
