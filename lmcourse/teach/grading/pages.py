"""A student's work as HTML, for the feedback and the marking pages. Their text stays text."""

from html import escape

from nbgrader import utils

from lmcourse.course.homework.checks import VERDICT
from lmcourse.teach.grading.assignment import Cell, is_test
from lmcourse.teach.grading.roster import Student
from lmcourse.teach.grading.running import STOPPED
from lmcourse.teach.grading.sections import marked
from lmcourse.teach.grading.typeset import picture, typeset

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_STYLE = """
body { font: 17px/1.45 system-ui, sans-serif; max-width: 52em; margin: 2em auto; padding: 0 1em; }
h2 { border-top: 1px solid #ccc; padding-top: 0.7em; font-size: 1.2em; }
pre { background: #f5f5f5; padding: 0.7em; white-space: pre-wrap; font-size: 14px; }
blockquote { background: #f5f5f5; margin: 1em 0; padding: 0.1em 0.7em; overflow-x: auto; }
blockquote, .said { contain: paint; }
pre, blockquote p { overflow-wrap: anywhere; }
menclose[notation=box] { border: 1px solid; padding: 0.2em; }
mtd[columnalign=right] { text-align: -webkit-right; }
mtd[columnalign=left] { text-align: -webkit-left; }
img { max-width: 100%; max-height: 30em; }
table { border-collapse: collapse; }
th, td { border-bottom: 1px solid #ccc; padding: 0.2em 0.8em; text-align: left; }
.said { border-left: 4px solid #332288; padding-left: 0.8em; }
p.said { white-space: pre-wrap; }
.aside { color: #555; font-size: 0.85em; margin-bottom: -0.8em; }
"""


def page(title: str, body: str, *, policy: str = POLICY, style: str = "") -> str:
    """A whole page, which may load nothing from anywhere."""
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{_STYLE}{style}</style></head>
<body><h1>{escape(title)}</h1>
{body}
</body></html>
"""


def name_of(student: Student) -> str:
    """The id, and the name if it is known."""
    return f"{student.id} ({student.name})" if student.name else student.id


def text_of(cell: Cell) -> str:
    """Prose is typeset, and anything else is shown as it is."""
    if cell.cell_type == "markdown":
        return f"<blockquote>{typeset(cell.source)}</blockquote>"
    return f"<pre>{escape(cell.source)}</pre>"


def work_in(cell: Cell) -> str:
    """What the student wrote in a cell, if anything, and the checks' verdicts on it."""
    html = text_of(cell) if utils.is_solution(cell) or marked(cell, "added") else ""
    if marked(cell, "added"):
        where = "Added to a given cell" if marked(cell, "amends") else "An added cell"
        if cell.cell_type == "raw":
            where += ", and not run"
        html = f'<p class="aside">{where}</p>{html}'
    return html + "".join(map(said, verdicts(cell)))


def said(words: str) -> str:
    """A remark of the grader's."""
    return f'<p class="said">{escape(words)}</p>'


def comment(markdown: str) -> str:
    """A marker's comment, typeset as an answer is, with its lines kept."""
    lines = markdown.replace("\n", "  \n")
    return f'<div class="said"><p class="aside">From the marker</p>{typeset(lines)}</div>'


def outputs_of(cell: Cell) -> str:
    """What a cell printed and drew, for the marker."""
    parts = []
    for output in cell.get("outputs", ()):
        data = output.get("data", {})
        text = output.get("text") or data.get("text/plain")
        if "image/png" in data:
            parts.append(picture(f"data:image/png;base64,{data['image/png']}"))
        elif prose := data.get("text/markdown") or data.get("text/latex"):
            parts.append(f'<blockquote class="output">{typeset(prose)}</blockquote>')
        elif text and VERDICT not in output.get("metadata", {}):
            parts.append(f'<pre class="output">{escape(str(text))}</pre>')
    return "".join(parts)


def verdicts(cell: Cell) -> list[str]:
    """What a student may be told of how a cell ran."""
    lines, outputs = [], cell.get("outputs", ())
    for output in outputs:
        if VERDICT in output.get("metadata", {}):
            lines.append(output.data.get("text/plain", "").partition(" Hidden checks remain")[0])
        elif output.get("ename") == STOPPED:
            return [*lines, output.evalue]
    for error in [output for output in outputs if output.output_type == "error"][:3]:
        if not is_test(cell) and error.ename != "NotImplementedError":
            lines.append(f"A line raised {error.ename}: {error.evalue[:200]}")
        elif not lines:
            lines.append(
                "Not attempted."
                if error.ename == "NotImplementedError"
                else f"A test failed, with {error.ename}."
            )
    return lines
