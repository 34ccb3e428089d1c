import pytest

import lmcourse as lm
from lmcourse import show

GATES = {"forget": [0.9, 0.5, 0], "write": [1, 0.5, 1], "candidate": [0.8, 1, -0.3]}


def test_the_cell_state_is_what_is_kept_plus_what_is_written():
    picture = show.lstm_gates(["a", "$", "c"], **GATES, reveal=[1, 1, 1], alt="Gates.")
    [ax] = picture.figure.axes
    assert [text.get_text() for text in ax.texts[:3]] == ["0.8", "0.9", "−0.3"]
    heights = ax.containers[0].datavalues
    assert heights / heights[0] == pytest.approx([1, 0.9 / 0.8, -0.3 / 0.8])
    assert picture.png().startswith(b"\x89PNG")


def test_a_gate_of_the_wrong_length_is_named():
    with pytest.raises(lm.CourseError, match="reveal"):
        show.lstm_gates(["a", "b", "c"], **GATES, reveal=[1], alt="Gates.")


@pytest.mark.parametrize("sign", [1, -1])
def test_no_label_covers_a_bar_when_a_word_undoes_what_was_kept(sign):
    gates = {"forget": [1, 0.4], "write": [1, 0.3], "candidate": [0.9 * sign, -sign]}
    figure = show.lstm_gates(["a", "b"], **gates, reveal=[1, 1], alt="Gates.").figure
    figure.draw_without_rendering()
    [ax] = figure.axes
    for label in ax.texts[:2]:
        for bar in ax.patches:
            assert not label.get_window_extent().overlaps(bar.get_window_extent())


def test_the_diagram_of_one_step_does_its_arithmetic():
    picture = show.lstm_cell(c=1, forget=0.5, write=0.25, candidate=-1, reveal=0.5)
    words = "\n".join(text.get_text() for text in picture.figure.axes[0].texts)
    for number in ["keep 0.50", "write −0.25", "$c_t$ = 0.25", "tanh: 0.24", "$h_t$ = 0.12"]:
        assert number in words
    assert show.lstm_cell().png().startswith(b"\x89PNG")
