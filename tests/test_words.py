"""Students learn the field's words: the course uses those, and none of its own in their place."""

import re
from pathlib import Path

import nbformat
import pytest

from lmcourse.course.lessons import bundled, lessons
from lmcourse.course.syllabus import GLOSSARY
from tests.courses import own_edition

ROOT = Path(__file__).parents[1]
USUAL = {
    r"(?:mean|average|total|its|the) surprises?": "cross-entropy or negative log-likelihood",
    "curved function": "nonlinearity",
    "handed down|hands down": "back-off weight",
    r"rattl\w+": "gradient noise",
    "the floor|a floor": "infimum",
    "prices?": "regularisation strength",
    "yardstick": "metric",
    "twins?": "the package's version",
    "bench": "ablation",
    "speller": "spelling model",
    "sharpness": "inverse temperature",
}
AFTER_LESSON_5 = {"step sizes?": "learning rate"}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("instructor/*.md"))]


def homely(text, words=USUAL):
    text = re.sub(r"<!--.*?-->|`[^`\n]*`|\w+=", "", text)  # Names in code are a promise.
    found = ((re.search(rf"(?<![.\w])(?:{word})\b", text, re.I), words[word]) for word in words)
    return [f"{match[0]}: say {usual}" for match, usual in found if match]


def text_of(path):
    """Its cells, and the words in its figures."""
    cells = nbformat.read(path, as_version=4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    drawn = [line for output in outputs for line in output.get("metadata", {}).get("contents", ())]
    return "\n".join([*(cell.source for cell in cells), *drawn])


def test_a_homely_word_is_found():
    assert homely("At a higher price, `price` falls.") == ["price: say regularisation strength"]
    assert homely("A surprising result, with `twins=True`.") == []


@pytest.mark.parametrize("name", own_edition().notebooks())
def test_a_notebook_uses_the_usual_words(name):
    early = name[:2] <= "05" or name in (GLOSSARY, "homework/hw2.ipynb")
    assert (
        homely(text_of(bundled("notebooks") / name), USUAL if early else USUAL | AFTER_LESSON_5)
        == []
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_uses_the_usual_words(page):
    assert homely(page.read_text("utf-8")) == []


def test_each_term_of_the_glossary_is_in_the_lesson_that_it_names():
    rows = re.findall(
        r"^\| (.*?) \| .* \| (\d+) \|$", text_of(bundled("notebooks") / GLOSSARY), re.M
    )
    texts = [text_of(lesson).lower().replace("$", "") for lesson in lessons()]
    missing = [
        (term, lesson)
        for terms, lesson in rows
        for term in re.split(r"[,:] | \(", terms.rstrip(")").lower())
        if term not in texts[int(lesson)]
    ]
    assert (len(rows) > 30, missing) == (True, [])
