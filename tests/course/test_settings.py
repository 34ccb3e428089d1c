"""Each recorded row was trained with the settings that today's code would choose for it."""

from functools import partial

import pytest

import lmcourse as lm
from benchmarks import brown, levels, published, seeds, shakespeare
from benchmarks.training import Cached, Mixed, Trainer
from lmcourse import course
from lmcourse.course import checkpoints, lineup, results
from lmcourse.course.published import NAMES, PTB, SHAKESPEARE
from lmcourse.course.results import read_results
from lmcourse.course.settings import as_data, settings_of
from lmcourse.models.defaults import choose_settings
from lmcourse.models.loglinear import penalties
from lmcourse.teach.record import describe_corpus

COUNTING = {f"Kneser-Ney {n}-gram": partial(lm.NGramLM, order=n) for n in range(1, 21)}
RECIPES = {
    results.LEADERBOARD: lineup.LINEUP | {"Mixture": Mixed(lineup.MIXED)},
    results.CHECKPOINTS: {name: make for name, (_, make) in checkpoints.RECIPES.items()},
    results.BROWN: brown.RECIPES,
    results.LEVELS: levels.recipes(0) | COUNTING,
    results.SEEDS: seeds.recipes(0),
}
PUBLISHED = {SHAKESPEARE: shakespeare.RECIPES, NAMES: published.ON_NAMES, PTB: published.ON_PTB}


def rows_with_recipes():
    """Every row of one of the package's models, with its file's name and its recipes."""
    for path, recipes in RECIPES.items():
        yield from ((path.stem, row, recipes) for row in read_results(path) if not row.yours)
    for row in read_results(results.PUBLISHED):
        if row.model not in shakespeare.PEER_STRIDES:
            yield results.PUBLISHED.stem, row, PUBLISHED[row.dataset.name]


def todays_settings(name, recipes, dataset):
    recipe = recipes[name]
    if isinstance(recipe, Mixed):
        parts = [todays_settings(part, recipes, dataset) for part in recipe.parts]
        return {"class": "Mixture", "models": parts}
    if isinstance(recipe, Cached):
        network = todays_settings(recipe.network, recipes, dataset)
        return {"class": "CacheLM", "window": lm.CacheLM.window, "model": network}
    model = recipe()
    settings = as_data(model, choose_settings(model, dataset.size))
    if isinstance(model, lm.LogLinearLM) and model.l2 is None:
        settings["l2"] = pytest.approx(default_l2(settings, dataset.events), rel=1e-5)
    return settings


def default_l2(settings, events):
    """What `fit` would choose for built-in templates. A test below holds it to that."""
    factor = penalties.WITH_CLASSES if settings["classes"] else 1
    times_events = [penalties.L2_TIMES_EVENTS.get(name, 1) for name in settings["templates"]]
    return [factor * value / events for value in times_events]


def stale_rows():
    """The file and the model of each row that must be recorded again."""
    return {
        (file, row.model)
        for file, row, recipes in rows_with_recipes()
        if row.settings != todays_settings(row.model, recipes, row.dataset)
    }


def test_no_row_is_stale():
    assert stale_rows() == set()


@pytest.mark.slow
@pytest.mark.parametrize("in_letters", [False, True])
def test_todays_settings_are_those_that_fit_uses_and_a_file_keeps(toy, tmp_path, in_letters):
    corpus = levels.in_characters(toy) if in_letters else toy
    recipes = {
        "log-linear": lm.LogLinearLM,
        "classes": partial(lm.LogLinearLM, classes=2),
        "Bengio": partial(lm.BengioLM, epochs=1),
        "cache": Cached("Bengio"),
        "all": Mixed(("log-linear", "classes", "cache")),
    }
    fitted = Trainer(recipes, corpus, work=tmp_path).model("all")
    assert settings_of(fitted) == todays_settings("all", recipes, describe_corpus(corpus))


@pytest.mark.parametrize(
    ("family", "setting", "value", "stale", "fresh"),
    [
        ("RNNLM", "epochs", 5, ("leaderboard", "LSTM"), ("brown", "LSTM")),
        ("RNNLM", "batch_size", 700, ("seeds", "LSTM with a cache"), ("brown", "LSTM")),
        ("RNNLM", "dropout", 0.3, ("published", "LSTM"), ("published", "Small LSTM")),
        ("BengioLM", "batch_size", 700, ("checkpoints", "sotu-full-bengio"), ("seeds", "LSTM")),
        ("TransformerLM", "epochs", 5, ("seeds", "Mixture, across"), ("leaderboard", "Mixture")),
        ("LogLinearLM", "epochs", 31, ("seeds", "Log-linear, classes"), ("levels", "LSTM")),
    ],
)
def test_a_changed_default_makes_stale_the_rows_that_rest_on_it(
    monkeypatch, family, setting, value, stale, fresh
):
    defaults = getattr(lm, family).default_settings

    def changed(model, text):
        return defaults(model, text) | {setting: value}

    monkeypatch.setattr(getattr(lm, family), "default_settings", changed)
    assert stale_rows() & {stale, fresh} == {stale}


def test_a_changed_default_in_a_signature_is_noticed(monkeypatch):
    monkeypatch.setitem(lm.NGramLM.__init__.__kwdefaults__, "smoothing", "interpolated")
    assert ("published", "Kneser-Ney 6-gram") in stale_rows()


def test_a_changed_default_penalty_is_noticed(monkeypatch):
    monkeypatch.setitem(penalties.L2_TIMES_EVENTS, "previous_word", 0.31)
    assert ("brown", "Log-linear") in stale_rows()


@pytest.mark.parametrize("path", [results.LEADERBOARD, results.CHECKPOINTS, results.BROWN])
def test_every_recipe_has_a_row_that_names_its_machine(path):
    rows = read_results(path)
    assert [row.model for row in rows] == list(RECIPES[path])
    assert all(row.machine["processor"] for row in rows)


@pytest.mark.parametrize("text", PUBLISHED)
def test_every_recipe_for_a_published_text_has_a_row(text):
    rows = [row for row in read_results(results.PUBLISHED) if row.dataset.name == text]
    assert [row.model for row in rows if row.settings] == list(PUBLISHED[text])


def test_the_control_differs_only_in_not_reading_across():
    runs = course.recorded_runs()
    control = runs["LSTM, trained longer"].settings
    assert control | {"across_sentences": True} == runs["LSTM, across"].settings != control
