"""What the site hands out: the wheel, the lessons, the workbook and the blank homework."""

import re
from pathlib import Path
from urllib.parse import quote

import nbformat

from lmcourse.course.copies import INSTALLER
from lmcourse.course.lessons import handed_out
from lmcourse.errors import bad_argument
from lmcourse.teach import folding
from lmcourse.teach.site.wheel import build_wheel


def address(url: str) -> str:
    """The site's address, with nothing left in it that a shell or a notebook would act on."""
    found = re.fullmatch(r"(https?://[A-Za-z0-9.-]+(?::\d+)?)(/[^?#]*)?", url.strip())
    if not found:
        example = "https://example.org/course"
        raise bad_argument("url", f"must be the site's address, such as {example}, not {url!r}.")
    return found[1] + quote((found[2] or "").removesuffix("/index.html").rstrip("/"), safe="/%")


def write_downloads(site: Path, url: str | None) -> str:
    """Write `site`/files, and return the wheel's name.

    That name changes with each correction, so students install through requirements.txt.
    """
    (site / "files").mkdir(parents=True)
    name = build_wheel(site / "files").name
    if url:
        (site / "requirements.txt").write_text(f"lmcourse @ {url}/files/{quote(name)}\n", "utf-8")
    for place, data in handed_out().items():
        notebook = nbformat.reads(data.decode(), as_version=4)
        code_cells = [i for i, cell in enumerate(notebook.cells) if cell.cell_type == "code"]
        if url and code_cells:
            code = INSTALLER.replace("URL", f"{url}/requirements.txt")
            cell = nbformat.v4.new_code_cell(code, id="install")
            cell.metadata = folding.metadata_of(cell) | {"slideshow": {"slide_type": "skip"}}
            notebook.cells.insert(code_cells[0], cell)
        (site / "files" / place).parent.mkdir(exist_ok=True)
        (site / "files" / place).write_bytes(f"{nbformat.writes(notebook)}\n".encode())
    return name
