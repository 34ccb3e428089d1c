"""The leaderboard's models, in the order of the lessons, and their recorded scores."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

import lmcourse as lm
from lmcourse.course.lessons import DATA
from lmcourse.course.yours import Row, recorded_rows
from lmcourse.errors import bad_argument
from lmcourse.evaluate import Score, score
from lmcourse.models.families import runs_your_code

if TYPE_CHECKING:
    from lmcourse.show.tables import Table

RESULTS = DATA / "leaderboard.json"
CORPUS = "sotu"

LINEUP: dict[str, Callable[[], lm.LanguageModel]] = {
    "Unigram": lambda: lm.NGramLM(order=1, smoothing="mle"),
    "Add-k bigram": lambda: lm.NGramLM(order=2, smoothing="add-k", k=0.01),
    "Interpolated trigram": lambda: lm.NGramLM(order=3, smoothing="interpolated"),
    "Kneser-Ney 5-gram": lambda: lm.NGramLM(order=5),
    "Log-linear, SGD": lambda: lm.LogLinearLM(
        templates=lm.LECTURE_TEMPLATES, optimizer="sgd", learning_rate=0.4, l2=0, epochs=6
    ),
    "Log-linear, L2": lambda: lm.LogLinearLM(),
    "Embedding": lambda: lm.EmbeddingLM(),
    "Bengio": lambda: lm.BengioLM(),
    "LSTM": lambda: lm.RNNLM(),
}
MIXED = ("Kneser-Ney 5-gram", "Log-linear, L2", "Bengio", "LSTM")
# The lesson in which each recorded row first appears.
LESSONS = dict(zip([*LINEUP, "Mixture"], [3, 3, 3, 3, 6, 7, 8, 10, 12, 13], strict=True))
# The reader writes these exactly, so the reader's row stands for both in later lessons.
TWINS = {
    "Unigram": "Your unigram",
    "Kneser-Ney 5-gram": "Your Kneser-Ney",
    "Log-linear, SGD": "Your log-linear, SGD",
}


def recorded_scores() -> dict[str, Score]:
    """The scores that `lmcourse record leaderboard` last wrote, by model.

    Students' copies of lesson 13 train a model for each of these names, so none can be added.
    """
    return {row["name"]: Score(**row) for row in json.loads(RESULTS.read_text("utf-8"))["rows"]}


def leaderboard(
    corpus: lm.Corpus,
    models: Mapping[str, lm.LanguageModel],
    *,
    test: bool = False,
    lesson: int | None = None,
    only: Collection[str] | None = None,
) -> "Table":
    """Score `models` now, below the recorded rows of those that the course met before them.

    With `lesson`, those are the rows of all earlier lessons, the reader's own included, and `only`
    names the ones to keep. Recorded rows appear only for the corpus that they were measured on. A
    row whose score rests on your code is marked as yours.
    """
    from lmcourse.show.models import scores  # Here, so that a check need not wait for matplotlib.

    live = [score(name, model, corpus, test=test) for name, model in models.items()]
    yours = [name for name, model in models.items() if runs_your_code(model)]
    if not _is_the_recorded_corpus(corpus):
        earlier = []
    elif lesson is None:
        earlier = list(takewhile(lambda row: row.name not in models, recorded_scores().values()))
    else:
        rows = [row for row in _by_lesson() if row.lesson < lesson and row.score.name not in models]
        earlier = [row.score for row in rows]
        yours += [row.score.name for row in rows if row.yours]
    if earlier and (missing := set(only or ()) - {row.name for row in earlier} - set(models)):
        raise bad_argument("only", f"names rows that are not recorded: {sorted(missing)}.")
    earlier = [row for row in earlier if only is None or row.name in only]
    earlier = [row if test else replace(row, test=None) for row in earlier]
    return scores([*earlier, *live], corpus, recorded=[row.name for row in earlier], yours=yours)


def _by_lesson() -> list[Row]:
    """Every recorded row, with each lesson's best last."""
    ours = [row for name, row in recorded_scores().items() if name not in TWINS]
    rows = [*recorded_rows(), *(Row(LESSONS[row.name], False, row) for row in ours)]
    return sorted(rows, key=lambda row: (row.lesson, -(row.score.valid or 0)))


def _is_the_recorded_corpus(corpus: lm.Corpus) -> bool:
    return corpus.name == CORPUS and corpus == lm.load_corpus(CORPUS)
