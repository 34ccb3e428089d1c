"""What can be wrong with a stored lesson, found without running it."""

import re

import nbformat

import lmcourse as lm
from lmcourse.course.expectations import DIFFERS
from lmcourse.course.workbook import FOLDER, SPOILER
from lmcourse.models.progress import WIDGET
from lmcourse.teach.refresh import KERNEL
from tests.checks.claims import unchecked

DRIFTS = "nbval-ignore-output"
TAGS = {DRIFTS, SPOILER, "route", "trained", "timed-x", "timed-y"}
_PATH = re.compile(r"(?<![\w<])/\w[\w.-]*/\w|\b[A-Z]:\\|~/\w| at 0x")


def text_of(output):
    return output.get("text") or output.get("data", {}).get("text/plain", "")


def output_faults(outputs):
    for output in outputs:
        if output.output_type == "error":
            yield f"An output is an error: {output.ename}."
        if output.get("name") == "stderr":
            yield f"A cell wrote to stderr: {text_of(output)}"
        if DIFFERS in text_of(output):
            yield f"A check failed: {text_of(output)}"
        if _PATH.search(text_of(output)):
            yield f"An output holds a machine's path or address: {text_of(output)}"


def dead_links(text, folder):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]+)(?:#([\w-]*))?\)", text):
        if not (folder / target.removeprefix(f"{FOLDER}/")).exists():  # That is made on demand.
            yield f"A dead link: {target}."
        elif anchor:
            headings = re.findall(r"#+ (.*)", (folder / target).read_text("utf-8"))
            if anchor not in (
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ):
                yield f"A dead link: {target}#{anchor}."


def faults(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    prose = "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    if notebook.metadata.kernelspec.name != "python3":
        yield f"A foreign kernel: {notebook.metadata.kernelspec.name}."
    elif notebook.metadata != KERNEL:
        yield "The notebook's metadata is not the course's. Refresh it."
    if [cell.execution_count for cell in code] != list(range(1, len(code) + 1)):
        yield "A cell is unexecuted, or ran out of order."
    if f'lm.require_version("{lm.__version__}")' not in code[0].source:
        yield "The first cell does not require this version of the package."
    if path.stat().st_size > 600_000:
        yield "The notebook is over 600 KB."
    for cell in code:
        tags = set(cell.metadata.get("tags", ()))
        if tags - TAGS or "NBVAL" in cell.source:
            yield f"A cell is exempted from checks: {cell.source[:40]}"
        if DRIFTS in tags and not re.search(r"\bassert ", cell.source, re.MULTILINE):
            yield f"A cell that may drift asserts nothing: {cell.source[:40]}"
        yield from output_faults(cell.outputs)
        for output in cell.outputs:
            data = output.get("data", {})
            if WIDGET in data:
                yield "An output holds a widget, which shows an error without its kernel."
            if (
                "image/png" in data
                and len(output.metadata.get("image/png", {}).get("alt", "")) < 20
            ):
                yield f"A figure has no alt text: {cell.source[:40]}"
    yield from dead_links(prose, path.parent)
    if numbers := unchecked(prose, "\n".join(cell.source for cell in code)):
        yield f"Nothing checks these numbers in the prose: {' '.join(numbers)}"
