"""Rosters, and whose each submitted file is."""

import zipfile

import pytest

import lmcourse as lm
from lmcourse.teach.grading.roster import read_roster
from lmcourse.teach.grading.runs import file_name
from lmcourse.teach.grading.submissions import files_in, gather


def roster(tmp_path, text, encoding="utf-8"):
    (tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    return read_roster(tmp_path / "roster.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "student,name\n00123,Élève A\ns002,Student B\n",
        "STUDENT;Name\r\n\r\n00123;Élève A\r\n;\r\ns002;Student B",
        'sep=;\n"Full name";"Student ID"\n"Élève A";="00123"\nStudent B;s002\n',
        "Class list\n\n id \tFirst name\tSurname\r00123\tÉlève\tA\rs002\tStudent\tB\r",
        "```csv\nid,name\n00123,\x1b[32mÉlève A\x1b[0m\ns002,Student B\n```\n",
        "Student,ID,Section\n    Points Possible,,\nÉlève A,00123,x\nStudent B,s002,x\n",
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    found = [(student.id, student.name) for student in roster(tmp_path, text, encoding)]
    assert found == [("00123", "Élève A"), ("s002", "Student B")]


def test_a_guess_at_a_rosters_encoding_is_said_and_can_be_overridden(tmp_path, capsys):
    assert roster(tmp_path, "id,name\ns001,Студент Первый\n", "cp1251")[0].name == "Студент Первый"
    assert "Guessed the encoding Windows-1251" in capsys.readouterr().out
    [student] = read_roster(tmp_path / "roster.csv", "cp1252")
    assert student.name == "Студент Первый".encode("cp1251").decode("cp1252")
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("s001,Student A\n", "no column of ids"),
        ("id,name\n", "no students"),
        ("id,name\ns001,A\n,B\n", "Line 3"),
        ("id,name\ns001,A\nS001,B\n", "second name"),
        ("id\n1.23E+11\n", "rounded"),
    ],
)
def test_a_bad_roster_is_refused(tmp_path, text, complaint):
    with pytest.raises(lm.CourseError, match=complaint):
        roster(tmp_path, text)


def find_submissions(path, students=()):
    return gather([files_in(path)], students, {})


def senders(tmp_path, names, students=()):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    return {s.student.id: len(s.files) for s in find_submissions(tmp_path / "all.zip", students)}


@pytest.mark.parametrize(
    "names",
    [
        ["00123.ipynb", "456.ipynb", "__MACOSX/._456.ipynb", ".DS_Store"],
        ["export/00123_hw1.ipynb", "export/hw1-456 (1).ipynb"],
        ["00123/hw1.ipynb", "456/my answers.ipynb", "456/.ipynb_checkpoints/hw1-checkpoint.ipynb"],
        ["submitted/00123/hw1/hw1.ipynb", "submitted\\456\\hw1\\hw1.ipynb"],
        ["studenta_00123_9001_hw1.ipynb", "studentb_LATE_456_9002_my_hw_1-1.ipynb"],
        [
            "Student A_00123_assignsubmission_file_/hw1.ipynb",
            "Student B_456_assignsubmission_file/a.ipynb",
        ],
        [
            "Student A_00123_assignsubmission_file_hw1.ipynb",
            "Student B_456_assignsubmission_file_a_1_2_b.ipynb",
        ],
        ["../../00123.ipynb", "/456.ipynb"],
    ],
)
def test_each_layout_gives_the_ids(tmp_path, names):
    assert senders(tmp_path, names) == {"00123": 1, "456": 1}


def test_a_roster_joins_the_systems_numbers_to_its_own_ids(tmp_path):
    students = roster(
        tmp_path,
        "Student ID,Identifier,Full name\ns001,Participant 77,Student A\ns002,,Student B\n"
        "s003,,Student C\n004,,Student D\ns005,,Student E\n",
    )
    names = ["X_77_assignsubmission_file_/a.ipynb", "bstudent_5_6_a.ipynb", "S003.ipynb"]
    names += ["s003 again.ipynb", "4.ipynb"]
    assert senders(tmp_path, names, students) == {
        "s001": 1,
        "s002": 1,
        "s003": 2,
        "004": 1,
        "s005": 0,
    }


def test_an_id_cannot_name_a_file_elsewhere():
    names = [file_name(id) for id in ("../x", "..", "a/b", "a_b", "é", "è")]
    assert len(set(names)) == 6
    assert not [name for name in names if "/" in name or name.startswith(".")]


def test_a_zip_and_its_unpacked_folder_give_the_same(tmp_path):
    names = ["A/bstudent_101_5001_hw1.ipynb", "late/cstudent_LATE_102_5002_hw1.ipynb"]
    packed = senders(tmp_path, names)
    zipfile.ZipFile(tmp_path / "all.zip").extractall(tmp_path / "all")
    found = find_submissions(tmp_path / "all")
    assert {s.student.id: len(s.files) for s in found} == packed == {"101": 1, "102": 1}
    assert [file.sender.late for s in found for file in s.files] == [False, True]


WORKSHEET = "Identifier,Full name,Group\n"
WORKSHEET += (
    "Participant 11,Student A,Red\nParticipant 12,Student B,Red\nParticipant 13,Student C,\n"
)
GRADEBOOK = "Student,ID,SIS User ID,SIS Login ID,Section,Group\n"
GRADEBOOK += '"A, Student",101,102,sa,x,Team 2\n"B, Student",102,s002,sb,x,Team 2\n'


@pytest.mark.parametrize(
    ("names", "listed", "owners"),
    [
        (["s001/hw1_2026_12_25.ipynb", "s002/hw1_2026_12_24.ipynb"], "", ["s001", "s002"]),
        (
            ["s001/hw1_2026_12_25.ipynb", "s002/my_12_24_v2.ipynb"],
            "id\ns001\ns002\n12",
            ["s001", "s002"],
        ),
        (["s001_2026_12_25_hw1.ipynb", "s002_2026_12_25_hw1.ipynb"], "", ["s001", "s002"]),
        (["s001_1_2_hw1.ipynb", "s002_1_3_hw1.ipynb"], "", ["s001_1_2", "s002_1_3"]),
        # Two people with one name.
        (["astudent_111_9001_a", "astudent_222_9002_a"], "id,name\n111,Student A", ["111", "222"]),
        (["astudent_111_9001_a", "astudent_222_9002_a"], "id,name\ns1,Student A", ["111", "222"]),
        (["astudent_111_9001_a"], "id,name\ns1,Student A\ns2,Student A", ["111"]),
        (["astudent_333_9001_a"], GRADEBOOK, ["333"]),
        # One number, of two kinds.
        (["bstudent_102_9001_a"], GRADEBOOK, ["102"]),
        (["102.ipynb"], GRADEBOOK, ["102 (file name)"]),
        (["bstudent_12_9001_a"], "id,name\n12,Student A\n34,Student B", ["34"]),
        (["Student B_12_assignsubmission_file/a"], "id,name\n12,Student A\n3,Student B", ["3"]),
        (["Student B_12_assignsubmission_file_/a"], "id\n12", ["12 (Moodle, Student B)"]),
        (["astudent_101_5001_a", "101.ipynb"], "", ["101 (Canvas)", "101 (file name)"]),
        (["astudent_101_5001_a", "bstudent_102_5002_a"], "id\n101\n102", ["101", "102"]),
        (["Participant_12_assignsubmission_file/a"], WORKSHEET, ["12"]),
        (["Student C_99_assignsubmission_file/a"], WORKSHEET, ["13"]),  # Another assignment's.
        # Groups.
        (["Red_13_assignsubmission_file/a"], WORKSHEET, ["group Red"]),
        (["Blue_13_assignsubmission_file/a"], WORKSHEET, ["13 (Moodle, Blue)"]),
        (["Red-Student A_11_assignsubmission_file_/a"], WORKSHEET, ["group Red"]),
        (["Default group_assignsubmission_file/a"], WORKSHEET, ["Default group"]),
        (["team_2_101_5001_a"], GRADEBOOK, ["group Team 2"]),
        (["Red/s001.ipynb", "Red/s004.ipynb"], "id,group\ns001,Red\ns002,Red", ["s001", "s004"]),
        (["Red/hw1.ipynb"], WORKSHEET, ["group Red"]),
        (["Red.ipynb"], WORKSHEET, ["group Red"]),
        (["team_2_101_5001_hw1.ipynb", "squad_2_103_5003_hw1.ipynb"], "", ["101", "103"]),
        (["astudent_101_5001_2_hw1.ipynb", "bstudent_7_5002_hw1.ipynb"], "", ["101", "7"]),
        (["astudent_7_5001_20261225_a", "bstudent_8_5002_a"], "", ["7", "8"]),
        (["LATE_anon_Xy7Qz_5002_hw1-1.ipynb", "anon_a1234_5003_a"], "", ["Xy7Qz", "a1234"]),
        (["astudent_101_text.html", "bstudent_102_5002_a"], "", ["101", "102"]),
        # Folders that are not people.
        (["sectionA/x.ipynb", "sectionA/y.ipynb"], "", ["x", "y"]),
        (["A/x.ipynb", "A/y.ipynb", "B/x.ipynb", "B/z.ipynb"], "", ["x (A)", "y", "x (B)", "z"]),
        (["A/s001.ipynb", "B/s002.ipynb"], "", ["s001", "s002"]),
        (["s001/final.ipynb"], "", ["s001"]),
        (["s001/s002.ipynb"], "id\ns001\ns002", ["s001/s002.ipynb"]),
        (["s001_s002_hw1.ipynb"], "id\ns001\ns002", ["s001_s002"]),
    ],
)
def test_each_file_goes_to_its_sender_or_to_nobody_on_the_roster(tmp_path, names, listed, owners):
    senders(tmp_path, names)
    found = find_submissions(tmp_path / "all.zip", roster(tmp_path, listed) if listed else ())
    whose = {file.path: s.student.id for s in found for file in s.files}
    assert [whose[name] for name in names] == owners


def test_a_folder_that_may_be_several_people_is_questioned(tmp_path):
    senders(tmp_path, ["lab01/x.ipynb", "lab01/y.ipynb", "s002/hw1.ipynb"])
    found = find_submissions(tmp_path / "all.zip")
    assert [(s.student.id, len(s.doubts)) for s in found] == [("lab01", 1), ("s002", 0)]


@pytest.mark.parametrize(
    ("text", "id", "canvas", "moodle"),
    [
        ("First name,Last name,ID number,Email address\nStudent,A,,s1@x.test", "s1@x.test", "", ""),
        ("ID,Vollständiger Name,Bewertung\nTeilnehmer/in11,Student A,", "11", "", "11"),
        ("Identifiant;Nom complet;Note\nParticipant11;Student A;", "11", "", "11"),
        ("Identificador,Nombre completo\nParticipante11,Student A", "11", "", "11"),
        (
            "Student,ID,SIS User ID,SIS Login ID,Section,HW1 (9)\n,,,,,Manual Posting\n"
            '    Points Possible,,,,,100\nStudent A,101,s1,sa,x,\n"Student, Test",999,,f00,x,',
            *("101", "101", ""),
        ),
        ("Section,SIS Login ID,ID,Student\nx,sa,101.0,Student A", "101", "101", ""),
        ("LastName,FirstName,ID,SIS Login ID,Section\nA,Student,101,sa,x", "101", "101", ""),
    ],
)
def test_the_platforms_own_lists_are_rosters(tmp_path, text, id, canvas, moodle):
    [student] = roster(tmp_path, text)
    assert (student.id, student.name) == (id, "Student A")
    assert (student.canvas, student.moodle) == (canvas, moodle)
