"""Keeping a student's code from the network, the solutions, the marks and other files."""

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lmcourse
from lmcourse.errors import CourseError
from lmcourse.text.sotu import later_addresses

_PACKAGE = Path(lmcourse.__file__).parent
_SYSTEM = ["/usr", "/bin", "/lib", "/lib32", "/lib64", "/sys/devices/system/cpu"]
_SYSTEM += [f"/etc/{name}" for name in ("ld.so.cache", "alternatives", "fonts", "localtime")]
_PASSED_ON = ("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONPATH")
SETTINGS = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    "PYTHONHASHSEED": "0",  # So that a given set has one order in every process.
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    # With or without a sandbox, `%pip install` ends at once and changes nothing.
    "PIP_PYTHON": "nothing-is-installed-while-grading",
    "UV_PYTHON": "nothing-is-installed-while-grading",
    "CONDA_DRY_RUN": "1",
}
_REFUSAL = """Student code cannot be contained here, because {}
To run it anyway, add --uncontained. It can then read the solutions, and change your files."""
_BLOCKED = """bubblewrap failed, with: {}
On Ubuntu 24.04 and later, AppArmor forbids its namespaces. To allow them until a restart, run:
    sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"""


def _font_lists() -> list[Path]:
    """matplotlib's, which each worker would otherwise make anew."""
    from lmcourse.show.style import font_lists

    return list(font_lists())


@dataclass(frozen=True)
class Sandbox:
    """How a worker is started. With no `bubblewrap` and no `user`, it has the grader's rights."""

    bubblewrap: str | None = None
    hidden: tuple[Path, ...] = ()  # Even if they lie within Python's own folders.
    user: str | None = None
    fonts: list[Path] = field(default_factory=_font_lists)

    @classmethod
    def find(cls, hidden: Iterable[Path] = ()) -> "Sandbox":
        """With bubblewrap, or else a `CourseError` that says why not."""
        if not (program := shutil.which("bwrap")):
            why = "bubblewrap is missing. Grade on Linux, after `sudo apt install bubblewrap`."
            raise CourseError(_REFUSAL.format(why))
        hidden = (Path.home(), *hidden, *later_addresses())  # The contests are scored on those.
        sandbox = cls(program, tuple(path.resolve() for path in hidden))
        with TemporaryDirectory() as folder:
            command = [*sandbox._walls(Path(folder)), sys.executable, "-S", "-c", ""]
            tried = subprocess.run(command, capture_output=True, text=True, check=False)
        if tried.returncode:
            raise CourseError(_REFUSAL.format(_BLOCKED.format(tried.stderr.strip())))
        return sandbox

    def prepare(self, folder: Path) -> tuple[list[str], dict[str, Any]]:
        """Furnish an empty folder. Gives the words before Python's, and the options for `Popen`."""
        for name in ("work", "home", "tmp"):
            (folder / name).mkdir()
        env = SETTINGS | {"IPYTHONDIR": f"{folder}/home/ipython"}
        options: dict[str, Any] = {"cwd": folder / "work", "env": os.environ | env}
        if self.bubblewrap or self.user:
            env |= {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
            env |= {"HOME": f"{folder}/home", "TMPDIR": f"{folder}/tmp", "USER": "student"}
            env |= {"PYTHONUSERBASE": site.getuserbase(), "MPLCONFIGDIR": f"{folder}/home"}
            for path in self.fonts:
                shutil.copy(path, folder / "home")
            options["env"] = env
        if self.user:
            for path in (folder, *folder.rglob("*")):
                shutil.chown(path, self.user)
            options |= {"user": self.user, "group": self.user, "extra_groups": []}
        return self._walls(folder) if self.bubblewrap else [], options

    def _walls(self, folder: Path) -> list[str]:
        python = [sys.prefix, sys.base_prefix, site.getusersitepackages(), str(_PACKAGE)]
        # Of a clone, only the package is shown: the solutions lie beside it.
        mounts = [(Path(path), "--ro-bind-try") for path in (*_SYSTEM, *python)]
        shown = [path for path, _ in mounts]
        for secret in (*self.hidden, _PACKAGE.parent / "instructor"):
            for path in shown:
                if secret.exists() and path.resolve() in secret.parents:
                    mounts.append((path / secret.relative_to(path.resolve()), "hide"))
        words = [str(self.bubblewrap), "--unshare-all", "--die-with-parent", "--new-session"]
        words += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        for path, how in sorted(mounts):  # A folder comes before what is in it.
            cover = ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
            words += [*(cover if how == "hide" else [how, str(path)]), str(path)]
        # numba reads its compiled code only from a folder that it can write to.
        for i, cache in enumerate({index.parent for index in _PACKAGE.rglob("*.nbi")}):
            words += ["--bind", str(shutil.copytree(cache, folder / f"numba{i}")), str(cache)]
        return [*words, "--bind", str(folder), str(folder)]
