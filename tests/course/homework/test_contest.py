import numpy as np
import pytest

import lmcourse as lm
from lmcourse.course.homework import audited_perplexity, count_numbers, train_within
from lmcourse.course.homework.mistakes import MistakeError


def test_a_networks_count_is_its_parameters_and_a_few_settings(toy):
    model = lm.RNNLM(epochs=1).fit(toy)
    assert 0 <= count_numbers(model) - model.n_parameters < 100


def test_a_model_cannot_hide_numbers_or_report_its_own_score(toy):
    code = """
TABLE = np.ones((1000, 7))
class Sly(lm.LanguageModel):
    n_parameters = 1
    def fit(self, corpus):
        return self
    def next_word_probs(self, context):
        return TABLE[0] / 7
    def log_probs(self, sentences):
        return np.zeros(1)
"""
    exec(code, notebook := {"__name__": "__main__", "np": np, "lm": lm})
    model = notebook["Sly"]().fit(toy)
    assert count_numbers(model) >= 7000
    assert audited_perplexity(model, toy.vocab, toy.train) == pytest.approx(7)


def test_the_audit_agrees_with_the_yardstick(small):
    model = lm.NGramLM().fit(small)
    found = audited_perplexity(model, small.vocab, small.test)
    assert found == pytest.approx(lm.perplexity(model, small.test))


def test_the_cap_on_time(toy):
    with pytest.raises(MistakeError, match="took 91 s"):
        train_within(lm.NGramLM().fit, toy, numbers=999, seconds=90, clock=iter([0, 91]).__next__)
