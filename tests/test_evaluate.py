import pytest

import lmcourse as lm
from lmcourse.evaluate import score, unknown_share

CORPUS = lm.Corpus.from_sentences([["a", "a", "a"]], [["a"]], [["a", "a"]])
UNIGRAM = lm.NGramLM(order=1, smoothing="mle").fit(CORPUS)


def test_perplexity_averages_over_events_and_not_sentences():
    expected = (0.75**3 * 0.25**2) ** (-1 / 5)
    assert lm.perplexity(UNIGRAM, [["a", "a", "a"], []]) == pytest.approx(expected)


def test_nothing_to_score_or_swapped_arguments():
    with pytest.raises(lm.CourseError, match="no sentences"):
        lm.perplexity(UNIGRAM, [])
    with pytest.raises(lm.CourseError, match="must be a model"):
        lm.perplexity(CORPUS.valid, UNIGRAM)


def test_unknown_share_counts_words_and_not_stops():
    assert unknown_share(CORPUS.vocab, [["a", "z"], ["<unk>", "a"]]) == 0.5


def test_test_text_is_scored_only_on_request():
    assert score("u", UNIGRAM, CORPUS).test is None
    assert score("u", UNIGRAM, CORPUS, test=True).test == lm.perplexity(UNIGRAM, CORPUS.test)


def test_another_vocabulary_gets_no_row(toy):
    with pytest.raises(lm.CourseError, match="another vocabulary"):
        score("u", UNIGRAM, toy)
