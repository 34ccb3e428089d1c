"""The JSON files of a grading folder, each of which states its format, and the locks on them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lmcourse.errors import CourseError
from lmcourse.files import write_atomically

FORMAT = 3


def read_json(path: Path, cure: str = "Restore a copy.") -> dict[str, Any]:
    """Its fields, "format" among them."""
    try:
        fields = dict(json.loads(path.read_text("utf-8")))
        newer = fields["format"] > FORMAT
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}. {cure}") from error
    except (ValueError, TypeError, KeyError) as error:
        raise CourseError(f"{path} is damaged. {cure}") from error
    if newer:
        raise CourseError(f"{path} was written by a newer lmcourse. Upgrade it.")
    return fields


def write_json(path: Path, fields: dict[str, Any]) -> None:
    """Whole, or not at all."""
    write_atomically(path, json.dumps({"format": FORMAT, **fields}, indent=1).encode())


@contextmanager
def locked(path: Path, *, patience: float = 0) -> Iterator[None]:
    """Keep other processes and threads out. The system frees the lock if this one is killed."""
    try:
        with FileLock(path, timeout=patience, is_singleton=True):
            yield
    except Timeout as error:
        where = path.parents[1]
        raise CourseError(f"Another command is at work on {where}. Wait for it to end.") from error
