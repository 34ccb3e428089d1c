"""Finding the files in a folder or a zip, and sorting them by student. Nothing is changed."""

import io
import re
import time
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from lmcourse.errors import CourseError
from lmcourse.teach.grading.identity import Key, groups_in, identify, match
from lmcourse.teach.grading.layouts import CANVAS, NAMELESS, PLAIN, ROW, Sender, read_layout
from lmcourse.teach.grading.roster import Student, same_name

LARGEST = 100_000_000  # Bytes in one file.
ASIDE = "-"  # In place of a student, for a file that is to be left out.
UNLISTED = "not on the roster"
_MOST_WITHIN = 20  # Notebooks in a zip of a student's own.


@dataclass(frozen=True)
class File:
    """A submitted file. Of a student's several, the one with the greatest `order` is the latest."""

    parts: tuple[str, ...]
    size: int
    order: tuple[float, ...]
    load: Callable[[], bytes]
    digest: str = ""  # Of its contents, once they are recorded.
    sender: Sender | None = None
    download: int = 0  # The same for files that came together.
    is_zipped: bool = False  # Whether its download was.
    is_assigned: bool = False

    @property
    def path(self) -> str:
        """Within its download."""
        return "/".join(self.parts)

    @property
    def key(self) -> str:
        """The same wherever these contents are met under this path."""
        return f"{self.digest} {self.path}"

    def read(self) -> bytes:
        """The contents, or a `CourseError` that says why not."""
        if self.size > LARGEST:
            raise CourseError(f"is over {LARGEST // 10**6} MB")
        try:
            return self.load()
        except CourseError:
            raise
        except Exception as error:  # Each way of packing a zip has errors of its own.
            raise CourseError(f"cannot be read ({error})") from error


@dataclass
class Submission:
    """Everything that one student handed in, which may be nothing."""

    student: Student
    files: list[File] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # About whose it is.
    members: list[Student] = field(default_factory=list)  # If the student is a group.


def files_in(path: Path, ignore: Collection[Path] = ()) -> list[File]:
    """A download's files, less those that systems and editors leave."""
    files = [file for file in _files(path, ignore) if not any(map(_is_litter, file.parts))]
    if not files:
        raise CourseError(f"{path} holds no submissions. Name the folder or zip that has them.")
    tidy = partial(unicodedata.normalize, "NFC")
    return [replace(file, parts=tuple(map(tidy, file.parts))) for file in files]


def gather(
    downloads: Sequence[list[File]], roster: Sequence[Student], assigned: Mapping[str, str]
) -> list[Submission]:
    """One for each student of `roster`, and then one for each other sender, in order of id.

    `assigned` has students by the files' keys.
    """
    groups = groups_in(roster)
    sent = _reassigned(_sent(downloads, [*roster, *groups]), assigned, roster)
    owners = identify({sender for _, sender in sent}, roster)
    found = {student.id: Submission(student) for student in (*roster, *groups)}
    for group in groups:
        found[group.id].members = [student for student in roster if student.group == group.group]
    listed = list(found)
    for file, sender in sent:
        student = owners[sender.key]
        new = Submission(student, notes=[UNLISTED] if roster else [])
        submission = found.setdefault(student.id, new)
        submission.files.append(file)
        if sender.doubt:
            submission.doubts.append(sender.doubt)
        is_renamed = student.id not in listed and student.id.startswith(f"{sender.id} (")
        if is_renamed and sender.kind != ROW:
            submission.doubts.append(f"another row has the id {sender.id}")
        is_person = student.name and not submission.members
        if sender.kind == CANVAS and is_person and not same_name(student, sender.name):
            submission.notes.append(f"sent as {sender.name}")
    for submission in found.values():
        submission.notes = sorted(set(submission.notes))
        submission.doubts = sorted(set(submission.doubts))
    others = sorted(found.keys() - set(listed), key=lambda id: (id.casefold(), id))
    return [found[id] for id in (*listed, *others) if found[id].files or not found[id].members]


def _sent(downloads: Sequence[list[File]], roster: Sequence[Student]) -> list[File]:
    """Every file with its sender. A folder that has grown is read as it stood at its fullest."""
    senders: dict[str, Sender] = {}
    for files in sorted(downloads, key=lambda files: (len(files), [f.key for f in files])):
        layout = read_layout([file.parts for file in files if not file.sender], roster)
        for file in files:
            sender = file.sender or layout[file.parts]
            if sender.doubt == NAMELESS:
                sender = replace(sender, within=file.digest[:6])  # Each "hw1.ipynb" is another's.
            senders[file.key] = sender
    return [
        replace(file, sender=senders[file.key], download=n)
        for n, files in enumerate(downloads)
        for file in files
    ]


def _reassigned(
    files: list[File], assigned: Mapping[str, str], roster: Sequence[Student]
) -> list[tuple[File, Sender]]:
    """On a platform, an unknown sender's other uploads follow one that was given whole."""
    given: dict[Key, set[str]] = defaultdict(set)
    known = match({file.sender for file in files if file.sender}, roster)
    left = {(f.sender.key, f.download) for f in files if f.sender and f.key not in assigned}
    for file in files:
        if file.sender and file.sender.kind != PLAIN and assigned.get(file.key, ASIDE) != ASIDE:
            key = file.sender.key
            if key not in known and (key, file.download) not in left:
                given[key].add(assigned[file.key])
    found = []
    for file in files:
        assert file.sender is not None
        others = list(given[file.sender.key])
        student = assigned.get(file.key) or (others[0] if len(others) == 1 else "")
        if student != ASIDE:
            sender = Sender(ROW, student) if student else file.sender
            found.append((replace(file, is_assigned=bool(student)), sender))
    return found


def _is_litter(part: str) -> bool:
    return part.startswith((".", "~$")) or part in (
        "__MACOSX",
        "__pycache__",
        "Thumbs.db",
        "desktop.ini",
    )


def _files(path: Path, ignore: Collection[Path]) -> Iterator[File]:
    if not path.exists():
        raise CourseError(f"{path} does not exist. Name a folder or a zip of submissions.")
    if path.is_file() and path.suffix.lower() != ".ipynb":
        try:
            for entry in files_in_zip(zipfile.ZipFile(path)):  # The zip's own time settles a tie.
                yield replace(entry, order=(*entry.order, path.stat().st_mtime))
        except Exception as error:
            raise CourseError(f"{path} is not a whole zip ({error}). Download it again.") from error
        return
    left_out = {other.resolve() for other in ignore} - {path.resolve(), *path.resolve().parents}
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        is_link, real = file != path and file.is_symlink(), file.parent.resolve() / file.name
        if (is_link or file.is_file()) and not left_out & {real, *real.parents}:
            parts, about = file.relative_to(path).parts or (file.name,), file.lstat()
            yield File(
                parts, about.st_size, (about.st_mtime,), _link if is_link else file.read_bytes
            )


def _link() -> bytes:
    raise CourseError("is a link, and not a file")  # It could lead to the solutions.


def files_in_zip(archive: zipfile.ZipFile) -> Iterator[File]:
    """The files of a zip, each read only when it is asked for."""
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        parts = tuple(p for p in re.split(r"[/\\]", entry.filename) if p not in ("", ".", ".."))
        if parts and not entry.filename.endswith(("/", "\\")):
            moment = time.mktime((*entry.date_time, 0, 0, -1))
            yield File(parts, entry.file_size, (moment,), partial(archive.read, entry))


def notebooks_within(file: File, data: bytes) -> list[File]:
    """The notebooks in a zip that a student made, if `data` is one."""
    try:
        inner = files_in_zip(zipfile.ZipFile(io.BytesIO(data)))
        found = [f for f in inner if f.parts[-1].lower().endswith(".ipynb")]
    except Exception:
        return []
    found = [f for f in found if not any(map(_is_litter, f.parts))]
    is_modest = len(found) <= _MOST_WITHIN and sum(f.size for f in found) <= LARGEST
    return [replace(f, order=file.order + f.order) for f in found if is_modest]
