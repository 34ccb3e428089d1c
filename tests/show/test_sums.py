import math

import pytest

import lmcourse as lm
from lmcourse import show
from lmcourse.show.contents import contents

# The back-off weights are 0.4, 0.5 and 0.2, so 0.04 reaches the uniform distribution.
KEPT = [{"cat": 0.6}, {"cat": 0.2, "dog": 0.3}, {"the": 0.5, "dog": 0.2, "cat": 0.1}]
WEIGHTS = {"cat": [2.0, -0.5], "dog": [None, 1.0], "the": [None, None]}
Z = math.exp(1.5) + math.exp(1) + 2  # A fourth word, which is not drawn, scores 0.


def chain(context=("chased", "the"), kept=KEPT, words=("cat", "dog")):
    return show.handed_down(context, kept, words, vocabulary_size=4, alt="A test.")


def stacks(weights=WEIGHTS, log_z=None, features=("last word", "ending")):
    return show.stacked_scores(
        ["the"], features, weights, log_z=log_z or math.log(Z), alt="A test."
    )


def series(picture):
    *data, _ = contents(picture.figure)
    return [[float(number) for number in line.split()[1:]] for line in data]


def words_of(picture):
    return " | ".join(text.get_text() for text in picture.figure.axes[0].texts)


def test_each_bar_holds_the_chosen_words_then_the_others_then_the_backoff_weight():
    assert series(chain()) == [[0.6, 0.4], [0.2, 0.3, 0.5], [0.1, 0.2, 0.5, 0.2], [1]]
    assert [bar.get_x() for bar in chain().figure.axes[0].containers[1]] == [0, 0.2, 0.5]


def test_a_words_terms_add_up_to_its_probability():
    said = words_of(chain())
    cat = "1 × 0.600 | 0.600 | 0.400 × 0.200 | + 0.080 | 0.200 × 0.100 | + 0.020"
    assert f"cat | {cat} | 0.040 × 0.250 | + 0.010 | 0.710" in said
    dog = "not seen | 0.400 × 0.300 | + 0.120 | 0.200 × 0.200 | + 0.040"
    assert f"dog | {dog} | 0.040 × 0.250 | + 0.010 | 0.170" in said


def test_an_unseen_context_has_backoff_weight_1_and_an_unseen_word_gets_something():
    picture = show.handed_down(["a"], [{}, {"b": 0.9}], ["z"], vocabulary_size=4000, alt="A test.")
    assert series(picture) == [[1], [0.9, 0.1], [1]]
    assert "z | not seen | not seen | + almost 0 | 0.000025" in words_of(picture)


def test_words_too_narrow_to_name_are_drawn_as_one():
    picture = chain([], [{"cat": 0.2, **{f"word{i}": 0.01 for i in range(50)}}], ["cat"])
    assert series(picture)[0] == [0.2, 0.5, 0.3]
    assert "cat | 50 more | 30%" in words_of(picture)


def test_each_weight_starts_where_the_last_ended():
    cat = stacks().figure.axes[0].containers[0]
    assert [(bar.get_x(), bar.get_width()) for bar in cat] == [(0, 2), (2, -0.5)]
    assert cat[0].get_facecolor() != cat[1].get_facecolor()


def test_weights_become_scores_and_probabilities():
    found = series(stacks())
    assert found[0::3] == [[2, -0.5], [0, 1], [0, 0]]
    assert found[1::3] == [[1.5], [1], [0]]
    assert [q for [q] in found[2::3]] == pytest.approx([0.48714, 0.29547, 0.10870], abs=1e-5)
    said = words_of(stacks())
    assert "Z = 9.2" in said
    assert "cat | +2.00 | -0.50 | 1.50 | 4.5 | 0.487 | dog | none | +1.00 | 1.00 | 2.7" in said


def test_huge_scores_do_not_overflow_and_no_scores_do_not_divide_by_zero():
    assert series(stacks({"cat": [999, 1]}, log_z=1000 + math.log(2)))[-1] == [0.5]
    assert series(stacks({"cat": [None, None]}, log_z=math.log(4)))[-1] == [0.25]


def test_awkward_tokens_stay_text():
    word = "$_$"  # As mathematics, it would not parse.
    for picture in (
        chain([word], [{word: 0.5, "$^$": 0.3}, {}], [word]),
        show.stacked_scores([word], [word], {word: [1]}, log_z=2, alt="A test."),
    ):
        assert picture.png().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("draw", "argument"),
    [
        (lambda: chain(kept=KEPT[1:]), "kept"),
        (lambda: chain([], [{"cat": 0.7, "dog": 0.7}]), "kept"),
        (lambda: chain([], [{"cat": -0.1}]), "kept"),
        (lambda: chain(words=["a", "b", "c"]), "words"),
        (lambda: stacks({}), "weights"),
        (lambda: stacks({"cat": [1]}), "weights"),
    ],
)
def test_numbers_that_cannot_be_drawn_are_refused(draw, argument):
    with pytest.raises(lm.CourseError, match=f"^{argument} "):
        draw()
