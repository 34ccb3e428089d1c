"""Sentences drawn as their subword tokens."""

from itertools import combinations

import pytest

import lmcourse as lm
from lmcourse.show.segmentation import subword_text


def boxes(picture):
    """Each token's name, its box, and whether it is outlined."""
    [ax] = picture.figure.axes
    pairs = zip(ax.texts, ax.patches, strict=True)
    return [(text.get_text(), box.get_bbox(), box.get_linewidth() > 1) for text, box in pairs]


def test_every_token_of_a_marked_word_is_outlined_and_no_other():
    sentences = [[b" a", b" fo", b"x"], [b" fo", b"x", b"es", b" \xff"]]
    found = boxes(subword_text(sentences, marked=["fox"], alt="Two sentences."))
    assert [name for name, _, _ in found] == ["▁a", "▁fo", "x", "▁fo", "x", "es", "▁<0xFF>"]
    assert [i for i, (_, _, outlined) in enumerate(found) if outlined] == [1, 2]
    assert found[3][1].x0 == found[0][1].x0
    assert found[3][1].y0 > found[0][1].y1


def test_a_long_sentence_is_broken_between_words_and_stays_in_the_picture():
    picture = subword_text([[b" aggress", b"ors"] * 20], alt="One word, many times.")
    found, [ax] = [box for _, box, _ in boxes(picture)], picture.figure.axes
    assert [box.y0 for box in found[::2]] == [box.y0 for box in found[1::2]]
    assert not any(a.overlaps(b) for a, b in combinations(found, 2))
    assert max(box.x1 for box in found) <= ax.get_xlim()[1]
    assert max(box.y1 for box in found) <= ax.get_ylim()[0]


@pytest.mark.parametrize("sentences", [[], [[b" a"], []]])
def test_there_must_be_something_to_draw(sentences):
    with pytest.raises(lm.CourseError, match="none of them empty"):
        subword_text(sentences, alt="None.")
