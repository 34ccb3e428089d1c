"""The Markdown pages that a lecturer adds to the site."""

import posixpath
import re
import shutil
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from lmcourse.course.edition import Edition, as_markdown
from lmcourse.errors import CourseError

_TAKEN = ("index", "start", "search", "genindex", "py-modindex")
_LINK = re.compile(r"(!?)\[((?:\\.|[^][\\])*)\]\(<?([^):<>#]+?)>?(#[^)\s]*)?(?: \"[^\"]*\")?\)")
_IMAGE = re.compile(r"""(<img\s[^>]*?src=["'])([^"':]+)""")
_ATTACHED = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf")
# As on GitHub, "$5 and $10" is no formula, and a picture may be given in HTML.
_SETTINGS = """\
---
myst: {dmath_allow_space: false, enable_extensions: [dollarmath, html_image]}
---
"""


def own_pages(edition: Edition, source: Path, *, pdf: bool) -> dict[str, str]:
    """Each page's text. The pictures and PDFs that they link to are copied into `source`."""
    pages: dict[str, str] = {}
    for path in edition.course.pages:
        fault = f"In {edition.course.file}: pages has {path.name!r}, which"
        if path.suffix != ".md" or not re.fullmatch(r"\w[\w-]*", path.stem):
            raise CourseError(f"{fault} must be Markdown, with a name like week-1.md.")
        if path.stem.lower() in _TAKEN or path.name in pages:
            raise CourseError(f"{fault} is the name of another page. Rename it.")
        try:
            text = path.read_text("utf-8-sig")
        except OSError as error:
            raise CourseError(f"{fault} cannot be read: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise CourseError(f"{fault} is not in UTF-8. Save it again as that.") from error
        text = re.sub(r"\A---\n.*?\n---\n", "", text, flags=re.DOTALL)  # Another tool's settings.
        text = _LINK.sub(partial(_link, edition, pdf, path, source), text)
        text = _IMAGE.sub(partial(_image, path, source), text)
        title = "" if re.search("^(# |===)", text, re.M) else f"# {as_markdown(path.stem)}\n\n"
        pages[path.name] = _SETTINGS + title + edition.unlinked(text, "notebooks")
    return pages


def _link(edition: Edition, pdf: bool, page: Path, source: Path, link: re.Match[str]) -> str:
    """One to a deck or an assignment that is not published yet becomes plain text."""
    picture, label, target, part = link.groups("")
    target = posixpath.normpath(target)
    if deck := re.fullmatch(r"slides/([\w-]+)\.(html|pdf)", target):
        there = deck[1] in edition.sources and (pdf or deck[2] == "html")
        return f'<a href="{target}">{label}</a>' if there else label
    if work := re.fullmatch(r"(?:notebooks/)?homework/([\w-]+)\.(?:md|html|ipynb)", target):
        return f"[{label}](homework/{work[1]}.md{part})" if work[1] in edition.blanks else label
    if target.lower().endswith(_ATTACHED):
        return f"{picture}[{label}]({_attach(page, source, target)})"
    return link[0]


def _image(page: Path, source: Path, tag: re.Match[str]) -> str:
    return tag[1] + _attach(page, source, tag[2])


def _attach(page: Path, source: Path, target: str) -> str:
    """Copy a file that is beside the page or below it, to a name that needs no quoting."""
    file = Path(unquote(target))
    if file.is_absolute() or ".." in file.parts or not (page.parent / file).is_file():
        raise CourseError(f"{page} links to {target}, which is not in its folder or below it.")
    name = re.sub(r"[^\w./-]", lambda odd: f"_{ord(odd[0]):x}", file.as_posix(), flags=re.ASCII)
    (source / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(page.parent / file, source / name)
    return name
