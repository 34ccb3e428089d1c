"""The recorded runs with three seeds, which lessons 14 and 15 and the README show."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest

import lmcourse as lm
from benchmarks import seeds
from benchmarks.training import Cached, Mixed
from lmcourse import course
from lmcourse.course import results


def test_the_recorded_run_has_the_benchmarks_rows_and_seeds():
    runs, curve = course.recorded_runs(), course.recorded_curve()
    assert list(runs) == list(seeds.recipes(0))
    for name, row in runs.items():
        count = 1 if name in seeds.WITHOUT_A_SEED else seeds.RUNS
        assert len(row.valid) == len(row.test) == count
        assert row.across_sentences == ("across" in name or "cache" in name)
    assert (tuple(curve.valid), len(curve.words)) == (seeds.ON_THE_CURVE, len(seeds.EVERY))


def test_the_first_seed_agrees_with_the_leaderboard():
    for name in ("Kneser-Ney 5-gram", "LSTM"):
        runs, row = course.recorded_runs()[name], course.recorded_scores()[name]
        assert (runs.valid[0], runs.test[0]) == pytest.approx((row.valid, row.test), rel=0.02)


@pytest.mark.slow
def test_the_curves_first_count_comes_out_again(sotu_full):
    curve, part = course.recorded_curve(), sotu_full.subset(every=seeds.EVERY[0])
    assert curve.words[0] == sum(map(len, part.train))
    found = lm.perplexity(lm.NGramLM(order=5).fit(part), part.valid)
    assert curve.valid[seeds.BASELINE][0] == pytest.approx([found], rel=1e-5)


def test_the_docs_have_the_means():
    page = (Path(__file__).parents[2] / "docs/performance.md").read_text("utf-8")
    for name, row in course.recorded_runs().items():
        if name not in course.recorded_scores():  # For those, the docs have the leaderboard's row.
            label = f"{name} †" if row.across_sentences else name
            assert f"| {label} | {fmean(row.valid):.1f} | {fmean(row.test):.1f} |" in page


@pytest.mark.slow
def test_the_benchmark_writes_each_seed_and_the_curve(toy, tmp_path, monkeypatch):
    def load_corpus(name):
        return replace(toy, valid=toy.train[:1], test=toy.train[1:], name=name)

    def recipes(seed):
        return {
            seeds.BASELINE: lambda: lm.NGramLM(order=5),
            "LSTM": lambda: lm.RNNLM(seed=seed, embedding_size=4, hidden_size=4, epochs=1),
            "cache": Cached("LSTM"),
            "mixture": Mixed((seeds.BASELINE, "cache")),
        }

    monkeypatch.setattr(lm, "load_corpus", load_corpus)
    monkeypatch.setattr(seeds, "recipes", recipes)
    monkeypatch.setattr(seeds, "ON_THE_CURVE", ["LSTM"])
    monkeypatch.setattr(seeds, "EVERY", [2, 1])
    monkeypatch.setattr(results, "SEEDS", tmp_path / "seeds.json")
    seeds.main(["--threads", "1", "--work", str(tmp_path), "--out", str(results.SEEDS)])

    runs, curve, corpus = course.recorded_runs(), course.recorded_curve(), load_corpus("sotu")
    networks = [recipes(seed)["LSTM"]().fit(corpus) for seed in range(3)]
    expected = pytest.approx([lm.perplexity(model, corpus.valid) for model in networks], rel=1e-5)
    assert runs["LSTM"].valid == expected
    assert curve.valid["LSTM"][1] == expected
    assert [len(row.test) for row in runs.values()] == [1, 3, 3, 3]
    assert runs["cache"].settings["model"] == runs["LSTM"].settings
    parts = [runs[name].settings for name in (seeds.BASELINE, "cache")]
    assert runs["mixture"].settings["models"] == parts
