import pytest

from lmcourse import show
from lmcourse.autodiff import Tensor
from lmcourse.errors import CourseError


def example():
    a, b = Tensor(3.0, name="a"), Tensor(2.0, name="b")
    u = a * b
    v = u + a
    return v, u * v


def ends(picture):
    """Each arrow's tail and head."""
    return [arrow._posA_posB for arrow in picture.figure.axes[0].patches]


def point_backward(picture):
    return [head[0] < tail[0] for tail, head in ends(picture)]


def texts(picture):
    return picture.figure.axes[0].texts


def test_an_arrow_turns_round_once_a_gradient_has_come_along_it():
    v, result = example()
    assert point_backward(show.graph(result, alt="A test.")) == [False] * 6
    result.backward()
    assert point_backward(show.graph(result, alt="A test.")) == [True] * 6
    assert not any(point_backward(show.graph(result, alt="A test.", gradients=[])))
    part_way = show.graph(result, alt="A test.", gradients=[result, v], focus=v)
    assert sum(point_backward(part_way)) == 1


def test_each_backward_arrow_shows_what_it_brings():
    _, result = example()
    result.backward()
    labels = {text.get_text() for text in texts(show.graph(result, alt="A test.", products=True))}
    assert {label for label in labels if "=" in label} == {
        "1 × 9 = 9",
        "1 × 6 = 6",
        "6 × 1 = 6",
        "15 × 2 = 30",
        "15 × 3 = 45",
    }


def test_arrows_between_arrays_have_no_products():
    result = (Tensor([1.0, 2.0]) * Tensor(3.0)).sum()
    result.backward()
    picture = show.graph(result, alt="A test.", products=True)
    assert not any("=" in text.get_text() for text in texts(picture))


def test_a_word_gets_the_sum_of_its_copies_gradients():
    picture = show.lookup_gradient(["the", "dog", "the"], [1, 2, 3], alt="A test.")
    at = {text.get_position(): text.get_text() for text in texts(picture)}
    assert all(point_backward(picture))
    assert [(at[tail], at[head]) for tail, head in ends(picture)] == [
        ("the:  grad 1", "the:  grad 1 + 3 = 4"),
        ("dog:  grad 2", "dog:  grad 2"),
        ("the:  grad 3", "the:  grad 1 + 3 = 4"),
    ]


@pytest.mark.parametrize(("words", "gradients"), [([], []), (["the"], [1, 2])])
def test_each_word_needs_a_gradient(words, gradients):
    with pytest.raises(CourseError, match="one number for each"):
        show.lookup_gradient(words, gradients, alt="A test.")
