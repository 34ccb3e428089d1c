"""course.toml, as people save it and as they get it wrong."""

from datetime import date

import pytest

import lmcourse as lm
from lmcourse.cli import main
from lmcourse.course.lessons import bundled, read_course
from lmcourse.course.syllabus import address
from tests.courses import write_course, write_lesson

GOOD = 'title = "Étude"\nlessons = ["02_zipf"]\n'


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('lessons = ["02_zipf"]', "needs a title"),
        ('title = "A"\nlessons = []', "needs lessons"),
        ('title = "A"\nlessons = "02_zipf"', "lessons must be a list"),
        ('title = "A"\nlessons = [2]', "lessons must be a list"),
        ('title = 3\nlessons = ["02_zipf"]', "title must be text"),
        ("title = “A”", "line 1"),
        ('title = "A"\nlessons = ["02_zpf"]', "'02_zpf', which is not a lesson in notebooks/. Did"),
        ('title = "A"\nlessons = ["02_zipf", "02_zipf.ipynb"]', "'02_zipf' more than once"),
        ('title = "A"\nlessons = ["homework/hw1"]', "'homework/hw1', which is not a lesson"),
        ('title = "A"\nlessons = ["../instructor/source/hw1/hw1"]', "which is not a lesson"),
        ('title = "A"\nlessons = ["glossary"]', "'glossary', which is not a lesson"),
        ('title = "A"\nlessons = ["my lesson"]', "'my lesson'. Rename it"),
        (f'{GOOD}page = ["a.md"]', "no setting 'page'. Did you mean 'pages'?"),
        (f'{GOOD}url = "example.org"', "url must be the site's address"),
        (f'{GOOD}github = "https://example.org/a"', "github must be a public folder"),
        (f'{GOOD}homework = ["hw1"]', "homework must be a table"),
        (f"{GOOD}[homework]\nhw1 = 2027-02-01", "'hw1' is not an assignment"),
        (f'{GOOD}[homework."../a"]', "'../a' is not an assignment"),
        (f'{GOOD}[homework.hw1]\ndue = "1 February"', "homework.hw1.due must be a date"),
        (f"{GOOD}[homework.hw1]\ndue = 2027-02-30", "line 4"),
        (f"{GOOD}[homework.hw1]\ndue = 01/02/2027", "'due = 01/02/2027'. Write a date like"),
        (f"{GOOD}[homework.hw1]\ndate = 2027-02-01", "no setting 'homework.hw1.date'"),
        (f"{GOOD}[homework.hw1]\npages = []", "pages must stand above"),
        (f'{GOOD}[homework.hw1]\nlessons = ["03_counting"]', "which is not in this course"),
        (f"{GOOD}[homework.hw9]", "homework.hw9 has no blank copy"),
        pytest.param("#" * 2_000_000, "far too large", id="large"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, capsys, text, says):
    write_lesson(tmp_path, "my lesson", "# Mine")
    (file := tmp_path / "plan.toml").write_text(text, "utf-8")
    assert main(["init", str(tmp_path / "new"), "--course", str(file)]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert (says in line, str(file) in line, (tmp_path / "new").exists()) == (True, True, False)


def test_a_file_from_notepad_is_read_or_its_encoding_is_named(tmp_path):
    file = tmp_path / "course.toml"
    file.write_bytes(
        f"{GOOD}[homework.hw1]\ndue = 2027-02-01\n".replace("\n", "\r\n").encode("utf-8-sig")
    )
    course = read_course(file)
    assert (course.title, course.homework["hw1"].due) == ("Étude", date(2027, 2, 1))
    for encoding in ("utf-16", "cp1252"):
        file.write_text(GOOD, encoding)
        with pytest.raises(lm.CourseError, match="not in UTF-8"):
            read_course(file)
    with pytest.raises(lm.CourseError, match="Cannot read the course file"):
        read_course(tmp_path / "absent.toml")


def test_a_notebook_beside_the_file_comes_first_and_our_lessons_keep_their_numbers(tmp_path):
    mine = [write_lesson(tmp_path, name, "# Mine") for name in ("03_bayes", "02_zipf", "40_end")]
    course = read_course(write_course(tmp_path, ["03_bayes", "02_zipf", "40_end", "04_features"]))
    assert course.lessons == [*mine, bundled("notebooks") / "04_features.ipynb"]
    assert [course.numbered[n] for n in (3, 19, 40)] == ["03_counting", "19_assistants", "40_end"]


def test_an_address_stays_text_in_a_command():
    assert address(" http://a.test:80/my $(b);/ ") == "http://a.test:80/my%20%24%28b%29%3B"
    assert address("https://a.test/my%20b/index.html") == "https://a.test/my%20b"
    for url in ("a.test/b", "", "https://a.test/?b", "https://a;b", "https://me:word@a.test"):
        with pytest.raises(lm.CourseError, match="the site's address"):
            address(url)
