"""A lecturer who follows instructor/adapting.md, and then goes further."""

import io
import re
import shutil
import zipfile
from contextlib import redirect_stdout
from html import unescape

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell

pytest.importorskip("myst_nb", reason="the site needs the 'site' extra")

import lmcourse as lm
from lmcourse.cli import main
from lmcourse.course import lessons, workbook
from lmcourse.teach.refresh import execute, refresh
from lmcourse.teach.site.leaning import remarks
from tests.courses import write_course, write_lesson
from tests.secrets import ROOT, leaks
from tests.serving import broken_links

pytestmark = pytest.mark.slow
GUIDE = (ROOT / "instructor/adapting.md").read_text("utf-8")
TITLE = "Words & <b>*Models*</b> | {{ 1 }} $5"
MORE = """$5 and $10, but $x$. [Later](homework/hw7.md), [gone](slides/02_zipf.html),
[quiz](notebooks/homework/quiz1.ipynb) <img src="raw.png" width="20">
[Not built](slides/03_counting.pdf)"""
DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)\n```", GUIDE, re.DOTALL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the guide's lesson."""
    folder = tmp_path_factory.mktemp("course")
    refresh(write_lesson(folder, "naive_bayes", *blocks("markdown"), *blocks("python")))
    return folder


def test_the_guides_lesson_stops_at_its_blank_and_names_the_mistake(folder, tmp_path):
    (folder / "long.toml").write_text(blocks("toml")[1], "utf-8")
    assert len(lessons.init(tmp_path, folder / "long.toml")) == 21 + 20 + 7 + 1
    path = tmp_path / "workbook/naive_bayes.ipynb"
    [task] = workbook.tasks_of(folder / "notebooks/naive_bayes.ipynb")
    product = "return math.prod((counts[w] + 1) / (counts.total() + size) for w in words)"
    for code, says in [(task.blank, "Your turn"), (task.filled([product]), "the logarithms")]:
        notebook = nbformat.read(path, 4)
        [cell] = [cell for cell in notebook.cells if cell.source == task.blank]
        cell.source = code
        with pytest.raises(lm.CourseError, match=says):
            execute(notebook, path)


def test_the_build_says_what_leans_on_a_lesson_that_is_missing_or_late(folder, tmp_path):
    def said(file):
        return list(remarks(lessons.edition_of(lessons.read_course(file))))

    (tmp_path / "short.toml").write_text(blocks("toml")[0], "utf-8")
    assert blocks("text")[0] in said(tmp_path / "short.toml")
    assert [line for line in said(None) if "lean" in line] == []
    found = said(
        write_course(tmp_path, ["06_loglinear_sgd", "05_gradient_descent"], "[homework.hw2]")
    )
    assert "05_gradient_descent comes too late, and these lean on it: 06_loglinear_sgd." in found
    assert [line[-4:] for line in found if line.startswith("04_features is left out")] == ["hw2."]


@pytest.fixture(scope="module")
def built(folder):
    """The site and what its build said. hw1 has been answered, and there is a quiz and an exam."""
    path = write_lesson(folder, "03_bayes", "No heading.\n\n![A dot](attachment:a%20dot.png)")
    notebook = nbformat.read(path, 4)
    notebook.cells[0].attachments = {"a dot.png": {"image/png": DOT}}
    notebook.cells.append(new_markdown_cell("#### On\n\nSee [descent](05_gradient_descent.ipynb)."))
    nbformat.write(notebook, path)
    for name in (
        "notebooks/homework/hw1",
        *(f"instructor/source/{n}/{n}" for n in ("quiz1", "exam")),
    ):
        (folder / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / "instructor/source/hw1/hw1.ipynb", folder / f"{name}.ipynb")
    schedule = "[Zipf](notebooks/02_zipf.ipynb), [Counts](notebooks/03_counting.ipynb), "
    schedule += f'[HW](homework/hw1.md) ![Map](a%20map.png "Campus")\n\n{MORE}\n\n'
    (folder / "schedule.md").write_text(schedule + blocks("md")[0], "utf-8-sig")
    for name in ("a map.png", "raw.png"):
        shutil.copy(ROOT / "docs/next_words.png", folder / name)
    more = """url = "https://example.org/a"
        github = "https://github.com/owner/public/tree/main/files/"
        pages = ["schedule.md"]
        homework.hw1.due = 2027-02-01
        homework.quiz1 = {due = 2027-02-03T17:00:00, lessons = ["naive_bayes"]}"""
    names = ["00_start_here", "03_bayes", "03_counting", "naive_bayes", "04_features"]
    file = write_course(folder, names, more, TITLE)
    with redirect_stdout(io.StringIO()) as said:
        assert main(["site", "--out", str(folder / "site"), "--course", str(file), "--no-pdf"]) == 0
    return folder / "site", said.getvalue()


def article(site, page):
    return (site / f"{page}.html").read_text("utf-8").split("<article")[1].split("</article")[0]


def test_the_site_has_just_the_courses_lessons_and_each_link_is_right(built):
    site, _ = built
    assert list(broken_links(site)) == []
    order = ["00_start_here", "03_bayes", "03_counting", "naive_bayes", "04_features"]
    front = article(site, "index")
    assert re.findall(r'"slides/(\w+)', front) == order
    assert sorted(path.stem for path in site.glob("slides/*.html")) == sorted(order)
    board = front.split("What you will build")[1].split("The lessons")[0]
    assert re.findall(r"notebooks/(\w+)", board) == ["03_counting"]
    assert "See descent." in article(site, "notebooks/03_bayes")
    assert 'alt="A dot"' in article(site, "notebooks/03_bayes")
    assert re.search(r'Zipf, <a [^>]*03_counting.*homework/hw1.*"Map"', article(site, "schedule"))
    assert ("pretrained" in article(site, "start"), "<img" in front) == (False, False)


def test_a_schedule_may_link_to_what_is_not_published_yet(built):
    page = article(built[0], "schedule")
    assert ("$5 and $10" in page, page.count('class="math')) == (True, 1)
    assert re.search(r"Later, gone,\s<a [^>]*homework/quiz1\.html", page)
    assert ('href="slides/03_counting.html"' in page, page.count("<img")) == (True, 2)


def test_a_lessons_deck_has_no_check(built):
    deck = (built[0] / "slides/naive_bayes.html").read_text("utf-8")
    assert ("log_likelihood" in deck, "check_log_likelihood" in deck) == (True, False)


def test_the_title_is_everywhere_and_stays_text(built):
    site, _ = built
    for page in ("index", "start", "notebooks/00_start_here", "slides/00_start_here"):
        html = (site / f"{page}.html").read_text("utf-8")
        assert TITLE in unescape(re.search("<title>(.*?)</title>", html, re.DOTALL)[1]), page
        assert ("<b>*Models" in html, "From Log-Linear" in html) == (False, False), page


def test_homework_comes_from_the_sources_and_has_its_date(built, tmp_path):
    site, said = built
    [wheel] = site.glob("files/*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path)
    files = [path for top in (site, tmp_path) for path in top.rglob("*") if path.is_file()]
    assert leaks(files) == []
    assert sorted(p.stem for p in files if p.parent.name == "homework" and p.suffix != ".py") == [
        *["hw1"] * 3,
        *["quiz1"] * 3,
    ]
    assert "not on the site: exam, hw2," in said
    assert "Monday 1 February 2027" in article(site, "homework/hw1")
    assert "Wednesday 3 February 2027, at 17:00<" in article(site, "homework/quiz1")
    assert "../homework/quiz1.html" in article(site, "notebooks/naive_bayes")


def test_each_lesson_and_assignment_opens_in_colab(built):
    site, _ = built
    colab = 'href="https://colab.research.google.com/github/owner/public/blob/main/files/(.*?)"'
    pages = ["notebooks/naive_bayes", "notebooks/03_bayes", "homework/hw1"]
    found = [file for page in pages for file in re.findall(colab, article(site, page))]
    assert found == ["workbook/naive_bayes.ipynb", "03_bayes.ipynb", "homework/hw1.ipynb"]
    assert all((site / "files" / file).exists() for file in found)


@pytest.mark.parametrize(
    ("more", "says"),
    [
        ("[homework.hw11]", "homework.hw11 has no instructor/source/hw11/hw11.ipynb. Did you mean"),
        ('pages = ["absent.md"]', "'absent.md', which cannot be read"),
        ('pages = ["lost.md"]', "lost.md links to map.png, which is not in its folder"),
        ('pages = ["start.md"]', "'start.md', which is the name of another page"),
        ('pages = ["hw1.ipynb"]', "'hw1.ipynb', which must be Markdown"),
        ('github = "https://github.com/a/b/tree/main"', "github needs a url"),
    ],
)
def test_a_mistake_that_only_the_site_meets_gets_one_line(
    tmp_path, monkeypatch, capsys, more, says
):
    write_course(tmp_path, ["00_start_here"], more)
    (tmp_path / "lost.md").write_text("![A map](map.png)")
    monkeypatch.chdir(tmp_path)
    assert main(["site", "--out", "site"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert (says in line, (tmp_path / "site").exists()) == (True, False)
