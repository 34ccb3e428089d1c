"""What is exported, read by each platform's rules for an import. No live server is involved."""

import csv
import re
import zipfile

import pytest

from lmcourse.cli import main
from tests.teach.grading import classroom
from tests.teach.grading.classroom import WRONG, answered, by_hand, download

pytestmark = pytest.mark.slow
NAMES = ["astudent", "bstudent", "cstudent", "dstudent"]


def export(tmp_path, platform, text, *more, encoding="utf-8"):
    (tmp_path / "download.csv").write_text(text, encoding)
    words = [tmp_path / "out", f"--{platform}", tmp_path / "download.csv", "--out", tmp_path / "up"]
    return main(["homework", "export", *map(str, words), *more])


def rows_of(path, separator=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def canvas_takes(tmp_path, separator=","):
    """The scores by Canvas's id, and for whose upload each page is."""
    heading, *rows = rows_of(tmp_path / "up/canvas.csv", separator)
    who = "Student,ID,(SIS Login ID,|SIS User ID,SIS Login ID,(Integration ID,)?)?Section"
    assert re.fullmatch(rf"{who},[^,]*\(901\)", ",".join(heading))
    scores = {row[1]: row[-1] for row in rows if row[0].strip() != "Points Possible"}
    with zipfile.ZipFile(tmp_path / "up/canvas-feedback.zip") as archive:
        pages = {
            tuple(part for part in name.split("_") if part.isdigit())[:2]: archive.read(name)
            for name in archive.namelist()
        }
    return scores, pages


def moodle_takes(tmp_path, grade="Grade"):
    heading, *rows = rows_of(tmp_path / "up/moodle.csv")
    with zipfile.ZipFile(tmp_path / "up/moodle-feedback.zip") as archive:
        names = [name.split("_") for name in archive.namelist()]
    assert all(parts[2:4] == ["assignsubmission", "file"] for parts in names)
    return {row[0]: row[heading.index(grade)] for row in rows}, [parts[1] for parts in names]


def graded(grade, blank, tmp_path, names, ids, *more):
    """The first two are marked, the third waits for a mark, and the fourth cannot be read."""
    work = [answered(blank), answered(blank, WRONG), answered(blank), b"%PDF-1.7"]
    grade(download(tmp_path / "A.zip", dict(zip(names, work, strict=True))), *more)
    by_hand(tmp_path / "out", ids[0], "q3", 12.5, "Say more.")
    by_hand(tmp_path / "out", ids[1], "q3", 0)


def gradebook(most="100.00", marks=("", "", "80", "70", "")):
    lines = [
        "Student,ID,SIS User ID,SIS Login ID,Section,Notes,HW10 (900),HW 1 (901),Final Score",
        ",,,,,,,Manual Posting,",
        f"    Points Possible,,,,,,10,{most},(read only)",
    ]
    for i, (letter, mark) in enumerate(zip("ABCDE", marks, strict=True), start=1):
        lines.append(f'"{letter}, Student",10{i},s00{i},login{i},One,=1+1,7,{mark},50')
    return "\n".join([*lines, '"Student, Test",999,,f00,One,,,,'])


@pytest.fixture
def from_canvas(grade, blank, tmp_path):
    names = [f"{name}_10{i}_500{i}_hw1.ipynb" for i, name in enumerate(NAMES, start=1)]
    graded(grade, blank, tmp_path, names, ["101", "102"])


def test_canvas_gets_final_marks_alone(from_canvas, tmp_path, capsys):
    assert export(tmp_path, "canvas", gradebook(), encoding="utf-8-sig") == 0
    scores, pages = canvas_takes(tmp_path)
    assert scores == {"101": "87.5", "102": "35"}
    assert list(pages) == [("101", "5001"), ("102", "5002")]
    assert [b"Say more." in page for page in pages.values()] == [True, False]
    assert re.findall(r"Left out (\d+)", capsys.readouterr().out) == ["103", "104"]


def test_canvas_with_semicolons_another_maximum_and_an_excuse(from_canvas, tmp_path, capsys):
    text = gradebook("10.00", ("", "EX", "", "", "")).replace(",", ";").replace("10.00", "10,00")
    assert export(tmp_path, "canvas", text) == 0
    assert canvas_takes(tmp_path, ";")[0] == {"101": "8,75"}
    assert rows_of(tmp_path / "up/canvas.csv", ";")[1][-1] == "10,00"
    assert "scaled from 100 to Canvas's maximum of 10" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("most", "mark"),
    [("1,000.00", "875"), ("1.250,00", "1093,75"), ("1\u202f250,00", "1093,75"), ("10", "8.75")],
)
def test_a_maximum_is_read_as_its_country_writes_it(from_canvas, tmp_path, most, mark):
    assert export(tmp_path, "canvas", gradebook(f'"{most}"')) == 0
    assert canvas_takes(tmp_path)[0]["101"] == mark


def test_a_mark_above_a_lowered_maximum_is_held_back(from_canvas, grade, tmp_path, capsys):
    (lowered := classroom.source()).cells[9].metadata.nbgrader.points = 12
    grade(tmp_path / "A.zip", source=classroom.write_source(tmp_path / "source", lowered))
    classroom.accept(tmp_path / "out", "101")
    assert export(tmp_path, "canvas", gradebook("87.00")) == 0
    assert canvas_takes(tmp_path)[0] == {"102": "35"}
    assert (
        "Left out 101 (astudent): check: q3 is now out of 12, and was given 12.5"
        in capsys.readouterr().out
    )
    by_hand(tmp_path / "out", "101", "q3", 12)
    assert export(tmp_path, "canvas", gradebook("87.00")) == 0
    assert canvas_takes(tmp_path)[0] == {"101": "87", "102": "35"}


@pytest.mark.parametrize("damage", [None, "", '{"format": 3, "entries": [{"stud', '{"format": 3}'])
def test_lost_marks_are_named_and_nothing_is_written(from_canvas, source, tmp_path, capsys, damage):
    assert export(tmp_path, "canvas", gradebook()) == 0
    store = tmp_path / "out/nbgrader/marks.json"
    store.unlink() if damage is None else store.write_text(damage)
    before = classroom.contents_of(tmp_path)
    assert export(tmp_path, "canvas", gradebook()) == 2
    assert main(classroom.arguments(source, tmp_path / "A.zip", tmp_path / "out")) == 2
    assert main(["homework", "mark", str(tmp_path / "out")]) == 2
    assert capsys.readouterr().err.count(str(store)) == 3
    assert classroom.contents_of(tmp_path) == before


def test_a_doubtful_download_is_refused(from_canvas, tmp_path, capsys):
    renamed = gradebook().replace("HW 1", "Counting")
    for platform, text, complaint in [
        ("canvas", renamed, "--column"),
        ("canvas", gradebook("0.00"), "Give it points"),
        ("canvas", gradebook('"1,000"'), "is unclear"),
        ("canvas", "id,name\n101,Student A", "is not Canvas's"),
        ("moodle", gradebook(), "is not Moodle's"),
    ]:
        assert export(tmp_path, platform, text) == 2
        assert complaint in capsys.readouterr().err
    assert not (tmp_path / "up").exists()
    assert export(tmp_path, "canvas", renamed, "--column", "Counting") == 0


def test_the_schools_numbers_are_never_taken_for_canvass(grade, blank, tmp_path):
    graded(grade, blank, tmp_path, [f"{n}.ipynb" for n in (102, 101, 7, 8)], ["102", "101"])
    assert export(tmp_path, "canvas", gradebook().replace("s001", "102")) == 0
    assert canvas_takes(tmp_path) == ({"101": "87.5"}, {})


HEADINGS = {
    "Grade": "Identifier,Full name,Group,Grade,Maximum Grade,"
    "Last modified (grade),Feedback comments",
    "Bewertung": "ID,Vollständiger Name,Gruppe,Bewertung,Bestwertung,"
    "Zuletzt geändert (Bewertung),Feedback als Kommentar",
}


def worksheet(heading="Grade", word="Participant ", most="100.00", groups="    "):
    rows = [
        f'{word}1{i},Student {letter},{group.strip()},,"{most}",-,- seen in class'
        for i, (letter, group) in enumerate(zip("ABCD", groups, strict=True), start=1)
    ]
    return "\n".join([HEADINGS[heading], *rows])


@pytest.mark.parametrize(
    ("heading", "word", "most", "mark"),
    [("Grade", "Participant ", "100.00", "87.5"), ("Bewertung", "Teilnehmer/in", "100,00", "87,5")],
)
def test_moodles_worksheet_comes_back_as_it_was_but_for_the_grades(
    grade, blank, tmp_path, capsys, heading, word, most, mark
):
    names = [f"Student {c}_1{i}_assignsubmission_file/a.ipynb" for i, c in enumerate("ABCD", 1)]
    graded(grade, blank, tmp_path, names, ["11", "12"])
    assert export(tmp_path, "moodle", worksheet(heading, word, most)) == 0
    assert moodle_takes(tmp_path, heading) == ({f"{word}11": mark, f"{word}12": "35"}, ["11", "12"])
    assert "upload moodle.csv first" in capsys.readouterr().out
    sent, got = rows_of(tmp_path / "up/moodle.csv"), rows_of(tmp_path / "download.csv")
    assert [row[:3] + row[4:] for row in sent] == [row[:3] + row[4:] for row in got[:3]]
    assert export(tmp_path, "moodle", worksheet(heading, word, "Poor,Good")) == 2


def test_a_groups_number_is_no_participants(grade, blank, tmp_path):
    work = download(tmp_path / "A.zip", {"R_13_assignsubmission_file/a.ipynb": answered(blank)})
    grade(work)
    by_hand(tmp_path / "out", "13", "q3", 25)
    assert export(tmp_path, "moodle", worksheet(groups="RR  ")) == 0
    assert moodle_takes(tmp_path) == ({}, [])
    grade(work, "--roster", tmp_path / "download.csv")
    assert export(tmp_path, "moodle", worksheet(groups="RR  ")) == 0
    marks = {"Participant 11": "100", "Participant 12": "100"}
    assert moodle_takes(tmp_path) == (marks, ["11", "12"])


@pytest.mark.parametrize(
    ("name", "listed", "scores"),
    [
        ("astudent_101_5001_hw1.ipynb", "101,Student A", {"101": "95"}),  # 101 is B's at school.
        ("s555.ipynb", "s555,Student A\ns003,Student C", {}),  # A namesake, in another class.
        ("s555.ipynb", "s555,Student A", {"101": "95"}),
    ],
)
def test_a_mark_goes_to_nobody_else(grade, blank, tmp_path, capsys, name, listed, scores):
    (roster := tmp_path / "roster.csv").write_text(f"id,name\n{listed}")
    grade(download(tmp_path / "A.zip", {name: answered(blank)}), "--roster", roster)
    by_hand(tmp_path / "out", listed.partition(",")[0], "q3", 20)
    assert export(tmp_path, "canvas", gradebook().replace("s002", "101")) == 0
    assert canvas_takes(tmp_path)[0] == scores
    assert ("by name alone" in capsys.readouterr().out) == (listed == "s555,Student A")


def test_doubtful_work_is_left_out_and_each_zero_is_named(grade, blank, tmp_path, capsys):
    files = {"s001/x.ipynb": answered(blank), "s001/y.ipynb": answered(blank, WRONG)}
    grade(download(tmp_path / "A.zip", files | {"s002.ipynb": blank, "s003.ipynb": blank}))
    grade(download(tmp_path / "B.zip", {"s003.ipynb": b'{"cells": ['}, day=2))
    by_hand(tmp_path / "out", "s001", "q3", 20)
    assert export(tmp_path, "canvas", gradebook()) == 0
    assert canvas_takes(tmp_path)[0] == {"102": "0"}
    assert "Included s002, with 0" in capsys.readouterr().out


def test_names_in_two_columns_go_back_in_one(from_canvas, tmp_path, capsys):
    text = "LastName,FirstName,ID,SIS Login ID,Section,Reading Assignment 1 (900),Set 1 (901)\n"
    text += "Points Possible,,,,,5,100\nA,Student,101,sa,One,3,"
    assert export(tmp_path, "canvas", text) == 2
    assert export(tmp_path, "canvas", text, "--column", "Set 1") == 0
    assert canvas_takes(tmp_path)[0] == {"101": "87.5"}
    assert "'Set 1 (901)'" in capsys.readouterr().out
