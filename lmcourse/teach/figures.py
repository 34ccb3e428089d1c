"""Comparing two runs' figures, by the data and words that are stored beside each picture."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np

FIGURES = {"exact": 1e-3, "trained": 0.05}  # As a share of the largest number in a series.


def figure_faults(
    before: Iterable[Any], now: Iterable[Any], tags: Collection[str]
) -> Iterator[str]:
    """How the figures in a cell's outputs have changed, beyond what its tags allow."""
    old, new = (
        [
            line.partition(": ")[::2]
            for output in outputs
            if "image/png" in output.get("data", {})
            for line in output.metadata.get("contents", ["unknown: "])
        ]
        for outputs in (before, now)
    )
    if [kind for kind, _ in old] != [kind for kind, _ in new]:
        yield "A figure has other series than the stored one."
        return
    tolerance = FIGURES["trained" if "trained" in tags else "exact"]
    for (kind, a), (_, b) in zip(old, new, strict=True):
        if kind == "words":  # Where the data may move, so may the numbers in the labels.
            first, second = (re.sub(r"-?[\d.]+", "", t) if tags else t for t in (a, b))
            same = first == second
        else:
            was, found = (np.array(text.split(), float) for text in (a, b))
            scale = np.abs(was[np.isfinite(was)]).max(initial=1e-9)
            same = was.shape == found.shape and (
                f"timed-{kind}" in tags
                or np.allclose(found, was, rtol=0, atol=tolerance * scale, equal_nan=True)
            )
        if not same:
            yield f"A figure's data have changed.\n  stored {kind}: {a}\n  fresh  {kind}: {b}"
