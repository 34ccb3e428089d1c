"""The class list, from a CSV file as a person, Canvas or Moodle would save it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lmcourse.errors import CourseError
from lmcourse.teach.grading.sheets import Sheet, plain, read_sheet, squash

# Headings, squashed, in English, German, French and Spanish. A row's id is the first that it has.
_IDS = [
    *("studentid", "id", "identifier", "identifiant", "identificador"),
    *("idnumber", "idnummer", "matrikelnummer", "numerodidentification", "numerodeid"),
    *("studentnumber", "sisuserid", "userid", "username", "sisloginid", "login", "student"),
    *("email", "emailaddress", "emailadresse", "adressedecourriel", "direcciondecorreo"),
    *("canvasid", "canvasuserid"),
]
_NAMES = ["name", "fullname", "studentname", "student"]
_NAMES += ["vollstandigername", "nomcomplet", "nombrecompleto"]
_NAME_PARTS = ["firstname", "givenname", "vorname", "prenom", "nombre", "lastname", "surname"]
_NAME_PARTS += ["familyname", "nachname", "nom", "nomdefamille", "apellidos"]
_GROUPS = ["group", "groupname", "team", "gruppe", "groupe", "grupo"]
PARTICIPANT = re.compile(r"(?:Participante?|Teilnehmer\W?in) ?(\d*)")  # As Moodle calls a student.


@dataclass(frozen=True)
class Student:
    """`aliases` are the ids of the school's that a row gives, in lower case.

    `canvas` and `moodle` are those platforms' own numbers, where the roster says that they are.
    """

    id: str
    name: str = ""
    aliases: frozenset[str] = frozenset()
    canvas: str = ""
    moodle: str = ""
    group: str = ""


def read_roster(path: Path, encoding: str | None = None) -> list[Student]:
    """The students, in the file's order."""
    return list(dict.fromkeys(students_in(roster_sheet(path, encoding), path).values()))


def roster_sheet(path: Path, encoding: str | None = None) -> Sheet:
    """A roster's table, or a `CourseError`."""
    sheet = read_sheet(path, _IDS, [*_NAMES, *_NAME_PARTS], encoding)
    if not sheet:
        raise CourseError(f"{path} has no column of ids. Head one 'student' or 'id'.")
    return sheet


def students_in(sheet: Sheet, path: Path) -> dict[int, Student]:
    """By the line that each is on."""
    headings = list(map(squash, sheet.headings))
    ids = [heading for heading in _IDS if heading in headings]
    named = [h for h in _NAMES if h in headings and h != ids[0]][:1]
    named = named or [heading for heading in _NAME_PARTS if heading in headings]
    ids = [heading for heading in ids if heading not in named]
    starts_as_canvas = headings[:2] == ["student", "id"] or headings[1:3] == ["firstname", "id"]
    canvas = [h for h in ids if h.startswith("canvas")]
    if {"id", "sisloginid"} <= set(headings) or (starts_as_canvas and "section" in headings):
        canvas.append("id")
    students: dict[int, Student] = {}
    seen: dict[str, Student] = {}
    for line, cells in sheet.rows.items():
        row = dict(zip(headings, map(plain, cells), strict=False))
        name = " ".join(filter(None, (row[heading] for heading in named)))
        moodle = {h: found[1] for h in ids if (found := PARTICIPANT.fullmatch(row[h]))}
        given = {h: id for h in ids if (id := moodle.get(h, row[h]))}
        # Canvas has rows of its own: below the headings, and for the account of its Student View.
        if not given and name in ("", "Points Possible"):
            continue
        if canvas and name in ("Student, Test", "Test Student") and not row.get("sisuserid"):
            continue
        if not given:
            raise CourseError(f"Line {line} of {path} has no student id. Fill it in, or delete it.")
        id = next(iter(given.values()))
        if re.fullmatch(r"\d[.,]\d+E\+\d+", id):
            raise CourseError(
                f"Line {line} of {path} has the id {id}, which a spreadsheet has rounded. "
                "Export the roster again, with the ids as text."
            )
        aliases = {id.casefold() for h, id in given.items() if h not in (*moodle, *canvas)}
        aliases |= {alias.partition("@")[0] for alias in aliases}
        group = next((row[heading] for heading in _GROUPS if heading in row), "")
        numbers = row[canvas[0]] if canvas else "", next(iter(moodle.values()), "")
        student = Student(id, name, frozenset(aliases - {""}), *numbers, group)
        students[line] = seen.setdefault(id.casefold(), student)
        if students[line].name != name:
            raise CourseError(f"Line {line} of {path} gives the id {id} to a second name.")
    if not students:
        raise CourseError(f"{path} lists no students. Check that it is the right file.")
    return students


def same_name(student: Student, name: str) -> bool:
    """Whether this is the student's name, with the family name first or last."""
    words, spelling = list(filter(None, map(squash, student.name.split()))), squash(name)
    return any("".join(words[i:] + words[:i]) == spelling for i in range(len(words)))


def find_student(roster: Iterable[Student], id: str) -> Student | None:
    """The one student who has this id, or failing that these digits, or it as their name."""
    key, students = id.casefold(), list(roster)
    for fits in (
        lambda s: key == s.id.casefold() or key in s.aliases,
        lambda s: key.isdigit() and s.id.lstrip("0") == key.lstrip("0"),
        lambda s: same_name(s, id),
    ):
        if matches := list(filter(fits, students)):
            return matches[0] if len(matches) == 1 else None
    return None
