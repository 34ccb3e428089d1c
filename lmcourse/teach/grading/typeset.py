"""A written answer as HTML that needs no script: Markdown, with its mathematics as MathML."""

import re
from contextlib import suppress
from html import escape, unescape
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

_DATA = r"(data:image/[\w+.-]+;base64,[A-Za-z0-9+/=]+)"
_PICTURE = re.compile(rf"!\[[^\]\n]{{0,999}}\]\({_DATA}[^)\n]*\)|<img\b[^<>]*?{_DATA}[^<>]*>")
# Of the environments that set lines one below another, the converter has only align* unnumbered.
_LINES = re.compile(r"\\(begin|end)\{(?:align|gather|eqnarray|equation|multline)(?:ed|\*)?\}")
_FORMULA = re.compile(r"\$(?!\d[\d.,]* *\|)[^$\n]+\$")  # And not a price in a table's cell.
_BRACKETS = re.compile(
    r"\\\\\( *(.{1,999}?) *\\\\\)|\\\\\[((?s:.){1,999}?)\\\\\]"
)  # As Jupyter has them.
_SLOT, _BAR = "\ue000", "\ue001"  # For private use: a picture's place, and a formula's "|".
_LONGEST = 100_000  # Characters that are typeset, in an answer.
# The attributes that only shape a formula. Any other, as \href and \style give, could do harm.
_HARMLESS = re.compile(
    "accent(under)?|(column|row)(align|lines|spacing)|display(style)?|fence|form|largeop|linebreak"
    "|linethickness|[lr]space|math(variant|size|color)|m(in|ax)size|movablelimits|notation"
    "|scriptlevel|separator|stretchy|symmetric|width|height|depth"
)


def typeset(markdown: str) -> str:
    """Pasted pictures are shown. Other HTML stays text, as does mathematics that has an error."""
    markdown = markdown.replace(_SLOT, "")
    pictures = [found[1] or found[2] for found in _PICTURE.finditer(markdown)]
    parser = MarkdownIt("js-default").use(dollarmath_plugin, renderer=_math, double_inline=True)
    parser.use(amsmath_plugin, renderer=lambda latex: _math(latex, {"display_mode": True}))
    parser.disable(["image", "link", "autolink", "reference"])  # Their addresses stay in view.
    text = _PICTURE.sub(f"\n\n{_SLOT}\n\n", markdown)
    html = f"<pre>{escape(text)}</pre>"
    if len(text) < _LONGEST:
        with suppress(Exception):  # No answer may stop the page that everybody's is on.
            text = _BRACKETS.sub(
                lambda found: f"${found[1]}$" if found[1] else f"$${found[2]}$$", text
            )
            text = _FORMULA.sub(lambda formula: formula[0].replace("|", _BAR), text)
            html = re.sub(r"&lt;br ?/?&gt;", "<br>", parser.render(text)).replace(_BAR, "|")
    return re.sub(_SLOT, lambda _: picture(pictures.pop(0)) if pictures else "", html)


def picture(url: str) -> str:
    """An image, from a data URL."""
    return f'<img alt="A picture in the answer" src="{escape(url)}">'


def _math(latex: str, options: dict[str, Any]) -> str:
    with suppress(Exception):  # The converter has many errors, and LaTeX may be anything.
        known = _LINES.sub(r"\\\1{align*}", latex.replace(_BAR, "|"))
        known = re.sub(r"\\arg(?![a-zA-Z])", r"\\operatorname{arg}", known)
        known = re.sub(r"\\tag\{(\w+)\}", r"\\qquad(\1)", known)
        math = convert_to_element(known, display="block" if options["display_mode"] else "inline")
        del math.attrib["xmlns"]
        for element in math.iter():  # Its symbols are entities, which would be escaped again.
            element.text = unescape(element.text or "")
        if all(_HARMLESS.fullmatch(name) for element in math.iter() for name in element.attrib):
            return tostring(math, encoding="unicode")
    return f"<code>{escape(latex)}</code>"
