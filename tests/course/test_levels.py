"""The recorded comparison of words, subwords and characters, and the benchmark that makes it."""

import pytest

import lmcourse as lm
from benchmarks import levels
from lmcourse import course
from lmcourse.course.results import read_results
from lmcourse.models.defaults import TextSize


def test_the_recorded_run_has_the_benchmarks_orders_and_seeds():
    rows = course.recorded_levels()
    assert [row.tokens for row in rows] == [*levels.TOKENS] * 2
    assert [row.model == "LSTM" for row in rows] == [False] * 5 + [True] * 5
    for counted, network in zip(rows[:5], rows[5:], strict=True):
        level = levels.TOKENS[counted.tokens]
        assert counted.settings["order"] in level.orders
        assert counted.dataset == network.dataset
        assert len(counted.valid) == len(counted.test) == 1
        assert len(network.valid) == len(network.test) == level.seeds


def test_the_characters_are_the_recorded_ones(sotu):
    assert course.recorded_levels()[-1].dataset.size == TextSize.of(levels.in_characters(sotu))


@pytest.mark.slow
@pytest.mark.parametrize("tokens", ["4,000 words", "8,000 words", "8,000 subwords"])
def test_the_counting_rows_come_out_again(sotu, tokens):
    row = next(row for row in course.recorded_levels() if row.tokens == tokens)
    corpus = levels.TOKENS[tokens].cut(sotu)
    model = levels.best_ngram(corpus, levels.TOKENS[tokens].orders)
    assert row.dataset.size == TextSize.of(corpus)
    assert (row.model, row.parameters) == (f"Kneser-Ney {model.order}-gram", model.n_parameters)
    assert row.valid == pytest.approx([lm.bits_per_character(model, sotu.valid)], abs=1e-5)


@pytest.mark.slow
def test_the_benchmark_writes_only_when_it_scores_the_test_text(toy, tmp_path, monkeypatch):
    corpus = lm.Corpus.from_sentences(toy.train, toy.train[:1], toy.train[1:])
    monkeypatch.setattr(lm, "load_corpus", lambda name: corpus)
    monkeypatch.setattr(levels, "TOKENS", {"characters": levels.Level(levels.in_characters)})
    out = tmp_path / "levels.json"
    options = ["--threads", "1", "--work", str(tmp_path), "--out", str(out)]
    levels.main([*options, "--validation-only"])
    assert not out.exists()
    levels.main(options)
    counted, network = read_results(out)
    characters = levels.in_characters(corpus)
    model = levels.best_ngram(characters, levels.TOKENS["characters"].orders)
    assert counted.test == pytest.approx([lm.bits_per_character(model, characters.test)], abs=1e-5)
    assert (network.model, network.tokens) == ("LSTM", "characters")
