"""Figures and tables with one look. The only code in the package that knows matplotlib.

A figure function returns a `Picture`, which shows itself as the last line of a cell. Its
`.figure` is the matplotlib figure and its `.png()` the image. The figures with controls are in
`lmcourse.show.explore`.
"""

from lmcourse.show.attention import occurrences, shaded_text, truncated, votes
from lmcourse.show.charts import bars, grid, lines, ranking
from lmcourse.show.descent import (
    decision_boundary,
    descent_on_contours,
    descent_on_curve,
    outcome_map,
)
from lmcourse.show.diagrams import course_map, lstm_cell, sentence_tree, unrolled, window_network
from lmcourse.show.forward import forward_pass
from lmcourse.show.gains import ladder
from lmcourse.show.gates import lstm_gates
from lmcourse.show.graphs import graph
from lmcourse.show.models import history, neighbors, next_words, scores, surprise, word_map
from lmcourse.show.pieces import merge_steps
from lmcourse.show.stream import residual_stream, transformer_layer
from lmcourse.show.style import side_by_side
from lmcourse.show.sums import handed_down, stacked_scores
from lmcourse.show.tables import about, table, timed

__all__ = [
    "about",
    "bars",
    "course_map",
    "decision_boundary",
    "descent_on_contours",
    "descent_on_curve",
    "forward_pass",
    "graph",
    "grid",
    "handed_down",
    "history",
    "ladder",
    "lines",
    "lstm_cell",
    "lstm_gates",
    "merge_steps",
    "neighbors",
    "next_words",
    "occurrences",
    "outcome_map",
    "ranking",
    "residual_stream",
    "scores",
    "sentence_tree",
    "shaded_text",
    "side_by_side",
    "stacked_scores",
    "surprise",
    "table",
    "timed",
    "transformer_layer",
    "truncated",
    "unrolled",
    "votes",
    "window_network",
    "word_map",
]
