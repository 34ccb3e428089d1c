"""The built site, as files. `browser/test_site.py` looks at it as a reader would."""

import json
import re
import zipfile
from pathlib import Path

import nbformat
import pytest

pytest.importorskip("myst_nb", reason="the site needs the 'site' extra")

import lmcourse as lm
from lmcourse.cli import main
from lmcourse.course.copies import fingerprint
from lmcourse.course.lessons import lessons
from lmcourse.course.syllabus import GLOSSARY
from lmcourse.teach.site import downloads, explorers, frames, pages
from tests.courses import handed_out, own_edition
from tests.secrets import ROOT, instructors_in, leaks
from tests.serving import URL, broken_links

pytestmark = pytest.mark.slow


def test_no_link_is_broken(site):
    assert list(broken_links(site)) == []


def test_a_broken_link_is_noticed(tmp_path):
    links = '<a id="top" href="a.html#top"><a href="b.html"><a href="#end"><img src="c.png">'
    (tmp_path / "a.html").write_text(links)
    assert list(broken_links(tmp_path)) == ["a.html: b.html", "a.html: #end", "a.html: c.png"]


def test_the_front_page_leads_to_every_lesson_and_deck(site):
    front = (site / "index.html").read_text("utf-8")
    for lesson in lessons():
        assert f'"notebooks/{lesson.stem}.html"' in front
        assert f'"slides/{lesson.stem}.html"' in front


def test_the_reference_has_every_public_class_and_function(site):
    page = (site / "api/lmcourse.html").read_text("utf-8")
    names = [name for name in lm.__all__ if callable(getattr(lm, name))]
    assert [name for name in names if f'id="lmcourse.{name}"' not in page] == []
    assert "&lt;function" not in page


@pytest.mark.parametrize("model", ["BengioLM", "RNNLM", "TransformerLM", "TorchLM"])
def test_the_reference_links_a_network_to_the_settings_that_it_shares(site, model):
    page = (site / "api/lmcourse.html").read_text("utf-8")
    entry = page.split(f'id="lmcourse.{model}"')[1].split('class="py class"')[0]
    shared = set(re.findall(r'href="[\w.]+html#lmcourse\.models\.neural\.base\.(\w+)"', entry))
    assert shared == {base.__name__ for base in getattr(lm, model).__mro__} & {
        "NeuralLM",
        "TrainedLM",
    }


def test_the_maintainers_guide_is_not_on_it(site):
    guides = {path.stem for path in (ROOT / "docs").glob("*.md")}
    assert guides - {path.stem for path in site.glob("docs/*")} == {"maintaining"}
    assert "Maintaining the course" not in (site / "searchindex.js").read_text("utf-8")


def test_each_assignment_has_a_page_to_which_its_lessons_lead(site):
    page = (
        (site / "homework/hw2.html").read_text("utf-8").split("<article")[1].split("</article")[0]
    )
    assert "Homework 2. Features and descent" in page
    assert re.findall(r"notebooks/(\w+)", page) == ["04_features", "05_gradient_descent"]
    assert "worth 100 points" in page
    for lesson in lessons()[1:]:
        text = (site / f"notebooks/{lesson.stem}.html").read_text("utf-8")
        [links] = re.findall('<p class="lesson-links">.*?</p>', text)
        assert (links.count("../homework/hw"), "Colab" in links) == (1, False)


def test_nothing_of_the_instructors_is_in_it_or_in_its_wheel(site, tmp_path):
    [packed] = site.glob("files/*.whl")
    zipfile.ZipFile(packed).extractall(tmp_path)
    files = [path for folder in (site, tmp_path) for path in folder.rglob("*") if path.is_file()]
    assert leaks(files) == instructors_in(files) == []
    private = [path for path in (ROOT / "instructor").rglob("*") if path.suffix in (".md", ".toml")]
    assert [path.name for path in private if not instructors_in([path])] == []


def test_each_page_offers_its_notebooks_which_install_the_course_first(site):
    for name, original in handed_out().items():
        if name == GLOSSARY:
            continue
        page = f"{'homework' if name.startswith('homework/') else 'notebooks'}/{Path(name).stem}"
        assert f'files/{name}" download' in (site / f"{page}.html").read_text("utf-8")
        copy = site / "files" / name
        first = next(cell for cell in nbformat.read(copy, 4).cells if cell.cell_type == "code")
        assert f"-r {URL}/requirements.txt" in first.source
        assert fingerprint(copy.read_bytes()) == fingerprint(original)


def test_the_first_lesson_leads_to_the_workbook_and_the_glossary(site):
    page = (site / "notebooks/00_start_here.html").read_text("utf-8")
    assert '"../files/workbook/01_probability_and_stop.ipynb" download' in page
    assert "continuation count" in (site / "notebooks/glossary.html").read_text("utf-8")


def test_a_page_has_no_check_of_a_task(site):
    page = (site / "notebooks/01_probability_and_stop.html").read_text("utf-8")
    assert ("unigram_probs" in page, "check_unigram_probs" in page) == (True, False)


def test_with_no_address_the_wheel_is_installed_as_a_file(tmp_path):
    name = downloads.write_downloads(tmp_path / "site", edition := own_edition())
    pages.write_pages(tmp_path, edition, pages.lessons_of(edition), [], wheel=name, pdf=False)
    start = (tmp_path / "start.md").read_text("utf-8")
    assert (start.count(f" {name}\n"), "requirements.txt" in start) == (5, False)
    assert start.count(" -c constraints.txt ") == 3
    assert "%pip" not in (tmp_path / "site/files/02_zipf.ipynb").read_text("utf-8")


def test_a_file_is_no_place_for_it(tmp_path, capsys):
    (tmp_path / "site").write_text("mine")
    assert main(["site", "--out", str(tmp_path / "site")]) == 2
    assert "is a file" in capsys.readouterr().err
    assert (tmp_path / "site").read_text() == "mine"


@pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)
def test_an_explorers_frames_start_from_the_lessons_own_picture(site, lesson):
    notebook, name = nbformat.read(lesson, 4), lesson.stem
    if (place := frames.explorer_cell(notebook)) is None:
        assert name not in frames.PLANS
        return
    assert frames.starts_as(name, notebook.cells[place]), "Run: lmcourse record explorers"
    files = list((site / "explorers" / name).iterdir())
    assert sum(path.stat().st_size for path in files) < (6e6 if name == "13_comparison" else 2e6)
    assert (name in explorers.IN_THE_PAGE) == (not frames.PLANS[name])
    if frames.PLANS[name]:
        about = json.loads(frames.frames_of(name)["frames.json"])
        alt = notebook.cells[place].outputs[-1].metadata["image/png"]["alt"]
        assert alt in [frame["alt"] for frame in about["frames"]]
        assert len(files) - 1 == len(about["frames"]) > 8


def test_an_explorer_that_has_changed_or_is_new_stays_a_still_picture(tmp_path):
    first, changed = (nbformat.read(lessons()[n], 4) for n in (1, 2))
    given = {lessons()[1].stem: changed, "01_mine": first}
    said = explorers.write_explorers(given, tmp_path)
    assert ("has changed" in said[0], "is your own" in said[1]) == (True, True)
    assert (list(tmp_path.iterdir()), "explorer.js" in json.dumps(given)) == ([], False)
