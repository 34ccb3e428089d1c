"""A notebook as plain JSON, which is quicker to read than through nbformat."""

import json
import re
from pathlib import Path
from typing import Any

from lmcourse.errors import CourseError

Cell = dict[str, Any]
Notebook = dict[str, Any]


def read(path: Path) -> Notebook:
    """A notebook that has cells, or a `CourseError`."""
    try:
        notebook: Notebook = json.loads(path.read_bytes())
        if not [(c["cell_type"], source(c), tags(c)) for c in notebook["cells"]]:
            raise CourseError("It is empty.")
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise CourseError(f"{path} is not a notebook with cells. Restore it.") from error
    return notebook


def written(notebook: Notebook, cells: list[Cell]) -> bytes:
    """The file of this notebook, with these cells."""
    return f"{json.dumps(notebook | {'cells': cells}, indent=1, ensure_ascii=False)}\n".encode()


def source(cell: Cell) -> str:
    """A cell's text."""
    return "".join(cell["source"])


def rewrite(cell: Cell, text: str) -> None:
    """Give a cell this text, in lines as Jupyter stores it."""
    if text != source(cell):
        cell["source"] = text.splitlines(keepends=True)


def tags(cell: Cell) -> list[str]:
    """A cell's tags."""
    return list(cell["metadata"].get("tags", ()))


def heading(cell: Cell) -> str | None:
    """The main heading with which a text cell opens, if it does."""
    found = re.match(r"\s*# +(.*\S)", source(cell)) if cell["cell_type"] == "markdown" else None
    return found[1] if found else None


def opening(data: bytes) -> tuple[str | None, str]:
    """A notebook's heading and the paragraph under it, as far as it has them."""
    try:
        first = json.loads(data)["cells"][0]
        return heading(first), source(first).strip().partition("\n")[2].strip().split("\n\n")[0]
    except (ValueError, LookupError, TypeError):  # In a clone, somebody may be working in it.
        return None, ""


def text_cell(name: str, text: str, slide_type: str = "skip") -> Cell:
    """A Markdown cell whose id is `name`."""
    metadata = {"slideshow": {"slide_type": slide_type}}
    lines = text.splitlines(keepends=True)
    return {"cell_type": "markdown", "id": name, "metadata": metadata, "source": lines}
