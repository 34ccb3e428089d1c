"""Paths, folders, and writing a file so that a failure part-way leaves the old one whole."""

import os
import uuid
from pathlib import Path

from lmcourse.errors import CourseError


def as_path(path: object) -> Path:
    """A user's path, with `~` expanded."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path) or not str(path):
        raise CourseError(f"Expected the path of a file, not {path!r:.60}.")
    return Path(os.path.expanduser(path))


def make_folder(folder: Path) -> None:
    """Make `folder` and its parents, if they are not there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot make {folder}: {error.strerror}. Choose another.") from error


def write_atomically(path: Path, data: bytes) -> None:
    """Write beside `path`, then move the result into place."""
    draft = path.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error
