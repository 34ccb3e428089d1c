from matplotlib.colors import to_hex

from lmcourse import show
from lmcourse.show.style import ROSE, TEAL


def test_each_bar_runs_from_the_last_score_and_is_coloured_by_its_direction():
    picture = show.ladder({"a": 9, "b": 5, "c": 6}, levels={"mark": 7}, xlabel="x", alt="Steps.")
    [ax] = picture.figure.axes
    bars = ax.collections[1::2]
    assert [bar.get_segments()[0][:, 0].tolist() for bar in bars] == [[9, 5], [5, 6]]
    assert [to_hex(bar.get_color()[0]).upper() for bar in bars] == [TEAL, ROSE]
    assert [text.get_text() for text in ax.texts] == ["mark", "9.0", "5.0", "6.0"]


def test_in_an_ablation_each_bar_runs_from_the_first_score():
    picture = show.ladder({"a": 9, "b": 5, "c": 6}, xlabel="x", alt="Steps.", from_first=True)
    bars = picture.figure.axes[0].collections[1::2]
    assert [bar.get_segments()[0][:, 0].tolist() for bar in bars] == [[9, 5], [9, 6]]
    assert [to_hex(bar.get_color()[0]).upper() for bar in bars] == [TEAL, TEAL]
