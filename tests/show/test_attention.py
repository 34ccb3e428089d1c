"""The figures of attention and of the residual stream, and the two explorers that use them."""

import math

import numpy as np
import pytest

import lmcourse as lm
from lmcourse import show
from lmcourse.show import explore
from lmcourse.show.charts import AMOUNTS


def texts(picture):
    return [text.get_text().replace("\\$", "$") for text in picture.figure.axes[0].texts]


def test_each_occurrence_is_a_dot_in_its_words_row():
    picture = show.occurrences(list("abaac"), ["a", "c", "z"], xlabel="place", alt="Dots.")
    [ax] = picture.figure.axes
    dots = [line.get_xydata().round().tolist() for line in ax.lines if line.get_marker() == "o"]
    assert dots == [[[0, 0], [2, 0], [3, 0]], [[4, 1]], []]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a (3)", "c (1)", "z (0)"]


def test_a_short_last_chunk_is_a_training_step_too():
    found = texts(show.truncated(list("abcde"), steps=2, alt="Three steps."))
    assert [text[-1] for text in found if text.startswith("training step")] == ["1", "2", "3"]


def test_one_query_shows_every_number_on_the_way_to_the_output():
    W_Q, W_K, W_V = [[0, 0, math.log(3)]], [[1, 0, 0]], [[4, 0, 0], [0, 8, 0]]
    vectors, entries = [[1, 0, 0], [0, 1, 1]], list("xyz")
    picture = show.one_query(["a", "$5"], vectors, [W_Q, W_K, W_V], entries=entries, alt="Steps.")
    found = texts(picture)

    def after(title, count):
        start = next(i for i, text in enumerate(found) if text.startswith(title)) + 1
        return found[start : start + count]

    assert after("key", 2) == ["1", "0"]
    assert after("score", 2) == ["1.10", "0.00"]
    assert after("weight", 2) == ["0.75", "0.25"]
    assert after("value", 4) == ["4", "0", "0", "8"]
    assert after("$a_i", 4) == ["3.00", "0.00", "0.00", "2.00"]
    assert found[: found.index("query $q$ of “$5”")][-3:] == ["1.09861", "3.00", "2.00"]


def test_one_query_scales_by_the_length_of_a_key():
    picture = show.one_query(["a"], [[1] * 4], [np.eye(4)] * 3, entries=list("wxyz"), alt="One.")
    assert "2.00" in texts(picture)
    with pytest.raises(lm.CourseError, match="a row for each word"):
        show.one_query(["a", "b"], [[1]], [[[1]]] * 3, entries=["x"], alt="Too few.")


def test_one_query_names_the_columns_of_the_keys_and_values():
    names = {"entries": ["x"], "key_entries": ["noun"], "value_entries": ["animal"]}
    [ax] = show.one_query(["a"], [[1]], [[[1]]] * 3, alt="Names.", **names).figure.axes
    x = {text.get_text(): text.get_position()[0] for text in ax.texts}
    assert [x["noun"], x["animal"]] == pytest.approx([x["key $k_i$"], x["value $v_i$"]])


def test_a_context_goes_back_no_further_than_its_sentence():
    inputs = ["a", "b", "<s>", "c"]
    found = texts(show.votes(inputs, ["b", "</s>", "c"], [0] * 3, [0.5, 0.3, 0.2], alt="Votes."))
    assert {"query:  <s> c", "… a b", "<s>"} <= set(found)


def test_a_words_vote_includes_the_events_that_are_not_shown():
    inputs, targets = ["<s>", "tax", "war", "tax"], ["tax", "war", "tax"]
    picture = show.votes(inputs, targets, [0.3, 0.4, 0.1], [0.35, 0.4, 0.25], shown=2, alt="Votes.")
    assert texts(picture)[-4:] == ["0.60  tax", "0.40  war", "1 others", "0.25 in all"]


def test_votes_need_the_present_input():
    with pytest.raises(lm.CourseError, match="one longer"):
        show.votes(["a"], ["b"], [1], [1], alt="None.")


def test_the_word_after_the_weights_is_boxed():
    picture = show.shaded_text(["$5", "$6", "c", "d"], {"row": [0.25, 0.75]}, alt="Shades.")
    boxes = picture.figure.axes[0].patches
    assert texts(picture) == ["row", "$5", "$6", "c", "d"]
    assert [box.get_facecolor() for box in boxes[:3]] == [AMOUNTS(w**0.5) for w in (0.25, 0.75, 0)]
    assert [box.get_edgecolor()[3] > 0 for box in boxes] == [False, False, True, False]


def test_no_arrow_of_a_layer_goes_to_an_earlier_word():
    [ax] = show.transformer_layer(["a", "b", "c"], alt="A layer.").figure.axes
    rows = [[math.floor(-y / 1.3 + 0.01) for _, y in arrow._posA_posB] for arrow in ax.patches]
    assert [ends for ends in rows if ends[0] != ends[1]] == [[0, 1], [0, 2], [1, 2]]


def test_the_stream_is_the_running_sum_of_what_is_added():
    added, probs = {"word": [1, -1], "layer": [2, 3]}, [[0.3, 0.7], [0.9, 0.1]]
    picture = show.residual_stream(added, probs, ["a", "b"], alt="Two parts.")
    strips = [mesh.get_array().ravel().tolist() for mesh in picture.figure.axes[0].collections]
    assert strips == [[1, -1], [1, -1], [2, 3], [3, 2]]
    assert [text for text in texts(picture) if "%" in text] == ["70% b", "30% a", "90% a", "10% b"]
    with pytest.raises(lm.CourseError, match="a row for each part"):
        show.residual_stream(added, probs[:1], ["a", "b"], alt="One row.")


@pytest.fixture(scope="module")
def vocab():
    return lm.load_corpus("toy").vocab


def test_the_cache_votes_for_what_followed_the_same_word(vocab):
    def states_of(sentences):  # One-hot in the word just read.
        ids = [i for words in sentences for i in [len(vocab), *vocab.ids(words)]]
        return 3 * np.eye(len(vocab) + 1)[ids]

    explorer = explore.look_back(states_of, vocab, "the cat chased the cat", back=0)
    for sharpness in (0, 2, 30):
        explorer.set(sharpness=sharpness)
        assert f"gives it {1 / (1 + 3 * math.exp(-sharpness)):.0%}. With" in explorer.message
    assert "equal weights it would give 25%" in explorer.message
    assert "<unk>" not in explorer.message
    assert "gives it 0%" in explorer.set(back=30).message  # It stops at the second word.
    assert "all match each other, as <unk>" in explorer.set(typed="zebras eat acacias").message
    assert "Type from 2 to 80" in explorer.set(typed="the").message


def test_the_heads_are_those_at_the_chosen_word(vocab):
    asked = []

    def weights_of(words):
        asked.append(words)
        return np.arange(6.0 * (len(words) + 1) ** 2).reshape(2, 3, len(words) + 1, -1) / 100

    explorer = explore.heads(weights_of, vocab, "The zebra chased").set(back=1)
    [ax] = explorer.picture.figure.axes
    assert asked[-1] == ["the", "<unk>"]
    drawn = np.asarray(ax.collections[0].get_array())
    assert drawn == pytest.approx(weights_of(asked[-1])[:, :, 2].reshape(6, 3))
    assert ax.get_yticklabels()[3].get_text() == "layer 2, head 1"
    assert "Type from 1 to 16" in explorer.set(typed="the " * 17).message
