"""Giving a contest a new text to score, with thresholds that are as hard on it as on the old."""

import json
import re
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import nbformat

from lmcourse import load_corpus, read_sentences
from lmcourse.errors import CourseError
from lmcourse.files import write_atomically
from lmcourse.teach.grading.assignment import Assignment, ours, source_folder
from lmcourse.teach.grading.authoring import run_models
from lmcourse.teach.grading.running import Limits

_TEXT = re.compile(r"(?m)^def scored_text\(\):\n(?:\n*    .*\n)+")
_THRESHOLDS = re.compile(r"thresholds=(\[[\d., ]+\])")
_FEWEST, _MOST = 2_000, 20_000  # Words. Fewer give a noisy score, and more take too long.


def change_text(name: str, text: Path, source: Path | None, limits: Limits) -> str:
    """Rewrite the source, and say how. The thresholds move in proportion to the model's score."""
    old, path = Assignment.read(name, source), source_folder(source) / name / f"{name}.ipynb"
    notebook, new = nbformat.read(path, as_version=4), replace(old, source=deepcopy(old.source))
    places = [i for i, cell in enumerate(notebook.cells) if _TEXT.search(cell.source)]
    if len(places) != 1 or not (found := _THRESHOLDS.search(old.source.cells[places[0]].source)):
        raise CourseError(
            f"{name} needs one contest, with `scored_text` and `thresholds` as in hw5."
        )
    words = json.dumps("\n".join(map(" ".join, _unseen_sentences(text))), ensure_ascii=False)
    function = (
        f'def scored_text():\n    return [line.split(" ") for line in {words}.split("\\n")]\n'
    )
    cell = new.source.cells[at := places[0]]
    cell.source = _TEXT.sub(lambda _: function, cell.source)
    was, now = (ours(ran.cells[at])["score"] for ran in run_models([old, new], limits))
    if not (was and now):
        raise CourseError(f"The model answer got no score. Run `lmcourse homework check {name}`.")
    before = json.loads(found[1])
    after = [float(f"{threshold * now / was:.4g}") for threshold in before]
    notebook.cells[at].source = _THRESHOLDS.sub(f"thresholds={after}", cell.source)
    prompts = [cell for cell in notebook.cells[:at] if f"**{_listed(before)}" in cell.source]
    for prompt in prompts:
        prompt.source = prompt.source.replace(f"**{_listed(before)}", f"**{_listed(after)}")
    write_atomically(path, f"{nbformat.writes(notebook)}\n".encode())
    told = "Release it again" if prompts else "Put them into the question, and release it again"
    return (
        f"The model answer scores {now:.4g} on this text, and {was:.4g} on the old one. So the "
        f"thresholds are now {_listed(after)}.\nWrote {path}. {told}."
    )


def _unseen_sentences(path: Path) -> list[list[str]]:
    sentences = list(read_sentences(path, format="prose", level="word", prefixes="keep"))
    if not _FEWEST <= (count := sum(map(len, sentences))) <= _MOST:
        raise CourseError(f"{path} has {count:,} words. A contest needs {_FEWEST:,} to {_MOST:,}.")
    corpus = load_corpus("sotu-full")
    known = set(map(tuple, [*corpus.train, *corpus.valid, *corpus.test]))
    if sum(len(sentence) for sentence in sentences if tuple(sentence) in known) > count / 20:
        raise CourseError(f"Part of {path} is in the course's corpora. Choose another text.")
    return sentences


def _listed(thresholds: list[float]) -> str:
    *others, last = (f"{threshold:g}" for threshold in thresholds)
    return f"{', '.join(others)} and {last}" if others else last
