"""The explorers with no kernel. Some compute in the page, and the others show stored frames.

Each gets a folder with a script, explorer.js, which a page loads when the explorer comes into view.
A script loads from a local folder too, as JSON would not.
"""

import base64
import gzip
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import lmcourse as lm
from lmcourse.course.checkpoints import checkpoint
from lmcourse.course.lineup import LINEUP
from lmcourse.embeddings import WordVectors
from lmcourse.show.explore import pieces, weights
from lmcourse.show.style import model_color
from lmcourse.teach.site import frames
from lmcourse.text.subwords import Subwords, bytes_of

SCRIPTS = Path(__file__).parent / "scripts"
COUNTING = ("Unigram", "Add-k bigram", "Interpolated trigram", "Kneser-Ney 5-gram")
NEIGHBOURS, MERGES = 8, 4000 - 257  # As in lessons 11 and 16.


def write_explorers(lessons: Mapping[str, Any], folder: Path) -> list[str]:
    """Write a folder for each lesson's explorer, and mark its output with the script's address.

    Any other explorer stays a still picture, and gets a line in what is returned.
    """
    said = []
    for name, lesson in lessons.items():
        if (place := frames.explorer_cell(lesson)) is None:
            continue
        cell = lesson.cells[place]
        if name not in frames.PLANS or not frames.starts_as(name, cell):
            why = "has changed since it was recorded" if name in frames.PLANS else "is your own"
            said.append(f"The explorer of {name} {why}, so the site shows a still picture of it.")
            continue
        files = frames.frames_of(name)
        if name in IN_THE_PAGE:
            scripts, data_of = IN_THE_PAGE[name]
            data = json.dumps(data_of()).encode()
        else:
            scripts, data = ["frames"], files.pop("frames.json")
        code = b"".join((SCRIPTS / f"{script}.js").read_bytes() for script in scripts)
        files["explorer.js"] = b"{\n%s\nexplore(document.currentScript, start, %s);\n}\n" % (
            code,
            data,
        )
        (folder / name).mkdir(parents=True)
        for file, content in files.items():
            (folder / name / file).write_bytes(content)
        cell.outputs[-1].metadata.script = f"../explorers/{name}/explorer.js"
    return said


def _optimizer() -> dict[str, Any]:
    names, phi, targets = weights.four_features()
    limits = {"rate": weights.LEARNING_RATE, "reach": weights.REACH}
    return {"names": names, "phi": phi.tolist(), "targets": targets.tolist(), **limits}


def _neighbours() -> dict[str, Any]:
    vectors = WordVectors.of(checkpoint("sotu-full-bengio"))
    found = [pair for word in vectors.vocab for pair in vectors.neighbors(word, NEIGHBOURS)]
    words, cosines = zip(*found, strict=True)
    return {
        "words": vectors.vocab.words,
        "nearest": _packed(np.array(vectors.vocab.ids(words), "<u2")),
        "hundredths": _packed(np.round(100 * np.array(cosines)).astype("<i2")),
    }


def _next_words() -> dict[str, Any]:
    corpus, models = lm.load_corpus("sotu"), {}
    for name in COUNTING:
        counts: Any = LINEUP[name]().fit(corpus)
        models[name] = {"levels": [_level(*level) for level in counts.levels]}
    lstm: Any = checkpoint("sotu-lstm")
    tensors = lstm.network.state_dict().items()
    parts: dict[str, Any] = {k: _packed(tensor.numpy().astype("<f4")) for k, tensor in tensors}
    models["LSTM"] = parts | {"edges": lstm.network.output.edges}
    colors = {name: model_color(name) for name in models}
    return {"words": corpus.vocab.words, "models": models, "colors": colors}


def _level(contexts: Any, grams: Any, shares: Any, leftovers: Any) -> dict[str, Any]:
    """The sorted keys go as their differences, which pack far smaller."""
    keys = {"contexts": contexts, "grams": grams}
    steps = {name: np.diff(array, prepend=0).astype("<u4") for name, array in keys.items()}
    arrays = steps | {"shares": shares.astype("<f4"), "leftovers": leftovers.astype("<f4")}
    return {name: _packed(array) for name, array in arrays.items()}


def _merges() -> dict[str, Any]:
    merges = Subwords.from_sentences(lm.load_corpus("sotu").train, MERGES + 258).merges
    pairs = [[bytes_of(name).decode("latin-1") for name in pair] for pair in merges]
    return {"merges": pairs, "stops": pieces.stops_of(len(merges)), "sentence": pieces.SENTENCE}


def _packed(array: NDArray[Any]) -> dict[str, str]:
    """As `unpack` in explorer.js reads it."""
    packed = gzip.compress(array.tobytes(), compresslevel=6, mtime=0)
    return {
        "type": f"{array.dtype.name.capitalize()}Array",
        "gzip": base64.b64encode(packed).decode(),
    }


# For each lesson: its files in scripts/, and what they compute with.
IN_THE_PAGE: dict[str, tuple[list[str], Callable[[], dict[str, Any]]]] = {
    "06_loglinear_sgd": (["optimizer"], _optimizer),
    "11_embeddings": (["tokens", "neighbors"], _neighbours),
    "13_comparison": (["tokens", "models", "next_words"], _next_words),
    "16_subwords": (["tokens", "merges"], _merges),
}
