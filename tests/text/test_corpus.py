import pytest

import lmcourse as lm


def test_vocabulary_is_by_frequency_then_alphabet_from_training_text_alone():
    vocab = lm.Corpus.from_sentences([["c", "b", "z", "z", "<unk>"]], [["new"]], [["newer"]]).vocab
    assert list(vocab) == ["</s>", "<unk>", "z", "b", "c"]
    assert [vocab[word] for word in vocab] == [0, 1, 2, 3, 4]
    assert vocab["new"] == vocab["<s>"] == vocab["<unk>"]
    assert "new" not in vocab
    assert "<s>" not in vocab


def test_a_capped_vocabulary_leaves_the_sentences_as_written():
    corpus = lm.Corpus.from_sentences([["a", "a", "b"]], vocab_size=3)
    assert list(corpus.vocab) == ["</s>", "<unk>", "a"]
    assert corpus.train == [["a", "a", "b"]]


def test_sentences_may_be_any_iterables_and_are_copied():
    sentence = ["a", "b"]
    corpus = lm.Corpus.from_sentences(s for s in [sentence, ("c",)])
    sentence.append("x")
    assert corpus.train == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("train", "message"),
    [
        ("a b", "list of sentences"),
        (None, "list of sentences"),
        (["a b", "a c"], "Split it first"),
        ([[1, 2]], "list of strings"),
        ([["a", "</s>"]], "markers"),
        ([["<s>", "a"]], "markers"),
        ([], "no words"),
        ([[]], "no words"),
    ],
)
def test_bad_sentences_are_named(train, message):
    with pytest.raises(lm.CourseError, match=message):
        lm.Corpus.from_sentences(train)


def test_an_id_is_not_taken_for_an_unknown_word(toy):
    with pytest.raises(lm.CourseError, match=r"vocab\.words\[2\]"):
        toy.vocab[2]


def test_a_subset_keeps_the_metric(small):
    subset = small.subset(every=3)
    assert subset.train == small.train[::3]
    assert (subset.vocab, subset.valid, subset.test) == (small.vocab, small.valid, small.test)
    assert len(small.subset(every=3, vocab_size=50).vocab) == 50
