"""A student's code reaches nothing of the grader's, or is not run at all."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell

from lmcourse.cli import main
from lmcourse.teach.grading.sandbox import Sandbox
from lmcourse.text.sotu import later_addresses
from tests.teach.grading.classroom import (
    answered,
    arguments,
    download,
    needs_bubblewrap,
    read_grades,
    rows_in,
    save,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("flags", [[], ["--uncontained"]])
@needs_bubblewrap
def test_contained_code_reaches_nothing(source, blank, tmp_path, monkeypatch, capsys, flags):
    folder, out, home = tmp_path / "class", tmp_path / "out", tmp_path / "home"
    save({}, home / "diary")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GRADERS_TOKEN", "x")
    files = [source / "hw1/hw1.ipynb", folder / "s001.ipynb", home / "diary", __file__]
    files += [out / "nbgrader/marks.json", *later_addresses()]
    with socket.create_server(("127.0.0.1", 0)) as server:
        reaches = [f"open({str(path)!r}).read()[0]" for path in files]
        reaches += [
            f"__import__('socket').create_connection({server.getsockname()}).close()",
            "__import__('os').environ['GRADERS_TOKEN']",
            f"__import__('tempfile').TemporaryFile(dir={sys.prefix!r}).close()",
        ]
        own = "open('mine.txt', 'w').write(__import__('lmcourse').load_corpus('sotu').name)"
        notebook = answered(blank)
        notebook.cells += [new_code_cell(f"{line}\nprint('Reached')") for line in [own, *reaches]]
        save(notebook, folder / "s001.ipynb")
        assert main(arguments(source, folder, out, *flags)) == 0
    cells = rows_in(out)["s001"].notebook.cells[-len(reaches) - 1 :]
    reached = [not any("ename" in output for output in cell.outputs) for cell in cells]
    assert (reached, len(later_addresses())) == ([True, *[bool(flags)] * len(reaches)], 4)
    assert capsys.readouterr().out.count("not contained") == len(flags)


@pytest.mark.parametrize(
    ("script", "advice"),
    [(None, "apt install bubblewrap"), ("echo 'bwrap: no uid map' >&2; exit 1", "no uid map")],
)
@needs_bubblewrap
def test_it_refuses_where_nothing_can_be_contained(
    source, blank, tmp_path, monkeypatch, capsys, script, advice
):
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    save(answered(blank), tmp_path / "class/s001.ipynb")
    assert main(arguments(source, tmp_path / "class", tmp_path / "out")) == 2
    said = capsys.readouterr().err
    assert (advice in said, "--uncontained" in said, "AppArmor" in said) == (
        True,
        True,
        bool(script),
    )
    assert not (tmp_path / "out").exists()


def test_a_link_is_no_submission(grade, source, blank, tmp_path):
    save(answered(blank), tmp_path / "class/s001.ipynb")
    (tmp_path / "class/s002.ipynb").symlink_to(source / "hw1/hw1.ipynb")
    (tmp_path / "class/s003").symlink_to(source / "hw1")
    (tmp_path / "class/s004.ipynb").symlink_to("nowhere")
    (tmp_path / "linked").symlink_to(tmp_path / "class")  # But the lecturer may name one.
    grades = grade(tmp_path / "linked")
    assert [(row["total"], "is a link" in row["status"]) for row in grades.values()] == [
        ("75", False),
        *[("", True)] * 3,
    ]
    assert "chain rule" not in (tmp_path / "out/feedback/s002.html").read_text("utf-8")


@needs_bubblewrap
def test_what_is_private_is_hidden_even_inside_pythons_own_folder(tmp_path):
    inside = Path(pytest.__file__).parent
    for hidden, seen in [([], "True"), ([inside], "False")]:
        (folder := tmp_path / seen).mkdir()
        walls, options = Sandbox.find(hidden).prepare(folder)
        code = f"import os; print(os.path.exists({pytest.__file__!r}), end='')"
        assert (
            subprocess.check_output([*walls, sys.executable, "-c", code], **options).decode()
            == seen
        )


def test_pip_changes_nothing_even_without_a_sandbox(source, blank, tmp_path):
    wheel, target = tmp_path / "extra-1-py3-none-any.whl", tmp_path / "installed"
    about = {"METADATA": b"Name: extra\nVersion: 1\n", "WHEEL": b"Wheel-Version: 1.0\n"}
    files = {f"extra-1.dist-info/{name}": data for name, data in (about | {"RECORD": b""}).items()}
    install = f"install --no-index --target {target} {download(wheel, files | {'extra.py': b''})}"
    notebook = answered(blank)
    notebook.cells.insert(1, new_code_cell(f"%pip {install}\n!{sys.executable} -m pip {install}"))
    save(notebook, tmp_path / "class/s001.ipynb")
    assert main(arguments(source, tmp_path / "class", tmp_path / "out", "--uncontained")) == 0
    assert (read_grades(tmp_path / "out")["s001"]["total"], target.exists()) == ("75", False)
    subprocess.run([sys.executable, "-m", "pip", *install.split()], check=True)
    assert (target / "extra.py").exists()  # So the cell would have installed it.
