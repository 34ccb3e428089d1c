"""Putting a new build in place of the last one, in a folder that may hold other files too."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lmcourse.course.copies import released_names
from lmcourse.errors import CourseError
from lmcourse.files import write_atomically

LIST = ".lmcourse-site"  # Names each file that the build wrote, one to a line.
_NO_JEKYLL = ".nojekyll"  # Or GitHub Pages would leave out the folders named _*.
# A site of 0.2.0 has an empty list. It wrote these, and what every build writes in these folders.
_UNLISTED = (
    *("index.html", "start.html", "search.html", "genindex.html", "py-modindex.html"),
    *(".buildinfo", "objects.inv", "searchindex.js", "requirements.txt", "docs/maintaining.html"),
    *("files/lmcourse-0.2.0+c*.whl", f"_images/{'[0-9a-f]' * 64}.png"),
    *("explorers/[01][0-9]/[0-9]*.webp", "explorers/[01][0-9]/frames.js"),
    "slides/figures/[01][0-9]-[0-9]*-[0-9].png",
)
_FOLDERS = ("_static/", "api/", "docs/", "files/", "notebooks/", "slides/")
_UNLISTED_FOR_EACH = ("files/{}.ipynb", "notebooks/{}.html", "slides/{}.html", "slides/{}.pdf")


def publish(site: Path, out: Path) -> None:
    """Copy `site` into `out`, and remove what is left of the last build. No other file changes."""
    new = {path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()}
    try:
        old = {name for name in _last_build(out, new) if _is_within(out, name)}
        for name in sorted(new - old):
            blocked = any((out / folder).is_file() for folder in Path(name).parents)
            if blocked or os.path.lexists(out / name) or not _is_within(out, name):
                raise CourseError(
                    f"The site would overwrite {out / name}, which it did not write. "
                    "Move that away, or name an empty folder."
                )
        out.mkdir(parents=True, exist_ok=True)
        _write_list(out, old | new)  # So that a build that is stopped here can be replaced too.
        for name in new:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(site / name, out / name)
        for name in old - new:
            (out / name).unlink(missing_ok=True)
            with suppress(OSError):  # It stops at the first folder that holds anything.
                os.removedirs((out / name).parent)
        _write_list(out, new)
        if not os.path.lexists(out / _NO_JEKYLL):
            (out / _NO_JEKYLL).touch()
    except OSError as error:
        raise CourseError(f"Cannot write {out}: {error}. Choose another folder.") from error


def _last_build(out: Path, new: set[str]) -> set[str]:
    if not (out / LIST).is_file():
        return set()
    if listed := (out / LIST).read_text("utf-8", errors="replace").splitlines():
        return set(listed)
    stems = [name.removesuffix(".ipynb") for name in released_names()]
    patterns = [*_UNLISTED, *(each.format(stem) for each in _UNLISTED_FOR_EACH for stem in stems)]
    found = {p.relative_to(out).as_posix() for pattern in patterns for p in out.glob(pattern)}
    return found | {name for name in new if name.startswith(_FOLDERS)}


def _is_within(out: Path, name: str) -> bool:
    """With no link and no ".." on the way, either of which would lead to somebody's file."""
    path = out.resolve() / name
    return path.resolve() == path and out.resolve() in path.parents


def _write_list(out: Path, names: Iterable[str]) -> None:
    write_atomically(out / LIST, "".join(f"{name}\n" for name in sorted(names)).encode())
