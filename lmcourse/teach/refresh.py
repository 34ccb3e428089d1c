"""Running the lessons again and storing their outputs."""

import os
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lmcourse.course.expectations import DIFFERS
from lmcourse.errors import CourseError
from lmcourse.files import write_atomically
from lmcourse.models.progress import WIDGET
from lmcourse.teach import folding

KERNEL = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def read_notebook(path: Path) -> Any:
    """The notebook at `path`, or a `CourseError`."""
    import nbformat

    try:
        return nbformat.reads(path.read_text("utf-8"), as_version=4)
    except (OSError, ValueError) as error:
        raise CourseError(f"Cannot read the notebook {path}: {error}") from error


def execute(notebook: Any, path: Path) -> list[float]:
    """Run the notebook from `path` in a fresh kernel, and return each code cell's seconds."""
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError

    finished: list[float] = []
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=None,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
        on_notebook_start=lambda **_: finished.append(time.perf_counter()),
        on_cell_executed=lambda **_: finished.append(time.perf_counter()),
    )
    try:
        with TemporaryDirectory() as sockets:
            if os.name == "posix":  # Local sockets, where a kernel would warn about open ports.
                client.config.KernelManager.update(transport="ipc", ip=f"{sockets}/kernel")
            client.execute()
    except CellExecutionError as error:
        raise CourseError(
            f"{path.name} was left as it was, because a cell failed. {error}"
        ) from None
    printed = (
        output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ())
    )
    if failed := [text for text in printed if DIFFERS in text]:
        raise CourseError(f"{path.name} was left as it was, because a check failed. {failed[0]}")
    return [b - a for a, b in pairwise(finished)]


def refresh(path: Path) -> str:
    """Run a notebook in a fresh kernel, save it if it changed, and say how it went.

    What is saved has no timestamps or progress bars, and only the still picture of each explorer.
    If a cell or a check fails, nothing is saved.
    """
    import nbformat

    notebook = read_notebook(path)
    seconds = execute(notebook, path)
    notebook.metadata = nbformat.from_dict(KERNEL)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.metadata = nbformat.from_dict(folding.metadata_of(cell))
            for output in cell.outputs:  # Without its kernel, a widget would show an error.
                output.get("data", {}).pop(WIDGET, None)
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
    after = nbformat.writes(notebook) + "\n"
    changed = after != path.read_text("utf-8")
    if changed:
        write_atomically(path, after.encode())
    times = f"{sum(seconds):.0f} s, slowest cell {max(seconds, default=0):.0f} s"
    return f"{path.name}: {times}, {'saved' if changed else 'unchanged'}"
