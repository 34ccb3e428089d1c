from itertools import combinations

import numpy as np
import pytest

from lmcourse import show
from lmcourse.errors import CourseError
from lmcourse.show.contents import contents

SMALL = {
    "words": ["chased", "the"],
    "vectors": [[0.5, -1], [2, -0.001]],
    "layers": {"multiply by $W$": [3, -12.5, 1]},
    "probabilities": {"dog": 0.75, "cat": 0.249, "the": 0.001},
    "alt": "A test.",
}


def drawn(**changes):
    picture = show.forward_pass(**{**SMALL, **changes})
    assert picture.png().startswith(b"\x89PNG")
    return picture.figure.axes[0]


def test_every_stages_numbers_are_in_the_contents():
    *series, words = contents(drawn().figure)
    assert [line for line in series if line.startswith(("x", "z"))] == [
        "x: 0.75 0.249 0.001",
        "z: 0.5 -1",
        "z: 2 -0.001",
        "z: 0.5 -1 2 -0.001",
        "z: 3 -12.5 1",
    ]
    assert "chased | 0.50 | −1.00 | the | 2.00 | 0.00" in words
    assert "3.0 | −12.5 | 1.0 | multiply\nby $W$ | softmax" in words
    assert "dog | 0.75 | cat | 0.25 | the | <0.01" in words


def test_a_number_keeps_its_shade_when_concatenated_and_zero_is_white():
    meshes = drawn().collections[:4]
    assert [mesh.get_clim() for mesh in meshes] == [(-2, 2), (-2, 2), (-2, 2), (-12.5, 12.5)]


def test_logits_stand_level_with_their_bars_whose_lengths_are_in_proportion():
    ax = drawn()
    places = {text.get_text(): text.get_position() for text in ax.texts}
    assert [places[score][1] for score in ("3.0", "−12.5")] == [places["dog"][1], places["cat"][1]]
    assert places["dog"][1] > places["cat"][1]
    dog, cat, _ = (bar.get_window_extent() for bar in ax.containers[0])
    assert dog.width / cat.width == pytest.approx(0.75 / 0.249)


@pytest.mark.parametrize(("d", "hidden"), [(4, []), (48, [128]), (96, [192, 192])])
def test_no_label_covers_another_or_leaves_the_picture(d, hidden):
    rng = np.random.default_rng(0)
    layers = {f"$W_{i}$, then tanh": rng.normal(size=size) for i, size in enumerate(hidden)}
    words = ["behalf", "of", "the", "american"]
    ax = drawn(words=words, vectors=rng.normal(size=(4, d)), layers=layers, last="V, then softmax")
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(ax.figure.bbox.count_contains(box.corners()) == 4 for box in boxes)
    labels = [text.get_text() for text in ax.texts]
    assert {f"{4 * d} numbers", "V, then\nsoftmax"} <= set(labels)
    assert any(label.startswith("−") for label in labels) == (d == 4)


def test_a_layers_numbers_can_be_named():
    labels = {text.get_text() for text in drawn(called=["logits"]).texts}
    assert {"concatenate", "4 numbers", "3 logits"} <= labels


def test_words_stay_text_and_a_formula_stays_whole():
    ax = drawn(words=["$_$", "<s>"], probabilities={"$_$": 1}, last="add $a + b + c + d$")
    labels = [text.get_text() for text in ax.texts]
    assert labels.count(r"\$_\$") == 2
    assert "add $a + b + c + d$" in labels


def test_a_model_that_is_all_zeros_or_has_diverged_is_still_drawn():
    ax = drawn(vectors=np.zeros((2, 2)), layers={"W": [np.nan]}, probabilities={"dog": np.nan})
    assert [text.get_text() for text in ax.texts].count("nan") == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("vectors", [[1, 2]]),
        ("vectors", [1, 2]),
        ("layers", {"W": [[1, 2]]}),
        ("called", ["units", "logits"]),
        ("probabilities", {}),
        ("probabilities", {"dog": -0.3}),
    ],
)
def test_a_wrong_argument_is_named(name, value):
    with pytest.raises(CourseError, match=f"^{name} must"):
        drawn(**{name: value})
