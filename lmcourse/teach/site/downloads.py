"""What the site hands out: the wheel, the tested versions, and the notebooks."""

import re
import shutil
from pathlib import Path
from urllib.parse import quote

import nbformat

from lmcourse.course.copies import INSTALLER
from lmcourse.course.edition import Edition
from lmcourse.course.lessons import bundled
from lmcourse.teach import folding
from lmcourse.teach.site.wheel import build_wheel

PYTHON = "3.11"  # The one with which the lessons are run, and constraints.txt is made.
VERSIONS = "constraints.txt"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def cpu_torch() -> str:
    """The arguments with which pip fetches the tested torch, without the libraries for GPUs."""
    [pin] = re.findall(r"^torch==\S+", bundled(VERSIONS).read_text("utf-8"), re.MULTILINE)
    return f"--no-deps {pin} --index-url {CPU_INDEX}"


def write_downloads(site: Path, edition: Edition) -> str:
    """Write `site`/files, and return the wheel's name.

    That name changes with each correction, so students install through requirements.txt.
    """
    (site / "files").mkdir(parents=True)
    name, url = build_wheel(site / "files", edition).name, edition.course.url
    shutil.copyfile(bundled(VERSIONS), site / VERSIONS)
    if url:
        (site / "requirements.txt").write_text(f"lmcourse @ {url}/files/{quote(name)}\n", "utf-8")
    for place, data in edition.files().items():
        notebook = nbformat.reads(data.decode(), as_version=4)
        code_cells = [i for i, cell in enumerate(notebook.cells) if cell.cell_type == "code"]
        if url and code_cells:
            code = INSTALLER.format(torch=cpu_torch(), course=f"{url}/requirements.txt")
            cell = nbformat.v4.new_code_cell(code, id="install")
            cell.metadata = folding.metadata_of(cell) | {"slideshow": {"slide_type": "skip"}}
            notebook.cells.insert(code_cells[0], cell)
        (site / "files" / place).parent.mkdir(exist_ok=True)
        (site / "files" / place).write_bytes(f"{nbformat.writes(notebook)}\n".encode())
    return name
