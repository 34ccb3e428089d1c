"""Every kind of template, against phi(x, y) written out in full."""

from collections import Counter
from itertools import pairwise
from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax

import lmcourse as lm
from lmcourse import Template
from lmcourse.course.homework import audited_perplexity
from lmcourse.models.events import Events
from lmcourse.models.loglinear import cells, model
from lmcourse.models.loglinear.classes import exchange
from lmcourse.models.loglinear.objective import Objective
from lmcourse.models.loglinear.templates import DEFAULT_TEMPLATES

WORDS = ["ab", "bb", "cab", "d", "ed", "bed"]
texts = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5), min_size=2, max_size=4)

# Each template, beside the key that it should give (x as known, x as written, y), or None.
KINDS = [
    (lambda x: x[-1], lambda x, _, y: (x[-1], y)),
    (Template(lambda x: x[-1], lambda y: y[-1]), lambda x, _, y: (x[-1], y[-1])),
    (Template(lambda x: (), len), lambda x, _, y: len(y)),
    (
        Template(lambda x: x[-2] if x[-1] != "d" else None, lambda y: y[0] if "b" in y else None),
        lambda x, _, y: (x[-2], y[0]) if x[-1] != "d" and "b" in y else None,
    ),
    (Template(lambda x: x[-1][-2:], spelled=True), lambda _, x, y: (x[-1][-2:], y)),
    (Template(lambda x: x[-2][0], len, spelled=True), lambda _, x, y: (x[-2][0], len(y))),
    (lambda x, y: x[-1][-1] == y[-1], lambda x, _, y: x[-1][-1] == y[-1] or None),
    (lambda x, y: len(x[-1]) - len(y), lambda x, _, y: len(x[-1]) - len(y)),
    (
        Template(lambda x, y: np.bool_(y[-1] in x[-1]), spelled=True),
        lambda _, x, y: y[-1] in x[-1] or None,
    ),
]


def events_of(sentences, vocab):
    for words in sentences:
        known, written = ["<s>"] * 2 + vocab.known(words), ["<s>"] * 2 + words
        for i, y in enumerate([*known[2:], "</s>"]):
            yield known[i : i + 2], written[i : i + 2], y


def dense_phi(keys, corpus, sentences):
    """(N, |V|, d), with the features in an order of its own."""
    training = list(events_of(corpus.train, corpus.vocab))
    seen = {(t, key(*event)) for t, key in enumerate(keys) for event in training}
    features = sorted((f for f in seen if f[1] is not None), key=repr)
    return np.array(
        [
            [[keys[t](x, written, y) == key for t, key in features] for y in corpus.vocab]
            for x, written, _ in events_of(sentences, corpus.vocab)
        ],
        dtype=float,
    )


def in_the_models_order(phi, fitted, corpus, keys):
    """Match features by their template and by the training events for which they are on."""
    events = Events.of(corpus.train, corpus.vocab)
    on = dense_phi(keys, corpus, corpus.train)[np.arange(len(events)), events.targets]
    active = Objective(fitted.features, events).active
    assert on.shape[1] == len(fitted.features)
    order, ends = [], np.cumsum([0, *fitted.features.per_template()])
    for t, (first, last) in enumerate(pairwise(ends)):  # Sorted by repr, a template's are together.
        for i in range(first, last):
            [same] = np.flatnonzero(((active[:, t] == i) == on[:, first:last].T).all(1))
            order.append(first + same)
    return phi[..., order]


@settings(max_examples=60)
@given(
    texts,
    texts,
    st.sets(st.sampled_from(range(1, len(KINDS))), max_size=4),
    st.sampled_from([1, 12, 400]),
)
def test_scores_and_gradients_equal_the_dense_sums(train, scored, chosen, spread):
    templates, keys = zip(*(KINDS[i] for i in [*chosen, 0]), strict=True)
    corpus = lm.Corpus.from_sentences(train, vocab_size=6)
    fitted = lm.LogLinearLM(templates=templates, context=2, epochs=1).fit(corpus)
    w = fitted.weights = np.random.default_rng(0).normal(scale=spread, size=len(fitted.features))
    if spread == 400:
        w[0] = 2 * spread  # Beyond the tree's range whatever was drawn, so the plain sums are used.
    phi = in_the_models_order(dense_phi(keys, corpus, scored), fitted, corpus, keys)
    events, log_q = Events.of(scored, corpus.vocab), log_softmax(phi @ w, axis=1)
    observed = np.arange(len(events)), events.targets

    np.testing.assert_allclose(fitted.log_probs(scored), log_q[observed], atol=1e-9)
    each = [fitted.next_word_probs(s[:i]) for s in scored for i in range(len(s) + 1)]
    np.testing.assert_allclose(each, np.exp(log_q), atol=1e-9)
    if spread != 12:  # There the tree's gradient loses digits, though its scores do not.
        gradient = np.einsum("ly,lyi->i", np.exp(log_q), phi) - phi[observed].sum(0)
        found = Objective(fitted.features, events).loss_and_gradient(w)[1]
        np.testing.assert_allclose(found, gradient / len(events), atol=1e-9)


TEXT = lm.Corpus.from_sentences(
    [s.split() for s in ("ab bb ab d", "cab ab bb ed", "d bed", "bb d d ab")], vocab_size=5
)
EVERY, EVERY_KEY = zip(*KINDS, strict=True)


@pytest.mark.parametrize("batch_size", [1, 4])
def test_sgd_equals_the_plain_loop(batch_size):
    options = {"learning_rate": 0.3, "epochs": 1, "batch_size": batch_size, "l2": 0}
    fitted = lm.LogLinearLM(templates=EVERY, context=2, optimizer="sgd", **options).fit(TEXT)
    phi = in_the_models_order(dense_phi(EVERY_KEY, TEXT, TEXT.train), fitted, TEXT, EVERY_KEY)
    targets, w = Events.of(TEXT.train, TEXT.vocab).targets, np.zeros(len(fitted.weights))
    order = np.random.default_rng(0).permutation(len(targets))
    for batch in np.split(order, range(batch_size, len(order), batch_size)):
        q = np.exp(log_softmax(phi[batch] @ w, axis=1))
        gradient = np.einsum("ly,lyi->i", q, phi[batch]) - phi[batch, targets[batch]].sum(0)
        w -= 0.3 * gradient / len(batch)
    np.testing.assert_allclose(fitted.weights, w, atol=1e-12)


def test_a_class_models_scores_equal_the_dense_sums():
    fitted = lm.LogLinearLM(templates=EVERY[:1], classes=3).fit(TEXT)
    c = {word: fitted.word_classes[word] for word in [*TEXT.vocab, "<s>"]}
    keys = [
        EVERY_KEY[0],
        lambda x, _, y: (c[x[-1]], c[y]),
        lambda x, _, y: (c[x[-1]], y),
        lambda x, _, y: (x[-1], c[y]),
        lambda x, _, y: (c[x[-2]], c[x[-1]], c[y]),
    ]
    scored = [["d", "ab", "zzz", "bb", "bb"]]
    phi = in_the_models_order(dense_phi(keys, TEXT, scored), fitted, TEXT, keys)
    expected = log_softmax(phi @ fitted.weights, axis=1)[range(6), [*TEXT.vocab.ids(scored[0]), 0]]
    np.testing.assert_allclose(fitted.log_probs(scored), expected, atol=1e-10)


@pytest.mark.parametrize("weight", [200, 1e4])
def test_huge_weights_do_not_overflow(toy, weight):
    fitted = lm.LogLinearLM(templates=lm.LECTURE_TEMPLATES).fit(toy)
    fitted.weights[:] = weight
    assert lm.perplexity(fitted, toy.train) == pytest.approx(6 ** (1 / 3))
    fitted.weights[:] = -weight
    assert fitted.log_probs(toy.train)[1] == pytest.approx(-4 * weight - log(3), abs=1e-9)


def test_every_kind_is_saved_and_known_again(tmp_path):
    path, scored = tmp_path / "m", [["ed", "zzb", "ab", "bed", "d"]]
    fitted = lm.LogLinearLM(templates=EVERY, classes=3).fit(TEXT)
    fitted.save(path)
    loaded = lm.load_model(path, templates=EVERY[::-1])
    np.testing.assert_array_equal(loaded.log_probs(scored), fitted.log_probs(scored))
    assert loaded.largest_weights(99) == fitted.largest_weights(99)
    assert (loaded.templates, loaded.classes) == (EVERY, 3)
    for missing in range(len(EVERY)):
        with pytest.raises(lm.CourseError, match="same function"):
            lm.load_model(path, templates=EVERY[:missing] + EVERY[missing + 1 :])


def test_spelling_reaches_the_model_by_every_route():
    fitted = lm.LogLinearLM(templates=[KINDS[4][0]]).fit(TEXT)
    mixture, scored = lm.Mixture([fitted]).fit(TEXT), [["xed", "ab", "xab", "bb"]]
    assert lm.perplexity(fitted, scored) < lm.perplexity(fitted, [TEXT.vocab.known(scored[0])])
    for each in (fitted, mixture):
        np.testing.assert_allclose(
            lm.LanguageModel.log_probs(each, scored), fitted.log_probs(scored)
        )
        assert audited_perplexity(each, TEXT.vocab, scored) == pytest.approx(
            lm.perplexity(fitted, scored)
        )
        assert each.sample(prefix=["xed"], temperature=0, max_length=2) == ["xed"]
        assert each.sample(prefix=["xbb"], temperature=0, max_length=2) != ["xbb"]


def test_a_wrapper_that_asks_for_spellings_gets_them():
    fitted, scored = lm.LogLinearLM(templates=[KINDS[4][0]]).fit(TEXT), [["xed", "ab", "xab", "bb"]]

    class Wrapper(lm.LanguageModel):
        def fit(self, corpus):
            pass

        def next_word_probs(self, context):
            return fitted.next_word_probs(context)

        def log_probs(self, sentences):
            return fitted.log_probs(sentences)

    with pytest.raises(lm.CourseError, match="reads_spelling = True"):
        lm.perplexity(Wrapper().fit(TEXT), scored)
    Wrapper.reads_spelling = True
    assert lm.perplexity(Wrapper().fit(TEXT), scored) == lm.perplexity(fitted, scored)


def test_a_function_of_both_is_refused_on_a_large_text_but_scores_any(monkeypatch):
    fitted = lm.LogLinearLM(templates=EVERY).fit(TEXT)
    before = fitted.log_probs(TEXT.train)
    for module in (cells, model):
        monkeypatch.setattr(module, "MOST_CALLS", 20)
    np.testing.assert_allclose(fitted.log_probs(TEXT.train), before)
    with pytest.raises(lm.CourseError, match=r"Template\(key of x, key of y\)"):
        fitted.fit(TEXT)


@pytest.mark.parametrize("name", ["previous_word", "last_word", "word_alone"])
@pytest.mark.parametrize("key", [lambda x: x[-1], lambda x: x[-1:]])
def test_the_default_penalty_goes_by_what_a_template_does(small, name, key):
    ours, named = (
        lm.LogLinearLM(templates=[t], epochs=4).fit(small)
        for t in (lm.LECTURE_TEMPLATES[0], Template(key, name=name))
    )
    np.testing.assert_array_equal(named.weights, ours.weights)


def test_copies_of_the_built_in_templates_give_the_same_model_even_on_a_tiny_text(toy):
    copies = [lambda x, template=template: template(x) for template in DEFAULT_TEMPLATES]
    ours, theirs = lm.LogLinearLM().fit(toy), lm.LogLinearLM(templates=copies).fit(toy)
    np.testing.assert_array_equal(theirs.weights, ours.weights)


def test_a_function_of_y_alone_gets_a_note(toy):
    wrong, right = lambda y: y[-2:], Template(lambda x: (), lambda y: y[-2:])
    [note] = lm.LogLinearLM(templates=[wrong, right]).fit(toy).notes
    assert "is given the context x" in note


def test_features_are_named_apart(toy):
    templates = [lambda x: x[-1], lambda x, y: y == "the", Template(len, len, name="lengths")]
    features = [f for f, _ in lm.LogLinearLM(templates=templates).fit(toy).largest_weights(99)]
    assert {f.template for f in features} == {"<lambda> #1", "<lambda> #2", "lengths"}
    assert {("<lambda> #2", True, None), ("lengths", 4, 6)} < set(features)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Template("x[-1]"), "key_of_x must be a function"),
        (lambda: Template(len, "suffix"), "key_of_y must be a function of y"),
        (lambda: Template(lambda x, y: 1, len), "with no key_of_y"),
        (lambda: Template(Template(len, len), name="a"), "not a Template"),
        (lambda: Template(len, name=3), "name must be a string"),
        (lambda: Template(len, lambda y: y[4], name="fifth"), "fifth failed on y = '</s>'"),
        (lambda: Template(len, list), "unhashable"),
        (lambda: Template(len, lambda y: None), "no feature"),
        (lambda: lambda x, y: y[2], r"failed on \(x, y\) = .*'ab'"),
        (lambda: lambda x, y: False, "no feature"),
    ],
)
def test_bad_templates_are_named(make, message):
    with pytest.raises(lm.CourseError, match=message):
        lm.LogLinearLM(templates=[make()]).fit(TEXT)


def class_likelihood(classes, events):
    """ln of the product of q(c(y) | c(x[-1])) q(y | c(y)), from relative frequencies."""
    c = [*classes, "<s>"]
    pairs = [(c[x], c[y], y) for x, y in zip(events.back(1), events.targets, strict=True)]
    both = Counter(pair[:2] for pair in pairs)
    first, second, words = map(Counter, zip(*pairs, strict=True))
    return sum(log(both[a, b] / first[a] * words[y] / second[b]) for a, b, y in pairs)


@settings(max_examples=40)
@given(texts, st.integers(2, 4))
def test_no_word_would_be_better_off_in_another_class(train, count):
    events = Events.of(train, lm.Corpus.from_sentences(train).vocab)
    classes = exchange(events, count, passes=12)
    reached = class_likelihood(classes, events)
    for word, other in np.ndindex(len(classes), count):
        moved = np.where(np.arange(len(classes)) == word, other, classes)
        assert class_likelihood(moved, events) <= reached + 1e-9


@pytest.mark.slow
def test_classes_come_from_the_training_text_alone_and_help(sotu):
    corpus = sotu.subset(every=12, vocab_size=1000)
    plain, classed = (lm.LogLinearLM(classes=n).fit(corpus) for n in (None, 30))
    assert lm.perplexity(classed, corpus.valid) < 0.97 * lm.perplexity(plain, corpus.valid)
    alone = lm.Corpus(corpus.train, [], [], corpus.vocab)
    again = lm.LogLinearLM(classes=30, epochs=1).fit(alone)
    np.testing.assert_array_equal(again.word_classes.ids, classed.word_classes.ids)
    assert len(set(classed.word_classes.ids)) == 30
