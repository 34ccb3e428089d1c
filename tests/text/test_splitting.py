"""Held-out text is held out, whether the user made the split or we did."""

import json
import random
import textwrap
from collections import Counter
from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lmcourse as lm
from lmcourse.text import repeats, splitting

WORDS = [a + b + c for a in "bdfgklmn" for b in "aeiou" for c in ("ll", "nder", "sp", "tch")]


def book(seed=0, sentences=200):
    rng = random.Random(seed)
    lengths = [rng.randint(1, 20) for _ in range(sentences)]
    return [" ".join(rng.choices(WORDS, k=n)).capitalize() + "." for n in lengths]


def parts(corpus):
    return [corpus.train, corpus.valid, corpus.test]


BOOK = " ".join(book())
COPIES = {
    "a second file": [BOOK, BOOK],
    "twice in a file": [f"{BOOK}\n\n{BOOK}"],
    "wrapped": [BOOK, textwrap.fill(BOOK, 60)],
    "in capitals": [BOOK, BOOK.upper()],
    "a chapter": [BOOK, " ".join(book()[50:90])],
    "five times": [f"{BOOK} " * 5],
    "a later draft": [
        BOOK,
        " ".join(f"So {s}" if i % 9 == 4 and len(s) > 20 else s for i, s in enumerate(book())),
    ],
}


@pytest.mark.parametrize("name", COPIES)
@pytest.mark.parametrize("level", ["word", "char"])
def test_a_book_with_its_copy_is_the_book(file, name, level):
    one = lm.load_corpus(file(BOOK), level=level)
    paths = [file(text, f"both/{n}.txt") for n, text in enumerate(COPIES[name])]
    both = lm.load_corpus(paths[0].parent, level=level)
    assert (parts(both), both.vocab) == (parts(one), one.vocab)
    read = len(lm.read_sentences(paths[0].parent))
    assert f"Set aside {read - 200:,} of {read:,} sentences" in repr(both)
    assert "Set aside" not in repr(one)


def test_a_copy_that_is_cut_at_other_places_is_found(file):
    words = " ".join(book(sentences=400)).replace(".", "").lower()
    one, both = (lm.load_corpus(file(f"{words} " * copies)) for copies in (1, 2))
    assert abs(sum(map(len, chain(*parts(both)))) - sum(map(len, chain(*parts(one))))) <= 50


@pytest.mark.parametrize("frame", ["So {}", "{} and so on", "So {} and so on"])
def test_a_passage_inside_another_sentence_is_found(file, frame):
    rng = random.Random(0)
    posts = [" ".join(rng.choices(WORDS, k=60)) for _ in range(40)]
    copies = [frame.format(post) for post in rng.sample(posts, 40)]
    one, both = (lm.load_corpus(file("\n".join(text))) for text in (posts, posts + copies))
    assert parts(both) == parts(one)


def test_a_record_of_short_sentences_counts_once(file):
    rng = random.Random(0)
    records = [
        " ".join(
            f"{a} {b} it.".capitalize()
            for a, b in zip(rng.sample(WORDS, 6), WORDS[n:], strict=False)
        )
        for n in range(40)
    ]
    one, both = (
        lm.load_corpus(file(WRITERS[".csv"](some), "a.csv"))
        for some in (records, records + rng.sample(records, 40))
    )
    assert parts(both) == parts(one)


def test_a_short_file_counts_once(file):
    paths = [file(f"It is {word}.", f"notes/{word}{n}.txt") for word in WORDS[:20] for n in "12"]
    assert sum(map(len, parts(lm.load_corpus(paths[0].parent)))) == 20


@pytest.mark.parametrize("order", [list, sorted])
def test_names_and_short_sentences_recur_by_nature(file, order):
    rng = random.Random(0)
    names = order(rng.choices(WORDS[:12], k=2000))
    corpus = lm.load_corpus(file("\n".join(names)), level="char")
    assert Counter(map("".join, chain(*parts(corpus)))) == Counter(names)
    assert "are in the training text too. They are short, so they stay." in repr(corpus)
    talk = " ".join(
        f"{sentence} Thank you very much. Yes." for sentence in book() if len(sentence) > 40
    )
    assert sum(map(len, parts(lm.load_corpus(file(talk))))) == len(lm.read_sentences(file(talk)))


def test_a_long_sentence_in_chinese_has_fewer_characters():
    long, short = list("小猫在窗台上睡了一整天还没有醒。"), list("我知道了。")
    assert repeats.repeated([long, short, list("好。"), short, long]) == [False] * 4 + [True]


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.tuples(st.integers(0, 199), st.integers(1, 60)), min_size=1), min_size=1)
)
def test_no_long_sentence_or_passage_is_on_two_sides_and_no_other_is_lost(files):
    source = [sentence.split() for sentence in book()]
    texts = [
        [s for start, length in spans for s in source[start : start + length]] for spans in files
    ]
    kept = splitting.without_repeats(texts, [])
    sides = splitting.split(kept, [])
    assert Counter(map(tuple, chain(*sides))) == Counter(map(tuple, kept))
    long = [{tuple(s) for s in side if len("".join(s)) >= 40} for side in sides]
    assert sum(map(len, long)) == len(set().union(*long))
    assert {tuple(s) for s in chain(*texts) if len("".join(s)) >= 40} == set().union(*long)
    assert splitting.without_repeats([*texts, *texts], []) == kept


SIDES = {"train": book(1, 12), "valid": book(2, 3), "test": book(3, 4)}
WRITERS = {
    ".txt": " ".join,
    ".jsonl": lambda some: "".join(json.dumps({"text": s}) + "\n" for s in some),
    ".csv": lambda some: "id,text\n" + "".join(f"{n},{s}\n" for n, s in enumerate(some)),
    ".conllu": lambda some: "".join(f"# text = {s}\n1\tx{chr(9).join('_' * 9)}\n\n" for s in some),
    ".srt": lambda some: "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{s}\n\n" for s in some),
}
GIVEN = [[s.lower().replace(".", " .").split() for s in side] for side in SIDES.values()]
LAYOUTS = [
    ("train.jsonl", "validation.jsonl", "test.jsonl"),
    ("Train.csv", "Dev.csv", "Test.csv"),
    ("train.jsonl", "val.csv", "test.srt"),
    ("xx_a-ud-train.conllu", "xx_a-ud-dev.conllu", "xx_a-ud-test.conllu"),
    ("stories-train.txt", "stories-valid.txt", "stories-test.txt"),
    ("train/good/1.txt", "dev/test drive.txt", "test/bad/1.txt"),
    ("data/train-00000-of-00002.jsonl", "data/eval-00000-of-00001.jsonl", "data/test-0.jsonl"),
    ("drugsTrain_raw.csv", "my_dev.csv", "holdout.csv"),
    ("training set.txt", "validation set.txt", "test set.txt"),
]


def write(file, names, sides):
    for name, side in zip(names, sides, strict=True):
        file(WRITERS[name[name.rindex(".") :]](side), f"split/{name}")
    return file("About this.", "split/README.md").parent


@pytest.mark.parametrize("names", LAYOUTS, ids=lambda names: names[0])
def test_a_split_that_is_given_is_kept(file, names):
    corpus = lm.load_corpus(write(file, names, SIDES.values()))
    assert parts(corpus) == GIVEN
    assert "Kept the split that was given: 12 / 3 / 4 sentences." in corpus.notes


@pytest.mark.parametrize("names", LAYOUTS, ids=lambda names: names[0])
def test_a_split_needs_no_validation_text(file, names):
    corpus = lm.load_corpus(write(file, names[::2], list(SIDES.values())[::2]))
    assert parts(corpus) == [GIVEN[0], [], GIVEN[2]]


@pytest.mark.parametrize("row", ['{{"text": "{1}"}}\n', "{0}\t{1}\n", "{0}. {1}\n"])
def test_a_split_with_the_names_of_a_tokenised_one_may_be_something_else(file, row):
    for side, some in SIDES.items():
        folder = file(
            "".join(row.format(*pair) for pair in enumerate(some)), f"a/{side}.txt"
        ).parent
    if row.startswith("{0}."):
        with pytest.raises(lm.CourseError, match="open with dates, names or numbers"):
            lm.load_corpus(folder)
        assert parts(lm.load_corpus(folder, format="lines", prefixes="drop")) == GIVEN
    else:
        assert parts(lm.load_corpus(folder)) == GIVEN


def test_a_treebank_in_two_forms_is_read_once(file):
    write(file, [name.replace("conllu", "txt") for name in LAYOUTS[3]], SIDES.values())
    file("Thanks to all.", "split/CONTRIBUTING.md")
    assert parts(lm.load_corpus(write(file, LAYOUTS[3], SIDES.values()))) == GIVEN


@pytest.mark.parametrize(
    "other", ["train_val.csv", "test_labels.csv", "submission.csv", "notes.txt"]
)
def test_a_file_beside_a_split_is_left_out(file, other):
    file("id,text\n1,One more for us.\n", f"split/{other}")
    corpus = lm.load_corpus(write(file, LAYOUTS[1], SIDES.values()))
    assert (parts(corpus), other in corpus.notes[0]) == (GIVEN, True)


def test_a_split_with_no_training_file_is_refused(file):
    with pytest.raises(lm.CourseError, match="none for training"):
        lm.load_corpus(write(file, LAYOUTS[3][1:], [book(), book(1)]))


@pytest.mark.parametrize(
    "names",
    [
        ["xx-ud-test.conllu"],
        ["train.jsonl"],
        ["night-train.txt", "turing-test.txt"],
        ["The Train.txt", "The Test.txt", "bus.txt"],
        ["training.txt", "development.txt", "bus.txt"],
        ["testing.txt", "development.txt", "bus.txt"],
    ],
)
def test_other_files_are_no_split(file, names):
    folder = write(file, names, [book(n, 30) for n in range(len(names))])
    if len(names) > 1:  # Among essays, it is one more.
        (folder / "README.md").unlink()
    corpus = lm.load_corpus(folder)
    assert list(map(len, parts(corpus))) == [n * len(names) for n in (24, 3, 3)]
    assert ("If they are a split" in repr(corpus)) == (len(names) > 1)


@pytest.mark.parametrize("field", ["split", "set"])
def test_a_field_of_the_records_may_give_the_split(file, field):
    rows = [(n, s, side) for side in SIDES for n, s in enumerate(SIDES[side])]
    table = f"id,said,{field}\n" + "".join(f"{n},{s},{side}\n" for n, s, side in sorted(rows))
    assert parts(lm.load_corpus(file(table, "a.csv"))) == GIVEN
    with pytest.raises(lm.CourseError, match="marked as none of train, valid and test"):
        lm.load_corpus(file(table.replace("set", "split", 1) + "99,One more.,\n", "a.csv"))


def test_a_field_of_topics_is_no_split(file):
    rows = (f"{s},{['training', 'testing'][n % 2]}\n" for n, s in enumerate(book(0, 30)))
    assert list(map(len, parts(lm.load_corpus(file("text,topic\n" + "".join(rows), "a.csv"))))) == [
        24,
        3,
        3,
    ]


def test_a_test_file_is_held_out_whatever_its_records_say(file):
    for side, some in SIDES.items():
        records = (json.dumps({"text": s, "split": "train"}) for s in some)
        path = file("\n".join(records), f"split/{side}.jsonl")
    assert parts(lm.load_corpus(path.parent)) == GIVEN


def test_a_given_split_that_leaks_is_kept_and_reported(file):
    corpus = lm.load_corpus(write(file, LAYOUTS[0], [book(), book(1, 20) * 2, book()[:20]]))
    assert corpus.test == corpus.train[:20]
    assert "20 of the 60 validation and test sentences" in repr(corpus)
