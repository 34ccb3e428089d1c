"""Our recorded runs on well-known texts, beside the figures that others published."""

from collections.abc import Mapping
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from lmcourse.course import results
from lmcourse.course.results import Column, Result, read_results, results_table
from lmcourse.errors import check_choice

if TYPE_CHECKING:
    from lmcourse.show.tables import Table

BASELINE = "Kneser-Ney 5-gram"
# Test perplexities from Table 1 of "A Neural Probabilistic Language Model" (Bengio et al., 2003).
# The mixture is MLP10.
ON_BROWN = {
    "Interpolated trigram": 336,
    BASELINE: 321,
    "MLP9": 276,
    "MLP9 mixed with the trigram": 252,
}

PTB, SHAKESPEARE, NAMES = "Penn Treebank", "Shakespeare", "Names"
UNITS = {PTB: "perplexity", SHAKESPEARE: "nats a character", NAMES: "nats a character"}
# For a text and a model of ours, the published model and figure that stand beside it. They are from
# Mikolov (2012), Zaremba, Sutskever and Vinyals (2014), Merity, Keskar and Socher (2018), and the
# READMEs of Karpathy's nanoGPT and makemore.
RIVALS = {
    (PTB, "Kneser-Ney 5-gram"): ("Kneser-Ney 5-gram", 141.2),
    (PTB, "LSTM"): ("Zaremba's large LSTM", 78.4),
    (PTB, "LSTM with a cache"): ("AWD-LSTM with a cache", 52.8),
    (SHAKESPEARE, "Kneser-Ney 6-gram"): ("nanoGPT on a CPU", 1.88),
    (SHAKESPEARE, "Small LSTM"): ("nanoGPT on a CPU", 1.88),
    (SHAKESPEARE, "LSTM"): ("nanoGPT on a GPU", 1.47),
    (NAMES, "LSTM"): ("makemore's Transformer", 1.92),
    (NAMES, "LSTM mixed with log-linear"): ("makemore's Transformer", 1.92),
}


def brown_table() -> "Table":
    """Test perplexities, each with its ratio to the same source's Kneser-Ney 5-gram."""
    rows = read_results(results.BROWN)
    ours = {row.model: fmean(row.test) for row in rows}
    columns = [
        results.MODEL,
        *_with_ratio("Published", ON_BROWN),
        *_with_ratio("Our recorded run", ours),
    ]
    brown = rows[0].dataset
    caption = (
        f"Test perplexity on the Brown corpus. Ours: vocabulary {brown.vocab_size:,}, "
        f"with {brown.unknown:.1%} of test words unknown."
    )
    return results_table(rows, columns, caption=caption)


def _with_ratio(title: str, perplexities: Mapping[str, float]) -> list[Column]:
    """A column of these perplexities, and one of their ratios to the baseline's."""
    rounded = {name: round(value) for name, value in perplexities.items()}
    ratios = {name: value / perplexities[BASELINE] for name, value in perplexities.items()}
    return [
        (title, lambda row: rounded.get(row.model)),
        ("ratio", lambda row: ratios.get(row.model)),
    ]


class Match(NamedTuple):
    """A published figure, and our model's on the test part of the same text."""

    text: str
    theirs: str
    published: float
    ours: str
    test: float
    seconds: float


def recorded_matches() -> list[Match]:
    """Each published figure, with our recorded one."""
    return [_match(row) for row in _rows_with_rivals()]


def published_table(*texts: str) -> "Table":
    """Each published figure beside ours, and our time to train: for these texts, or for all."""
    for text in texts:
        check_choice("texts", text, UNITS)
    rows = [row for row in _rows_with_rivals() if row.dataset.name in texts or not texts]
    columns: list[Column] = [
        ("Text", lambda row: row.dataset.name),
        ("Their model", lambda row: _match(row).theirs),
        ("Published", lambda row: str(_match(row).published)),
        ("Our model", lambda row: row.model),
        ("Ours", _our_figure),
        ("Our seconds", lambda row: round(_match(row).seconds)),
    ]
    units = dict.fromkeys(UNITS[row.dataset.name] for row in rows)
    caption = (
        f"On test text, {', or '.join(units)}; lower is better. Ours are recorded, with the time "
        "to train on two cores."
    )
    return results_table(rows, columns, caption=caption)


def _rows_with_rivals() -> list[Result]:
    rows = {(row.dataset.name, row.model): row for row in read_results(results.PUBLISHED)}
    return [rows[key] for key in RIVALS]


def _match(row: Result) -> Match:
    theirs, published = RIVALS[row.dataset.name, row.model]
    assert row.seconds is not None
    return Match(row.dataset.name, theirs, published, row.model, fmean(row.test), row.seconds)


def _our_figure(row: Result) -> str:
    """To as many places as the published figures have."""
    digits = 1 if row.dataset.name == PTB else 2
    return f"{fmean(row.test):.{digits}f}"
