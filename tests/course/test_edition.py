"""The notebooks that are handed out follow the course file."""

import json
import shutil

import nbformat
import pytest

import lmcourse as lm
from lmcourse.course import lessons
from lmcourse.course.signposts import LINK
from tests.courses import own_edition, write_course, write_lesson

ALL = [path.stem for path in lessons.lessons()]


def edition(folder, names, more="", **title):
    return lessons.edition_of(lessons.read_course(write_course(folder, names, more, **title)))


def prose(data):
    cells = json.loads(data)["cells"]
    return "\n\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")


def test_our_own_course_needs_no_change_to_its_notebooks():
    for name, data in own_edition().notebooks().items():
        assert data == (lessons.bundled("notebooks") / name).read_bytes(), name


@pytest.mark.parametrize(
    "names",
    [
        [name for name in ALL if name[:2] not in ("05", "09")],
        [name for name in ALL if name[:2] != "11"],
        [*ALL[:3], "03_bayes", *ALL[3:]],
        ["19_assistants", "03_bayes", "00_start_here"],
        ["03_bayes"],
    ],
)
def test_every_link_leads_somewhere_and_each_lesson_to_the_next(tmp_path, names):
    write_lesson(
        tmp_path, "03_bayes", "# Bayes\n\nAs in [lesson 5](./05_gradient_descent.ipynb#a)."
    )
    file = write_course(tmp_path, names, "[homework.hw1]\n[homework.hw4]")
    copies = lessons.init(tmp_path / "student", file)
    assert {path.stem for path in copies} == {*names, "glossary", "hw1", "hw4"}
    for path in copies:
        nbformat.validate(nbformat.read(path, 4))
        links = [link[2] for link in LINK.finditer(prose(path.read_bytes()))]
        assert [link for link in links if not (path.parent / link).is_file()] == []
        if path.stem in names:
            assert links[-1].endswith(f"{names[(names.index(path.stem) + 1) % len(names)]}.ipynb")


def test_a_dropped_lesson_is_plain_text_and_the_first_lesson_has_the_title_and_route(tmp_path):
    write_lesson(
        tmp_path, "mine", "# Mine\n\nSee [*Zipf* [2]](02_zipf.ipynb), [3](03_counting.ipynb)."
    )
    files = edition(tmp_path, ["00_start_here", "03_counting", "mine"], title="A <b>*</b>").files()
    assert "See *Zipf* [2], [3](03_counting.ipynb)." in prose(files["mine.ipynb"])
    first = prose(files["00_start_here.ipynb"])
    assert first.startswith("# A \\<b\\>\\*\\</b\\>\n\n*Tonight")
    assert "zeros](03_counting.ipynb) · [Mine](mine.ipynb)\n" in first
    assert "leaves out: 1. The probability of a sentence; 2. Zipf's law; 4. Features;" in first
    assert b"course_map" not in files["00_start_here.ipynb"]


def test_a_lesson_points_to_the_homework_that_is_set(tmp_path):
    write_lesson(tmp_path, "03_bayes", "# Bayes")
    more = '[homework.hw1]\n[homework.hw3]\nlessons = ["03_bayes"]'
    made = edition(tmp_path, ["03_bayes", "03_counting", "02_zipf", "04_features"], more)
    assert made.lessons_of == {"hw1": ["03_counting", "02_zipf"], "hw3": ["03_bayes"]}
    ends = [prose(data).partition("**Homework.** ")[2] for data in made.notebooks().values()]
    assert ends[0].startswith("You are now ready for [Homework 3. Training a log-linear model](")
    assert ends[1].startswith("[Homework 1. STOP, Zipf and counting](homework/hw1.ipynb) practises")
    assert (ends[2].startswith("[Homework 1."), ends[3]) == (True, "")
    assert "Do it after [2. Zipf's law](02_zipf.ipynb)." in ends[1]
    assert "It also draws on lesson 1, which we leave out." in ends[2]


def test_homework_that_somebody_has_answered_is_not_handed_out(tmp_path):
    file = write_course(tmp_path, ["02_zipf"], "[homework.hw1]")
    lessons.init(tmp_path / "old", file)
    blank = (tmp_path / "old/homework/hw1.ipynb").read_bytes()
    (tmp_path / "notebooks/homework").mkdir(parents=True)
    answered = blank.replace(b"raise NotImplementedError()", b"return 42")
    (tmp_path / "notebooks/homework/hw1.ipynb").write_bytes(answered)
    for hand_out, folder in [(lessons.init, "new"), (lessons.update, "old")]:
        with pytest.raises(lm.CourseError, match=r"hw1\.ipynb has been edited"):
            hand_out(tmp_path / folder, file)
    assert (tmp_path / "old/homework/hw1.ipynb").read_bytes() == blank
    assert not (tmp_path / "new").exists()


def test_a_change_of_plan_puts_no_copy_beside_an_edited_workbook(tmp_path):
    lessons.init(mine := tmp_path / "mine", write_course(tmp_path, ALL[2:4]))
    path = mine / "workbook/03_counting.ipynb"
    path.write_bytes(edited := path.read_bytes().replace(b"# YOUR CODE HERE", b"# Mine"))
    said = lessons.update(mine, write_course(tmp_path, ALL[:5], "[homework.hw1]"))
    assert "Updated 03_counting.ipynb." in said
    assert (list(mine.rglob("*(new*")), path.read_bytes()) == ([], edited)
    corrected = lessons.lessons()[3].read_bytes().replace(b"## Summary", b"## In short")
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/03_counting.ipynb").write_bytes(corrected)
    lessons.update(mine, tmp_path / "course.toml")
    assert [copy.name for copy in mine.rglob("*(new*")] == ["03_counting (new).ipynb"]


def test_the_lessons_that_a_text_names():
    text = "Lesson 2's law, lessons 4, 6 and 8 to 10; 12 lessons, lesson 77, and [a](a/mine.ipynb)."
    found = [name[:2] for name in own_edition().mentioned(text)]
    assert found == ["02", "04", "06", "08", "09", "10", "mi"]


def test_a_new_plan_reaches_a_students_folder_and_takes_nothing_from_it(tmp_path):
    student = tmp_path / "student"
    lessons.init(student, write_course(tmp_path, ALL[1:4]))
    said = lessons.update(student, write_course(tmp_path, [ALL[1], ALL[3], ALL[4]]))
    assert ("Added 04_features.ipynb." in said, f"Updated {ALL[1]}.ipynb." in said) == (True, True)
    assert (student / "workbook/02_zipf.ipynb").exists()


def test_in_a_clone_the_sources_stay_as_they_are_and_the_workbook_follows(tmp_path, monkeypatch):
    folder = shutil.copytree(
        lessons.bundled("notebooks"), tmp_path / "notebooks", ignore=shutil.ignore_patterns("work*")
    )
    write_course(tmp_path, ["00_start_here", "02_zipf"], "[homework.hw1]\n[homework.quiz1]")
    (folder / "homework/hw1.ipynb").write_text("{ half saved")
    before = {path: path.read_bytes() for path in folder.rglob("*.ipynb")}
    monkeypatch.setattr(lessons, "PACKAGE", tmp_path / "lmcourse")
    monkeypatch.setattr(lessons, "run_jupyter", lambda *_: 0)
    lessons.lab(None, [])
    assert {path: path.read_bytes() for path in before} == before
    assert set(folder.rglob("*.ipynb")) - set(before) == {folder / "workbook/02_zipf.ipynb"}
    lesson = folder / "02_zipf.ipynb"
    lesson.write_bytes(before[lesson].replace(b"George Zipf,", b"Pulled,"))
    lessons.lab(None, [])
    assert b"Pulled," in (folder / "workbook/02_zipf.ipynb").read_bytes()


@pytest.mark.parametrize("text", ["", "[]", '{"cells": []}', '{"cells": [{"source": "a"}]}'])
def test_a_lesson_that_is_no_notebook_is_named(tmp_path, text):
    write_lesson(tmp_path, "mine", "").write_text(text)
    with pytest.raises(lm.CourseError, match=r"mine\.ipynb is not a notebook"):
        edition(tmp_path, ["mine"])
