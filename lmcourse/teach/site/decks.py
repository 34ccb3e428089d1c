"""A lesson as a reveal.js deck.

Each cell's slide type says where it goes: "slide" starts a slide, "" stays on it, "fragment"
appears on the next key press, "notes" is for the speaker, and "skip" is left out. Code that is
folded in the notebook is folded here.
"""

import base64
import re
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Template
from nbconvert.filters import markdown2html_mistune
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from lmcourse.teach.folding import title_of


@dataclass
class Slide:
    """Pieces of HTML, and the section's heading if the slide has no title of its own."""

    section: str
    shown: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def write_deck(lesson: Path, folder: Path) -> None:
    """Write `folder`/NN_name.html, with its pictures in `folder`/figures."""
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    slides: list[Slide] = []
    headings = [lesson.stem]
    for number, cell in enumerate(nbformat.read(lesson, as_version=4).cells):
        kind = cell.metadata.get("slideshow", {}).get("slide_type")
        if kind == "skip" or cell.cell_type == "raw":
            continue
        if cell.cell_type == "markdown":
            html = _markdown(cell.source)
            headings += re.findall("^##? (.*)", cell.source, re.MULTILINE)
        else:
            html = _code(cell, folder, f"{lesson.stem[:2]}-{number}")
        if kind in ("slide", "subslide") or not slides:
            slides.append(Slide("" if re.match("<h[123]", html) else headings[-1]))
        if kind == "notes":
            slides[-1].notes.append(html)
        else:
            classes = "cell fragment" if kind == "fragment" else "cell"
            slides[-1].shown.append(f'<div class="{classes}">{html}</div>')
    page = Template(
        (Path(__file__).parent / "deck.html").read_text("utf-8"), autoescape=True
    ).render(
        title=headings[:2][-1],
        lesson=lesson.stem,
        slides=slides,
        colors=HtmlFormatter().get_style_defs(".highlight"),
    )
    (folder / f"{lesson.stem}.html").write_text(page, "utf-8")


def _markdown(source: str) -> str:
    html: str = markdown2html_mistune(source)
    html = re.sub(r'<a class="anchor-link".*?</a>', "", html)
    html = html.replace('href="glossary.ipynb"', 'href="../notebooks/glossary.html"')
    return re.sub(r'href="(\d\d_\w+)\.ipynb"', r'href="\1.html"', html)


def figure(output: Any, file: str, lesson: str, *, scale: float = 1) -> str:
    """A stored picture. site.js gives an explorer's its controls, once it comes into view."""
    shown = output.metadata.get("image/png", {})
    width = f' width="{round(scale * shown["width"])}"' if "width" in shown else ""
    html = f'<img src="{file}" alt="{escape(shown.get("alt", ""))}"{width}>'
    if not output.data.get("text/plain", "").startswith("<Explorer"):
        return html
    frames = f"../explorers/{lesson}/frames.js"
    return f'<div class="explorer" data-frames="{frames}"><div class="wide">{html}</div></div>'


def _code(cell: Any, folder: Path, name: str) -> str:
    outputs = []
    for number, output in enumerate(cell.outputs):
        data = output.get("data", {})
        if "image/png" in data:
            file = f"figures/{name}-{number}.png"
            (folder / file).write_bytes(base64.b64decode(data["image/png"]))
            outputs.append(figure(output, file, name[:2], scale=1.2))
        elif "text/html" in data:
            outputs.append(data["text/html"])
        else:
            text = output.get("text") or data.get("text/plain", "")
            outputs.append(f'<pre class="printed">{escape(text.rstrip())}</pre>')
    source: str = highlight(cell.source, PythonLexer(), HtmlFormatter())
    if title_of(cell):
        source = f'<details class="code"><summary>code</summary>{source}</details>'
    return source + "".join(outputs)
