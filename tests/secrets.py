"""The lines of the homework's solutions and hidden tests, to search other files for."""

import html
import json
import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]


def words(text):
    return " ".join(re.findall(r"[A-Za-z]+", text))


@cache
def words_of_the_notebooks():
    return words("\n".join(map(text_of, ROOT.glob("notebooks/**/*.ipynb"))))


def text_of(path):
    """Without its pictures in base 64, which are most of a notebook."""
    text = path.read_bytes().decode(errors="ignore")
    text = re.sub(r'"image/png": "[^"]*"', '"image/png": ""', text)
    if path.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"]) + text
    return html.unescape(re.sub(r"</?(?:span|p|em|pre)\b[^>]*>", "", text))


@cache
def secrets(regions="SOLUTION|HIDDEN TESTS"):
    """Long lines only: no import, and none that a lesson or the homework's public part has too."""
    pattern = re.compile(rf"### BEGIN (?:{regions})\n(.*?)### END", re.DOTALL)
    sources = [path.read_text("utf-8") for path in ROOT.glob("instructor/source/*/*.ipynb")]
    cells = ["".join(cell["source"]) for text in sources for cell in json.loads(text)["cells"]]
    lines = {
        line.strip()
        for cell in cells
        for part in pattern.findall(cell)
        for line in part.splitlines()
    }
    public = [
        *(pattern.sub("", cell) for cell in cells),
        *map(text_of, ROOT.glob("notebooks/*.ipynb")),
    ]
    public = "\n".join(public)
    lines -= {line for line in lines if re.fullmatch(r"from [\w.]+ import [\w, ]+", line)}
    return sorted(line for line in lines if len(line) > 40 and line not in public)


def leaks(paths, *regions):
    # Only a long stretch of one line can hold a secret, and each need be searched only once.
    stretches = (re.findall(r"[^\x00-\x1f]{41,}", text_of(path)) for path in paths)
    text = "\n".join(set().union(*stretches))
    return [line for line in secrets(*regions) if line in text]


def instructors_in(paths):
    """The long lines of the instructor's guides and variants that these files hold."""
    private = [*ROOT.glob("instructor/*.md"), *ROOT.glob("instructor/variants/*")]
    lines = {words(line) for path in private for line in path.read_text("utf-8").splitlines()}
    readable = (path for path in paths if path.suffix not in (".png", ".webp", ".npz", ".pdf"))
    text = words("\n".join(map(text_of, readable)))
    lessons = words_of_the_notebooks()
    return sorted(line for line in lines if len(line) > 60 and line in text and line not in lessons)
