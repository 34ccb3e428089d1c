import gzip
import sys
import zipfile

import pytest

import lmcourse as lm
from lmcourse.text import brown
from lmcourse.text import sotu as addresses


def sizes(corpus):
    return [sum(map(len, part)) for part in (corpus.train, corpus.valid, corpus.test)]


def test_toy(toy):
    assert [" ".join(sentence) for sentence in toy.train] == [
        "the dog chased the cat",
        "the cat chased the mouse",
        "the mouse chased the dog",
    ]
    assert (len(toy.vocab), toy.valid, toy.test) == (7, [], [])


def test_sotu_sizes(sotu):
    assert sizes(sotu) == [171161, 27773, 26826]
    assert len(sotu.vocab) == 4_000


@pytest.mark.slow
def test_sotu_full_extends_each_side_of_the_split(sotu, sotu_full):
    full = sotu_full
    assert 9 < sizes(full)[0] / sizes(sotu)[0] < 11
    assert len(full.vocab) == 10_000
    for part in ("train", "valid", "test"):
        assert getattr(full, part)[-len(getattr(sotu, part)) :] == getattr(sotu, part)


def test_years_decide_the_split():
    edition = addresses.EDITIONS["sotu"]
    parts = addresses.split(edition)
    for year, text in addresses.addresses(edition):
        expected = [year % 10 not in (4, 8), year % 10 == 4, year % 10 == 8]
        assert [text in part for part in parts] == expected


def test_transcript_notes_are_gone():
    text = "".join(addresses.split(addresses.EDITIONS["sotu"]))
    for note in ("[", "Audience member", "The President. "):
        assert note not in text


def test_changed_addresses_are_refused(monkeypatch):
    monkeypatch.setattr(addresses, "LAST_YEAR", 2022)
    with pytest.raises(lm.CourseError, match=r"differ.*sotu==0\.1\.2"):
        lm.load_corpus("sotu")


@pytest.mark.parametrize("layout", ["{}.txt", "ptb.{}.txt", "wiki.{}.tokens", "{}.txt.gz"])
def test_a_tokenised_folder_is_taken_as_it_is(tmp_path, layout):
    for part, text in {
        "train": " The <unk> don't. \n\nthe N\n",
        "valid": "a b",
        "test": "c",
    }.items():
        pack = gzip.compress if layout.endswith("gz") else bytes
        (tmp_path / layout.format(part)).write_bytes(pack(text.encode()))
    corpus = lm.load_corpus(tmp_path)
    assert corpus.train == [["The", "<unk>", "don't."], ["the", "N"]]
    assert (corpus.valid, corpus.test) == ([["a", "b"]], [["c"]])
    assert list(corpus.vocab) == ["</s>", "<unk>", "N", "The", "don't.", "the"]
    assert lm.read_sentences(tmp_path) == corpus.train + corpus.valid + corpus.test


def test_markers_in_a_tokenised_file_end_nothing(tmp_path):
    (tmp_path / "train.txt").write_text("<s> a </s> b </s>\n")
    corpus = lm.load_corpus(tmp_path)
    assert corpus.train == [["a", "<unk>", "b"]]
    assert "no validation text, so corpus.valid is empty" in repr(corpus)


def test_raw_prose_is_split_with_nothing_lost_or_shared(tmp_path):
    (tmp_path / "a.txt").write_text(" ".join(f"Item n{i} is here." for i in range(200)))
    (tmp_path / ".ipynb_checkpoints").mkdir()
    (tmp_path / ".ipynb_checkpoints" / "a.txt").write_text("A stale copy.")
    corpus = lm.load_corpus(tmp_path)
    assert sizes(corpus) == [800, 100, 100]
    assert len({s[1] for s in corpus.train + corpus.valid + corpus.test}) == 200
    assert set(corpus.vocab) == {"</s>", "<unk>", "item", "is", "here", "."}


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("sotu_full", {}, "sotu-full"),
        ([["a"]], {}, "from_sentences"),
        ("toy", {"vocab_size": 0}, "vocab_size"),
        ("toy", {"level": "byte"}, "level"),
        ("toy", {"format": "lines"}, "your own files"),
    ],
)
def test_bad_arguments_are_named(source, options, message):
    with pytest.raises(lm.CourseError, match=message):
        lm.load_corpus(source, **options)


@pytest.mark.parametrize("zipped", [False, True])
def test_brown_follows_its_protocol(tmp_path, monkeypatch, brown_text, zipped):
    files = {
        "brown/cb01": "\tLast/ap one/cd\n" * 4,
        "brown/ca01": brown_text,
        "brown/README": "x/y",
    }
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora" / "brown.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
        if not zipped:
            archive.extractall(tmp_path / "corpora")
    if not zipped:
        (tmp_path / "corpora" / "brown.zip").unlink()
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    monkeypatch.setattr(brown, "TRAIN_WORDS", 12)
    monkeypatch.setattr(brown, "TRAIN_AND_VALID_WORDS", 26)

    corpus = lm.load_corpus("brown")
    assert corpus.train[0] == ["The", "dog", "ran", "1/2", "mile", "."]
    assert sizes(corpus) == [14, 12, 8]
    assert set(corpus.vocab) == {"</s>", "<unk>", "the", "cat", "sat", ".", "Last", "one"}
    assert "whole corpus" in corpus.notes[0]


@pytest.mark.parametrize(
    ("file", "cause"),
    [("other", "not found"), ("brown/README", "holds none"), ("brown.zip", "damaged")],
)
def test_missing_brown_gives_the_command(monkeypatch, tmp_path, file, cause):
    path = tmp_path / "corpora" / file
    path.parent.mkdir(parents=True)
    path.write_text("No corpus.")
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    with pytest.raises(lm.CourseError, match=rf"{cause}.* python -m nltk\.downloader brown"):
        lm.load_corpus("brown")


def test_brown_without_nltk_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "nltk", None)
    with pytest.raises(lm.CourseError, match="Run: pip install nltk"):
        lm.load_corpus("brown")
