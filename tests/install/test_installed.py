"""The package as a student gets it: in a new environment, far from the checkout, and offline.

Installing downloads the dependencies, so `make test` leaves these out.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from html import unescape
from pathlib import Path
from urllib.request import urlopen

import pytest
import torch

from lmcourse.course.expectations import DIFFERS
from lmcourse.teach.site.wheel import build_wheel
from tests.browser.jupyter import command, serving, wait_for_the_kernel
from tests.courses import handed_out, own_edition, write_downloads_for
from tests.install.borrowing import lend_large_libraries
from tests.secrets import instructors_in, leaks
from tests.serving import URL, served

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]
# Every process of the new environment loads this, the server and the kernels included.
OFFLINE = """
import sys

def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        place = arguments[event == "socket.connect"]
        if event == "socket.connect" and not isinstance(place, tuple):
            return  # A local socket's path.
        host = place[0] if isinstance(place, tuple) else place
        if host not in (None, "", "localhost", "127.0.0.1", "::1"):
            raise OSError(f"offline: {host}")

sys.addaudithook(refuse)
"""


def run(*words, cwd):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()[-3000:]
    return done.stdout.decode()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, with its sdist and wheel in dist/."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "dist"))
    shutil.copy(ROOT / ".gitignore", folder)
    settings = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        run("git", *settings, *words, cwd=folder)
    run(sys.executable, "-m", "build", "--no-isolation", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def address(site, tmp_path_factory):
    """Of the site's Start page and downloads, as they would be if built for this machine."""
    folder = tmp_path_factory.mktemp("served")
    with served(folder) as url:
        write_downloads_for(url, folder)
        (folder / "start.html").write_text((site / "start.html").read_text().replace(URL, url))
        yield url


@pytest.fixture(scope="module")
def environment(address, tmp_path_factory):
    """Made by the Start page's commands, with this machine's uv, Python and PyTorch."""
    folder, page = tmp_path_factory.mktemp("student"), urlopen(f"{address}/start.html").read()
    blocks = re.findall(r"<pre>(.*?)</pre>", page.decode().split('id="linux"')[1], re.DOTALL)
    venv, install, lab = unescape(re.sub("<[^>]*>", "", blocks[1])).splitlines()
    assert lab == "course-env/bin/lmcourse lab lessons"
    settings = f"export PATH={Path(sys.executable).parent}:$PATH UV_PYTHON_DOWNLOADS=never"
    run("bash", "-c", f"{settings}\n{venv}", cwd=folder)
    lend_large_libraries(folder / "course-env")
    assert " --torch-backend cpu " in install  # The page says to leave it out, if need be.
    run("bash", "-c", f"{settings}\n{install.replace('--torch-backend cpu', '')}", cwd=folder)
    return folder / "course-env"


@pytest.fixture(scope="module", params=["site", "git"])
def python(request, repository, environment):
    python = environment / "bin/python"
    if request.param == "git":
        source = f"git+{repository.as_uri()}"
        run(python, "-m", "pip", "install", "-c", ROOT / "constraints.txt", source, cwd=environment)
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "offline.py").write_text(OFFLINE)
    (packages / "offline.pth").write_text("import offline")
    yield python
    (packages / "offline.pth").unlink()
    run(python, "-m", "pip", "uninstall", "-y", "lmcourse", cwd=environment)


# The two hold the same code and notebooks, as a test below shows, so only the site's runs lessons.
from_the_site = pytest.mark.parametrize("python", ["site"], indirect=True)


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_the_wheel_and_the_sdist_hold_the_homework_and_no_solution(repository, tmp_path):
    [wheel], [sdist] = (repository.glob(f"dist/*.{ending}") for ending in ("whl", "tar.gz"))
    with zipfile.ZipFile(wheel) as first, tarfile.open(sdist) as second:
        first.extractall(tmp_path)
        second.extractall(tmp_path, filter="data")
    assert len(list(tmp_path.rglob("hw?.ipynb"))) == 2 * 7
    assert leaks(files(tmp_path)) == instructors_in(files(tmp_path)) == []


def contents(wheel):
    """Of a wheel, by name without the version, less what describes the wheel itself."""
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.endswith(("METADATA", "RECORD"))]
        return {re.sub(r"\+c\w{8}", "", name): archive.read(name) for name in names}


def test_the_sites_wheel_is_the_built_one_less_the_instructors_part(repository, tmp_path):
    [built] = repository.glob("dist/*.whl")
    left_out = tuple(
        f"lmcourse/{name}"
        for name in ("teach/", "docs/", "pyproject.toml", "constraints.txt", "LICENSE")
    )
    kept = {name: data for name, data in contents(built).items() if not name.startswith(left_out)}
    made = contents(build_wheel(tmp_path, own_edition()))
    theirs, ours = (tomllib.loads(w.pop("lmcourse/course.toml").decode()) for w in (made, kept))
    assert (made, theirs["lessons"]) == (kept, ours["lessons"])


def test_an_installed_package_builds_the_same_wheel_as_a_clone(repository, tmp_path):
    [built] = repository.glob("dist/*.whl")
    with zipfile.ZipFile(built) as archive:
        archive.extractall(tmp_path / "installed")
    code = """
from pathlib import Path
from lmcourse.course.lessons import edition_of, read_course
from lmcourse.teach.site import wheel
assert Path(wheel.__file__).is_relative_to(Path.cwd())
print(wheel.build_wheel(Path(".."), edition_of(read_course())).name)
"""
    name = run(sys.executable, "-c", code, cwd=tmp_path / "installed").strip()
    assert name == build_wheel(tmp_path, own_edition()).name


def test_it_is_the_installed_package_and_it_is_offline(python, environment, tmp_path):
    found = run(python, "-c", "import lmcourse; print(lmcourse.__file__)", cwd=tmp_path)
    assert Path(found.strip()).is_relative_to(environment)
    assert leaks(files(Path(found.strip()).parent)) == []
    with pytest.raises(AssertionError, match="offline: outside"):
        run(python, "-c", "import sys; sys.audit('socket.getaddrinfo', 'outside')", cwd=tmp_path)


@from_the_site
def test_every_library_is_of_the_tested_version(python, tmp_path):
    pins = {line.split()[0] for line in (ROOT / "constraints.txt").read_text().splitlines()}
    frozen = run(python, "-m", "pip", "freeze", cwd=tmp_path).replace("+cpu", "").splitlines()
    found = {re.sub(r"[_.](?=.*==)", "-", line.lower()) for line in frozen if "==" in line}
    if torch.version.cuda:  # Then its GPU libraries were lent too, and they have no pins.
        found = {line for line in found if not line.startswith(("nvidia-", "cuda-", "triton"))}
    assert (found - pins, len(found) > 100) == (set(), True)
    assert list(python.parents[1].glob("lib/*/site-packages/torch")) == []  # The lent one served.


def test_only_the_students_package_lacks_the_instructors_commands(python, tmp_path, request):
    listed = run(python.with_name("lmcourse"), "--help", cwd=tmp_path)
    assert ("grade and mark" in listed) == (request.node.callspec.id == "git")


@from_the_site
def test_the_lessons_run_and_the_commands_work(python, tmp_path, monkeypatch):
    lmcourse, folder = python.with_name("lmcourse"), tmp_path / "my lessons"
    run(lmcourse, "init", folder, cwd=tmp_path)
    # Between them: both checkpoints, numba, torch, the widgets, and the homework's checks.
    patterns = ("00_*", "04_*", "11_*", "homework/hw1*")
    chosen = [next(folder.glob(pattern)) for pattern in patterns]
    monkeypatch.setenv("PATH", f"{python.parent}:{os.environ['PATH']}")
    run(python.with_name("jupyter-execute"), "--inplace", *chosen, cwd=tmp_path)
    assert [path.name for path in chosen if DIFFERS in path.read_text("utf-8")] == []
    assert run(lmcourse, "update", folder, cwd=tmp_path) == f"{folder} is up to date.\n"
    assert "Kneser-Ney" in run(lmcourse, "compare", "toy", "--models", "ngram", cwd=tmp_path)


def test_init_never_overwrites(python, tmp_path):
    lmcourse, folder = python.with_name("lmcourse"), tmp_path / "my lessons"
    assert f"{len(handed_out())} new notebooks" in run(lmcourse, "init", folder, cwd=tmp_path)
    (folder / "02_zipf.ipynb").write_text("my work")
    before = {path: path.read_bytes() for path in files(folder)}
    assert "0 new notebooks" in run(lmcourse, "init", folder, cwd=tmp_path)
    assert {path: path.read_bytes() for path in files(folder)} == before


@from_the_site
def test_lab_opens_a_lesson_that_runs_and_keeps_a_students_edits(python, page, tmp_path):
    mine = tmp_path / "lmcourse-lessons/02_zipf.ipynb"
    mine.parent.mkdir()
    mine.write_text("my work")
    with serving(tmp_path, "lab", "--LabApp.expose_app_in_browser=True", python=python) as url:
        page.goto(f"{url}/lab/tree/01_probability_and_stop.ipynb?token=test")
        wait_for_the_kernel(page)
        command(page, "notebook:run-all-cells")
        page.locator(".noUi-handle").first.wait_for()
        assert page.get_by_role("button", name="Present", exact=True).is_visible()
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
        page.goto("about:blank")
    assert (mine.read_text(), page.outside) == ("my work", [])
