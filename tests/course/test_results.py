"""The row of a recorded result, its writer, its reader and the tables that show it."""

from dataclasses import replace

import pytest

import lmcourse as lm
from lmcourse import course
from lmcourse.course import results
from lmcourse.course.results import Dataset, Result, read_results
from lmcourse.teach.record import measure, write_results

SOTU = Dataset("sotu", words=90, events=100, vocab_size=20, in_letters=False, unknown=0.05)


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Puts these rows in the place of one of the package's files."""

    def write(name, *rows):
        write_results(tmp_path / name, rows)
        monkeypatch.setattr(results, name, tmp_path / name)

    return write


def test_a_row_is_read_as_it_was_written_to_six_digits(tmp_path):
    row = Result("A", SOTU, [1 / 3], [], 1_234_567, lesson=3, settings={"k": 0.5})
    write_results(tmp_path / "rows.json", [row, replace(row, model="B")])
    rounded = replace(row, valid=[0.333333])
    assert read_results(tmp_path / "rows.json") == [rounded, replace(rounded, model="B")]


def test_a_measured_row_has_each_seeds_figure_and_the_first_ones_settings(small):
    models = [lm.NGramLM(order=order).fit(small) for order in (2, 1)]
    row = measure("A", models, small, test=True)
    assert row.valid == [lm.perplexity(model, small.valid) for model in models]
    assert row.test == [lm.perplexity(model, small.test) for model in models]
    assert (row.parameters, row.settings["order"]) == (models[0].n_parameters, 2)
    assert (row.dataset.events - row.dataset.words, row.dataset.vocab_size) == (150, 600)
    assert measure("A", models, small, test=False).test == []


def test_the_seeds_table_gives_means_and_ranges_and_marks_what_reads_across(record):
    across = Result("B", SOTU, [60.0, 61.0, 65.0], [50, 53, 53], across_sentences=True)
    record("SEEDS", Result("A", SOTU, [80], [70]), across)
    table = course.seeds_table(test=True)
    assert table.rows == [["A", "80.0", "", "70.0"], ["B †", "62.0", "5.0", "52.0"]]
    assert "not like for like" in table.caption
    assert "†" not in course.seeds_table(["A"]).caption


def test_the_levels_table_gives_the_mean_and_the_range_of_the_seeds(record):
    row = Result("LSTM", SOTU, [1, 2], [2.0, 2.5], 1000, tokens="words")
    record("LEVELS", row, replace(row, valid=[1], test=[3]))
    assert course.levels_table().rows == [
        ["LSTM", "words", "1.500", "2.250", "0.500", "1,000"],
        ["LSTM", "words", "1.000", "3.000", "", "1,000"],
    ]


def test_the_brown_table_gives_each_sources_ratio_to_its_own_baseline(record):
    baseline = Result("Kneser-Ney 5-gram", SOTU, [], [200.0])
    record("BROWN", baseline, Result("MLP9", SOTU, [], [150.4]), Result("b", SOTU, [], [300.0]))
    assert course.brown_table().rows == [
        ["Kneser-Ney 5-gram", "321", "1.000", "200", "1.000"],
        ["MLP9", "276", "0.860", "150", "0.752"],
        ["b", "", "", "300", "1.500"],
    ]
