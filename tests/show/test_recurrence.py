import pytest

import lmcourse as lm
from lmcourse import show

RUN = ["a", "$_$"], [[1], [0]], [[0.5, -0.25], [0.75, -0.001]], {"$_$": 0.9, "b": 0.1}


def texts(picture):
    [ax] = picture.figure.axes
    return [text.get_text() for text in ax.texts]


def test_every_state_and_probability_is_written():
    picture = show.recurrent_steps(*RUN, alt="Two steps.")
    assert {"0.50", "−0.25", "0.75", "0.10  b"} <= set(texts(picture))
    assert not {"−0.00", "gradient"} & set(texts(picture))
    assert picture.png().startswith(b"\x89PNG")


def test_each_arrow_back_has_the_ratio_of_its_two_gradients():
    found = texts(show.recurrent_steps(*RUN, gradients=[0.1, 0.4], alt="Two steps."))
    assert [text for text in found if text.startswith("×")] == ["× 0.25"]


def test_a_gradient_of_zero_has_no_ratio():
    found = texts(show.recurrent_steps(*RUN, gradients=[0, 0], alt="Two steps."))
    assert not any(text.startswith("×") for text in found)


def test_an_argument_of_the_wrong_shape_is_named():
    with pytest.raises(lm.CourseError, match="states"):
        show.recurrent_steps(["a"], [[1]], [0.5], {}, alt="One step.")
    with pytest.raises(lm.CourseError, match="gradients"):
        show.recurrent_steps(*RUN, gradients=[1], alt="Two steps.")
