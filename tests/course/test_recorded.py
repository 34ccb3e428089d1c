"""What the package stores agrees with what it computes."""

import re
from pathlib import Path

import pytest

import lmcourse as lm
from lmcourse import course
from lmcourse.course import checkpoints, checkup, lineup, results
from lmcourse.course.lessons import DATA
from lmcourse.course.results import read_results
from lmcourse.course.settings import settings_of
from lmcourse.models.defaults import TextSize
from lmcourse.teach import record

ROOT = Path(__file__).parents[2]
CHECKPOINTS = {row.model: row for row in read_results(results.CHECKPOINTS)}


@pytest.mark.slow
@pytest.mark.parametrize("name", checkpoints.RECIPES)
def test_a_checkpoint_scores_as_recorded_and_has_the_recorded_settings(name, request):
    source, _ = checkpoints.RECIPES[name]
    corpus, model = request.getfixturevalue(source.replace("-", "_")), course.checkpoint(name)
    recorded = CHECKPOINTS[name]
    assert (DATA / f"{name}.npz").stat().st_size < 5_000_000
    stored = {key: value for key, value in settings_of(model).items() if value is not None}
    assert stored.items() <= recorded.settings.items()  # A file may leave out its schedule.
    assert (len(model.history), model.vocab) == (recorded.settings["epochs"], corpus.vocab)
    assert recorded.dataset.size == TextSize.of(corpus)
    found = lm.perplexity(model, corpus.valid)
    assert [found] == pytest.approx(recorded.valid, rel=1e-4)
    assert found < lm.perplexity(lm.NGramLM(order=5).fit(corpus), corpus.valid)


def test_the_opening_taste_is_the_leaderboards_lstm():
    recorded = CHECKPOINTS["sotu-lstm"].score.valid
    assert recorded == pytest.approx(course.recorded_scores()["LSTM"].valid, rel=0.01)


def test_the_results_file_holds_the_lineup():
    assert list(course.recorded_scores()) == [*lineup.LINEUP, "Mixture"]
    assert {row.model: row.lesson for row in read_results(results.LEADERBOARD)} == lineup.LESSONS


def test_the_recorded_text_is_todays(sotu):
    rows = [*read_results(results.LEADERBOARD), *read_results(results.YOURS)]
    rows += course.recorded_runs().values()
    assert {row.dataset.size for row in rows} == {TextSize.of(sotu)}


@pytest.mark.slow
def test_earlier_rows_are_recorded_and_hide_the_test_text(sotu):
    name = "Interpolated trigram"
    board = course.leaderboard(sotu, {name: lineup.LINEUP[name]().fit(sotu)})
    assert [(row[0], row[-1]) for row in board.rows] == [
        ("Unigram", "recorded"),
        ("Add-k bigram", "recorded"),
        (name, "live"),
    ]
    assert board.rows[-1][1] == f"≈{course.recorded_scores()[name].valid:.1f}"
    assert "Test" not in board.columns


@pytest.mark.slow
def test_recorded_rows_stay_off_another_vocabulary():
    corpus = lm.load_corpus("sotu", vocab_size=100)
    assert len(course.leaderboard(corpus, {"LSTM": lm.NGramLM().fit(corpus)}).rows) == 1


def test_the_recording_commands_write_what_they_measure(tmp_path, monkeypatch, small):
    monkeypatch.setattr(lm, "load_corpus", lambda _: small)
    monkeypatch.setattr(lineup, "LINEUP", {"a": lm.NGramLM})
    monkeypatch.setattr(lineup, "MIXED", ("a",))
    monkeypatch.setattr(lineup, "LESSONS", {"a": 3, "Mixture": 13})
    monkeypatch.setattr(checkpoints, "RECIPES", {"a": ("small", lm.NGramLM)})
    expected = pytest.approx(lm.perplexity(lm.NGramLM().fit(small), small.valid), rel=1e-5)

    record.record_leaderboard(tmp_path / "board.json")
    rows = read_results(tmp_path / "board.json")
    assert [(row.score.valid, row.lesson) for row in rows] == [(expected, 3), (expected, 13)]
    assert record.record_checkpoints(tmp_path) == {"a": expected}
    assert lm.perplexity(lm.load_model(tmp_path / "a.npz"), small.valid) == expected
    [row] = read_results(tmp_path / "checkpoints.json")
    assert (row.score.valid, row.settings) == (expected, rows[0].settings)


def test_the_set_up_check_gives_the_cure(monkeypatch, capsys):
    monkeypatch.setattr(checkup, "_LIBRARIES", {"no_such_library": "nothing"})
    with pytest.raises(lm.CourseError, match=r"no_such_library does not load.*install the course"):
        course.check_setup()
    assert "FAILED  no_such_library" in capsys.readouterr().out


@pytest.mark.parametrize(
    "error",
    [
        OSError('[WinError 126] The specified module could not be found. Error loading "c10.dll"'),
        ImportError("DLL load failed while importing _C: The specified module could not be found."),
    ],
)
def test_the_set_up_check_names_a_missing_visual_c_runtime(monkeypatch, error):
    def load(name):
        if name == "torch":
            raise error

    monkeypatch.setattr(checkup, "import_module", load)
    with pytest.raises(lm.CourseError) as refusal:
        course.check_setup()
    [cure, _] = str(refusal.value).splitlines()
    assert "Visual C++ runtime" in cure


def test_the_docs_leaderboard_is_the_recorded_one():
    page = (ROOT / "docs/performance.md").read_text("utf-8")
    for name, row in course.recorded_scores().items():
        assert f"| {name} | {row.valid:.1f} | {row.test:.1f} | {row.parameters:,} |" in page


def test_the_docs_bits_per_character_are_the_lessons():
    page = (ROOT / "docs/performance.md").read_text("utf-8")
    section = page.partition("### From counting to GPT-2")[2].partition("\n## ")[0]
    shown = re.findall(r"^\| ([^|]+) \| (\d.*) \|$", section, re.MULTILINE)
    recorded = {
        (row.pretrained, f"{row.valid[0]:.3f} | {row.parameters or 0:,} | {row.lesson}")
        for row in read_results(results.YOUR_BITS)
    }
    assert len(shown) > 5
    assert {(name.endswith("‡"), figures) for name, figures in shown} <= recorded


def test_the_readmes_leaderboard_is_part_of_the_docs():
    section = (ROOT / "README.md").read_text("utf-8").partition("## Leaderboard")[2]
    lines = [line for line in section.partition("\n## ")[0].splitlines() if line.startswith("|")]
    assert len(lines) > 2
    assert set(lines) <= set((ROOT / "docs/performance.md").read_text("utf-8").splitlines())
