"""The built site, as files. `browser/test_site.py` looks at it as a reader would."""

import json
import re
import zipfile
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest

pytest.importorskip("myst_nb", reason="the site needs the 'site' extra")

import lmcourse as lm
from lmcourse.cli import main
from lmcourse.course.copies import fingerprint
from lmcourse.course.lessons import GLOSSARY, handed_out, lessons
from lmcourse.teach.site import build, downloads, frames
from tests.checks.fresh import figure_faults
from tests.secrets import ROOT, instructors_in, leaks
from tests.serving import URL

pytestmark = pytest.mark.slow


def broken_links(site):
    pages = {path: path.read_text("utf-8") for path in site.resolve().rglob("*.html")}
    for path, html in pages.items():
        for link in re.findall(r'<\w[^<>]* (?:href|src)="([^"]*)"', html):
            url = urlsplit(unescape(link))
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if url.scheme or "_static" in path.parts:  # The theme ships some of its templates.
                continue
            anchor = f'id="{unquote(url.fragment)}"' if url.fragment else ""
            if not target.exists() or anchor not in pages.get(target, anchor):
                yield f"{path.name}: {link}"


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
        page = "start" if name.startswith("homework/") else f"notebooks/{Path(name).stem}"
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
    name = downloads.write_downloads(tmp_path / "site", None)
    build._gather(tmp_path / "source", url=None, wheel=name, pdf=False)
    start = (tmp_path / "source/start.md").read_text("utf-8")
    assert (start.count(f"pip install {name}\n"), "requirements.txt" in start) == (6, False)
    assert "%pip" not in (tmp_path / "site/files/02_zipf.ipynb").read_text("utf-8")


def test_it_replaces_an_earlier_build_but_nobodys_files(tmp_path):
    built, out = tmp_path / "built", tmp_path / "out"
    for folder, text in [(built, "first"), (out, "mine")]:
        folder.mkdir()
        (folder / "index.html").write_text(text)
    with pytest.raises(lm.CourseError, match=r"would overwrite .*index\.html"):
        build._publish(built, out)
    assert [path.read_text() for path in out.iterdir()] == ["mine"]

    (out / "index.html").rename(out / "mine.html")
    build._publish(built, out)
    (built / "index.html").write_text("second")
    build._publish(built, out)
    assert [(out / name).read_text() for name in ("index.html", "mine.html")] == ["second", "mine"]


def test_a_file_is_no_place_for_it(tmp_path, capsys):
    (tmp_path / "site").write_text("mine")
    assert main(["site", "--out", str(tmp_path / "site")]) == 2
    assert "is a file" in capsys.readouterr().err
    assert (tmp_path / "site").read_text() == "mine"


def test_an_address_stays_text_in_a_command():
    assert (
        downloads.address(" http://a.test:80/my $(b);/ ") == "http://a.test:80/my%20%24%28b%29%3B"
    )
    assert downloads.address("https://a.test/my%20b/index.html") == "https://a.test/my%20b"
    for url in ("a.test/b", "", "https://a.test/?b", "https://a;b", "https://me:word@a.test"):
        with pytest.raises(lm.CourseError, match="the site's address"):
            downloads.address(url)


@pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)
def test_an_explorers_frames_start_from_the_lessons_own_picture(site, lesson):
    notebook, number = nbformat.read(lesson, 4), lesson.name[:2]
    if (cell := frames.explorer_cell(notebook)) is None:
        assert number not in frames.PLANS
        return
    folder = site / "explorers" / number
    about = json.loads((folder / "frames.js").read_text().removeprefix("exploreWith(")[:-2])
    stored, tags = notebook.cells[cell].outputs[-1], notebook.cells[cell].metadata.get("tags", ())
    assert stored.metadata["image/png"]["alt"] in [frame["alt"] for frame in about["frames"]]
    start = json.loads(zipfile.ZipFile(frames.RECORDED / f"{number}.zip").read(frames.START))
    drawn = nbformat.from_dict({"data": stored.data, "metadata": start})
    assert list(figure_faults([stored], [drawn], tags)) == [], "Run: lmcourse record explorers"
    assert len(list(folder.glob("*.webp"))) == len(about["frames"]) > 8
    assert sum(path.stat().st_size for path in folder.iterdir()) < 2_000_000
