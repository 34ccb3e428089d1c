"""The wheel that the site hands to students. `install/test_installed.py` installs it."""

import re
import subprocess
import sys
import zipfile
from importlib.metadata import PathDistribution, requires

import pytest

pytest.importorskip("hatchling", reason="the wheel needs the 'site' extra")

from lmcourse.cli import INSTRUCTORS_COMMANDS, parser
from lmcourse.course.lessons import edition_of, read_course
from lmcourse.teach.site import wheel
from tests.courses import own_edition, write_course, write_lesson

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    return wheel.build_wheel(tmp_path_factory.mktemp("packed"), own_edition())


@pytest.fixture(scope="module")
def unpacked(packed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    with zipfile.ZipFile(packed) as archive:
        archive.extractall(folder)
    return folder


def test_it_has_the_notebooks_and_nothing_that_only_an_instructor_uses(unpacked):
    for name, original in own_edition().notebooks().items():
        assert (unpacked / "lmcourse/notebooks" / name).read_bytes() == original
    names = {path.name for path in unpacked.rglob("*")}
    assert names & {"teach", "recorded", "maintaining.md", "__pycache__"} == set()


def test_it_needs_what_the_package_needs_and_offers_no_extra(unpacked):
    [about] = unpacked.glob("*.dist-info")
    needed = [line for line in requires("lmcourse") if "extra ==" not in line]
    assert PathDistribution(about).requires == needed


def test_a_correction_changes_the_version_and_nothing_else_does(packed, tmp_path):
    again = wheel.build_wheel(tmp_path, edition := own_edition())
    assert (again.name, again.read_bytes()) == (packed.name, packed.read_bytes())
    edition.blanks["hw1"] += b"\n"
    assert wheel.build_wheel(tmp_path, edition).name != packed.name


def lmcourse(unpacked, *words):
    command = [sys.executable, "-m", "lmcourse", *map(str, words)]
    return subprocess.run(command, cwd=unpacked, capture_output=True, text=True, check=False)


def test_a_lecturers_wheel_hands_out_that_course_and_no_comment_of_theirs(tmp_path):
    write_lesson(tmp_path, "mine", "# Mine\n\nSee [Zipf](02_zipf.ipynb).")
    more = 'pages = ["a.md"]  # Private.\n[homework.hw1]\ndue = 2027-02-01'
    file = write_course(tmp_path, ["00_start_here", "mine", "03_counting"], more, 'Ça "va" 😀')
    edition = edition_of(read_course(file))
    zipfile.ZipFile(wheel.build_wheel(tmp_path, edition)).extractall(tmp_path / "installed")
    assert "Private" not in (tmp_path / "installed/lmcourse/course.toml").read_text("utf-8")
    assert lmcourse(tmp_path / "installed", "init", tmp_path / "folder").returncode == 0
    copies = (tmp_path / "folder").rglob("*.ipynb")
    found = {path.relative_to(tmp_path / "folder").as_posix(): path.read_bytes() for path in copies}
    assert (found, len(found)) == (edition.files(), 6)


def commands_in(help):
    return {line.split()[0] for line in help.splitlines() if re.match(r" {4}\w", line)}


def test_its_help_lists_every_command_but_the_instructors(unpacked):
    listed = commands_in(lmcourse(unpacked, "--help").stdout)
    assert listed == {"lab", "init", "update", "compare", "download"}
    assert commands_in(parser().format_help()) - listed == set(INSTRUCTORS_COMMANDS)


@pytest.mark.parametrize("words", [["site", "--help"], ["homework", "grade", "hw1", "--out", "a"]])
def test_an_instructors_command_says_where_to_get_it(unpacked, words):
    done = lmcourse(unpacked, *words)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert line.startswith(f"lmcourse: `{words[0]}` is for instructors")
    assert "clone" in line
