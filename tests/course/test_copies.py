"""`lmcourse update` replaces what a student has only read or run, and never loses an edit."""

import shutil
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from lmcourse.cli import main
from lmcourse.course import copies, lessons
from tests.courses import handed_out

NAME = "02_zipf.ipynb"
# Three notebooks of each release, without outputs. Students have these: never make them again.
FOLDERS = Path(__file__).parent / "folders"


@pytest.fixture
def course(tmp_path):
    """A student's folder with one lesson, and a function that sends out a correction to it."""
    original, folder = tmp_path / "original.ipynb", tmp_path / "mine"
    original.write_bytes((lessons.bundled("notebooks") / NAME).read_bytes())
    copies.Copies(folder, {NAME: original.read_bytes()}).add_missing()

    def update(correction=""):
        if correction:
            change(original, lambda cells: cells.append(new_markdown_cell(correction)))
        return copies.Copies(folder, {NAME: original.read_bytes()}).update()

    return folder / NAME, update


def change(path, edit):
    notebook = nbformat.read(path, 4)
    edit(notebook.cells)
    nbformat.write(notebook, path)


def run(cells):
    for i, cell in enumerate(cells):
        cell.id, cell.metadata.trusted = f"new-{i}", True
        if cell.cell_type == "code":
            cell.execution_count, cell.outputs = 99, [new_output("stream", text="Mine.")]
    cells.append(new_code_cell(""))  # As Shift and Enter leaves at the end.


def test_running_a_notebook_is_not_editing_it(course):
    path, update = course
    change(path, run)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert (update(), b"Mine." in path.read_bytes()) == ([], True)
    assert update("First.") == update("Second.") == [f"Updated {NAME}."]
    assert (b"Second." in path.read_bytes(), len(list(path.parent.glob("*.ipynb")))) == (True, 1)


FIRST_CELLS = {
    "0.2.0": """# @title Install the course, if it is missing
import importlib.util, site

if importlib.util.find_spec("lmcourse") is None:
    %pip install --quiet -r https://example.org/requirements.txt
    site.addsitedir(site.getusersitepackages())
    importlib.invalidate_caches()""",
    "now": copies.INSTALLER.format(torch="--no-deps torch==2", course="https://example.org/r.txt"),
}


@pytest.mark.parametrize("code", FIRST_CELLS.values(), ids=FIRST_CELLS)
def test_the_sites_first_cell_is_no_edit_until_it_is_changed(course, code):
    path, update = course
    change(path, lambda cells: cells.insert(1, new_code_cell(code)))
    assert update("First.") == [f"Updated {NAME}."]
    change(path, lambda cells: cells.insert(1, new_code_cell(f"{code}\nmine = 1")))
    assert "Kept your" in update("Second.")[0]


@pytest.mark.parametrize(
    "edit",
    [
        lambda cells: cells[0].update(source=f"{cells[0].source} My note."),
        lambda cells: cells.append(new_code_cell("mine = 1")),
        lambda cells: cells.pop(3),
        lambda cells: cells.reverse(),
        lambda cells: cells[0].update(cell_type="raw"),
        lambda cells: cells[0].update(attachments={"a.png": {"image/png": ""}}),
        lambda cells: cells[0].metadata.slideshow.update(slide_type="skip"),
    ],
)
def test_an_edit_stays_and_a_correction_goes_beside_it_once(course, edit):
    path, update = course
    change(path, edit)
    mine, new = path.read_bytes(), path.with_stem("02_zipf (new)")
    assert (update(), new.exists()) == ([], False)
    assert update("First.") == [f"Kept your {NAME}. The new one is {new.name}."]
    assert (path.read_bytes(), b"First." in new.read_bytes(), update()) == (mine, True, [])


def test_the_copy_beside_is_replaced_until_it_is_edited_too(course):
    path, update = course
    path.write_text("{ my broken work")
    update("First."), update("Second.")
    new = path.with_stem("02_zipf (new)")
    assert b"Second." in new.read_bytes()
    change(new, lambda cells: cells.pop(0))
    mine = new.read_bytes()
    assert "(new 2)" in update("Third.")[0]
    assert (path.read_text(), new.read_bytes(), update()) == ("{ my broken work", mine, [])


@pytest.mark.parametrize("record", ["", "[1]", '{"02_zipf.ipynb": 5}'])
def test_without_its_record_nothing_is_replaced(course, record):
    path, update = course
    update("Now it is no release's copy.")
    path.with_name(copies.RECORD).write_text(record)
    before = path.read_bytes()
    assert ("Kept your" in update("First.")[0], path.read_bytes()) == (True, before)


def unpack_and_work_in(folder, release):
    """One notebook is left alone, one is run, and the homework is answered. Gives the homework."""
    with zipfile.ZipFile(FOLDERS / f"{release}.zip") as archive:
        archive.extractall(folder)
    change(folder / NAME, run)
    change(folder / "homework/hw1.ipynb", lambda cells: cells.append(new_code_cell("mine = 1")))
    return folder / "homework/hw1.ipynb"


def assert_is_up_to_date_beside_the_homework(folder):
    for name, original in handed_out().items():
        path = folder / name.replace("hw1", "hw1 (new)")
        assert copies.fingerprint(path.read_bytes()) == copies.fingerprint(original)


def test_a_folder_of_the_first_release_is_brought_up_to_date(tmp_path, capsys):
    homework = unpack_and_work_in(tmp_path, "0.1.0")
    mine = homework.read_bytes()
    assert main(["update", str(tmp_path)]) == 0
    assert capsys.readouterr().out.count("Kept your") == 1
    assert homework.read_bytes() == mine
    assert_is_up_to_date_beside_the_homework(tmp_path)


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
@pytest.mark.parametrize("has_record", [True, False])
def test_a_later_folder_gets_corrections(tmp_path, monkeypatch, capsys, has_record, release):
    corrected = shutil.copytree(lessons.bundled("notebooks"), tmp_path / "notebooks")
    for name in ("00_start_here.ipynb", NAME, "homework/hw1.ipynb"):
        change(corrected / name, lambda cells: cells.append(new_markdown_cell("A correction.")))
    blank = nbformat.read(path := corrected / "homework/hw1.ipynb", 4)
    blank.metadata.lmcourse.released = copies.fingerprint(path.read_bytes())  # As `release` does.
    nbformat.write(blank, path)
    shutil.copy(lessons.bundled("course.toml"), tmp_path)
    monkeypatch.setattr(lessons, "bundled", tmp_path.joinpath)
    folder = tmp_path / "mine"
    homework = unpack_and_work_in(folder, release)
    mine = homework.read_bytes()
    if not has_record:
        (folder / copies.RECORD).unlink()
    assert main(["update", str(folder)]) == 0
    said = capsys.readouterr().out
    assert (said.count("Updated"), said.count("Kept your")) == (2, 1)
    assert homework.read_bytes() == mine
    assert_is_up_to_date_beside_the_homework(folder)


def test_a_folder_with_no_lessons_is_left_alone(tmp_path, capsys):
    assert main(["update", str(tmp_path)]) == 2
    assert ("lmcourse init" in capsys.readouterr().err, list(tmp_path.iterdir())) == (True, [])
