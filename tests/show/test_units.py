from itertools import combinations

import pytest

from lmcourse import show
from lmcourse.errors import CourseError

NOT_BAD = {
    "inputs": {"not": 1, "bad": -1},
    "hidden": ([[2, 3], [-3, -2]], [0, 2.5]),
    "output": ([[2, 1], [-2, 0.5]], [2, -2]),
    "classes": ["blame", "praise"],
    "alt": "A test.",
}


def drawn(**changes):
    picture = show.hidden_units(**{**NOT_BAD, **changes})
    assert picture.png().startswith(b"\x89PNG")
    return picture.figure.axes[0]


def test_each_unit_shows_its_arithmetic_and_its_value():
    labels = {text.get_text().replace("\N{MULTIPLICATION SIGN}", "*") for text in drawn().texts}
    assert {"tanh(2*1 + 3*(−1) + 0)", "−0.76", "tanh(−3*1 − 2*(−1) + 2.50)", "0.91"} <= labels
    assert {"2*(−0.76) + 1*0.91 + 2", "1.38", "−0.02", "blame 0.80", "praise 0.20"} <= labels


def test_a_weight_lies_on_the_line_from_its_input_to_its_unit():
    ax = drawn()
    places = {text.get_text(): text.get_position() for text in ax.texts}
    (left, start), (right, end) = ax.lines[1].get_xydata()  # W[0, 1], which is 3.
    assert (start, end) == (places["bad"][1], places["−0.76"][1])
    x, y = places["3"]
    assert (y - start) / (end - start) == pytest.approx((x - left) / (right - left))


def test_no_label_covers_another_or_leaves_the_picture():
    ax = drawn()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_text()]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(ax.figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


@pytest.mark.parametrize(
    ("name", "value"),
    [("hidden", ([[1, 2, 3]], [0])), ("output", ([[1, 2]], [0, 0])), ("classes", ["one"])],
)
def test_a_wrong_argument_is_named(name, value):
    with pytest.raises(CourseError, match=f"^{name} must"):
        drawn(**{name: value})
