"""A rebuild leaves nothing of the last build, and touches no other file."""

import shutil

import pytest

import lmcourse as lm
from lmcourse.teach.site.publish import LIST, publish


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def read(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def build(tmp_path, out):
    def build(*names, text="built"):
        shutil.rmtree(tmp_path / "site", ignore_errors=True)
        write(tmp_path / "site", dict.fromkeys(names, text))
        publish(tmp_path / "site", out)

    return build


def test_the_last_build_goes_and_other_files_stay(build, out):
    mine = {"CNAME": "mine", "files/notes.pdf": "mine"}
    write(out, mine)
    build("index.html", "files/old.whl", "explorers/a/0.webp")
    build("index.html", "files/new.whl", text="again")
    assert read(out) == mine | {"index.html": "again", "files/new.whl": "again"}
    assert ((out / "explorers").exists(), (out / ".nojekyll").exists()) == (False, True)
    write(out, {"files/old.whl": "mine now"})
    build("index.html")
    assert read(out)["files/old.whl"] == "mine now"


@pytest.mark.parametrize("built_before", [False, True])
@pytest.mark.parametrize("mine", ["schedule.html", "files"])
def test_it_refuses_to_replace_somebodys_file(build, out, built_before, mine):
    if built_before:
        build("index.html")
    write(out, {mine: "mine"})
    before = read(out)
    with pytest.raises(lm.CourseError, match=f"would overwrite .*{mine}"):
        build("index.html", "schedule.html", "files/a.whl", text="again")
    assert read(out) == before


def test_neither_a_link_nor_the_list_leads_it_outside(build, out, tmp_path):
    write(tmp_path, {"elsewhere/a.html": "mine"})
    build("index.html", "docs/a.html")
    shutil.rmtree(out / "docs")
    (out / "docs").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(lm.CourseError, match="would overwrite"):
        build("index.html", "docs/a.html")
    listed = [
        "index.html",
        "docs/a.html",
        "../elsewhere/a.html",
        f"{tmp_path}/elsewhere/a.html",
        "",
    ]
    (out / LIST).write_text("\n".join(listed))
    build("index.html")
    assert read(tmp_path / "elsewhere") == {"a.html": "mine"}


def test_a_site_of_the_second_release_which_kept_no_list_is_replaced(build, out):
    old = ["index.html", "_static/site.js", "docs/maintaining.html", "files/homework/hw1.ipynb"]
    old += ["files/lmcourse-0.2.0+c0123abcd-py3-none-any.whl", "notebooks/05_gradient_descent.html"]
    old += ["slides/05_gradient_descent.pdf", "slides/figures/05-7-0.png", "explorers/05/3.webp"]
    mine = {"slides/05_extra.pdf": "mine", "files/homework/hw1-notes.ipynb": "mine"}
    write(out, dict.fromkeys(old, "old") | mine | {LIST: ""})
    build("index.html", "_static/site.js")
    assert read(out) == mine | {"index.html": "built", "_static/site.js": "built"}
