"""The recorded variants of lesson 10's network, and the benchmark that trains them."""

from dataclasses import replace

import pytest

import lmcourse as lm
from benchmarks import ablation
from lmcourse import course
from lmcourse.course import results
from lmcourse.course.lessons import lessons
from lmcourse.course.results import read_results


@pytest.fixture
def tiny(toy, monkeypatch):
    """Stands in for the speeches. Like them, it has `<unk>` in its training text."""
    corpus = replace(toy, train=[*toy.train, ["the", "<unk>"]], valid=toy.train[:2])
    monkeypatch.setattr(lm, "load_corpus", lambda name: corpus)
    return corpus


def test_the_recorded_run_has_the_benchmarks_variants_and_seeds():
    *variants, bigram = read_results(results.ABLATION)
    assert {row.model: row.settings["experiment"] for row in variants} == ablation.VARIANTS
    assert [len(row.valid) for row in variants] == [ablation.RUNS] + [1] * (len(variants) - 1)
    assert (bigram.model, bigram.settings["order"]) == (ablation.BIGRAM, 2)


def test_the_first_variant_is_the_lessons_row_on_the_leaderboard():
    first, shown = read_results(results.ABLATION)[0], course.your_scores()["Your Bengio"]
    assert first.valid[0] == pytest.approx(shown.valid, rel=0.02)
    assert first.parameters == shown.parameters


def test_reading_the_lesson_trains_nothing(tiny, capsys):
    names = ablation.up_to_experiment(lessons()[ablation.LESSON])
    assert {"experiment", "OneWord", "WithDropout"} <= names.keys()
    assert "epoch" not in capsys.readouterr().out


def test_the_benchmark_writes_a_different_run_for_each_variant_and_seed(
    tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(results, "ABLATION", tmp_path / "ablation.json")
    ablation.main(["--threads", "1", "--out", str(results.ABLATION)])

    recorded = course.recorded_ablation()
    assert list(recorded) == [*ablation.VARIANTS, ablation.BIGRAM]
    figures = [figure for seeds in recorded.values() for figure in seeds]
    assert len(set(figures)) == len(recorded) + ablation.RUNS - 1

    names = ablation.up_to_experiment(lessons()[ablation.LESSON])
    _, curve = names["experiment"](decay=0)
    assert recorded["no weight decay"] == pytest.approx([curve[-1]], rel=1e-5)
