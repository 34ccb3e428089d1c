"""Sphinx's settings for the site."""

import re
from pathlib import Path
from typing import Any

from lmcourse import __version__

project = html_title = "Language Models"
release = __version__
author = ""
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

nb_execution_mode = "off"
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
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
html_js_files = ["site.js"]
html_show_copyright = False
html_copy_source = False
html_sourcelink_suffix = ""


def setup(app: Any) -> None:
    """Sphinx calls this."""
    app.connect("autodoc-process-signature", _name_functions)
    app.connect("html-page-context", _link_to_deck)


def _name_functions(*arguments: Any) -> tuple[str, str] | None:
    """Sphinx shows a dataclass's defaults by their reprs, and a function's is not Python."""
    signature, returns = arguments[-2:]
    return (re.sub(r"<function (\w+)>", r"\1", signature), returns) if signature else None


def _link_to_deck(app: Any, page: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    if page.startswith("notebooks/") and page != "notebooks/glossary":
        name = page.partition("/")[2]
        links = []
        if Path(app.outdir, f"files/workbook/{name}.ipynb").exists():
            links.append(
                f'<a href="../files/workbook/{name}.ipynb" download>Download the workbook</a>'
            )
        links += [
            f'<a href="../files/{name}.ipynb" download>Download the worked lesson</a>',
            '<a href="../start.html">How to run it</a>',
            f'<a href="../slides/{name}.html">Slides</a>',
        ]
        if context["pdf"]:
            links.append(f'<a href="../slides/{name}.pdf">PDF</a>')
        context["body"] = f'<p class="lesson-links">{" ".join(links)}</p>{context["body"]}'
