"""The sources of the site's pages, for Sphinx. Only what the course file lists is read."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from jinja2 import Template

from lmcourse.course.edition import Edition, as_markdown
from lmcourse.course.lessons import bundled
from lmcourse.course.results import YOUR_BITS, YOURS, read_results
from lmcourse.course.syllabus import GLOSSARY
from lmcourse.course.workbook import FOLDER, tasks_of
from lmcourse.teach.folding import title_of
from lmcourse.teach.grading.assignment import Assignment
from lmcourse.teach.refresh import KERNEL
from lmcourse.teach.site import homework
from lmcourse.teach.site.decks import SIMPLE, figure
from lmcourse.teach.site.downloads import PYTHON, cpu_torch
from lmcourse.teach.site.frames import explorer_cell
from lmcourse.teach.site.own_pages import own_pages
from lmcourse.teach.site.reference import reference_pages

TEMPLATES = Path(__file__).parent / "templates"
GUIDES = ("own-text", "package", "performance", "projects")  # Those in docs/ that are for students.
_COLAB = "https://colab.research.google.com/github"


def lessons_of(edition: Edition) -> dict[str, Any]:
    """The course's lessons by name, each with its pasted pictures set into its text."""
    files = edition.notebooks()
    lessons = {name: nbformat.reads(files[f"{name}.ipynb"].decode(), 4) for name in edition.sources}
    for cell in (cell for lesson in lessons.values() for cell in lesson.cells):
        for name, bundle in cell.pop("attachments", {}).items():
            for kind, data in bundle.items():
                inline = f"(data:{kind};base64,{''.join(data.split())})"
                for spelling in (name, quote(name)):
                    cell.source = cell.source.replace(f"(attachment:{spelling})", inline)
    return lessons


def write_pages(
    source: Path,
    edition: Edition,
    lessons: Mapping[str, Any],
    assignments: Sequence[Assignment],
    *,
    wheel: str,
    pdf: bool,
) -> None:
    """Fill the folder `source`."""
    course, docs = edition.course, bundled("docs")
    set_work = [homework.facts_of(assignment, edition) for assignment in assignments]
    code = {name: "\n".join(cell.source for cell in nb.cells) for name, nb in lessons.items()}
    facts = {
        "title": as_markdown(course.title),
        "about": edition.unlinked(course.about, "notebooks"),
        "url": course.url,
        "colab": course.github and f"{_COLAB}/{course.github}",
        "titles": edition.titles,
        "with_tasks": edition.with_tasks,
        "online": [name for name in lessons if "course.download(" in code[name]],
        "board": _board(edition),
        "homework": set_work,
        "wheel": wheel,
        "pdf": pdf,
        "python": PYTHON,
        "torch": cpu_torch(),
    }

    def page(name: str, **more: Any) -> str:
        return str(Template((TEMPLATES / name).read_text("utf-8")).render(facts | more))

    notebooks = {
        f"notebooks/{path.name}": _for_myst(path, lessons[path.stem], edition.titles[path.stem])
        for path in course.lessons
    }
    notebooks[f"notebooks/{GLOSSARY}"] = edition.notebooks()[GLOSSARY].decode()
    sections = {
        "": {"start.md": page("start.md")} | own_pages(edition, source, pdf=pdf),
        "Lessons": notebooks,
        "Homework": {f"homework/{hw['name']}.md": page("homework.md", hw=hw) for hw in set_work},
        "Guides": {f"docs/{name}.md": (docs / f"{name}.md").read_text("utf-8") for name in GUIDES},
        "Reference": reference_pages(),
    }
    links = {f"notebooks/{name}": _links(name, edition, facts["colab"], pdf) for name in lessons}
    others = {
        "index.md": page("index.md", sections=sections),
        "course.json": json.dumps({"title": course.title, "links": links}),  # For conf.py.
    }
    for pages in (*sections.values(), others):
        for name, text in pages.items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_text(text, "utf-8")
    shutil.copy(docs / "next_words.png", source)


def _board(edition: Edition) -> list[dict[str, Any]]:
    """Each lesson's best row, apart from the package's mixture and a repeat of the LSTM."""
    rows = (r for r in read_results(YOUR_BITS) if not r.model.endswith(("mixture", "no cache")))
    perplexity = {row.model: row.score.valid for row in read_results(YOURS)}
    numbered = edition.course.numbered
    best = {
        numbered.get(row.lesson or 0): row for row in sorted(rows, key=lambda row: -row.valid[0])
    }
    board = []
    for lesson in filter(best.__contains__, edition.sources):
        row, name = best[lesson], best[lesson].model.removeprefix("Your ")
        line = {"lesson": lesson, "name": name[0].upper() + name[1:], "row": row}
        board.append(line | {"perplexity": perplexity.get(row.model)})
    return board


def _links(name: str, edition: Edition, colab: object, pdf: bool) -> str:
    """What stands above a lesson's heading."""
    worked, links = f"{name}.ipynb", {}
    yours = f"{FOLDER}/{worked}" if name in edition.with_tasks else worked
    if yours != worked:
        links[f'"../files/{yours}" download'] = "Download the workbook"
    if colab:
        links[f'"{escape(f"{colab}/{quote(yours)}")}"'] = "Open in Colab"
    links[f'"../files/{worked}" download'] = "Download the worked lesson"
    links['"../start.html"'] = "How to run it"
    links[f'"../slides/{name}.html"'] = "Slides"
    if pdf:
        links[f'"../slides/{name}.pdf"'] = "PDF"
    for assignment, lessons in edition.lessons_of.items():
        if name in lessons:
            short = re.match(r"Homework \d+", edition.homework_titles[assignment])
            links[f'"../homework/{assignment}.html"'] = short[0] if short else assignment
    return " ".join(f"<a href={target}>{label}</a>" for target, label in links.items())


def _for_myst(path: Path, lesson: Any, title: str) -> str:
    """myst-nb folds code by a tag, and takes a figure's description from its cell."""
    notebook = nbformat.from_dict(json.loads(json.dumps(lesson)) | {"metadata": KERNEL})
    if (i := explorer_cell(notebook)) is not None:  # The deck has its still picture as a file.
        outputs = notebook.cells[i].outputs
        html = figure(outputs[-1], f"../slides/figures/{path.stem}-{i}-{len(outputs) - 1}.png")
        outputs[-1].data, outputs[-1].metadata = {"text/html": html}, {}
    checks = {task.check for task in tasks_of(path)}  # A reader has nothing to check.
    notebook.cells = [cell for cell in notebook.cells if cell.source not in checks]
    if (first := notebook.cells[0]).cell_type == "markdown":
        first.source = re.sub(r"^\s*# .*", "", first.source)
    notebook.cells.insert(0, nbformat.v4.new_markdown_cell(f"# {title}", id="title-of-the-page"))
    for cell in notebook.cells:
        download = r'<a href="../files/\2" download>\1</a>'
        cell.source = re.sub(rf"\[([^]]*)\]\(({FOLDER}/[\w.-]+)\)", download, cell.source)
        cell.source = re.sub(r"\]\((homework/[\w-]+)\.ipynb\)", r"](../\1.md)", cell.source)
        pictures = (out.get("metadata", {}).get("image/png") for out in cell.get("outputs", ()))
        cell.metadata.mystnb = {}
        if ours := [picture for picture in pictures if picture and "alt" in picture]:
            cell.metadata.mystnb.image = {"alt": " ".join(picture["alt"] for picture in ours)}
            if ours[0].get("width", 0) > SIMPLE:
                cell.metadata.mystnb.image.classes = "panels"
        if name := title_of(cell):
            cell.metadata.tags, prompt = ["hide-input"], f"{name} (code)"
            cell.metadata.mystnb |= {"code_prompt_show": prompt, "code_prompt_hide": prompt}
    return json.dumps(notebook)
