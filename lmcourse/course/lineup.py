"""The leaderboard's models, in the order of the lessons, and the leaderboard itself."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import lmcourse as lm
from lmcourse.course.recorded import lesson_rows
from lmcourse.course.results import LEADERBOARD, Result, read_results
from lmcourse.course.settings import settings_of
from lmcourse.course.tasks import progress
from lmcourse.errors import bad_argument
from lmcourse.evaluate import Score, score
from lmcourse.models.families import runs_your_code

if TYPE_CHECKING:
    from lmcourse.show.tables import Table

CORPUS = "sotu"
LIVE_ROWS = "live_rows"  # Their key in the metadata of a lesson's leaderboard.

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


def leaderboard(
    corpus: lm.Corpus,
    models: Mapping[str, lm.LanguageModel],
    *,
    test: bool = False,
    lesson: int | None = None,
    only: Collection[str] | None = None,
) -> "Table":
    """Score `models` now, below the recorded rows of those that the course met before them.

    With `lesson`, those are the rows of all earlier lessons, and `only` names the ones to keep.
    Recorded rows appear only for the corpus that they were measured on. A row whose score rests on
    your code is marked as yours. A worked lesson's code is not yours, and nor is a recorded run of
    it, so there "Your LSTM" is shown as "Lesson 12's LSTM".
    """
    from lmcourse.show.models import scores  # Here, so that a check need not wait for matplotlib.

    live = [score(name, model, corpus, test=test) for name, model in models.items()]
    written = [name for name, model in models.items() if runs_your_code(model)]
    yours = written if lesson is None or progress.in_workbook else []
    is_recorded = _is_the_recorded_corpus(corpus)
    rows = _earlier_rows(models, lesson) if is_recorded else []
    if rows and (missing := set(only or ()) - {row.model for row in rows} - set(models)):
        raise bad_argument("only", f"names rows that are not recorded: {sorted(missing)}.")
    rows = [row for row in rows if only is None or row.model in only]

    earlier = [_of_lesson(row.score, row.lesson) for row in rows]
    earlier = [row if test else replace(row, test=None) for row in earlier]
    now = [row if row.name in yours else _of_lesson(row, lesson) for row in live]
    board = scores([*earlier, *now], corpus, recorded=[row.name for row in earlier], yours=yours)
    if progress.failing:
        failing = ", ".join(sorted(progress.failing))
        board = replace(board, caption=f"{board.caption} Do not trust it yet: {failing} failed.")
    if lesson is None or not is_recorded:
        return board
    finite = [row for row in live if row.valid != math.inf]  # JSON has no infinity.
    data = [_live_row(row, models[row.name], lesson, yours=row.name in written) for row in finite]
    return replace(board, metadata={LIVE_ROWS: data})


def _of_lesson(row: Score, lesson: int | None) -> Score:
    """The row of a model that the reader is to write, named for the worked lesson that wrote it."""
    if lesson is None:
        return row
    return replace(row, name=re.sub("^Your ", f"Lesson {lesson}'s ", row.name))


def _earlier_rows(live: Collection[str], lesson: int | None) -> list[Result]:
    """The recorded rows that go above the `live` ones. Each lesson's best is its last."""
    ours = read_results(LEADERBOARD)
    if lesson is None:
        return list(takewhile(lambda row: row.model not in live, ours))
    rows = lesson_rows() + [row for row in ours if row.model not in TWINS]
    rows = [row for row in rows if row.lesson in range(lesson) and row.model not in live]
    return sorted(rows, key=lambda row: (row.lesson, -row.valid[0]))


def _live_row(row: Score, model: lm.LanguageModel, lesson: int, *, yours: bool) -> dict[str, Any]:
    """What `lmcourse record yours` reads from the stored lesson."""
    return {
        "score": asdict(replace(row, test=None)),
        "lesson": lesson,
        "yours": yours,
        "settings": {} if yours else settings_of(model),
    }


def _is_the_recorded_corpus(corpus: lm.Corpus) -> bool:
    return corpus.name == CORPUS and corpus == lm.load_corpus(CORPUS)
