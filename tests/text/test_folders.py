"""No file of a folder is dropped unmentioned."""

import pytest

import lmcourse as lm

ESSAY = "The train was late. We waited. " * 5


def test_essays_that_include_one_called_train_are_all_read(file):
    names = ("train", "test", "bus")
    paths = [file(ESSAY.replace("train", name), f"essays/{name}.txt") for name in names]
    corpus = lm.load_corpus(paths[0].parent)
    assert len(corpus.train + corpus.valid + corpus.test) == 30
    assert (corpus.tokenization, corpus.train[0]) == ("word", ["the", "bus", "was", "late", "."])


def test_a_split_corpus_names_what_lies_beside_it(file):
    paths = [file("A b\n", f"split/{name}.txt") for name in ("train", "valid", "test", "extra")]
    corpus = lm.load_corpus(paths[0].parent)
    assert corpus.train == [["A", "b"]]
    assert corpus.notes[0].startswith("Left out extra.txt: the split has no place for them")


def test_every_skipped_file_is_named_with_its_reason(file):
    folder = file(ESSAY, "essays/a.txt").parent
    for name in ("b.docx", "old/c.pdf", ".d.txt", "marks.csv"):
        file("id,text\n1,Good work.\n", f"essays/{name}")
    assert lm.read_sentences(folder).notes[:3] == (
        "Left out .d.txt: hidden files and folders do not count.",
        "Left out b.docx, old/c.pdf: only text, tables, subtitles and CoNLL-U are read.",
        "Left out marks.csv: a table beside text is read only with column=.",
    )
    tables = lm.read_sentences(folder, column="text")
    assert tables == [["good", "work", "."]]
    assert "Left out a.txt, b.docx, old/c.pdf: only the tables are read." in tables.notes


@pytest.mark.parametrize("other", ["Vocabulary of the sea.txt", "licence to drive.txt", "bus.docx"])
def test_one_other_essay_shows_that_train_is_an_essay(file, other):
    file(ESSAY, f"essays/{other}")
    found = lm.read_sentences(file(ESSAY, "essays/train.txt").parent)
    assert found[0] == ["the", "train", "was", "late", "."]
    assert other in " ".join(found.notes)


@pytest.mark.parametrize("other", ["README.md", "LICENSE.txt", "vocab_10k.txt", "paper.pdf"])
def test_a_file_about_a_split_corpus_leaves_it_split(file, other):
    paths = [file("A b\n", f"split/{name}") for name in ("train.txt", "test.txt", other)]
    corpus = lm.load_corpus(paths[0].parent)
    assert corpus.train == corpus.test == [["A", "b"]]
