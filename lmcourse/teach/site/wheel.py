"""The students' wheel: the package that is running, with its notebooks and without `teach`."""

import hashlib
import shutil
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.wheel import WheelBuilder

from lmcourse.course.lessons import PACKAGE, bundled, notebooks
from lmcourse.version import __version__


def build_wheel(folder: Path) -> Path:
    """Write the wheel into `folder`, with no network.

    The version ends in a digest of the files, or pip would take a correction for what it has.
    """
    with TemporaryDirectory() as scratch:
        _copy_sources(Path(scratch))
        config = tomllib.loads(Path(scratch, "pyproject.toml").read_text("utf-8"))
        project = config["project"]
        project["version"] = f"{__version__}+c{_digest(Path(scratch))}"
        del project["dynamic"], project["readme"], project["optional-dependencies"]
        del config["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
        [wheel] = WheelBuilder(scratch, config=config).build(directory=str(folder.resolve()))
    return Path(wheel)


def _copy_sources(root: Path) -> None:
    for name in ("pyproject.toml", "LICENSE"):
        shutil.copyfile(bundled(name), root / name)
    # An installed package also holds what pyproject.toml's "force-include" lists.
    left_out = ("teach", "notebooks", "docs", "pyproject.toml", "LICENSE", "__pycache__", ".*")
    shutil.copytree(PACKAGE, root / "lmcourse", ignore=shutil.ignore_patterns(*left_out))
    for name, path in notebooks().items():
        copy = root / "lmcourse/notebooks" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def _digest(root: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(root.rglob("*")):
        if path.is_file():
            digest.update(path.relative_to(root).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:8]
