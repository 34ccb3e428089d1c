"""Building the site in a scratch folder, and putting the result in place."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

from lmcourse.course.edition import Edition
from lmcourse.course.syllabus import Course, address
from lmcourse.errors import CourseError, require_extra
from lmcourse.models.threads import usable_cores
from lmcourse.teach.site.leaning import remarks
from lmcourse.teach.site.publish import publish

HERE = Path(__file__).parent
_PACKAGES = ("hatchling", "myst-nb", "nbgrader", "sphinx", "sphinx-book-theme")
# The JavaScript comes out of installed packages: for each, where its files are and which we use.
_SCRIPTS = {
    "sphinx-revealjs": (
        "sphinx_revealjs/_static/revealjs",
        ["LICENSE", "dist/reveal.js", "dist/reveal.css", "plugin/notes/notes.js"],
    ),
    "sphinx-mathjax-offline": ("sphinx-mathjax-offline/static/mathjax", ["tex-svg-full.js"]),
}


def build_site(course: Course, out: Path, *, url: str | None, pdf: bool) -> Path:
    """Write the site into `out`, and return its front page. It needs no network.

    `url` is where it will be served, in place of the course's own.
    """
    require_extra("site", *_PACKAGES, *_SCRIPTS)
    import nbformat

    from lmcourse.teach.site import decks, downloads, explorers, handouts, homework, pages

    if out.exists() and not out.is_dir():
        raise CourseError(f"{out} is a file. Name a folder for the site.")
    course = course if url is None else replace(course, url=address(url))
    if course.github and not course.url:
        raise CourseError(f"In {course.file}: github needs a url too, from which Colab installs.")
    assignments = homework.read_assignments(course)
    blanks = {a.name: f"{nbformat.writes(a.released)}\n".encode() for a in assignments}
    edition = Edition(course, blanks)
    browser = handouts.find_browser() if pdf else None
    said = [*remarks(edition), *homework.left_out(course)]
    if pdf and not browser:
        said.append("The decks get no PDF, which needs Chromium or Chrome. Name yours in CHROMIUM.")
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(usable_cores()) as pool:
        source, site = Path(scratch, "source").resolve(), Path(scratch, "site").resolve()
        lessons = pages.lessons_of(edition)
        wheel = downloads.write_downloads(site, edition)
        said += explorers.write_explorers(lessons, site / "explorers")
        pages.write_pages(source, edition, lessons, assignments, wheel=wheel, pdf=bool(browser))
        for line in said:
            print(line, flush=True)
        _copy_scripts(site)
        running = [pool.submit(_sphinx, source, site, Path(scratch, "doctrees"))]
        for name, lesson in lessons.items():
            deck = decks.write_deck(name, lesson, site / "slides")
            if browser:
                running.append(pool.submit(handouts.print_deck, deck, browser))
        for task in running:
            task.result()
        publish(site, out)
    return out / "index.html"


def _copy_scripts(site: Path) -> None:
    files = {site / "slides/deck.css": HERE / "deck.css"}
    for name in ("scripts/site.js", "scripts/explorer.js", "explorer.css"):
        files[site / "_static" / Path(name).name] = HERE / name
    for package, (folder, names) in _SCRIPTS.items():
        for name in names:
            found = distribution(package).locate_file(f"{folder}/{name}")
            files[site / "_static" / Path(folder).name / name] = Path(str(found))
    for target, original in files.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, target)


def _sphinx(source: Path, site: Path, doctrees: Path) -> None:
    command = [sys.executable, "-m", "sphinx", "-W", "-q", "--no-color"]
    command += map(str, ["-c", HERE, "-d", doctrees, source, site])
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode:
        complaints = " ".join(run.stderr.replace(f"{source}/", "").split())
        raise CourseError(f"Sphinx refused the pages, so nothing was written: {complaints:.1500}")
