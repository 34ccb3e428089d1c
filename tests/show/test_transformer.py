"""The pictures of a Transformer write the numbers that attention really gives."""

import numpy as np
import pytest

import lmcourse as lm
from lmcourse import show

LN_3 = np.log(3)


def texts(picture):
    return [text.get_text() for text in picture.figure.axes[0].texts if text.get_text()]


def test_each_head_attends_with_its_own_piece_of_the_query():
    keys, values = [[LN_3, 0], [0, LN_3]], [[4, 0], [8, -4]]
    found = texts(show.split_into_heads(["a", "$b"], [1, 1], keys, values, heads=2, alt="Two."))
    assert [text for text in found if text in ("0.75", "0.25")] == ["0.75", "0.25", "0.25", "0.75"]
    assert found.count("5") == found.count("−3") == 2  # Under its head, and in the whole output.
    assert r"\$b" in found


def test_a_head_divides_its_scores_by_the_root_of_its_own_length():
    keys = [[2 * LN_3, 0, 0, 0] * 2, [0] * 8]
    picture = show.split_into_heads(["a", "b"], [1] * 8, keys, np.ones((2, 8)), heads=2, alt="Two.")
    assert texts(picture).count("0.75") == 2


def test_a_block_adds_each_sublayers_output_to_the_stream():
    sublayers = {"first": ([7], [0.5]), "second": ([8], [-4])}
    found = texts(show.one_block([2], sublayers, also_reads={"first": "others"}, alt="A block."))
    numbers = [text for text in found if "." in text]
    assert numbers == ["2.0", "7.0", "0.5", "2.5", "8.0", "−4.0", "−1.5"]
    assert found.count("others") == 1


def test_the_whole_transformer_joins_columns_only_where_attention_has_weight():
    streams = {"start": [[1, 2], [3, 4]], "attend": [[5, 6], [7, 8]], "alone": [[0, 1], [2, 0]]}
    weights, probs = {"attend": [[1, 0], [0.25, 0.75]]}, [[0.3, 0.7], [0.9, 0.1]]
    picture = show.whole_transformer(["a", "b"], streams, weights, probs, ["x", "y"], alt="All.")
    [ax] = picture.figure.axes
    strips = [mesh.get_array().ravel().tolist() for mesh in ax.collections]
    assert strips == [vector for h in streams.values() for vector in h]
    [line] = ax.lines
    assert (np.diff(line.get_xydata(), axis=0) > 0).all()  # Upwards, and to a later word.
    assert [text for text in texts(picture) if "%" in text] == ["y 70%", "x 90%"]


def test_the_cache_marks_only_the_last_words_vectors_as_new():
    picture = show.key_value_cache(["a", "b"], [1], [[LN_3], [0]], [[4], [8]], alt="A cache.")
    assert {"0.75", "0.25", "5.0"} <= set(texts(picture))
    [ax] = picture.figure.axes
    fills = [box.get_facecolor() for box in ax.patches if box.get_height() > 0.3]
    assert [fill == fills[-1] for fill in fills] == [False, False, True, True, True, True]


@pytest.mark.parametrize(
    ("draw", "says"),
    [
        (lambda: show.split_into_heads(["a"], [1], [[1]], [[1]], heads=2, alt="A."), "divide"),
        (lambda: show.split_into_heads(["a"], [1], [[1, 2]], [[1]], heads=1, alt="A."), "a row"),
        (lambda: show.one_block([1], {"f": ([1], [1, 2])}, alt="A."), "as long as h"),
        (lambda: show.key_value_cache(["a", "b"], [1], [[1]], [[1]], alt="A."), "a row"),
        (lambda: show.whole_transformer(["a"], {}, {}, [[1]], ["x", "y"], alt="A."), "probs"),
        (
            lambda: show.whole_transformer(["a"], {"h": [[1], [2]]}, {}, [[1]], ["x"], alt="A."),
            "row",
        ),
    ],
)
def test_shapes_that_do_not_agree_are_refused(draw, says):
    with pytest.raises(lm.CourseError, match=says):
        draw()
