"""Reading course.toml, which gives a course's title, address, lessons, pages and homework."""

import re
import tomllib
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lmcourse.course.copies import released_names
from lmcourse.errors import CourseError, bad_argument

FILE, GLOSSARY = "course.toml", "glossary.ipynb"
_NAME = r"\w[\w-]*"
_TEXT, _NAMES = (str, "text in quotes"), (list, 'a list of names in quotes, like ["a", "b"]')
_SETTINGS = {
    **dict.fromkeys(["title", "about", "url", "github"], _TEXT),
    **dict.fromkeys(["lessons", "pages"], _NAMES),
    "homework": (dict, "a table for each assignment, like [homework.hw1]"),
}
_OF_HOMEWORK = {"due": (date, "a date with no quotes, like 2027-02-01"), "lessons": _NAMES}
_LARGEST = 1_000_000


@dataclass(frozen=True)
class Homework:
    """With no `lessons` of its own, an assignment follows those that its first paragraph names."""

    due: date | None = None
    lessons: list[str] | None = None


@dataclass(frozen=True)
class Course:
    """A course file's settings. `folders` are where its notebooks are looked for, in order."""

    file: Path
    folders: list[Path]
    title: str
    lessons: list[Path]
    homework: dict[str, Homework]
    pages: list[Path]
    about: str = ""
    url: str | None = None
    github: str | None = None

    @classmethod
    def read(cls, file: Path, ours: Path) -> "Course":
        """A notebook is in `notebooks` beside `file`, or else in the package's folder, `ours`."""
        folders = list(dict.fromkeys([file.resolve().parent / "notebooks", ours.resolve()]))
        try:
            with file.open("rb") as opened:
                data = opened.read(_LARGEST + 1)
            if len(data) > _LARGEST:
                raise CourseError("it is far too large for a course file.")
            return cls._checked(file, folders, tomllib.loads(data.decode("utf-8-sig")))
        except OSError as error:
            raise CourseError(f"Cannot read the course file {file}: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise CourseError(f"{file} is not in UTF-8. Save it again as that.") from error
        except tomllib.TOMLDecodeError as error:
            raise CourseError(f"In {file}: {error}{_faulty_line(data, error)}") from error
        except CourseError as error:
            raise CourseError(f"In {file}: {error}") from error

    @classmethod
    def _checked(cls, file: Path, folders: list[Path], given: dict[str, Any]) -> "Course":
        _check_settings(given, _SETTINGS, "")
        title = " ".join(given.get("title", "").split())
        if not title:
            raise CourseError('the course needs a title, like title = "Language Models".')
        there = {p.stem: p for folder in reversed(folders) for p in folder.glob("*.ipynb")}
        there.pop(Path(GLOSSARY).stem, None)
        names = _lesson_names(given.get("lessons", []), there, "lessons", "a lesson in notebooks/")
        if not names:
            raise CourseError('the course needs lessons, like lessons = ["00_start_here"].')
        homework = {
            name: _homework(name, table, names) for name, table in given.get("homework", {}).items()
        }
        url, github = given.get("url"), given.get("github")
        return cls(
            file,
            folders,
            title,
            [there[name] for name in names],
            homework,
            [file.parent / page for page in given.get("pages", ())],
            given.get("about", "").strip(),
            url=None if url is None else address(url),
            github=None if github is None else _github_folder(github),
        )

    def find(self, name: str) -> Path | None:
        """The file that a path such as "homework/hw1.ipynb" means."""
        return next((folder / name for folder in self.folders if (folder / name).is_file()), None)

    @property
    def numbered(self) -> dict[int, str]:
        """What "lesson 3" means, whether or not the course has it. Ours keep their numbers."""
        there = (path for folder in self.folders for path in sorted(folder.glob("*.ipynb")))
        names = (path.stem for path in (*map(Path, released_names()), *self.lessons, *there))
        return {n: name for name in reversed([*names]) if (n := number_of(name)) is not None}


def number_of(name: str) -> int | None:
    """A lesson's number, if its name starts with one."""
    found = re.match(r"([0-9]{1,3})_", name)
    return int(found[1]) if found else None


def address(url: str) -> str:
    """The site's address, with nothing left in it that a shell or a notebook would act on."""
    found = re.fullmatch(r"(https?://[A-Za-z0-9.-]+(?::\d+)?)(/[^?#]*)?", url.strip())
    if not found:
        example = "https://example.org/course"
        raise bad_argument("url", f"must be the site's address, such as {example}, not {url!r}.")
    return found[1] + quote((found[2] or "").removesuffix("/index.html").rstrip("/"), safe="/%")


def _faulty_line(data: bytes, error: Exception) -> str:
    if not (place := re.search(r"\(at line (\d+)", str(error))):
        return ""
    line = data.decode("utf-8-sig").split("\n")[int(place[1]) - 1].strip()
    hint = " Write a date like 2027-02-01, or 2027-02-01T17:00:00." if "due" in line else ""
    return f": {line!r:.80}.{hint}"


def _github_folder(url: str) -> str:
    """As Colab names it: OWNER/REPOSITORY/blob/BRANCH/FOLDER."""
    found = re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+)/(?:tree|blob)/([^?#]+)", url)
    if not found:
        example = "https://github.com/OWNER/REPOSITORY/tree/main/files"
        raise CourseError(f"github must be a public folder, such as {example}, not {url!r}.")
    return quote(f"{found[1]}/blob/{found[2].rstrip('/')}", safe="/%")


def _homework(name: str, table: object, lessons: list[str]) -> Homework:
    if not (re.fullmatch(_NAME, name) and isinstance(table, dict)):
        raise CourseError(f"{name!r} is not an assignment. Start each like [homework.hw1].")
    _check_settings(table, _OF_HOMEWORK, f"homework.{name}.")
    if (named := table.get("lessons")) is not None:
        named = _lesson_names(named, lessons, f"homework.{name}.lessons", "in this course")
    return Homework(table.get("due"), named)


def _check_settings(given: dict[str, Any], known: Mapping[str, tuple[type, str]], at: str) -> None:
    for key, value in given.items():
        if key not in known and key in _SETTINGS:
            raise CourseError(f"{key} must stand above the first [homework] table.")
        if key not in known:
            hint = did_you_mean(key, known) or f" Choose from {', '.join(known)}."
            raise CourseError(f"there is no setting {at + key!r}.{hint}")
        kind, wanted = known[key]
        items = value if isinstance(value, list) else ()
        if not isinstance(value, kind) or not all(isinstance(item, str) for item in items):
            raise CourseError(f"{at}{key} must be {wanted}, not {value!r:.60}.")


def _lesson_names(given: list[str], known: Collection[str], key: str, where: str) -> list[str]:
    names = [name.removesuffix(".ipynb") for name in given]
    for name, count in Counter(names).items():
        if name not in known:
            hint = did_you_mean(name, known)
            raise CourseError(f"{key} has {name!r}, which is not {where}.{hint}")
        if not re.fullmatch(_NAME, name):
            raise CourseError(f"{key} has {name!r}. Rename it with only letters, digits, _ and -.")
        if count > 1:
            raise CourseError(f"{key} has {name!r} more than once.")
    return names


def did_you_mean(name: str, known: Collection[str]) -> str:
    """A question to add to a message, if one of the `known` names is like this one."""
    return "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, known, n=1))
