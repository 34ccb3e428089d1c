"""Putting the marks into Canvas's gradebook or Moodle's worksheet, and the feedback into a zip.

Both platforms are strict about what they import, so their own download is filled in. A row whose
mark is not final is left out, because an empty cell can erase a mark that the platform has.
"""

import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lmcourse.errors import CourseError
from lmcourse.files import make_folder, write_atomically
from lmcourse.teach.grading.folder import Folder, claimed
from lmcourse.teach.grading.identity import match
from lmcourse.teach.grading.layouts import CANVAS, MOODLE
from lmcourse.teach.grading.pages import name_of
from lmcourse.teach.grading.reports import page_of, report
from lmcourse.teach.grading.roster import Student, roster_sheet, same_name, students_in
from lmcourse.teach.grading.rows import Row, State
from lmcourse.teach.grading.sheets import Sheet, as_text, number, squash, write_sheet

_WHO = ["student", "lastname", "id", "sisuserid", "sisloginid", "integrationid"]
_WHO += ["rootaccount", "section"]  # Canvas takes them in this order only.
_GRADE = ("grade", "bewertung", "note", "calificacion")
_MOST = ("maximumgrade", "bestwertung", "notemaximale", "calificacionmaxima")
_OPEN = ["gradecanbechanged", "bewertungkanngeandertwerden", "lanotepeutetremodifiee"]
_OPEN += ["lacalificacionpuedesercambiada", "lacalificacionpuedecambiarse"]
_POSITIVE = re.compile(r"[\d\W]*[1-9][\d\W]*")
_MOODLE_ORDER = """In Moodle, upload moodle.csv first, and the feedback zip after it.
Moodle silently skips a student whose grade or feedback has changed since this worksheet was
downloaded. So if you have uploaded either already, download a new worksheet and export again."""


class _Form(NamedTuple):
    """A platform's download: which columns go back, where the mark goes, and its maximum."""

    kept: list[int]
    column: int
    most: str
    heading_rows: list[list[str]]
    separator: str


@dataclass
class Exported:
    """The files written, how many marks they hold, and what the lecturer should know."""

    paths: list[Path] = field(default_factory=list)
    count: int = 0
    column: str = ""
    notes: list[str] = field(default_factory=list)


def export(
    graded: Path,
    download: Path,
    out: Path,
    *,
    platform: str,
    column: str | None = None,
    encoding: str | None = None,
) -> Exported:
    """Write `out`/PLATFORM.csv and `out`/PLATFORM-feedback.zip, from the marks as they are now."""
    folder, sheet, done = Folder.reopen(graded), roster_sheet(download, encoding), Exported()
    students, table = students_in(sheet, download), out / f"{platform.lower()}.csv"
    if not any(s.canvas if platform == CANVAS else s.moodle for s in students.values()):
        what = "gradebook, from Grades > Export" if platform == CANVAS else "grading worksheet"
        raise CourseError(f"{download} is not {platform}'s {what}. Download that, and name it.")
    if table.resolve() == download.resolve():
        raise CourseError(f"{table} is your download. Choose another --out, so that it stays.")
    read = _canvas if platform == CANVAS else _moodle
    form = read(sheet, download, folder.assignment.name, column)
    total, done.column = sum(folder.assignment.points.values()), sheet.headings[form.column]
    most, point = _number(form.most, download) if form.most else (total, ".")
    if most != total:
        done.notes.append(f"Marks are scaled from {total:g} to {platform}'s maximum of {most:g}.")
    with claimed(graded):
        results = report(folder)
        feedback = {r.student: page_of(folder, r).read_bytes() for r in results if r.is_final}
    placed = _place(results, students, platform, done.notes)
    rows, pages = [[row[i] for i in form.kept] for row in form.heading_rows], {}
    for line, result in sorted(placed.items()):
        row, id = list(map(as_text, sheet.rows[line])), name_of(result.student)
        if platform == CANVAS:
            who = students[line].name, students[line].canvas
            row[form.kept[0]], row[form.kept[1]] = map(as_text, who)
        if (is_open := sheet.column(_OPEN)) is not None and row[is_open] in ("No", "Nein", "Non"):
            done.notes.append(f"Left out {id}: the mark is locked in {platform}.")
        elif row[form.column].strip().upper() == "EX":
            done.notes.append(f"Left out {id}: excused in {platform}.")
        else:
            row[form.column] = number((result.total or 0) * most / total).replace(".", point)
            rows.append(
                [sheet.rows[line][i] if _is_a_comment(sheet, i) else row[i] for i in form.kept]
            )
            done.count += 1
            if result.state is State.CHECK:
                done.notes.append(f"Included {id}, which is flagged: {result.status}.")
            elif not result.total:
                done.notes.append(f"Included {id}, with 0: {result.status}.")
            if name := _feedback_name(result, students[line], platform):
                pages[name] = feedback[result.student]
            else:
                done.notes.append(
                    f"Send {id} their feedback yourself: no upload of theirs is known."
                )
    make_folder(out)
    write_sheet(table, rows, form.separator)
    done.paths = [table, out / f"{platform.lower()}-feedback.zip"]
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, page in pages.items():
            archive.writestr(name, page)
    write_atomically(done.paths[1], packed.getvalue())
    done.notes += [_MOODLE_ORDER] * (platform == MOODLE)
    return done


def _number(text: str, path: Path) -> tuple[float, str]:
    """A number such as 100, 1,000.00 or 1.200,00, and the sign before its decimals."""
    digits, readings = re.sub(r"[\s'’]", "", text), {}  # noqa: RUF001
    for point, comma in (",.", ".,"):
        if re.fullmatch(rf"(\d+|\d{{1,3}}([{comma}]\d{{3}})+)([{point}]\d+)?", digits):
            readings[float(digits.replace(comma, "").replace(point, "."))] = point
    if len(readings) != 1:
        raise CourseError(f"The maximum {text!r} in {path} is unclear. Write it with two decimals.")
    return readings.popitem()


def _is_a_comment(sheet: Sheet, i: int) -> bool:
    """Moodle would store the lecturer's own comment again, with any apostrophe that we added."""
    return bool(re.search("feedback|comment|kommentar|comentario", squash(sheet.headings[i])))


def _canvas(sheet: Sheet, path: Path, name: str, column: str | None) -> _Form:
    titles = {
        i: found[1]
        for i, heading in enumerate(sheet.headings)
        if (found := re.fullmatch(r"(.*) \(\d+\)", heading))
    }
    numbered = re.fullmatch(r"hw0*(\d+)", name)
    usual = rf"(?:hw|homework|^assignment)\W*0*{numbered[1]}" if numbered else re.escape(name)
    if column:
        fits = [i for i, title in titles.items() if column in (title, sheet.headings[i])]
    else:
        fits = [i for i, title in titles.items() if re.search(rf"(?i)\b{usual}\b", title)]
    if len(fits) != 1:
        there = ", ".join(repr(sheet.headings[i]) for i in titles) or "none"
        raise CourseError(f"Name {name}'s column of {path} with --column. It has {there}.")
    who = [i for heading in _WHO if (i := sheet.column([heading])) is not None]
    worth = [row for row in sheet.rows.values() if "pointspossible" in map(squash, row)]
    most = worth[0][fits[0]].strip() if worth else ""
    if most and not _POSITIVE.fullmatch(most):
        raise CourseError(f"In Canvas, {titles[fits[0]]!r} is worth {most!r}. Give it points.")
    headings, possible = list(sheet.headings), [""] * len(sheet.headings)
    headings[who[0]] = "Student"  # Canvas can export a name in two columns, but not import it.
    possible[who[0]], possible[fits[0]] = "    Points Possible", most
    return _Form(
        [*who, fits[0]],
        fits[0],
        most,
        [headings, possible] if most else [headings],
        sheet.separator.replace("\t", ","),
    )


def _moodle(sheet: Sheet, path: Path, _name: str, column: str | None) -> _Form:
    grade, maximum = sheet.column([squash(column)] if column else _GRADE), sheet.column(_MOST)
    if grade is None:
        raise CourseError(f"Name the column of grades in {path} with --column.")
    most = next(iter(sheet.rows.values()))[grade + 1 if maximum is None else maximum].strip()
    if not _POSITIVE.fullmatch(most):
        raise CourseError(f"{path} has no maximum grade. In Moodle, grade by points, not a scale.")
    return _Form(list(range(len(sheet.headings))), grade, most, [sheet.headings], ",")


def _place(
    results: list[Row], students: dict[int, Student], platform: str, notes: list[str]
) -> dict[int, Row]:
    """The final marks by their line of the download. None goes where it is not certain to."""
    listed = list(students.values())
    senders = {f.sender for r in results for a in r.job.attempts for f in a.files if f.sender}
    owners = match([sender for sender in senders if sender.kind in (CANVAS, MOODLE)], listed)
    names = Counter(squash(result.student.name) for result in results)
    # Where the two lists have ids of one kind, a namesake with another id is another person.
    theirs = {id for student in listed for id in student.aliases}
    shares_ids = any(result.student.aliases & theirs for result in results)
    claims = []
    for result in (result for result in results if result.state is not State.MISSING):
        ours, files = result.student, [f for a in result.job.attempts for f in a.files]
        own = ours.canvas if platform == CANVAS else ours.moodle
        on_a_platform = [f.sender for f in files if f.sender and f.sender.kind in (CANVAS, MOODLE)]
        is_only_a_number = not ours.aliases and any(ours.id == s.id for s in on_a_platform)
        ids = ours.aliases or ({ours.id.casefold()} if not (is_only_a_number or own) else set())
        ids -= {sender.id for sender in on_a_platform}  # Such a number is not the school's.
        through = {
            owners[s.key] for s in on_a_platform if s.key in owners and not result.job.members
        }
        by_number = {s for s in listed if own and own == (s.canvas or s.moodle)}
        by_id = {s for s in listed if ids & s.aliases}
        by_name = {s for s in listed if names[squash(ours.name)] == 1 and same_name(s, ours.name)}
        found = by_number or by_id | through
        if (
            not found
            and (ours.aliases or own)
            and not (ours.aliases and shares_ids)
            and len(by_name) == 1
        ):
            found = by_name
            notes.append(f"Matched {ours.id} by name alone.")
        claims.append((result, found.pop() if len(found) == 1 else None))
    wanted, lines = Counter(student for _, student in claims), {s: n for n, s in students.items()}
    placed = {}
    for row, student in claims:
        if not row.is_final:
            notes.append(f"Left out {name_of(row.student)}: {row.status}.")
        elif student not in lines or wanted[student] > 1:
            notes.append(f"Left out {name_of(row.student)}: not certainly in {platform}'s list.")
        else:
            placed[lines[student]] = row
    return placed


def _feedback_name(result: Row, student: Student, platform: str) -> str:
    """Each platform cuts the name at its underscores, so the person's name may hold none."""
    if platform == MOODLE:
        name = " ".join(re.findall(r"[^\W_]+", student.name)) or "Participant"
        return f"{name}_{student.moodle}_assignsubmission_file_feedback.html"
    senders = [file.sender for attempt in result.job.attempts for file in attempt.files]
    uploads = [
        sender.file_id
        for sender in senders
        if sender and sender.kind == CANVAS and sender.file_id
        if sender.id == student.canvas or result.job.members
    ]
    name = "".join(filter(str.isalpha, squash(student.name))) or "student"
    return f"{name}_{student.canvas}_{max(uploads)}_feedback.html" if uploads else ""
