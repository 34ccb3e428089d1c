import numpy as np
import pytest

import lmcourse as lm
from lmcourse import show

VECTORS = [[1, 0], [1, 1], [0, 0]]


def picture(vectors=VECTORS, target=1):
    words, features = ["a", "$", "c"], ["first", "second"]
    probs = [0.5, 0.3, 0.2]
    return show.expected_minus_observed(words, features, vectors, probs, target, alt="A test.")


def test_the_weighted_vectors_add_up_to_expected_and_observed_is_subtracted():
    [ax] = picture().figure.axes
    drawn = np.reshape(ax.collections[0].get_array(), (6, 2))
    assert np.allclose(drawn, [[0.5, 0], [0.3, 0.3], [0, 0], [0.8, 0.3], [1, 1], [-0.2, -0.7]])
    assert " ".join(text.get_text() for text in ax.texts[6:]) == "0.80 0.30 1 1 -0.20 -0.70"


def test_each_row_names_its_word_and_probability():
    labels = [label.get_text() for label in picture().figure.axes[0].get_yticklabels()]
    assert labels[0] == "0.50 × φ(x, a)"
    assert labels[4] == r"observed: φ(x, \$)"


@pytest.mark.parametrize(("name", "value"), [("vectors", VECTORS[:2]), ("target", 3)])
def test_arguments_that_do_not_fit_are_refused(name, value):
    with pytest.raises(lm.CourseError, match=name):
        picture(**{name: value})
