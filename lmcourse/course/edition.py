"""A course's own edition of the notebooks, in which the title, the route and each link follow it.

The first cell's heading becomes the course's title if it has the tag `course-title`. Cells with
the tag `route` give way to a list of the course's lessons, unless they link to just those. Each
lesson ends by pointing to its homework and to the next lesson. A link to a notebook that is left
out becomes plain text.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from lmcourse.course import cells, workbook
from lmcourse.course.signposts import CLOSING, END, HOMEWORK, LINK
from lmcourse.course.syllabus import GLOSSARY, Course, number_of
from lmcourse.errors import CourseError

TITLE, ROUTE = "course-title", "route"
_MENTION = re.compile(r"\b[Ll]esson(?: (\d+)|s (\d+(?:(?:,| and|, and| or| to) \d+)*))")


class Edition:
    """`blanks` has the students' copy of each assignment, by its name."""

    def __init__(self, course: Course, blanks: Mapping[str, bytes]) -> None:
        self.course, self.blanks = course, blanks
        self.sources = {path.stem: cells.read(path) for path in course.lessons}
        self.with_tasks = [name for name, nb in self.sources.items() if workbook.has_tasks(nb)]
        self.titles = {name: self._title(name) for name in self.sources}  # They are Markdown.
        self.homework_titles, self.lessons_of = {}, {}
        for name, blank in blanks.items():
            title, opening = cells.opening(blank)
            named = course.homework[name].lessons
            named = list(self.mentioned(opening)) if named is None else named
            self.homework_titles[name] = title or as_markdown(name)
            self.lessons_of[name] = [lesson for lesson in self.sources if lesson in named]

    def notebooks(self) -> dict[str, bytes]:
        """The lessons, glossary and blank homework, by their paths in a student's folder."""
        if (glossary := self.course.find(GLOSSARY)) is None:
            raise CourseError(f"{self.course.folders[-1]} has no {GLOSSARY}. Restore it.")
        found = {path.name: self._lesson(path) for path in self.course.lessons}
        homework = {f"homework/{name}.ipynb": blank for name, blank in self.blanks.items()}
        return found | {GLOSSARY: glossary.read_bytes()} | homework

    def files(self) -> dict[str, bytes]:
        """Those notebooks, and the workbook that is made from the lessons."""
        files, names = self.notebooks(), [f"{name}.ipynb" for name in self.with_tasks]
        made = {name: workbook.make_workbook(name, files[name], names) for name in names}
        return files | {f"{workbook.FOLDER}/{name}": data for name, data in made.items()}

    def unlinked(self, text: str, folder: str = "") -> str:
        """Markdown with no link to a notebook that is left out. `folder` leads to the lessons."""
        paths = [*self.sources, *(f"{workbook.FOLDER}/{name}" for name in self.with_tasks)]
        paths += [Path(GLOSSARY).stem, *(f"homework/{name}" for name in self.blanks)]
        kept = {posixpath.join(folder, f"{path}.ipynb") for path in paths}
        return LINK.sub(
            lambda link: link[0] if posixpath.normpath(link[2]) in kept else link[1], text
        )

    def mentioned(self, text: str) -> Iterator[str]:
        """The lessons that a text names, as in "lessons 4 to 7", or links to."""
        numbered = self.course.numbered
        yield from (numbered[n] for n in _numbers(text) if n in numbered)
        yield from (Path(link[2]).stem for link in LINK.finditer(text))

    def _title(self, name: str) -> str:
        first = self.sources[name]["cells"][0]
        if TITLE not in cells.tags(first):
            return cells.heading(first) or as_markdown(name)
        number = number_of(name)
        return f"{'' if number is None else f'{number}. '}{as_markdown(self.course.title)}"

    def _lesson(self, path: Path) -> bytes:
        source = self.sources[path.stem]
        made = [dict(cell) for cell in self._with_route(source["cells"], path.stem)]
        if TITLE in cells.tags(made[0]):
            body = cells.source(made[0]).partition("\n")[2]
            cells.rewrite(made[0], f"# {as_markdown(self.course.title)}\n{body}")
        prose = [cell for cell in made if cell["cell_type"] == "markdown"]
        for cell in prose:
            text = cells.source(cell)
            text = CLOSING.sub(lambda found: self._closing(path.stem, found[1]), text)
            cells.rewrite(cell, self.unlinked(text))
        if not any(CLOSING.search(cells.source(cell)) for cell in prose):
            made.append(cells.text_cell("next-lesson", self._closing(path.stem, "")))
        return path.read_bytes() if made == source["cells"] else cells.written(source, made)

    def _with_route(self, given: list[cells.Cell], name: str) -> list[cells.Cell]:
        route = [i for i, cell in enumerate(given) if ROUTE in cells.tags(cell)]
        links = (link for i in route for link in LINK.finditer(cells.source(given[i])))
        labels = {Path(link[2]).stem: link[1] for link in links}
        others = [other for other in self.sources if other != name]
        if not route or list(labels) == others:
            return given
        text = f"## The route\n\n{' · '.join(f'[{self.titles[n]}]({n}.ipynb)' for n in others)}"
        made = [cells.text_cell("route", text, "slide")]
        if dropped := [label for other, label in labels.items() if other not in self.sources]:
            text = (
                "Read the lessons in that order. They come from a longer series, and keep its "
                "numbers, so they may mention one that this course leaves out: "
                f"{'; '.join(dropped)}."
            )
            made.append(cells.text_cell("left-out", text, "notes"))
        return [*given[: route[0]], *made, *given[route[-1] + 1 :]]

    def _closing(self, name: str, written: str) -> str:
        """The author's own words for the next lesson stay, if they lead to the right one."""
        onward, about = self._onward(name), []
        if [link[2] for link in LINK.finditer(written)] == [k[2] for k in LINK.finditer(onward)]:
            onward = written
        for homework, lessons in self.lessons_of.items():
            link = f"[{self.homework_titles[homework]}](homework/{homework}.ipynb)"
            if name in lessons[-1:]:
                about.append(self._ready(homework, link))
            elif name in lessons:
                last = f"[{self.titles[lessons[-1]]}]({lessons[-1]}.ipynb)"
                about.append(f"{link} practises this lesson. Do it after {last}.")
        return f"{HOMEWORK}{' '.join(about)}\n\n{onward}" if about else onward

    def _ready(self, homework: str, link: str) -> str:
        named, numbered = _numbers(cells.opening(self.blanks[homework])[1]), self.course.numbered
        missed = [f"lesson {n}" for n in named if numbered.get(n) not in self.sources]
        if not missed or self.course.homework[homework].lessons is not None:
            return f"You are now ready for {link}."
        return f"{link} comes next. It also draws on {' and '.join(missed)}, which we leave out."

    def _onward(self, name: str) -> str:
        order = list(self.sources)
        if name == order[-1]:
            return f"{END} Back to [the start]({order[0]}.ipynb)."
        after = order[order.index(name) + 1]
        if after in self.with_tasks and name not in self.with_tasks:
            return (
                f"Next: open [{self.titles[after]}]({workbook.FOLDER}/{after}.ipynb) in the "
                "workbook. To read without writing any code, open "
                f"[the worked lesson]({after}.ipynb)."
            )
        return f"Next: [{self.titles[after]}]({after}.ipynb)."


def _numbers(text: str) -> Iterator[int]:
    for one, several in _MENTION.findall(text):
        for first, last in re.findall(r"(\d+)(?: to (\d+))?", one or several):
            yield from range(int(first), min(int(last or first), 999) + 1)


def as_markdown(text: str) -> str:
    """Markdown that shows just this text."""
    return re.sub(r"[\\`*_\[\]<>&$|#{}~]", r"\\\g<0>", text)
