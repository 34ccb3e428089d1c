"""Finding the notebooks, copying them for a student, and opening them in JupyterLab."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from lmcourse.course import workbook
from lmcourse.course.copies import Copies
from lmcourse.errors import CourseError
from lmcourse.models.threads import usable_cores

PACKAGE = Path(__file__).parents[1]
DATA = PACKAGE / "data"
FIRST, GLOSSARY = "00_start_here.ipynb", "glossary.ipynb"


def checkout() -> Path | None:
    """The `notebooks` folder of the source tree that the package runs from, if it does."""
    folder = PACKAGE.parent / "notebooks"
    return folder if (folder / FIRST).is_file() else None


def bundled(name: str) -> Path:
    """A folder or file such as "notebooks": the checkout's, or an installed package's copy."""
    return (PACKAGE.parent if checkout() else PACKAGE) / name


def lessons() -> list[Path]:
    """The lesson notebooks, in order."""
    found = sorted(bundled("notebooks").glob("[0-9][0-9]_*.ipynb"))
    if not found:
        raise CourseError("This installation holds no lessons. Install lmcourse again.")
    return found


def notebooks() -> dict[str, Path]:
    """The lessons, the glossary and the blank homework, by their paths in a student's folder."""
    folder = bundled("notebooks")
    found = [*lessons(), folder / GLOSSARY, *sorted(folder.glob("homework/hw*.ipynb"))]
    return {path.relative_to(folder).as_posix(): path for path in found}


def handed_out() -> dict[str, bytes]:
    """The files of a student's folder: those notebooks, and the workbook made from the lessons."""
    files = {name: path.read_bytes() for name, path in notebooks().items()}
    with_tasks = list(filter(workbook.has_tasks, lessons()))
    for lesson in with_tasks:
        made = workbook.make_workbook(lesson, [other.name for other in with_tasks])
        files[f"{workbook.FOLDER}/{lesson.name}"] = made
    return files


def init(folder: Path) -> list[Path]:
    """Copy into `folder` the notebooks that it lacks, and return the new files."""
    return Copies(folder, handed_out()).add_missing()


def update(folder: Path) -> list[str]:
    """Bring `folder` up to date, keeping every edit, and return a line for each change."""
    return Copies(folder, handed_out()).update()


def lab(folder: Path | None, flags: Sequence[str]) -> int:
    """Run JupyterLab on `folder`: by default the checkout's notebooks, or `./lmcourse-lessons`."""
    here = Path() if Path(FIRST).is_file() else Path("lmcourse-lessons")
    folder = folder or checkout() or here
    if folder.resolve() == checkout():  # Its lessons change with git, and its workbook follows.
        print(*update(folder), sep="\n", flush=True)
    else:
        init(folder)
    return run_jupyter(folder, f"/lab/tree/{FIRST}", flags)


def put_own_programs_on_path() -> None:
    """Let child processes find this environment's programs, even if it was never activated."""
    own, path = sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)
    if own not in path.split(os.pathsep):
        os.environ["PATH"] = own + os.pathsep + path


def run_jupyter(folder: Path, page: str, flags: Sequence[str]) -> int:
    """Serve `folder`, and open this page of the server."""
    command = [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url={page}",
        *flags,
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in flags:
        command.append("--allow-root")  # As in a container, where root is the only user.
    # For slides: our extension, no news prompt, and every cell drawn. And of nbgrader only its
    # toolbar for authors, since its Validate button passes a notebook with no answers.
    for variable in ("JUPYTER_PATH", "JUPYTER_CONFIG_PATH"):
        folders = [os.environ.get(variable), str(DATA / "jupyter")]
        os.environ[variable] = os.pathsep.join(filter(None, folders))
    if usable_cores() < (os.cpu_count() or 1):  # For a notebook's own numpy and torch code.
        os.environ.setdefault("OMP_NUM_THREADS", str(usable_cores()))
    put_own_programs_on_path()
    if os.name == "posix":
        os.execv(sys.executable, command)  # Jupyter takes over, and gets Ctrl-C for itself.
    return subprocess.call(command)
