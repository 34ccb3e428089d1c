import pytest
from matplotlib.colors import to_hex

import lmcourse as lm
from lmcourse import show
from lmcourse.show.style import MODEL_COLORS

LABELS = {"xlabel": "x", "alt": "A test."}


def test_both_bars_of_a_pair_have_their_models_colour():
    picture = show.paired_bars({"LSTM": (72, 64), "$_$": (3, 4)}, ("first", "$_$"), **LABELS)
    [ax] = picture.figure.axes
    assert [list(bars.datavalues) for bars in ax.containers] == [[72, 3], [64, 4]]
    shades = {to_hex(bars[0].get_facecolor()) for bars in ax.containers}
    assert shades == {MODEL_COLORS["LSTM"].lower()}
    assert picture.png().startswith(b"\x89PNG")


def test_each_interval_runs_between_its_ends():
    series = {"paired": {"a": (0.9, 0.95)}, "unpaired": {"a": (0.8, 1.1)}}
    [ax] = show.intervals(series, level=1, **LABELS).figure.axes
    assert [list(line.get_xdata()) for line in ax.lines] == [[0.9, 0.95], [0.8, 1.1], [1, 1]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(series)


def test_uneven_arguments_are_named():
    with pytest.raises(lm.CourseError, match="values"):
        show.paired_bars({"a": (1, 2, 3)}, ("first", "second"), **LABELS)
    with pytest.raises(lm.CourseError, match="series"):
        show.intervals({"x": {"a": (0, 1)}, "y": {"b": (0, 1)}}, level=1, **LABELS)
