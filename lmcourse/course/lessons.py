"""Finding the lesson notebooks, copying them for a student, and opening them in JupyterLab."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from lmcourse.errors import CourseError
from lmcourse.files import write_atomically

_PACKAGE = Path(__file__).parents[1]
FIRST = "00_start_here.ipynb"


def checkout() -> Path | None:
    """The `notebooks` folder of the source tree that the package runs from, if it does."""
    folder = _PACKAGE.parent / "notebooks"
    return folder if (folder / FIRST).is_file() else None


def bundled(name: str) -> Path:
    """The folder "notebooks" or "docs": the checkout's, or the copy in an installed package."""
    return (_PACKAGE.parent if checkout() else _PACKAGE) / name


def lessons() -> list[Path]:
    """The lesson notebooks, in order."""
    found = sorted(bundled("notebooks").glob("[0-9][0-9]_*.ipynb"))
    if not found:
        raise CourseError("This installation holds no lessons. Install lmcourse again.")
    return found


def init(folder: Path) -> list[Path]:
    """Copy into `folder` the lessons that it lacks, and return the new files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CourseError(
            f"Cannot make {folder}: {error.strerror}. Choose another folder."
        ) from error
    missing = [lesson for lesson in lessons() if not os.path.lexists(folder / lesson.name)]
    for lesson in missing:
        write_atomically(folder / lesson.name, lesson.read_bytes())
    return [folder / lesson.name for lesson in missing]


def lab(folder: Path | None, flags: Sequence[str]) -> int:
    """Run JupyterLab on `folder`: by default the checkout's notebooks, or `./lmcourse-lessons`."""
    folder = folder or checkout() or Path("lmcourse-lessons")
    init(folder)
    command = [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{FIRST}",
        *flags,
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in flags:
        command.append("--allow-root")  # As in a container, where root is the only user.
    # Defaults for teaching: no news prompt over the slide, and every cell drawn for the slides.
    folders = [os.environ.get("JUPYTER_CONFIG_PATH"), str(_PACKAGE / "data" / "jupyter")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, folders))
    if os.name == "posix":
        os.execv(sys.executable, command)  # Jupyter takes over, and gets Ctrl-C for itself.
    return subprocess.call(command)
