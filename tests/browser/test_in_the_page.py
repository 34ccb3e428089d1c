"""The explorers that compute in the page give what the Python gives."""

import numpy as np
import pytest

import lmcourse as lm
from lmcourse import course
from lmcourse.course.lessons import bundled
from lmcourse.course.lineup import LINEUP
from lmcourse.embeddings import WordVectors
from lmcourse.models.base import at_temperature
from lmcourse.show import explore
from lmcourse.show.explore.controls import typed_context, typed_tokens
from lmcourse.show.style import percent
from lmcourse.teach.site import explorers
from lmcourse.text.subwords import Subwords
from tests.browser.explorer import OnThePage

pytestmark = pytest.mark.browser
AWKWARD = [
    "Mr. Speaker, the U.S. doesn\u2019t owe $3.5 billion -- or 1,000 <unk> at 9:30\u2026",
    "<img src=x onerror=alert(1)> & constructor __proto__",
    "Ça va? Съешь ещё 中文 cafe\u0301 👩\u200d🔬!",
    "  No.5  DR. \u201cwho\u201d... ",
]


def test_the_optimizer(page, address):
    it, python = OnThePage(page, address, "06_loglinear_sgd"), explore.be_the_optimizer()
    for weights in ([0, 0, 0, 0], [1.5, -0.42, 3, -4], [4, 4, 4, 4]):
        for name, weight in zip(it.texts("th[scope]"), weights, strict=True):
            it.set(name, weight)
        python.set(**dict(zip(python.controls, weights, strict=True)))
        for button in ("Step", "Step", "Solve", "Reset"):
            counts = [text.get_text().strip() for text in python.picture.figure.axes[0].texts]
            bars = [bar.split()[1] for bar in it.texts(".bar")]
            assert (it.caption, bars[::2] + bars[1::2]) == (python.message, counts)
            it.press(button)
            python.buttons[button].click()


def test_the_neighbours(page, address):
    it = OnThePage(page, address, "11_embeddings")
    vectors = WordVectors.of(course.checkpoint("sotu-full-bengio"))
    python = explore.neighbors(vectors)
    for word in ("the", "don't", "u.s.", "<unk>", vectors.vocab.words[-1]):
        [bars] = it.set("word", word).rankings.values()
        assert bars == [(f"{cosine:.2f}", near) for near, cosine in vectors.neighbors(word, 8)]
        assert it.caption == python.set(typed=word).message.replace('"', "'")
    assert "not in the vocabulary" in it.set("word", "constructor").caption
    assert (it.set("word", "two words").rankings, "one word" in it.caption) == ({}, True)


def test_the_next_words(page, address, sotu):
    it = OnThePage(page, address, "13_comparison")
    models = {name: LINEUP[name]().fit(sotu) for name in explorers.COUNTING}
    models["LSTM"] = course.checkpoint("sotu-lstm")
    texts = ["", "we", "God bless the United States of", *AWKWARD, " ".join(sotu.valid[3][:40])]
    predict = "(box, given) => box.predict(...given).map(model => model.probs)"
    for typed, temperature in zip(texts, [1, 0.5, 1, 3, 1, 1, 0, 1], strict=True):
        words = typed_context(typed)
        right = [at_temperature(m.next_word_probs(words), temperature) for m in models.values()]
        np.testing.assert_allclose(it.box.evaluate(predict, [words, temperature]), right, rtol=1e-3)
        shown = it.set("prefix", typed).set("temperature", temperature).rankings
        assert " ".join(words) in it.caption
        for name, q in zip(models, right, strict=True):
            assert shown[name][0] == (percent(q.max()), sotu.vocab.words[q.argmax()])
    it.set("prefix", "we must").set("temperature", 0)
    for name, model in models.items():
        greedy = model.sample(prefix=["we", "must"], temperature=0, max_length=22)
        assert it.set("sample from", name).caption.removesuffix(" ...").endswith(" ".join(greedy))
    assert "'xb', 'xc' and others as <unk>" in it.set("prefix", "xa xb xc xd").caption
    assert "Leave out" in it.set("prefix", "we </s>").caption
    assert "Keep to 60" in it.set("prefix", "we " * 61).caption


def test_a_sample_is_drawn_by_the_models_probabilities(page, address, sotu):
    it = OnThePage(page, address, "13_comparison").set("sample from", "Unigram").set("prefix", "")
    drawn = [
        w for _ in range(40) for w in it.press("Sample again").caption.partition(": ")[2].split()
    ]
    q = LINEUP["Unigram"]().fit(sotu).next_word_probs([])
    ids = np.array(sotu.vocab.ids(word for word in drawn if word != "..."))
    for low, high in [(1, 10), (10, 200), (200, len(q))]:
        share = ((low <= ids) & (ids < high)).mean()
        assert share == pytest.approx(q[low:high].sum() / q[1:].sum(), abs=0.07)


def test_the_merges(page, address):
    it, size = OnThePage(page, address, "16_subwords"), explorers.MERGES + 257
    assert f"how_many={size} - 257" in (bundled("notebooks") / "16_subwords.ipynb").read_text(
        "utf-8"
    )
    vocab = Subwords.from_sentences(lm.load_corpus("sotu").train, size + 1)
    python = explore.merges(vocab)
    assert it.caption == python.message
    for count in (0, 200, explorers.MERGES):
        it.set("merges", f"{count:,}")
        for typed, as_corpus in zip([*AWKWARD, *AWKWARD], [True] * 4 + [False] * 4, strict=True):
            it.set("sentence", typed).set("lower case, split punctuation", as_corpus)
            written = " ".join(typed_tokens(typed)) if as_corpus else typed
            assert it.texts(".pieces span") == Subwords(vocab.merges[:count]).encode(written)
            assert it.caption == python.set(typed=typed, count=count, as_corpus=as_corpus).message
    assert it.box.locator("img").count() == 0
