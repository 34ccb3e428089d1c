"""A notebook from the site, under the versions that Colab holds. Colab itself is not run."""

import os
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from tests.courses import write_downloads_for
from tests.install.borrowing import lend_large_libraries
from tests.install.test_installed import run
from tests.serving import served

pytestmark = pytest.mark.install
PINS = ["ipykernel==6.17.1", "ipywidgets==7.7.1", "jupyter_client==7.4.9", "ipython==7.34.0"]
REPLACED = ["chardet==5.2.0", "requests==2.32.4"]  # Colab has these in memory from the start.
OWN_TEXT = """
import pathlib, warnings, lmcourse
warnings.simplefilter("error")
warnings.filterwarnings("ignore", "Guessed the encoding")
import requests
text = "Kočka spí celý den na okně. Pes čeká u dveří na svého pána a vrtí ocasem."
pathlib.Path("own.txt").write_bytes(text.encode("cp1250") * 3)
assert lmcourse.read_sentences("own.txt", format="prose")[0][:3] == ["kočka", "spí", "celý"]
"""
LAST_CELL = """
import ipykernel, ipywidgets, lmcourse, sys
from lmcourse.show import explore
assert (ipykernel.__version__, ipywidgets.__version__) == ("6.17.1", "7.7.1")
assert lmcourse.__file__.startswith(sys.prefix)
toy = lmcourse.load_corpus("toy")
lmcourse.RNNLM(epochs=1).fit(toy)  # With a progress bar.
for explorer in [explore.zipf(range(1, 99)), explore.templates(), explore.hidden_layer()]:
    display(explorer)
explorer = explore.be_the_optimizer()
explorer.buttons["Solve"].click()
assert "The counts match" in explorer.message
"""
EXECUTE = """
import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], 4)
nbformat.write(nbclient.execute(notebook, kernel_name="python3"), sys.argv[1])
"""


def test_its_first_cell_installs_the_course_and_leaves_the_kernels_packages(tmp_path, monkeypatch):
    # Like Colab, it starts with PyTorch and the other large libraries.
    run(sys.executable, "-m", "venv", tmp_path / "colab", cwd=tmp_path)
    lend_large_libraries(tmp_path / "colab")
    python = tmp_path / "colab/bin/python"
    run(python, "-m", "pip", "install", *PINS, *REPLACED, "nbclient", cwd=tmp_path)
    monkeypatch.setenv("PATH", f"{python.parent}:{os.environ['PATH']}")
    with served(tmp_path / "site") as url:
        write_downloads_for(url, tmp_path / "site")
        notebook = nbformat.read(tmp_path / "site/files/01_probability_and_stop.ipynb", 4)
        notebook.cells.insert(0, new_code_cell("import chardet, requests"))
        notebook.cells += map(new_code_cell, [LAST_CELL, OWN_TEXT])
        nbformat.write(notebook, tmp_path / "lesson.ipynb")
        run(python, "-c", EXECUTE, "lesson.ipynb", cwd=tmp_path)
    assert set(PINS) <= set(run(python, "-m", "pip", "freeze", cwd=tmp_path).split())
    run(python, "-c", OWN_TEXT, cwd=tmp_path)  # As after a restart.
    assert "Successfully installed" in (tmp_path / "lesson.ipynb").read_text("utf-8")
    outputs = [
        o for c in nbformat.read(tmp_path / "lesson.ipynb", 4).cells for o in c.get("outputs", ())
    ]
    live = [o.data for o in outputs if "<Explorer" in o.get("data", {}).get("text/plain", "")]
    assert [len(data) for data in live] == [3] * 4  # The widget, the still picture and the text.
