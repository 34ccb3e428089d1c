"""Telling a lecturer which lessons lean on one that is left out, or that comes later."""

from collections.abc import Iterator
from pathlib import Path

from lmcourse.course import cells
from lmcourse.course.edition import ROUTE, Edition
from lmcourse.course.signposts import CLOSING, LINK
from lmcourse.course.syllabus import GLOSSARY, number_of


def remarks(edition: Edition) -> Iterator[str]:
    """A line for each lesson that is missed, and one for the notebooks that are not listed."""
    course, order = edition.course, list(edition.sources)
    users: dict[str, list[str]] = {}
    for name, notebook in edition.sources.items():
        for needed in _leans_on(edition, name, notebook):
            if needed not in order[: order.index(name)]:
                users.setdefault(needed, []).append(name)
    for name, blank in edition.blanks.items():
        if course.homework[name].lessons is None:
            for needed in set(edition.mentioned(cells.opening(blank)[1])) - set(order):
                users.setdefault(needed, []).append(name)
    for needed, names in sorted(users.items()):
        state = "comes too late" if needed in order else "is left out"
        yield f"{needed} {state}, and these lean on it: {', '.join(names)}."
    there = {path.stem for folder in course.folders for path in folder.glob("*.ipynb")}
    if unlisted := sorted(there - {*order, Path(GLOSSARY).stem}):
        yield f"Not in {course.file.name}, and so not on the site: {', '.join(unlisted)}."


def _leans_on(edition: Edition, name: str, notebook: cells.Notebook) -> set[str]:
    """The lessons that it names or links to, other than those that it only looks forward to."""
    texts = (cells.source(cell) for cell in notebook["cells"] if ROUTE not in cells.tags(cell))
    text = CLOSING.sub("", "\n".join(texts))
    text = LINK.sub(lambda link: link[1] if "homework/" in link[2] else link[0], text)
    named, own = set(edition.mentioned(text)) - {name, Path(GLOSSARY).stem}, number_of(name)
    return {other for other in named if own is None or (number_of(other) or 0) <= own}
