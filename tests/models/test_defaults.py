"""`fit` chooses the settings that are None, and every setting stays as it was given."""

import copy
import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest

import lmcourse as lm
from lmcourse.models.defaults import TextSize, choose_settings, given_settings
from lmcourse.models.loglinear.templates import DEFAULT_TEMPLATES, LETTER_TEMPLATES
from tests.models.modules import Gru

FAMILIES = ["LogLinearLM", "EmbeddingLM", "BengioLM", "RNNLM", "TransformerLM"]
WORDS, MANY_WORDS = TextSize(180_000, 4000, False), TextSize(1_800_000, 10_000, False)
FEW_LETTERS, LETTERS, MANY_LETTERS = (TextSize(n, 60, True) for n in (60_000, 200_000, 900_000))


@pytest.fixture(scope="module")
def letters():
    return lm.load_corpus("toy", level="char")


def test_a_text_is_in_letters_only_if_its_tokens_are_few_and_single(toy, letters):
    hanzi = lm.Corpus.from_sentences([[chr(0x4E00 + i) for i in range(400)]])
    assert [TextSize.of(text) for text in (toy, letters, hanzi)] == [
        (18, 7, False),
        (73, len(letters.vocab), True),
        (401, 402, False),
    ]


SHOWN = ["embedding_size", "hidden_size", "layers", "dropout"]
SHOWN += ["weight_decay", "learning_rate", "batch_size", "epochs"]


@pytest.mark.parametrize(
    ("family", "text", "values"),
    [
        ("EmbeddingLM", WORDS, [48, None, None, 0.1, 0.25, 0.02, 1024, 4]),
        ("BengioLM", WORDS, [96, 192, 1, 0.1, 1, 0.01, 1024, 4]),
        ("BengioLM", MANY_WORDS, [96, 384, 1, 0.05, 0.6, 0.004, 1024, 4]),
        ("BengioLM", FEW_LETTERS, [24, 256, 2, 0.05, 0.1, 0.005, 600, 20]),
        ("BengioLM", LETTERS, [24, 256, 3, 0, 0.1, 0.003, 1024, 11]),
        ("BengioLM", MANY_LETTERS, [24, 256, 3, 0, 0.1, 0.003, 1024, 6]),
        ("RNNLM", WORDS, [128, 192, 1, 0, 1.45, 0.012, 768, 4]),
        ("RNNLM", MANY_WORDS, [128, 288, 1, 0, 1.1, 0.008, 768, 4]),
        ("RNNLM", LETTERS, [64, 256, 1, 0, 0.61, 0.012, 768, 8]),
        ("RNNLM", MANY_LETTERS, [64, 256, 1, 0, 0.45, 0.01, 1024, 6]),
        ("TransformerLM", TextSize(20_000, 4000, False), [128, 128, 2, 0, 2, 0.012, 200, 4]),
        ("TransformerLM", WORDS, [128, 128, 2, 0, 1.45, 0.012, 1024, 4]),
        ("TransformerLM", MANY_WORDS, [160, 224, 4, 0, 1.1, 0.009, 4096, 3]),
        ("TransformerLM", TextSize(10**9, 10_000, False), [160, 256, 4, 0, 0.31, 0.0085, 5120, 3]),
        ("TransformerLM", LETTERS, [96, 128, 4, 0, 0.61, 0.0118, 1024, 7]),
        ("TransformerLM", MANY_LETTERS, [96, 192, 5, 0, 0.45, 0.0098, 2048, 6]),
    ],
)
def test_the_defaults_follow_the_text(family, text, values):
    chosen = choose_settings(getattr(lm, family)(), text)
    assert [getattr(chosen, name) for name in SHOWN] == values


@pytest.mark.parametrize("heads", [1, 3, 5, 6, 12, 48, 96])
@pytest.mark.parametrize("text", [WORDS, MANY_WORDS, LETTERS])
def test_a_transformers_width_suits_any_number_of_heads(heads, text):
    d, usual = (choose_settings(lm.TransformerLM(heads=n), text).embedding_size for n in (heads, 4))
    assert d % heads == 0
    assert 0.7 < d / usual < 1.4


@pytest.mark.parametrize(("events", "steps"), [(18, 400), (3_000, 470), (50_000, 2_000)])
def test_small_texts_get_enough_steps_and_repetitive_ones_more(events, steps):
    chosen = choose_settings(lm.BengioLM(), TextSize(events, 7, False))
    assert chosen.epochs * np.ceil(events / chosen.batch_size) == steps


def test_an_lstm_trains_longer_across_sentences_and_decays_its_cell_more_unless_told():
    def chosen(**settings):
        found = choose_settings(lm.RNNLM(**settings), WORDS)
        return found.epochs, found.cell_decay

    assert (chosen(), chosen(cell_decay=0)) == ((4, 0.2), (4, 0))
    assert chosen(across_sentences=True) == (6, 0.5)
    assert chosen(across_sentences=True, epochs=2, cell_decay=0) == (2, 0)
    with pytest.raises(lm.CourseError, match=r"^cell_decay must be"):
        lm.RNNLM(cell_decay=-1)


def test_a_given_value_is_used_even_if_it_is_another_texts_default():
    found = choose_settings(lm.RNNLM(embedding_size=96, cell_decay=0, clip=None), LETTERS)
    assert (found.embedding_size, found.cell_decay, found.clip, found.dropout) == (96, 0, None, 0)


@pytest.mark.parametrize(
    "given", [{"templates": DEFAULT_TEMPLATES}, {"context": 4}, {"l2": [0.1] * 8}]
)
def test_templates_are_added_only_when_no_setting_counts_on_the_usual_ones(letters, given):
    assert lm.LogLinearLM(l2=0.1).fit(letters).features.templates == LETTER_TEMPLATES
    assert lm.LogLinearLM(**given).fit(letters).features.templates == DEFAULT_TEMPLATES


@pytest.mark.parametrize("family", FAMILIES)
def test_fit_leaves_the_settings_alone_and_a_second_fit_is_that_of_a_new_model(
    toy, letters, family
):
    make = getattr(lm, family)
    model = make(epochs=1).fit(letters)
    assert vars(given_settings(model)) == vars(make(epochs=1))
    np.testing.assert_array_equal(
        model.fit(toy).log_probs(toy.train), make(epochs=1).fit(toy).log_probs(toy.train)
    )


@pytest.mark.parametrize(
    "make",
    [*(getattr(lm, name) for name in FAMILIES), lambda **more: lm.TorchLM(Gru, **more)],
    ids=[*FAMILIES, "TorchLM"],
)
def test_what_a_model_shows_that_it_chose_trains_the_same_model(letters, make):
    model = make(epochs=2).fit(letters)
    again = type(model)(**vars(model.chosen))
    assert repr(again) == repr(model) != repr(make(epochs=2))
    scores = again.fit(letters).log_probs(letters.train)
    np.testing.assert_array_equal(scores, model.log_probs(letters.train))


def test_the_default_l2_is_shown_for_each_template(toy):
    model = lm.LogLinearLM(templates=lm.LECTURE_TEMPLATES, classes=3).fit(toy)
    assert model.chosen.l2 == pytest.approx(np.array([0.3, 1, 0.4, 0.5]) * 1.6 / 18)
    again = lm.LogLinearLM(**vars(model.chosen)).fit(toy)
    np.testing.assert_array_equal(again.weights, model.weights)


def test_a_value_that_is_set_later_is_used_and_none_hands_the_choice_back(toy, letters):
    model = lm.RNNLM(epochs=1).fit(toy)
    model.embedding_size = 96
    assert model.fit(letters).embeddings.shape[1] == 96
    model.embedding_size = None
    assert model.fit(letters).embeddings.shape[1] == 64


@pytest.mark.parametrize("family", ["LogLinearLM", "BengioLM", "RNNLM"])
def test_copies_and_subclasses_are_the_same_model(letters, family):
    model = getattr(lm, family)(epochs=1)
    subclass = type("Mine", (type(model),), {})
    with_fields = dataclass(type("Mine", (type(model),), {}))
    others = [copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    others += [replace(model), subclass(epochs=1), with_fields(epochs=1)]
    expected = model.fit(letters).log_probs(letters.train)
    for other in [*others, replace(model)]:
        np.testing.assert_array_equal(other.fit(letters).log_probs(letters.train), expected)


def test_models_that_train_differently_look_different():
    assert repr(lm.RNNLM()) != repr(lm.RNNLM(embedding_size=96))
    assert repr(lm.LogLinearLM()) != repr(lm.LogLinearLM(context=4))
    assert repr(lm.RNNLM()) != repr(lm.RNNLM(low_precision=False))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_file_holds_the_settings_as_given_and_as_used(letters, family, tmp_path):
    model = getattr(lm, family)(epochs=1).fit(letters)
    model.save(tmp_path / "model.npz")
    loaded = lm.load_model(tmp_path / "model.npz")
    assert (given_settings(loaded), loaded.chosen) == (given_settings(model), model.chosen)
    np.testing.assert_allclose(loaded.log_probs(letters.train), model.log_probs(letters.train))
