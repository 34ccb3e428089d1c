"""A lesson as a reveal.js deck.

Each cell's slide type says where it goes: "slide" starts a slide, "" stays on it, "fragment"
appears on the next key press, "notes" is for the speaker, and "skip" is left out. A heading with
no type starts a slide, and a check with none is left out. Code that is folded in the notebook is
folded here.
"""

import base64
import re
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Template
from markupsafe import Markup
from nbconvert.filters import markdown2html_mistune
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from lmcourse.teach.folding import title_of

SIMPLE = 780  # Pixels. A figure that is no wider has one panel, and is shrunk to fit a phone.


@dataclass
class Slide:
    """Pieces of HTML, and the section's heading if the slide has no title of its own."""

    section: str
    shown: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def write_deck(name: str, lesson: Any, folder: Path) -> Path:
    """Write `folder`/name.html, with its pictures in `folder`/figures."""
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    slides: list[Slide] = []
    headings = [escape(name)]
    for number, cell in enumerate(lesson.cells):
        kind = cell.metadata.get("slideshow", {}).get("slide_type")
        if kind is None and cell.cell_type == "markdown" and cell.source.startswith("#"):
            kind = "slide"
        if kind is None and "@course.check_task" in cell.source:
            kind = "skip"
        if kind == "skip" or cell.cell_type == "raw" or not cell.source.strip():
            continue
        if cell.cell_type == "markdown":
            html = _markdown(cell.source)
            headings += re.findall("<h[12][^>]*>(.*?)</h[12]>", html)
        else:
            html = _code(cell, folder, f"{name}-{number}")
        if kind in ("slide", "subslide") or not slides:
            slides.append(Slide("" if re.match("<h[123]", html) else headings[-1]))
        if kind == "notes":
            slides[-1].notes.append(html)
        else:
            classes = "cell fragment" if kind == "fragment" else "cell"
            slides[-1].shown.append(f'<div class="{classes}">{html}</div>')
    page = Template(
        (Path(__file__).parent / "templates/deck.html").read_text("utf-8"), autoescape=True
    ).render(
        title=Markup(headings[:2][-1]).striptags(),
        lesson=name,
        slides=slides,
        colors=HtmlFormatter().get_style_defs(".highlight"),
    )
    (folder / f"{name}.html").write_text(page, "utf-8")
    return folder / f"{name}.html"


def _markdown(source: str) -> str:
    html: str = markdown2html_mistune(source)
    html = re.sub(r'<a class="anchor-link".*?</a>', "", html)
    html = html.replace('href="glossary.ipynb', 'href="../notebooks/glossary.html')
    html = re.sub(r'href="(workbook/[^"]*)"', r'href="../files/\1" download', html)
    html = re.sub(r'href="(homework/[^"]*)\.ipynb', r'href="../\1.html', html)
    return re.sub(r'href="([^":/]*)\.ipynb', r'href="\1.html', html)


def figure(output: Any, file: str, *, scale: float = 1) -> str:
    """A stored picture. If it is marked with an explorer's script, it will get controls."""
    shown = output.metadata.get("image/png", {})
    width = f' width="{round(scale * shown["width"])}"' if "width" in shown else ""
    wide = ' class="panels"' if shown.get("width", 0) > SIMPLE else ""
    html = f'<img src="{file}" alt="{escape(shown.get("alt", ""))}"{width}{wide}>'
    if not (script := output.metadata.get("script")):
        return html
    return f'<div class="explorer" data-script="{script}"><div class="wide">{html}</div></div>'


def _code(cell: Any, folder: Path, name: str) -> str:
    outputs = []
    for number, output in enumerate(cell.outputs):
        data = output.get("data", {})
        if "image/png" in data:
            file = f"figures/{name}-{number}.png"
            (folder / file).write_bytes(base64.b64decode(data["image/png"]))
            outputs.append(figure(output, file, scale=1.2))
        elif "text/html" in data:
            outputs.append(data["text/html"])
        else:
            text = output.get("text") or data.get("text/plain", "")
            outputs.append(f'<pre class="printed">{escape(text.rstrip())}</pre>')
    source: str = highlight(cell.source, PythonLexer(), HtmlFormatter())
    if title := title_of(cell):
        summary = f'<summary aria-label="{escape(title)} (code)">code</summary>'
        source = f'<details class="code">{summary}{source}</details>'
    return source + "".join(outputs)
