"""The marker's pages: how the class did, and one question for everybody beside its rubric."""

import re
from html import escape
from pathlib import Path
from urllib.parse import quote, urlencode

from nbgrader import utils

from lmcourse.teach.grading import pages, summary
from lmcourse.teach.grading.assignment import Cell, is_test
from lmcourse.teach.grading.folder import Folder
from lmcourse.teach.grading.rows import Row
from lmcourse.teach.grading.sections import answer_in, elsewhere, sections
from lmcourse.teach.grading.sheets import number

_STYLE = """
body { max-width: 90em; }
.columns { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 2em; }
aside { position: sticky; top: 0; max-height: 100vh; overflow-y: auto; font-size: 0.9em; }
aside blockquote, aside pre { background: #eef6f3; }
.output { background: none; border: 1px solid #ddd; max-height: 20em; overflow-y: auto; }
.mark { display: flex; flex-wrap: wrap; gap: 0.6em; align-items: start; margin-bottom: 1.5em; }
input, textarea, button { font: inherit; }
input { width: 4.5em; }
textarea { flex: 1; min-width: 12em; }
output { min-width: 4em; }
.flag, .failed { color: #a4133c; font-weight: bold; }
.failed { flex-basis: 100%; }
.class td { white-space: pre-line; vertical-align: baseline; }
.class td:first-child { white-space: nowrap; }
.class :is(td, th) { padding-inline: 0.5em; }
details { margin-bottom: 0.6em; }
nav a { margin-right: 0.8em; }
"""
_MARKER = re.compile(r"(?m)^\s*(?:#+|=+) (?:BEGIN|END) [A-Z ]+(?: =+)?\s*$")


def _page(title: str, body: str, nonce: str) -> str:
    policy = f"{pages.POLICY}; script-src 'nonce-{nonce}'; connect-src 'self'"
    script = Path(__file__).with_suffix(".js").read_text("utf-8")
    body += f'<script nonce="{nonce}">{script}</script>'
    return pages.page(title, body, policy=policy, style=_STYLE)


def _link(question: str) -> str:
    return f'<a href="?question={quote(question, safe="")}">{escape(question)}</a>'


def _hidden(**fields: str) -> str:
    return "".join(
        f'<input type="hidden" name="{n}" value="{escape(v)}">' for n, v in fields.items()
    )


def _table(title: str, headings: list[str], lines: list[list[str]]) -> str:
    """The cells are HTML already. With no lines, there is nothing."""
    body = "".join(f"<tr><td>{'<td>'.join(line)}" for line in lines)
    head = "<th>".join(map(str.capitalize, headings))
    return body and f'<h2>{title}</h2><table class="class"><tr><th>{head}{body}</table>'


def overview(folder: Folder, token: str, nonce: str) -> str:
    """The questions, the contests, and the rows that need a decision or a look."""

    def button(row: Row, label: str, field: str, value: str) -> str:
        fields = _hidden(student=row.job.student.id, basis=row.basis, field=field, typed=value)
        return f'<form method="post">{token}{fields}<button>{label}</button></form>'

    rows = folder.rows()
    held, odd, done, late = [], [], [], []
    for row in summary.graded(rows):
        who, accept = escape(pages.name_of(row.job.student)), f"Accept {number(row.total)} points"
        held += [[who, escape(why), "Give it a new mark."] for why in row.too_high]
        held += [[who, escape(why), button(row, accept, "accepted", why)] for why in row.holds]
        odd += [[who, escape(why), button(row, "Dismiss", "accepted", why)] for why in row.flags]
        done += [[who, escape(why), button(row, "Undo", "reopened", why)] for why in row.accepted]
        if row.is_late or row.is_waived:
            state, label = ("late", "Waive") if row.is_late else ("waived", "Undo")
            late.append([who, state, button(row, label, "waived", "yes" * row.is_late)])
    everyone = [[escape(pages.name_of(r.student)), number(r.total), escape(r.status)] for r in rows]
    headings, *lines = summary.questions(folder.assignment, rows)
    ranks = [list(map(escape, line)) for line in summary.ranking(rows)] or [[]]
    parts = [
        f"""<form method="post">{token}<p>Marks are saved as you give them.
<button name="field" value="report">Write grades.csv and the feedback</button></form>""",
        _table("Questions", headings, [[_link(q), *map(escape, rest)] for q, *rest in lines]),
        _table("Held back from the export", ["student", "why", "decision"], held),
        _table("To look at, though they are exported", ["student", "why", "decision"], odd),
        _table("Decided", ["student", "why", "decision"], done),
        _table("Late work", ["student", "status", "decision"], late),
        _table("Contest", ranks[0], ranks[1:]),
        _table("Students", ["student", "total", "status"], everyone),
    ]
    return _page(f"Marking {folder.assignment.name}", "".join(parts), nonce)


def question(folder: Folder, name: str, token: str, nonce: str) -> str:
    """Everybody's answer to one question, always in the same order."""
    cells, most = sections(folder.assignment.source)[name], number(folder.assignment.points[name])
    prompts = [c for c in cells if c.cell_type == "markdown" and not utils.is_solution(c)]
    solutions = sorted(filter(utils.is_solution, cells), key=lambda cell: cell.cell_type == "code")
    model = "".join(map(_without_markers, solutions))  # The rubric is in the prose.
    rows = summary.graded(folder.rows())
    waiting = [quote(row.job.student.id, safe="") for row in rows if name in row.unmarked]
    links = "".join(map(_link, folder.assignment.points))
    links += f'<a href="#{waiting[0]}">The first of {len(waiting)} that wait</a>' if waiting else ""
    body = f"""<nav><a href="?">The class</a>{links}</nav>
<div class="columns"><main>{"".join(_answer(row, name, most, token) for row in rows)}</main>
<div><aside><h2>Model answer and rubric</h2>{model}<details><summary>The question</summary>
{"".join(map(_without_markers, prompts))}</details></aside></div></div>"""
    return _page(f"{folder.assignment.name}, {name}: {most} points", body, nonce)


def _without_markers(cell: Cell) -> str:
    return pages.text_of(type(cell)(cell, source=_MARKER.sub("", cell.source)))


def _answer(row: Row, name: str, most: str, token: str) -> str:
    assert row.record
    id, cells, mark = row.job.student.id, sections(row.notebook)[name], row.marks[name]
    parts = [f"<h2>{escape(pages.name_of(row.job.student))}</h2>"]
    for why in (*row.holds, *row.too_high, *row.flags):
        if re.split("[ _]", why)[0] not in row.marks.keys() - {name}:  # It may be another's.
            parts.append(f'<p class="flag">Check: {escape(why)}.</p>')
    for cell in cells:
        parts += [pages.work_in(cell), "" if is_test(cell) else pages.outputs_of(cell)]
    if typed := [c.source for c in answer_in(cells) if c.cell_type == "markdown"]:
        text = escape(re.sub(r"base64,[\w+/=]+", "...", "\n\n".join(typed)))
        parts.append(f"<details><summary>As typed</summary><pre>{text}</pre></details>")
    if row.lapsed[name]:
        parts.append(pages.said(f"An earlier answer was given: {row.lapsed[name]}"))
    if others := elsewhere(row.notebook, cells):
        shown = "".join(map(pages.text_of, others))
        parts.append(f"<details open><summary>Written elsewhere</summary>{shown}</details>")
    for extra in (extra for extra in row.job.extras if extra.file.digest):
        query = escape(urlencode({"file": extra.file.digest, "name": extra.name}))
        parts.append(f'<p>Also sent: <a href="?{query}">{escape(extra.name)}</a></p>')
    # A number box would drop a decimal comma, and let the mouse wheel change the mark.
    return f"""<section id="{escape(id)}" data-student="{escape(id)}">{"".join(parts)}
<form class="mark" method="post" autocomplete="off">{token}
{_hidden(student=id, answer=row.record.answers[name])}
<label>Mark <input inputmode="decimal" data-field="points" data-seen="{number(mark.by_hand)}"
 placeholder="{number(row.record.points.get(name))}"> of {most}</label>
<textarea data-field="comment" data-seen="{escape(mark.comment)}" rows="2" aria-label="Comment"
 placeholder="A comment for the student"></textarea>
<button tabindex="-1">Save</button><output></output></form></section>"""
