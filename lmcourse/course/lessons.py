"""Finding the notebooks, copying them for a student, and opening them in JupyterLab."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lmcourse.course.copies import Copies, is_blank
from lmcourse.course.edition import Edition
from lmcourse.course.syllabus import FILE, Course
from lmcourse.course.workbook import FOLDER
from lmcourse.errors import CourseError
from lmcourse.models.threads import usable_cores

PACKAGE = Path(__file__).parents[1]
DATA = PACKAGE / "data"


def checkout() -> Path | None:
    """The `notebooks` folder of the source tree that the package runs from, if it does."""
    return None if (PACKAGE / FILE).is_file() else PACKAGE.parent / "notebooks"


def bundled(name: str) -> Path:
    """A folder or file such as "notebooks": the checkout's, or an installed package's copy."""
    return (PACKAGE.parent if checkout() else PACKAGE) / name


def read_course(file: Path | None = None) -> Course:
    """The course that `file` describes, or else the package's own."""
    return Course.read(file or bundled(FILE), bundled("notebooks"))


def lessons() -> list[Path]:
    """The lesson notebooks of the package's course, in order."""
    return read_course().lessons


def edition_of(course: Course) -> Edition:
    """With the blank homework that was released into notebooks/homework."""
    blanks = {}
    for name in course.homework:
        if (path := course.find(f"homework/{name}.ipynb")) is None:
            raise CourseError(
                f"In {course.file}: homework.{name} has no blank copy. If the name is right, run: "
                f"lmcourse homework release {name} --out notebooks/homework"
            )
        blanks[name] = path.read_bytes()
    return Edition(course, blanks)


def init(folder: Path, file: Path | None = None) -> list[Path]:
    """Copy into `folder` the notebooks that it lacks, and return the new files."""
    return _copies(folder, read_course(file)).add_missing()


def update(folder: Path, file: Path | None = None) -> list[str]:
    """Bring `folder` up to date, keeping every edit, and return a line for each change."""
    return _copies(folder, read_course(file)).update()


def _copies(folder: Path, course: Course) -> Copies:
    if folder.resolve() not in course.folders:
        for name in course.homework:
            if (blank := course.find(f"homework/{name}.ipynb")) and not is_blank(blank):
                raise CourseError(
                    f"{blank} has been edited, and may hold answers, so nothing was copied. "
                    "Move it elsewhere to keep it, and run: "
                    f"lmcourse homework release {name} --out notebooks/homework"
                )
        return Copies(folder, edition_of(course).files())
    # These are the sources, which are never replaced. Only their workbook is made.
    there = {k: v for k, v in course.homework.items() if course.find(f"homework/{k}.ipynb")}
    files = edition_of(replace(course, homework=there)).files()
    sources = {name: path.read_bytes() for name in files if (path := folder / name).is_file()}
    made = {name: data for name, data in files.items() if name.startswith(f"{FOLDER}/")}
    return Copies(folder, sources | made)


def lab(folder: Path | None, flags: Sequence[str], file: Path | None = None) -> int:
    """Run JupyterLab on `folder`: by default the checkout's notebooks, or `./lmcourse-lessons`."""
    first = read_course(file).lessons[0].name
    here = Path() if Path(first).is_file() else Path("lmcourse-lessons")
    folder = folder or checkout() or here
    if folder.resolve() == checkout():  # Its lessons change with git, and its workbook follows.
        print(*update(folder, file), sep="\n", flush=True)
    else:
        init(folder, file)
    return run_jupyter(folder, f"/lab/tree/{first}", flags)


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
