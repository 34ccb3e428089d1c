"""The reader's own models on the leaderboard, and the checks that do not stop a reader."""

import json
from dataclasses import replace

import nbformat
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter

import lmcourse as lm
from lmcourse import course
from lmcourse.course import lineup, tasks
from lmcourse.course.expectations import DIFFERS
from lmcourse.course.results import YOURS, read_results
from lmcourse.teach import record


def test_your_functions_get_the_models_score_and_see_unk(toy):
    bigram, seen = lm.NGramLM(order=2).fit(toy), []

    def log_probs(sentences):
        seen.extend(sentences)
        return bigram.log_probs(sentences)

    text = [["the", "yak", "chased"]]
    for fast in (None, log_probs):
        mine = course.YourModel(toy, bigram.next_word_probs, log_probs=fast)
        assert lm.perplexity(mine, text) == pytest.approx(lm.perplexity(bigram, text))
    assert seen == [["the", "<unk>", "chased"]]
    assert mine.sample(seed=1) == bigram.sample(seed=1)


@pytest.mark.parametrize(
    ("probs", "log_probs", "complaint"),
    [
        (np.full(7, 0.5), None, "sums to 3.5"),
        (
            np.full(7, 1 / 7),
            lambda text: np.zeros(sum(map(len, text)) + len(text)),
            "gets no score",
        ),
        (np.full(7, 1 / 7), lambda _: np.full(21, -np.log(7)), "none for padding"),
    ],
)
def test_a_flattering_mistake_gets_no_score(toy, probs, log_probs, complaint):
    with pytest.raises(lm.CourseError, match=complaint):
        lm.perplexity(course.YourModel(toy, lambda _: probs, log_probs=log_probs), toy.train)


def test_only_your_rows_are_marked(small):
    theirs = lm.NGramLM().fit(small)
    mine = course.YourModel(small, theirs.next_word_probs, parameters=12, seconds=3)
    board = course.leaderboard(small, {"theirs": theirs, "mine": mine})
    assert board.rows[0][-1] == "live"
    assert board.rows[1] == ["mine", board.rows[0][1], "12", "~3.0", "live, yours"]
    assert board._repr_html_().count("font-weight:bold") == 1


@pytest.mark.parametrize(
    ("in_workbook", "row"),
    [(False, ["Lesson 3's bigram", "live"]), (True, ["Your bigram", "live, yours"])],
)
def test_a_lessons_model_is_yours_only_in_the_workbook(small, monkeypatch, in_workbook, row):
    monkeypatch.setattr(tasks.progress, "in_workbook", in_workbook)
    mine = course.YourModel(small, lm.NGramLM(order=2).fit(small).next_word_probs)
    [found] = course.leaderboard(small, {"Your bigram": mine}, lesson=3).rows
    assert [found[0], found[-1]] == row


def test_a_board_says_when_a_tasks_check_is_failing(small, monkeypatch):
    models = {"Unigram": lm.NGramLM(order=1).fit(small)}
    assert "trust" not in course.leaderboard(small, models).caption
    monkeypatch.setattr(tasks.progress, "failing", {"check_softmax"})
    assert "Do not trust it yet: check_softmax failed." in course.leaderboard(small, models).caption


@pytest.mark.slow
def test_a_lessons_board_has_every_earlier_model_once(sotu):
    assert [(row[0], row[-1]) for row in course.leaderboard(sotu, {}, lesson=8).rows] == [
        ("Lesson 1's unigram", "recorded"),
        ("Lesson 3's add-k", "recorded"),
        ("Add-k bigram", "recorded"),
        ("Lesson 3's interpolation", "recorded"),
        ("Interpolated trigram", "recorded"),
        ("Lesson 3's Kneser-Ney", "recorded"),
        ("Lesson 6's log-linear, SGD", "recorded"),
        ("Lesson 7's log-linear, L2", "recorded"),
        ("Log-linear, L2", "recorded"),
        ("Lesson 7's word classes", "recorded"),
        ("Log-linear, classes", "recorded"),
    ]


@pytest.mark.slow
def test_a_board_keeps_only_the_rows_asked_for_and_misses_none(sotu):
    board = course.leaderboard(sotu, {}, lesson=8, only=["Your unigram"])
    assert [row[0] for row in board.rows] == ["Lesson 1's unigram"]
    with pytest.raises(lm.CourseError, match=r"not recorded: \['Your LSTM'\]"):
        course.leaderboard(sotu, {}, lesson=8, only=["Your unigram", "Your LSTM"])


@pytest.mark.parametrize(("theirs", "mine"), lineup.TWINS.items())
def test_a_row_that_stands_for_the_packages_has_its_score_and_size(theirs, mine):
    theirs, mine = course.recorded_scores()[theirs], course.your_scores()[mine]
    assert (mine.valid, mine.parameters) == (round(theirs.valid, 1), theirs.parameters)


def test_the_rows_before_a_lesson_leave_it_out():
    assert "Your LSTM" in course.your_scores(before=13).keys() - course.your_scores(before=12)


def test_the_reader_builds_the_model_that_wins():
    found = {name: row.valid for name, row in course.your_scores().items()}
    assert found["Your LSTM"] < found["Your Bengio"] < found["Your Kneser-Ney"]
    assert found["Your word classes"] < found["Your Kneser-Ney"]


@pytest.mark.slow
def test_the_recorded_rows_are_those_stored_in_the_lessons(tmp_path):
    record.record_yours(tmp_path / "yours.json")
    fresh, kept = (
        [replace(row, seconds=None) for row in read_results(path)]  # They differ in every run.
        for path in (tmp_path / "yours.json", YOURS)
    )
    assert fresh == kept


@pytest.mark.slow
def test_live_rows_go_from_a_stored_leaderboard_into_the_record(sotu, tmp_path, monkeypatch):
    unigram = lm.NGramLM(order=1).fit(sotu)
    mine = course.YourModel(sotu, unigram.next_word_probs, log_probs=unigram.log_probs)
    models = {"Mine | all mine": mine, "Theirs": unigram, "Unigram": unigram}
    models["Infinite"] = lm.NGramLM(order=2, smoothing="mle").fit(sotu)
    data, metadata = DisplayFormatter().format(course.leaderboard(sotu, models, lesson=7))
    metadata = json.loads(json.dumps(metadata, allow_nan=False))  # As a kernel sends it.
    lesson, out = tmp_path / "07.ipynb", tmp_path / "yours.json"
    monkeypatch.setattr(record, "lessons", lambda: [lesson])
    monkeypatch.setattr(lm, "load_corpus", lambda _: sotu)

    def store(metadata):
        output = nbformat.v4.new_output("display_data", data, metadata=metadata)
        cell = nbformat.v4.new_code_cell(outputs=[output])
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), lesson)

    store({})
    with pytest.raises(lm.CourseError, match="lmcourse refresh"):
        record.record_yours(out)
    assert not out.exists()

    store(metadata)
    record.record_yours(out)
    valid = [round(lm.perplexity(unigram, sotu.valid), 1)]
    rows = read_results(out)
    assert [(row.model, row.valid, row.parameters, row.lesson, row.yours) for row in rows] == [
        ("Mine | all mine", valid, None, 7, True),
        ("Theirs", valid, unigram.n_parameters, 7, False),
    ]
    assert (rows[0].settings, rows[1].settings["order"]) == ({}, 1)


def test_a_check_that_holds_says_nothing(capsys):
    with course.checking():
        assert course.your_scores()
    assert capsys.readouterr().out == ""


def test_a_failed_check_is_quoted_and_raises_nothing(capsys):
    steps = {0.1: 3}
    with course.checking():
        assert steps[0.1] > 4
    with course.checking():
        assert steps[0.2] > 4
    said = capsys.readouterr().out
    assert said.count(DIFFERS) == 2
    assert "The text expects: steps[0.1] > 4\n" in said
    assert "steps[0.2] > 4\nThat could not be checked. KeyError: 0.2" in said


def test_a_check_does_not_swallow_an_interrupt():
    with pytest.raises(KeyboardInterrupt), course.checking():
        raise KeyboardInterrupt
