"""Sphinx's settings for the site."""

import json
import re
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from lmcourse import __version__

release = __version__
author = ""
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

nb_execution_mode = "off"
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
suppress_warnings = ["myst.header"]  # A lecturer's headings may skip a level.
mathjax_path = "mathjax/tex-svg-full.js"

default_role = "literal"  # `name` is code.
highlight_language = "text"  # For formulas. Examples that begin with >>> are still coloured.
rst_prolog = r".. |V| replace:: \|V\|"  # The vocabulary's size, which would name a substitution.
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
add_module_names = False
maximum_signature_line_length = 200

html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_fullscreen_button": False,
    "use_download_button": False,  # It would give Sphinx's own copy of a lesson.
    "footer_content_items": [],
    "navbar_persistent": [],  # A second search box.
}
html_context = {"default_mode": "auto"}
html_static_path = ["site.css"]
html_css_files = ["site.css", "explorer.css"]
html_js_files = ["explorer.js", "site.js"]
html_show_copyright = False
html_copy_source = False
html_sourcelink_suffix = ""


def setup(app: Any) -> None:
    """Sphinx calls this."""
    course = json.loads(Path(app.srcdir, "course.json").read_bytes())
    app.config.project = app.config.html_title = course["title"]
    app.config.html_theme_options["logo"] = {"text": escape(course["title"])}
    app.connect("autodoc-process-signature", _name_functions)
    app.connect("autodoc-process-docstring", _link_shared_settings)
    app.connect("html-page-context", partial(_finish_page, course["links"]), priority=900)


def _name_functions(*arguments: Any) -> tuple[str, str] | None:
    """Sphinx shows a dataclass's defaults by their reprs, and a function's is not Python."""
    signature, returns = arguments[-2:]
    return (re.sub(r"<function (\w+)>", r"\1", signature), returns) if signature else None


def _link_shared_settings(*arguments: Any) -> None:
    lines, base = arguments[-1], "lmcourse.models.neural.base"
    for i, line in enumerate(lines):
        linked = re.sub(rf"`(?:{base}\.)?(NeuralLM|TrainedLM)`", rf":class:`~{base}.\1`", line)
        lines[i] = linked.replace(f"`{base}`", f":mod:`{base}`")


def _finish_page(
    links: dict[str, str], _app: Any, page: str, _template: str, context: dict[str, Any], _tree: Any
) -> None:
    context["pagetitle"] = escape(context.get("pagetitle", ""))  # The theme takes it for HTML.
    if "body" in context:  # A screen reader would say this in place of each folded cell's title.
        body = context["body"].replace(' aria-label="Toggle hidden content"', "")
        above = f'<p class="lesson-links">{links[page]}</p>' if page in links else ""
        context["body"] = above + body
