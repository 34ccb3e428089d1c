import pytest

import lmcourse as lm
from lmcourse import show


def test_each_word_is_at_its_angle_above_its_cosine():
    picture = show.cosine_fan("$_$", {"near": 0.5, "far": -1}, alt="Angles.")
    [ax] = picture.figure.axes
    labels = [text.get_text() for text in ax.texts[1:]]
    assert labels == ["near\ncos 60° = 0.50", "far\ncos 180° = −1.00"]
    drop = next(line for line in ax.lines if line.get_linestyle() == ":")
    assert drop.get_xydata().ravel() == pytest.approx([0.5, 0.75**0.5, 0.5, 0])
    assert picture.png().startswith(b"\x89PNG")


@pytest.mark.parametrize("value", [1.5, float("nan")])
def test_a_number_that_is_no_cosine_is_refused(value):
    with pytest.raises(lm.CourseError, match="cosines"):
        show.cosine_fan("a", {"b": value}, alt="Angles.")
