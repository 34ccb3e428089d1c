"""Every file that was ever handed in. Records are only added, so their order cannot matter."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from lmcourse.errors import CourseError
from lmcourse.files import make_folder, write_atomically
from lmcourse.teach.grading.layouts import Sender
from lmcourse.teach.grading.pieces import fingerprint
from lmcourse.teach.grading.sheets import plain, read_sheet
from lmcourse.teach.grading.stored import read_json, write_json
from lmcourse.teach.grading.submissions import File

_CURE = "Grade the download that it came from again, or restore a copy."


class Attempts:
    """`files/` has each content once, by its SHA-256, and `downloads/` lists what came together."""

    def __init__(self, root: Path) -> None:
        self.files, self.lists = root / "files", root / "downloads"

    def add(self, files: Iterable[File]) -> list[File]:
        """Record a download. Until its list is written, at the end, it has not happened."""
        make_folder(self.files)
        make_folder(self.lists)
        entries = []
        for file in files:
            entry: dict[str, Any] = {"parts": file.parts, "time": file.order}
            entry |= {"sender": asdict(file.sender)} if file.sender else {}
            try:
                data = file.read()
            except CourseError as error:
                entry["problem"] = str(error)
            else:
                entry["digest"] = hashlib.sha256(data).hexdigest()
                if not (path := self.files / entry["digest"]).exists() or path.read_bytes() != data:
                    write_atomically(path, data)
            entries.append(entry)
        write_json(self.lists / f"{fingerprint(entries)}.json", {"files": entries})
        return list(map(self._file, entries))

    def downloads(self) -> list[list[File]]:
        """All that were recorded."""
        lists = (read_json(path, _CURE) for path in sorted(self.lists.glob("*.json")))
        return [list(map(self._file, fields["files"])) for fields in lists]

    def _file(self, entry: dict[str, Any]) -> File:
        file = File(tuple(entry["parts"]), 0, tuple(entry["time"]), partial(self._load, entry))
        sender = Sender(**entry["sender"]) if "sender" in entry else None
        is_zipped = len(file.order) > 1  # Then it has the zip's own time too.
        return replace(file, digest=entry.get("digest", ""), sender=sender, is_zipped=is_zipped)

    def _load(self, entry: dict[str, Any]) -> bytes:
        if "problem" in entry:
            raise UnreadError(entry["problem"])
        return self.load(entry["digest"])

    def load(self, digest: str) -> bytes:
        """The contents that have this digest, or a `CourseError` that names the file."""
        data = path.read_bytes() if (path := self.files / digest).is_file() else None
        if data is None or hashlib.sha256(data).hexdigest() != digest:
            raise CourseError(f"{path} is missing or damaged. {_CURE}")
        return data


class UnreadError(Exception):
    """Why a file's contents were not recorded."""


def read_assignments(path: Path, encoding: str | None = None) -> dict[str, str]:
    """Students by file, from a CSV file. A row with no student settles nothing."""
    sheet = read_sheet(path, ["file"], ["student"], encoding)
    if not sheet or (whose := sheet.column(["student"])) is None:
        raise CourseError(f"{path} needs the columns 'file' and 'student'.")
    found: dict[str, str] = {}
    for line, row in sheet.rows.items():
        file = plain(row[sheet.column(["file"]) or 0]).replace("\\", "/")
        if (student := plain(row[whose])) and found.setdefault(file, student) != student:
            raise CourseError(f"Line {line} of {path} gives {file} to a second student.")
    return found


def files_named(name: str, *places: list[File]) -> list[File]:
    """The files at this path, or in this folder, in the first of `places` that has any."""
    for files in places:
        paths = {file.key: f"/{' '.join(file.path.split())}/" for file in files}
        whole = [file for file in files if paths[file.key].startswith(f"/{name.strip('/')}/")]
        ends = [file for file in files if paths[file.key].endswith(f"/{name}/")]
        if not whole and len({file.path for file in ends}) > 1:
            raise CourseError(f"Several files are called {name}. Give --assign its whole path.")
        if whole or ends:
            return whole or ends
    return []
