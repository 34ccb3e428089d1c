"""A written answer as HTML that needs no script: Markdown, with its mathematics as MathML."""

import re
from html import escape
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin


def typeset(markdown: str) -> str:
    """Any HTML in `markdown` stays text, and so does mathematics that cannot be converted."""
    parser = MarkdownIt("js-default").use(dollarmath_plugin, renderer=_math, double_inline=True)
    return str(parser.disable("image").render(markdown))


def _math(latex: str, options: dict[str, Any]) -> str:
    try:
        mathml = convert(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # The converter has many errors, and a student's LaTeX may be anything.
        return f"<code>{escape(latex)}</code>"
    if re.search(r"\\text\w*\s*\{[^}]*<", latex):  # The converter would pass a tag on.
        return f"<code>{escape(latex)}</code>"
    return re.sub(r' xmlns="[^"]*"', "", mathml)
