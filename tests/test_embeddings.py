import numpy as np
import pytest
from scipy.spatial.distance import pdist

import lmcourse as lm
from lmcourse.embeddings import WordVectors
from lmcourse.text.vocab import Vocabulary

VECTORS = WordVectors(
    Vocabulary(["north", "far", "east", "south", "zero"]),
    np.array([[0, 1, 0], [0, 1, 0], [0, 1, 0], [30, 40, 0], [1, 0, 0], [0, -1, 0], [0, 0, 0]]),
)


def test_neighbors_go_by_angle_and_leave_out_the_word_and_the_markers():
    assert VECTORS.neighbors("north", 99) == [("far", 0.8), ("east", 0), ("zero", 0), ("south", -1)]
    assert VECTORS.neighbors("north", 1) == [("far", 0.8)]
    assert VECTORS.similarity("far", "east") == 0.6


def test_flattening_points_on_a_plane_keeps_their_distances():
    words = ["north", "far", "east", "south"]
    np.testing.assert_allclose(pdist(VECTORS.flatten(words)), pdist(VECTORS.directions[2:6]))


def test_an_unknown_word_gets_a_suggestion():
    with pytest.raises(lm.CourseError, match="Did you mean 'north'"):
        VECTORS.neighbors("North")


def test_a_counting_model_has_no_vectors(toy):
    with pytest.raises(lm.CourseError, match="no embeddings"):
        WordVectors.of(lm.NGramLM().fit(toy))
