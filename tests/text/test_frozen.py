"""What stored models and recorded figures depend on."""

import hashlib
import json
from pathlib import Path

import pytest

import lmcourse as lm


def checksum(corpus):
    everything = json.dumps([corpus.train, corpus.valid, corpus.test, list(corpus.vocab)])
    return hashlib.sha256(everything.encode()).hexdigest()[:16]


@pytest.mark.slow
def test_the_built_in_corpora_are_those_of_the_first_release(toy, sotu, sotu_full):
    """These sums were taken with version 0.1.0. Never change them."""
    assert checksum(toy) == "a98684b131c72d05"
    assert checksum(sotu) == "03bf915c637b6508"
    assert checksum(lm.load_corpus("sotu", level="char")) == "5e560c658499afd0"
    assert checksum(sotu_full) == "1494d8878a9a672f"


TEXT = "Am 3. Mai kam v1.2.3 an."
OLD = [["am", "3", "."], ["mai", "kam", "v1", "."], ["2.3", "an", "."]]


def test_a_model_of_the_first_release_cuts_text_as_it_did():
    assert lm.load_model(Path(__file__).parents[1] / "models/format1/lstm.npz").cut(TEXT) == OLD


@pytest.mark.parametrize("language", ["tr", "deu"])
def test_a_model_of_the_second_release_cuts_text_as_it_did(file, tmp_path, language):
    text = "Işık\u200f geldi<|endoftext|>Am 3. Mai."
    then = ["işık", "\u200f", "geldi", "<", "|", "endoftext", "|", ">", "am", "3", "."]
    old = lm.load_model(Path(__file__).parents[1] / f"models/format2/language-{language}.npz")
    new = lm.NGramLM().fit(lm.load_corpus(file("Işık geldi. " * 10), language=language))
    now = {
        "tr": [["ışık", "geldi"], ["am", "3", "."], ["mai", "."]],
        "deu": [["işık", "geldi"], ["am", "3", ".", "mai", "."]],
    }
    for model, expected in [(old, [then, ["mai", "."]]), (new, now[language])]:
        model.save(tmp_path / "model.npz")
        assert model.cut(text) == lm.load_model(tmp_path / "model.npz").cut(text) == expected


def test_letters_are_composed_before_they_are_lower_cased(file):
    """There is a small j with a caron, and no capital one."""
    assert lm.read_sentences(file("J\u030ca"), level="char") == [["j", "\u030c", "a"]]


def test_a_stored_model_keeps_its_corpus_rules(file, tmp_path, toy):
    german = lm.load_corpus(file(f"{TEXT} " * 20), language="de-AT")
    new = [["am", "3", ".", "mai", "kam", "v1.2.3", "an", "."]]
    assert german.train[:1] == new
    for corpus, expected in [(german, new), (toy, OLD)]:
        lm.NGramLM().fit(corpus).save(tmp_path / "model.npz")
        assert lm.load_model(tmp_path / "model.npz").cut(TEXT) == expected


@pytest.mark.parametrize("options", [{"level": "char"}, {"level": "bpe"}, {"format": "tokenized"}])
def test_a_model_cuts_its_own_training_text_into_its_training_sentences(file, options):
    corpus = lm.load_corpus(file("The cat sat, then ran.\n" * 20), **options)
    assert lm.NGramLM().fit(corpus).cut("The cat sat, then ran.") == corpus.train[:1]
