"""The students' wheel: the package that is running, with a course's notebooks and no `teach`."""

import hashlib
import json
import shutil
import tomllib
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.wheel import WheelBuilder

from lmcourse.course.edition import Edition
from lmcourse.course.lessons import PACKAGE, bundled
from lmcourse.course.syllabus import FILE
from lmcourse.version import __version__


def build_wheel(folder: Path, edition: Edition) -> Path:
    """Write the wheel into `folder`, with no network.

    The version ends in a digest of the files, or pip would take a correction for what it has.
    """
    with TemporaryDirectory() as scratch:
        _copy_sources(Path(scratch), edition)
        config = tomllib.loads(Path(scratch, "pyproject.toml").read_text("utf-8"))
        project = config["project"]
        project["version"] = f"{__version__}+c{_digest(Path(scratch))}"
        del project["dynamic"], project["readme"], project["optional-dependencies"]
        del config["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
        [wheel] = WheelBuilder(scratch, config=config).build(directory=str(folder.resolve()))
    return Path(wheel)


def _copy_sources(root: Path, edition: Edition) -> None:
    for name in ("pyproject.toml", "LICENSE"):
        shutil.copyfile(bundled(name), root / name)
    # An installed package also holds what pyproject.toml's "force-include" lists.
    included = ("notebooks", "docs", "*.toml", "constraints.txt", "LICENSE")
    left_out = shutil.ignore_patterns("teach", *included, "__pycache__", ".*")
    shutil.copytree(PACKAGE, root / "lmcourse", ignore=left_out)
    (root / "lmcourse" / FILE).write_text(_course_file(edition), "utf-8")
    for name, data in edition.notebooks().items():
        copy = root / "lmcourse/notebooks" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)


def _course_file(edition: Edition) -> str:
    """Only what `init` and `update` need, and so none of the lecturer's comments."""
    toml = partial(json.dumps, ensure_ascii=False)  # The same, for text and for lists of it.
    lines = [f"title = {toml(edition.course.title)}", f"lessons = {toml(list(edition.sources))}"]
    for name, homework in edition.course.homework.items():
        lines.append(f"[homework.{toml(name)}]")
        if homework.lessons is not None:
            lines.append(f"lessons = {toml(homework.lessons)}")
    return "".join(f"{line}\n" for line in lines)


def _digest(root: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(root.rglob("*")):
        if path.is_file():
            digest.update(path.relative_to(root).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:8]
