"""Bits per character, on cases worked by hand, and across the three levels."""

from itertools import product
from math import log2

import numpy as np
import pytest

import lmcourse as lm
from lmcourse import course
from lmcourse.bits import bits, spelling_bits
from lmcourse.text.vocab import Vocabulary

LEVELS = ("word", "bpe", "char")


def uniform(corpus):
    size = len(corpus.vocab)
    return course.YourModel(corpus, lambda context: np.full(size, 1 / size))


@pytest.fixture(scope="module")
def levels(sotu):
    return {"word": sotu} | {level: lm.load_corpus("sotu", level=level) for level in LEVELS[1:]}


@pytest.fixture(scope="module")
def models(levels):
    return {level: lm.NGramLM().fit(corpus.subset(every=5)) for level, corpus in levels.items()}


@pytest.mark.parametrize(
    ("level", "size", "events"),
    # "the dog chased the cat" has 22 characters and an end. The toy text has 5 words, and 11
    # letters and a space. With no merges, the pieces are a space and then the 22 bytes.
    [("word", 7, 6), ("char", 14, 23), ("bpe", 258, 24), ("bpe", 276, 6)],
)
def test_a_uniform_model_by_hand(level, size, events):
    toy = lm.load_corpus("toy", level=level, vocab_size=size)
    found = lm.bits_per_character(uniform(toy), toy.train[:1])
    assert found == pytest.approx(events * log2(size) / 23)


def test_an_unknown_word_by_hand():
    # The spelling model saw "a" and its end, once. Each order takes 1/2 from a count of 1 and hands
    # it down, and below them all are 258 equal shares: the bytes, the end and <unk>.
    unseen = 1 / 2 / 258
    seen = 1 / 4 + unseen  # "a" and the end, with no context.
    # Above that, "a" after the start has one order (the others only repeat it), and the end after
    # "a" has two.
    a = (1 / 2 + seen / 2) * (1 / 2 + (1 / 2 + seen / 2) / 2)
    b = unseen / 2 * seen
    corpus = lm.Corpus.from_sentences([["a"]])
    cost = bits(uniform(corpus), [["a", "b"], ["b"]])
    assert cost == pytest.approx((5 * log2(3), -2 * log2(b / (1 - a)), 4 + 2))
    assert cost.per_character == pytest.approx((cost.tokens + cost.spelling) / 6)


def test_the_spelling_model_gives_unknown_words_nearly_all_and_no_more():
    def words(longest):
        return ["".join(w) for n in range(longest + 1) for w in product("ab", repeat=n)]

    vocab = Vocabulary(words(7)[1::2])
    total = (2 ** -spelling_bits(vocab, [w for w in words(15) if w not in vocab])).sum()
    assert 0.6 < total < 1  # The rest is for longer words, and for other letters.


@pytest.mark.parametrize(("part", "initials"), [("valid", 2), ("test", 0)])
def test_every_level_is_divided_by_the_same_characters(part, initials, levels, models):
    costs = {level: bits(models[level], getattr(levels[level], part)) for level in LEVELS}
    plain = sum(len(" ".join(words)) + 1 for words in getattr(levels["word"], part))
    assert [cost.characters for cost in costs.values()] == [plain + initials] * 3
    assert costs["word"].spelling > 0 == costs["bpe"].spelling


def test_words_and_any_pieces_are_cut_again_for_the_model(levels, models):
    other = levels["bpe"].subset(every=100, vocab_size=300)
    for level in ("word", "bpe"):
        forms = (levels["word"], levels["bpe"], other)
        assert len({bits(models[level], [*form.valid[:50], []]) for form in forms}) == 1


@pytest.mark.parametrize("other", ["word", "bpe"])
def test_characters_and_longer_tokens_are_not_taken_for_each_other(other, levels, models):
    with pytest.raises(lm.CourseError, match="level='char'"):
        lm.bits_per_character(models["char"], levels[other].valid[:1])
    for characters in (levels["char"].valid[:1], [list("emma"), list("olivia")] * 2):
        with pytest.raises(lm.CourseError, match="cut into characters"):
            lm.bits_per_character(models[other], characters)


def test_lists_of_characters_with_spaces_are_characters():
    corpus = lm.Corpus.from_sentences([list("a b")])
    assert bits(uniform(corpus), [list("b a")]) == pytest.approx((4 * log2(5), 0, 4))


def test_a_smaller_vocabulary_lowers_perplexity_and_not_bits(sotu):
    few, many = (lm.NGramLM().fit(sotu.subset(every=1, vocab_size=n)) for n in (50, 4000))
    assert lm.perplexity(few, sotu.valid) < lm.perplexity(many, sotu.valid)
    assert lm.bits_per_character(few, sotu.valid) > lm.bits_per_character(many, sotu.valid)


def test_any_unknown_token_has_a_finite_price_that_a_loaded_model_shares(models, tmp_path):
    for level, sentence in [("word", ["we", "北京", "\ud800"]), ("char", list("we 北京"))]:
        models[level].save(tmp_path / "model.npz")
        cost = bits(models[level], [sentence])
        assert 0 < cost.spelling < np.inf
        assert bits(lm.load_model(tmp_path / "model.npz"), [sentence]) == cost


def test_a_text_that_came_with_unk_has_nothing_to_spell(toy):
    assert bits(uniform(toy), [["the", "<unk>"]]) == pytest.approx((3 * log2(7), 0, 10))


def test_one_unknown_word_does_not_make_every_unk_need_spelling(toy):
    # Of 100 unknown tokens, from 0 to 100 might be words, and this one might be in 100 places.
    cost = bits(uniform(toy), [["rat", *["<unk>"] * 99]])
    assert cost.spelling == pytest.approx(spelling_bits(toy.vocab, ["rat"])[0] + log2(101 * 100))


@pytest.mark.parametrize("cut", [["▁the", "▁do", "g"], list("▁the▁dog")])
def test_another_tokenisers_pieces_are_scored_as_given(cut):
    model = uniform(lm.Corpus.from_sentences([cut]))
    expected = (len(cut) + 1) * log2(len(model.vocab)), 0, len("the dog") + 1
    assert bits(model, [cut]) == pytest.approx(expected)
    with pytest.raises(lm.CourseError, match="as its training text was cut"):
        bits(model, [["the", "dog"]])


def test_pieces_that_keep_their_spaces_are_not_counted_as_words():
    corpus = lm.Corpus.from_sentences([[" the", " do", "g"]])
    with pytest.raises(lm.CourseError, match="Write each space as '▁'"):
        bits(uniform(corpus), corpus.train)


def test_a_fast_path_that_flatters_is_refused(toy):
    def certain(sentences):
        return np.zeros(sum(len(words) + 1 for words in sentences))

    cheat = course.YourModel(toy, lambda context: np.full(7, 1 / 7), log_probs=certain)
    with pytest.raises(lm.CourseError, match="gets no score"):
        lm.bits_per_character(cheat, toy.train)


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ([], "no sentences"),
        ("the dog", "list of sentences"),
        (["the", "dog"], "list of words"),
        ([["▁the"], ["▁dog"], ["the"]], "Cut all alike"),
    ],
)
def test_bad_sentences_are_explained(toy, sentences, message):
    with pytest.raises(lm.CourseError, match=message):
        lm.bits_per_character(uniform(toy), sentences)


def test_only_a_trained_model_is_scored(toy):
    for model, message in [(toy, "must be a model"), (lm.NGramLM(), "not trained")]:
        with pytest.raises(lm.CourseError, match=message):
            lm.bits_per_character(model, toy.train)
