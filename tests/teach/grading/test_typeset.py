"""Written answers as the marker and the student see them."""

import re
from html import unescape

import pytest
from nbformat.v4 import new_code_cell, new_output

from lmcourse.teach.grading.assignment import Assignment, names
from lmcourse.teach.grading.pages import outputs_of
from lmcourse.teach.grading.typeset import typeset


def visible(html):
    return unescape(re.sub("<[^>]*>", "", html))


def test_a_written_answer_is_typeset_and_its_tags_stay_text():
    html = typeset(
        "**So** $a_1 < b_1$, and\n\n$$\\frac{1}{2}$$\n\n<s> $\\text{<s>}$ $x^$ ![](x.png)"
    )
    assert "<strong>So</strong>" in html
    assert (html.count("<math"), html.count("<msub>"), html.count("<mfrac>")) == (3, 2, 1)
    assert (html.count("&lt;s&gt;"), "<code>x^</code>" in html, "<img" in html) == (2, True, False)


@pytest.mark.parametrize(("fence", "name"), [("$$", "aligned"), ("", "align"), ("", "eqnarray*")])
def test_a_derivation_is_set_line_by_line(fence, name):
    html = typeset(f"So\n{fence}\\begin{{{name}}} a &= b \\\\\n &= c \\end{{{name}}}{fence}")
    assert (html.count("<mtr>"), "&amp;" in html, "<mi>&</mi>" in html) == (2, False, False)


@pytest.mark.parametrize("command", ["mbox", "hbox", "fbox", "texttt", "text", "mathtt"])
def test_a_marker_in_a_formula_is_typeset_and_is_no_tag(command):
    html = typeset(f"$L(\\{command}{{<s>}})$")
    assert ("<s>" in html, "<math" in html) == (False, True)
    assert re.fullmatch(r"L\(<.>\)\s*", visible(html))


@pytest.mark.parametrize(
    "latex",
    [
        r"\style{position:fixed;width:100vw;height:100vh}{y}",
        r"\href{javascript:alert(1)}{y}",
        r"\class{failed}{y}",
        r"\color{red" " onclick=" "x}{y}".replace("{red", '{red"'),
        r"\text{&#x3C;b&#x3E;}\verb|<b>|\unicode{x3C}b",
    ],
)
def test_a_formula_is_only_text(latex):
    html = typeset(f"${latex}$")
    tags = re.sub(r'"[^"]*"', '""', " ".join(re.findall("<[^>]*>", html)))
    assert not re.search(r" style|href|onclick|<b>|<m[^>]*class", tags)
    assert visible(html).strip()


def test_a_bar_in_a_formula_does_not_cut_a_table():
    html = typeset("| a | b |\n|---|---|\n| $q(b|a)$ | $\\|x\\|$ |\n| $5 | $6 |")
    cells = list(map(visible, re.findall("<td>(.*?)</td>", html)))
    assert cells == ["q(b|a)", "‖x‖", "$5", "$6"]


def test_markdown_that_a_cell_displays_is_typeset():
    data = {"text/markdown": "| a |\n|---|\n| $x^2$ |", "text/plain": "<Markdown object>"}
    html = outputs_of(new_code_cell(outputs=[new_output("display_data", data)]))
    assert ("<table>" in html, "<msup>" in html, "object" in html) == (True, True, False)


@pytest.mark.parametrize("name", names(None))
def test_every_formula_of_the_homework_itself_is_typeset(name):
    cells = [cell for cell in Assignment.read(name).source.cells if cell.cell_type == "markdown"]
    html = "".join(typeset(cell.source) for cell in cells)
    assert (re.findall(r"<code>[^<]*\\[^<]*</code>", html), "$" in html) == ([], False)
    assert not re.findall(r"\\[a-zA-Z]+", " ".join(re.findall("<math.*?</math>", html)))


def test_what_jupyter_typesets_is_typeset():
    html = typeset(r"\\( x^2 \\)<br>\\[\arg\min_x x \tag{1}\\]")
    assert (html.count("<math"), "<br>" in html, "\\" in html) == (2, True, False)
