"""The package's own course, and small ones for tests."""

import json
from dataclasses import replace

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lmcourse.course.lessons import edition_of, read_course


def own_edition():
    return edition_of(read_course())


def handed_out():
    return own_edition().files()


def write_downloads_for(url, folder):
    from lmcourse.teach.site.downloads import write_downloads

    write_downloads(folder, edition_of(replace(read_course(), url=url)))


def write_course(folder, lessons, more="", title="A course"):
    """`more` is TOML."""
    folder.mkdir(parents=True, exist_ok=True)
    text = (
        f"title = {json.dumps(title, ensure_ascii=False)}\nlessons = {json.dumps(lessons)}\n{more}"
    )
    (folder / "course.toml").write_text(text, "utf-8")
    return folder / "course.toml"


def write_lesson(folder, name, text, *code):
    """As JupyterLab would make it, with no slide types."""
    (folder / "notebooks").mkdir(parents=True, exist_ok=True)
    notebook = new_notebook(cells=[new_markdown_cell(text), *map(new_code_cell, code)])
    nbformat.write(notebook, folder / f"notebooks/{name}.ipynb")
    return folder / f"notebooks/{name}.ipynb"
