import pytest

import lmcourse as lm
from lmcourse import show

DIRECTIONS = [[1, 0], [0, 1], [-1, 0]]


def slopes(measured):
    return show.directional_slopes(lambda p: p @ p, [2, 0], DIRECTIONS, measured, alt="A test.")


def test_each_direction_has_an_arrow_from_the_point_and_its_slope():
    texts = slopes([4, 1e-6, -4]).figure.axes[0].texts
    arrows, labels = texts[::2], texts[1::2]
    assert [arrow.xy for arrow in arrows] == [(3, 0), (2, 1), (1, 0)]
    assert {arrow.get_position() for arrow in arrows} == {(2, 0)}
    said = [label.get_text() for label in labels]
    assert said == ["+4.00, steepest up", "0", "-4.00, steepest down"]


def test_the_thick_contour_passes_through_the_point():
    assert list(slopes([4, 0, -4]).figure.axes[0].collections[1].levels) == [4]


def test_a_direction_with_no_slope_is_refused():
    with pytest.raises(lm.CourseError, match="directions"):
        slopes([4, 0])
