"""The figures of merges and of bits, and the explorer that cuts a sentence."""

from itertools import pairwise

import pytest
from matplotlib.patches import Rectangle

import lmcourse as lm
from lmcourse import show
from lmcourse.show import explore
from lmcourse.show.pieces import bit_strips
from lmcourse.text.subwords import Subwords


@pytest.fixture(scope="module")
def vocab(small):
    return Subwords.from_sentences(small.train, 600)


def boxes(picture):
    """Each piece's name, its box, and whether it is marked as new."""
    [ax] = picture.figure.axes
    frames = [child for child in ax.patches if isinstance(child, Rectangle)]
    names = [t.get_text().replace("\\$", "$") for t in ax.texts if t.get_ha() == "center"]
    return [(n, f.get_bbox(), f.get_linewidth() > 1) for n, f in zip(names, frames, strict=True)]


def test_a_merged_piece_lies_under_its_parts_and_is_marked_once():
    rows = {"0": [b" ", b"a", b"t"], "1": [b" ", b"at"], "2": [b" at"], "3": [b" at"]}
    found = boxes(show.merge_steps(rows, alt="Two merges."))
    assert [name for name, _, _ in found] == ["▁", "a", "t", "▁", "at", "▁at", "▁at"]
    assert [i for i, (_, _, new) in enumerate(found) if new] == [4, 5]
    a, t, at = (found[i][1] for i in (1, 2, 4))
    assert (at.x0, at.x1) == pytest.approx((a.x0, t.x1))


@pytest.mark.parametrize("rows", [{}, {"a": []}, {"a": [b"a"], "b": [b"b"]}])
def test_rows_must_cut_one_text(rows):
    with pytest.raises(lm.CourseError, match="cuts of one text"):
        show.merge_steps(rows, alt="None.")


def test_tokens_lie_end_to_end_and_are_as_wide_as_their_bits():
    rows = {"words": [("we", 30.0), ("narrow", 1.0), ("can", 9.0)], "letters": [("w", 2.0)]}
    [ax] = bit_strips(rows, marked=["can"], alt="Two strips.").figure.axes
    spans = [(box.get_x(), box.get_width()) for box in ax.patches]
    assert spans == [(0, 30), (30, 1), (31, 9), (0, 2)]
    assert [text.get_text() for text in ax.texts] == ["we", "narrow", "can", "40", "w", "2"]
    plain = [box.get_facecolor() == ax.patches[0].get_facecolor() for box in ax.patches]
    assert plain == [True, True, False, True]


def test_a_run_of_narrow_tokens_is_named_once_above_its_boxes():
    rows = {"letters": [("w", 40.0), ("e", 0.2), ("▁", 0.2), ("c", 40.0)]}
    [ax] = bit_strips(rows, alt="One strip.").figure.axes
    assert [text.get_text() for text in ax.texts] == ["w", "e▁", "c", "80"]
    x, y = ax.texts[1].get_position()
    assert x == pytest.approx(40.2)
    assert y < ax.patches[1].get_y()  # The axis runs downwards.


@pytest.mark.parametrize("rows", [{}, {"a": []}, {"a": [("we", float("inf"))]}])
def test_a_strip_must_have_a_length(rows):
    with pytest.raises(lm.CourseError, match="finite number of bits"):
        bit_strips(rows, alt="None.")


def test_the_explorer_by_hand():
    explorer = explore.merges(Subwords([("a", "t"), ("▁", "c"), ("▁c", "at")]), "Cat, at")
    expected = {
        0: ("▁ c a t ▁ , ▁ a t", []),
        1: ("▁ c at ▁ , ▁ at", ["at", "at"]),
        2: ("▁c at ▁ , ▁ at", ["▁c"]),
        3: ("▁cat ▁ , ▁ at", ["▁cat"]),
    }
    for count, (cut, marked) in expected.items():
        found = boxes(explorer.set(count=count).picture)
        assert " ".join(name for name, _, _ in found) == cut
        assert [name for name, _, new in found if new] == marked
        assert f"has {258 + count} entries" in explorer.message
        assert f"{len(found) / len('cat , at'):.2f} tokens" in explorer.message
    raw = boxes(explorer.set(as_corpus=False).picture)
    assert " ".join(name for name, _, _ in raw) == "▁ C at , ▁ at"


def test_at_every_stop_the_boxes_spell_the_sentence_and_do_not_overlap(vocab):
    typed = "It costs $5 in a café, or 中文 elsewhere, as the government reports."
    explorer, counts = explore.merges(vocab, typed).set(as_corpus=False), []
    for _, count in explorer.controls["count"].options:
        found = boxes(explorer.set(count=count).picture)
        assert Subwords.decode([name for name, _, _ in found]) == typed
        assert not any(a.overlaps(b) for (_, a, _), (_, b, _) in pairwise(found))
        assert max(box.x1 for _, box, _ in found) <= explorer.picture.figure.axes[0].get_xlim()[1]
        counts.append(len(found))
    assert counts == sorted(counts, reverse=True)
    assert (counts[0], counts[-1]) == (len(typed.encode()) + 1, len(vocab.encode(typed)))


@pytest.mark.parametrize(
    "typed",
    [
        "Съешь ещё этих мягких французских булок",
        "Правительство восстанавливает нашу инфраструктуру",
    ],
)
def test_a_sentence_in_another_script_is_drawn_in_smaller_boxes(vocab, typed):
    picture = explore.merges(vocab, typed).set(as_corpus=False).picture
    assert Subwords.decode([name for name, _, _ in boxes(picture)]) == typed
    assert picture.size[1] < 4


@pytest.mark.parametrize(
    ("typed", "advice"), [(" ", "Type a sentence"), ("中" * 200, "Type less"), ("a" * 3000, "Keep")]
)
def test_too_little_or_too_much_gets_advice(vocab, typed, advice):
    explorer = explore.merges(vocab).set(typed=typed)
    assert explorer.picture is None
    assert advice in explorer.message


def test_a_vocabulary_of_words_is_refused(toy):
    with pytest.raises(lm.CourseError, match="level='bpe'"):
        explore.merges(toy.vocab)
