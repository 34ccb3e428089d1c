import pytest

import lmcourse as lm
from lmcourse import show

WORDS = ["the", "dog", "chased", "me"]
COUNTS = {("the",): 6000, ("dog",): 2, ("chased",): 3, ("the", "dog"): 2, ("dog", "chased"): 1}


@pytest.fixture(scope="module")
def ax():
    return show.phrase_counts(WORDS, COUNTS, alt="A test.").figure.axes[0]


def test_each_bar_lies_under_its_words(ax):
    spans = [(round(bar.get_x()), round(bar.get_x() + bar.get_width())) for bar in ax.patches]
    assert spans == [(0, 1), (1, 2), (2, 3), (3, 4), (0, 2), (1, 3), (2, 4), (0, 3), (1, 4)]


def test_no_bar_covers_another(ax):
    boxes = [bar.get_bbox() for bar in ax.patches]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_each_bar_holds_its_count_and_those_of_zero_stand_out(ax):
    said = " | ".join(text.get_text() for text in ax.texts[len(WORDS) :])
    never = "0: never seen"
    assert said == (
        f"unigrams | 6,000 | 2 | 3 | 0 | bigrams | 2 | 1 | {never} | trigrams | {never} | {never}"
    )
    fills = [bar.get_facecolor() for bar in ax.patches]
    assert [i for i, fill in enumerate(fills) if fill != fills[0]] == [3, 6, 7, 8]


def test_awkward_tokens_stay_text():
    assert show.phrase_counts(["$_$"] * 3, {}, alt="A test.").png().startswith(b"\x89PNG")


@pytest.mark.parametrize("words", ["the dog", ["the", "dog"], ["the"] * 11])
def test_a_sentence_that_cannot_be_drawn_is_refused(words):
    with pytest.raises(lm.CourseError, match=r"^words "):
        show.phrase_counts(words, COUNTS, alt="A test.")
