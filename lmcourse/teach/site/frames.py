"""Stored frames for the site's explorers: a picture for each setting of their main controls.

`lmcourse record explorers` runs each lesson as far as its explorer, and keeps what that draws.
"""

import io
import json
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import nbformat
from PIL import Image

from lmcourse.errors import CourseError
from lmcourse.files import make_folder, write_atomically
from lmcourse.show.explore import Explorer
from lmcourse.teach.figures import figure_faults
from lmcourse.teach.refresh import execute, read_notebook
from lmcourse.text.loading import TOY

RECORDED = Path(__file__).parent / "recorded"
START = "start.json"
_COLOURS = 64
_BOTH = (False, True)
_CUT = "We must cut taxes. We must cut waste. Our schools need help."
# For each lesson, the values that its controls take, besides those that they start with.
# An explorer with none computes in the page, and so has no frames.
PLANS: dict[str, Mapping[str, Sequence[Any]]] = {
    "01_probability_and_stop": {
        "chance": [0.05, 0.5],
        "decay": [0.5, 1, 1.1, 1.5, 2, 3],
        "longest": [200],
    },
    "02_zipf": {
        "exponent": [0.4, 0.6, 0.7, 0.8, 0.9, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6],
        "ranks": [(1, 10), (1000, 5000)],
    },
    "03_counting": {
        "typed": ["united", "people"],
        "moved": [0, 0.01, 0.1, 0.2, 0.5],
        "way": ["evenly", "by continuation count"],
    },
    "04_features": {
        "corpus": [f"{TOY.rstrip()}\nthe dog kicked the cat"],
        **dict.fromkeys(
            ["previous_word", "second_last_word", "previous_two_words", "previous_suffix"], _BOTH
        ),
    },
    "05_gradient_descent": {
        "start": [-2, -1.5],
        "step_size": [0.02, 0.1, 0.15, 0.19, 0.25, 0.37, 0.38, 0.4, 0.43, 0.6],
        "steps": [5],
    },
    "06_loglinear_sgd": {},
    "07_regularization": {"strength": [0.03, 0.1, 0.2, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 30]},
    "08_word_vectors": {
        "width": [0, 1, 3, 4, 5, 6, 16],
        "seed": [1, 2, 3],
        "problem": ["exclusive or", "spirals"],
    },
    "09_backprop": {"step": range(1, 11), "a": [-2, 0], "b": [-2, -1, 1]},
    "11_embeddings": {},
    "12_rnn": {"cell": ["GRU", "LSTM"], "scale": [0.1, 0.5, 1.5, 2, 3, 6], "bias": [-2, 3, 6]},
    "13_comparison": {},
    "14_attention": {
        "typed": [f"{_CUT} We should reduce taxes.", f"{_CUT} God bless America."],
        "back": range(12),
        "sharpness": [0, 20],
    },
    "15_transformer": {
        "typed": ["when we do not act now,", "we do not act now,", "the laws that we passed are"],
        "back": range(7),
    },
    "16_subwords": {},
    "17_pretraining": {
        "typed": [
            "Water is made of hydrogen and",
            "My brother is a nurse, and",
            "My sister is a nurse, and",
            "The state of our",
            "God bless the United",
            "The keys to the cabinet",
            "The Eiffel Tower is in the city of",
            "One, two, three,",
        ]
    },
    "18_fine_tuning": {"typed": ["Water is made of hydrogen and", ""], "scale": [-1, 0, 0.5, 2, 3]},
    "19_assistants": {"beta": [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 2, 5]},
}


def explorer_cell(notebook: Any) -> int | None:
    """The place of the cell that shows a lesson's explorer, if it has one."""
    for i, cell in enumerate(notebook.cells):
        texts = (out.get("data", {}).get("text/plain", "") for out in cell.get("outputs", ()))
        if any(text.startswith("<Explorer") for text in texts):
            return i
    return None


def frames_of(lesson: str) -> dict[str, bytes]:
    """By file name: the pictures, and frames.json, which has the controls and the captions."""
    with zipfile.ZipFile(RECORDED / f"{lesson}.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != START}


def starts_as(lesson: str, cell: Any) -> bool:
    """Whether the explorer that was recorded for a lesson began with the picture in this cell."""
    with zipfile.ZipFile(RECORDED / f"{lesson}.zip") as archive:
        start = json.loads(archive.read(START))
    stored = cell.outputs[-1]
    recorded = nbformat.from_dict({"data": stored.data, "metadata": start})
    return not any(figure_faults([stored], [recorded], cell.metadata.get("tags", ())))


def draw(explorer: Explorer, chosen: Mapping[str, Sequence[Any]]) -> dict[str, bytes]:
    """As `frames_of`. The frames are in the order of `itertools.product` over the controls."""
    start = explorer.values
    columns = {name: _options(start[name], values) for name, values in chosen.items()}
    settings = [start | dict(zip(columns, row, strict=True)) for row in product(*columns.values())]
    files, words = {}, []
    for i, values in enumerate(settings):
        picture = explorer.draw(**values)
        drawn = Image.open(io.BytesIO(replace(picture, caption="").png(quick=True)))
        image = drawn.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE)
        image.save(file := io.BytesIO(), "WEBP", lossless=True, method=1, quality=20)
        files[f"{i}.webp"] = file.getvalue()
        words.append({"alt": picture.alt, "caption": picture.caption})

    def places(values: dict[str, Any], pressed: dict[str, Any]) -> list[int]:
        """Of each control after a button is pressed. A slider stops at its ends."""
        after = values | pressed if values | pressed in settings else values
        return [options.index(after[name]) for name, options in columns.items()]

    buttons = {k: [places(s, act(s)) for s in settings] for k, act in explorer.actions.items()}
    controls = [_control(explorer.controls[name], options) for name, options in columns.items()]
    about = {"controls": controls, "buttons": buttons, "frames": words}
    return files | {"frames.json": json.dumps(about).encode()}


def _options(start: Any, values: Sequence[Any]) -> list[Any]:
    options = list(dict.fromkeys([start, *values]))
    return options if isinstance(start, str) else sorted(options)


def _control(widget: Any, options: list[Any]) -> dict[str, Any]:
    kind = {bool: "checkbox", int: "range", float: "range"}.get(type(widget.value), "select")
    shown, at = list(map(_shown, options)), options.index(widget.value)
    return {"label": widget.description, "kind": kind, "options": shown, "at": at}


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return " to ".join(map(_shown, value))
    if not isinstance(value, str):
        return f"{value:,g}"
    *others, last = re.split(r"\n|(?<=\.) ", value.strip() or "(nothing)")
    return f"{len(others) + 1} sentences, ending: {last}" if others else last


def keep(explorer: Explorer, lesson: str) -> None:
    """Store a lesson's frames in the package."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in (draw(explorer, PLANS[lesson]) if PLANS[lesson] else {}).items():
            archive.writestr(zipfile.ZipInfo(name), data)
        # The data of the first picture, by which the build knows when the lesson has moved on.
        archive.writestr(zipfile.ZipInfo(START), json.dumps(explorer._repr_mimebundle_()[1]))
    make_folder(RECORDED)
    write_atomically(RECORDED / f"{lesson}.zip", packed.getvalue())


def record(lesson: Path) -> None:
    """Run a lesson as far as its explorer, and keep the frames."""
    notebook = read_notebook(lesson)
    if (last := explorer_cell(notebook)) is None:
        raise CourseError(f"{lesson} has no stored explorer. Refresh it first.")
    code = f"shown = Out[max(Out)]\nfrom {__name__} import keep\nkeep(shown, {lesson.stem!r})"
    notebook.cells[last + 1 :] = [nbformat.v4.new_code_cell(code)]
    execute(notebook, lesson)
