"""The benchmarks run, and their bookkeeping is right. No time is asserted."""

from itertools import count

import nbformat
import pytest

import lmcourse as lm
from benchmarks import (
    brown,
    devices,
    features,
    growth,
    lessons,
    overheads,
    peers,
    pretrained,
    recipe,
)
from benchmarks.definitions import definitions
from benchmarks.training import Mixed
from lmcourse.course.results import read_results
from lmcourse.models.events import Events
from lmcourse.models.progress import Epoch
from lmcourse.text import brown as protocol

pytestmark = pytest.mark.slow


def test_the_recipe_learns(small):
    first, *_, last = recipe.epochs(small, 6)
    assert last.valid < first.valid
    assert last.valid < len(small.vocab) / 2


def test_the_recipe_is_charged_only_until_it_catches_up():
    curve = [Epoch(i, 0, valid, 10 * i) for i, valid in enumerate([90, 70, 75, 65], start=1)]
    assert [peers.time_to_reach(curve, target).seconds for target in (70, 69, 10)] == [20, 40, 40]


def test_peers_reports_ratios_to_kneser_ney(small):
    corpus = small.subset(every=10)
    rows = {row[0]: row for row in peers.against_recipe(corpus, epochs=1, test=False).rows}
    ours, baseline = (
        lm.perplexity(model.fit(corpus), corpus.valid)
        for model in (lm.LogLinearLM(), lm.NGramLM(order=5))
    )
    assert rows["Log-linear"][1:3] == [f"{ours:.2f}", f"{ours / baseline:.3f}"]
    assert [row[0] for row in peers.against_nltk(corpus).rows] == [
        "seconds to fit",
        "events scored a second",
    ]


def test_features_reports_ratios_to_kneser_ney_and_to_the_default(small):
    corpus = small.subset(every=10)
    rows = features.measure(corpus).rows
    ours, baseline = (
        lm.perplexity(model.fit(corpus), corpus.valid)
        for model in (lm.LogLinearLM(classes=80), lm.NGramLM(order=5))
    )
    assert (rows[0][-1], rows[-1][2]) == ("1.00", f"{ours / baseline:.3f}")


def test_devices_scores_each_default_network_on_both_sides(small):
    corpus = small.subset(every=3)
    expected = f"{lm.perplexity(lm.BengioLM().fit(corpus), corpus.valid):.1f}"
    assert devices.measure(corpus, "cpu").rows[-1][:3] == ["Bengio", expected, expected]


def test_overheads_samples_to_the_full_length(toy):
    with overheads.never_stopping():
        assert len(lm.NGramLM(2).fit(toy).sample(max_length=50)) == 50


def test_overheads_times_the_words_that_it_names(toy, monkeypatch):
    ticks = (n * (n + 1) / 2 for n in count())  # So word n takes n seconds.
    monkeypatch.setattr(overheads, "perf_counter", lambda: next(ticks))
    monkeypatch.setattr(overheads, "STRETCHES", [range(1, 4), range(10, 13)])
    assert overheads.seconds_a_word(lm.NGramLM(2).fit(toy)) == [2, 11]


def test_work_counts_each_node_of_the_tree_once(toy):
    # Six keys with 11 features in all, then 10 distinct pairs of words with 16.
    model = lm.LogLinearLM(templates=lm.LECTURE_TEMPLATES[::2]).fit(toy)
    assert growth.work(model, Events.of(toy.train, toy.vocab)) == 11 + 16


def test_merging_is_measured_against_the_characters(toy):
    first, second, ratio = growth.merging(toy.subset(every=3), toy).rows
    assert (first[1], second[1], ratio[1]) == ("22", "70", "3.2")


def test_brown_keeps_finished_rows_and_trains_only_what_changed(tmp_path, monkeypatch, brown_text):
    folder = tmp_path / "corpora" / "brown"
    folder.mkdir(parents=True)
    (folder / "ca01").write_text(brown_text * 4)
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    monkeypatch.setattr(protocol, "TRAIN_WORDS", 52)
    monkeypatch.setattr(protocol, "TRAIN_AND_VALID_WORDS", 78)
    fitted, fit = [], lm.NGramLM.fit
    monkeypatch.setattr(
        lm.NGramLM, "fit", lambda m, corpus: fitted.append(m.order) or fit(m, corpus)
    )
    out = tmp_path / "out.json"

    def run(second):
        rows = {
            brown.BASELINE: lambda: lm.NGramLM(order=5),
            "b": second,
            "mix": Mixed((brown.BASELINE, "b")),
        }
        monkeypatch.setattr(brown, "RECIPES", rows)
        brown.main(["--work", str(tmp_path / "work"), "--out", str(out)])

    def stop():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(stop)
    assert not out.exists()
    run(lambda: lm.NGramLM(order=2))
    run(lambda: lm.NGramLM(order=1))
    assert fitted == [5, 2, 1]

    corpus = lm.load_corpus("brown")
    baseline, unigram = (
        lm.perplexity(lm.NGramLM(order=n).fit(corpus), corpus.test) for n in (5, 1)
    )
    rows = read_results(out)
    assert [row.model for row in rows] == [brown.BASELINE, "b", "mix"]
    assert rows[0].test + rows[1].test == pytest.approx([baseline, unigram], rel=1e-5)


def test_a_lessons_cost_includes_its_explorer(tmp_path):
    cell = nbformat.v4.new_code_cell("from lmcourse.show import explore\nexplore.stop()")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), path := tmp_path / "lesson.ipynb")
    before, cost = path.read_bytes(), lessons.measure(path)
    assert (cost.seconds, path.read_bytes()) == (cost.slowest_cell, before)
    assert cost.redraw is not None


def test_a_race_divides_their_time_by_ours_and_refuses_another_result(monkeypatch):
    ticks = iter([0, 1, 1, 4] * pretrained.ROUNDS)
    monkeypatch.setattr(pretrained, "perf_counter", lambda: next(ticks, 0))
    assert pretrained.race("a", lambda: [1, 2], lambda: [1, 2]) == ("a", 1, 3, 3, "3.00 to 3.00")
    with pytest.raises(lm.CourseError, match="differ"):
        pretrained.race("a", lambda: [1, 2], lambda: [1, 3])


def test_a_lessons_definitions_come_without_its_downloads_and_training():
    lesson = definitions(18, variables=["corpus"])
    assert lesson["prompt_from"]([["we", "can"]]) == "\nwe can"
    assert (lesson["PAD"], lesson["corpus"].name) == (-100, "sotu")
    assert not {"folder", "gpt2", "tuned"} & set(lesson)


def test_the_made_up_class_has_a_hundred_and_its_answers_can_be_found():
    pytest.importorskip("nbgrader", reason="homework needs the 'grading' extra")
    from benchmarks import grading
    from lmcourse.teach.grading import assignment, pieces, recovery

    hw1, variants = assignment.Assignment.read("hw1"), {"q2": {"right": "", "wrong": []}}
    model, stripped, blank = (
        recovery.recover(hw1, pieces.parse(grading.submission(hw1, variants, kind, 0))).attempted
        for kind in ("model answers", "no metadata", "blank")
    )
    assert (sum(grading.SHARES.values()), blank) == (100, set())
    assert model == stripped >= {"q1", "q2_code"}
