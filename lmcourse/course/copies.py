"""A student's folder of notebooks: making it, and bringing it up to date without losing an edit.

A notebook is unedited if its cells are those of a copy that we handed out. The folder's `RECORD`
lists their fingerprints. `data/released.json` lists those of every release, for a folder that has
no record, such as one of notebooks that were downloaded singly.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from lmcourse.course.signposts import without_signposts
from lmcourse.course.workbook import with_answers
from lmcourse.errors import CourseError
from lmcourse.files import make_folder, write_atomically

RECORD = ".lmcourse.json"
_TEXT = " (text)"  # In the record, after a name: its latest fingerprint without the signposts.
_RELEASED = Path(__file__).parents[1] / "data/released.json"
# The first cell of a notebook that was downloaded from the site. Colab asks for a restart only if
# it sees pip's report, and starts with an older chardet in memory, which we must not go on using.
INSTALLER = """\
# @title Install the course, if it is missing
import importlib.util, site, sys

if importlib.util.find_spec("lmcourse") is None:
    if sys.platform == "linux" and importlib.util.find_spec("torch") is None:
        %pip install {torch}
    %pip install -r {course}
    for name in [name for name in sys.modules if name.split(".")[0] == "chardet"]:
        del sys.modules[name]
    site.addsitedir(site.getusersitepackages())
    importlib.invalidate_caches()"""
_STORED_INSTALLER = """\
# @title Install the course, if it is missing
import importlib.util, site

if importlib.util.find_spec("lmcourse") is None:
    %pip install --quiet -r {course}
    site.addsitedir(site.getusersitepackages())
    importlib.invalidate_caches()"""  # As in the notebooks that students downloaded from 0.2.0.
_EITHER = "|".join(map(re.escape, (INSTALLER, _STORED_INSTALLER)))
_ANY_INSTALLER = re.compile(_EITHER.replace(r"\{torch\}", ".+").replace(r"\{course\}", r"\S+"))


def is_installer(code: str) -> bool:
    """Whether this is that cell, from any site, which is no work of the student's."""
    return bool(_ANY_INSTALLER.fullmatch(code.strip()))


def fingerprint(data: bytes, view: Callable[[str], str] = str) -> str | None:
    """Of what a person writes in a notebook, so running it changes nothing. None if it is none.

    `view` picks the part of each cell's text that counts.
    """
    try:
        written = [
            (cell["cell_type"], text, _slide_type(cell), sorted(cell.get("attachments") or ()))
            for cell in json.loads(data)["cells"]
            if (text := view("".join(cell["source"]).replace("\r\n", "\n")).rstrip())
            if not is_installer(text)
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return hashlib.sha256(json.dumps(written).encode()).hexdigest()[:16]


def is_blank(homework: Path) -> bool:
    """Whether a file is an assignment with every cell as it was released, now or earlier."""
    try:
        data = homework.read_bytes()
        stamp = json.loads(data)["metadata"].get("lmcourse", {}).get("released")
        blanks = {stamp, *released_fingerprints(f"homework/{homework.name}")}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    return fingerprint(data) in blanks - {None}


def released_fingerprints(name: str) -> list[str]:
    """Those that a notebook has had in the course's releases."""
    return list(json.loads(_RELEASED.read_bytes()).get(name, ()))


def released_names() -> list[str]:
    """The notebooks of the course's releases."""
    return list(json.loads(_RELEASED.read_bytes()))


def _slide_type(cell: dict[str, dict[str, dict[str, str]]]) -> str:
    return cell.get("metadata", {}).get("slideshow", {}).get("slide_type") or ""


class Copies:
    """The notebooks in `folder`. `originals` are the package's, by their paths within it."""

    def __init__(self, folder: Path, originals: Mapping[str, bytes]) -> None:
        self.folder, self.originals = folder, originals
        self.given: dict[str, list[str]] = {}  # By name, with the latest last.
        with suppress(OSError, ValueError, TypeError, AttributeError):  # Then more seems edited.
            record = json.loads((folder / RECORD).read_bytes())
            self.given = {name: list(prints) for name, prints in record.items()}

    def add_missing(self) -> list[Path]:
        """Copy in what the folder lacks, and return the new files."""
        names = [name for name in self.originals if not os.path.lexists(self.folder / name)]
        return [self._give(name, self.folder / name, self.originals[name]) for name in names]

    def update(self) -> list[str]:
        """Replace what is unedited, put a new copy beside the rest, and say what was done."""
        if not any((self.folder / name).exists() for name in self.originals):
            raise CourseError(
                f"{self.folder} holds no lessons. Name your folder of them, or make one with "
                "`lmcourse init`."
            )
        said = [f"Added {path.relative_to(self.folder).as_posix()}." for path in self.add_missing()]
        for name, original in self.originals.items():
            path, new = self.folder / name, fingerprint(original)
            recorded = self.given.get(name, [])
            given = [*released_fingerprints(name), *recorded]
            if (theirs := _of(path)) == new:
                continue
            if theirs in given:
                self._give(name, path, original)
                said.append(f"Updated {name}.")
            elif theirs is None or not (recorded[-1:] == [new] or self._has_its_text(name)):
                copy = with_answers(original, _oldest_first(path))
                free = [*given, new, fingerprint(copy)]
                places = _places_beside(path)
                place = next(p for p in places if not os.path.lexists(p) or _of(p) in free)
                if _of(place) != fingerprint(copy):
                    self._give(name, place, copy)
                    filled = "" if copy == original else ", with your code for each unchanged task"
                    said.append(f"Kept your {name}. The new one is {place.name}{filled}.")
        return said

    def _has_its_text(self, name: str) -> bool:
        """A change of plan, such as new homework, is not worth a second copy of an edited file."""
        return self.given.get(f"{name}{_TEXT}") == [self._text_of(name)]

    def _text_of(self, name: str) -> str:
        return str(fingerprint(self.originals[name], without_signposts))

    def _give(self, name: str, path: Path, data: bytes) -> Path:
        """Only the original is recorded, so a copy that holds a student's code counts as edited."""
        make_folder(path.parent)
        write_atomically(path, data)
        new = str(fingerprint(self.originals[name]))
        self.given[name] = [*(old for old in self.given.get(name, ()) if old != new), new]
        self.given[f"{name}{_TEXT}"] = [self._text_of(name)]
        write_atomically(self.folder / RECORD, json.dumps(self.given, indent=1).encode())
        return path


def _oldest_first(path: Path) -> Iterator[bytes]:
    """A notebook and the copies beside it, in the order in which they were last saved."""
    copies = filter(Path.is_file, [path, *path.parent.glob(f"{path.stem} (new*).ipynb")])
    for copy in sorted(copies, key=os.path.getmtime):
        with suppress(OSError):
            yield copy.read_bytes()


def _places_beside(path: Path) -> Iterator[Path]:
    yield path.with_stem(f"{path.stem} (new)")
    for number in count(2):
        yield path.with_stem(f"{path.stem} (new {number})")


def _of(path: Path) -> str | None:
    try:
        return fingerprint(path.read_bytes())
    except OSError:
        return None
