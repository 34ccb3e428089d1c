"""`load_corpus`: from a name or a path to a corpus."""

import os
from collections import Counter
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

from lmcourse.errors import Argument, CourseError, Message, check_whole, within_memory
from lmcourse.files import as_path
from lmcourse.text import sotu, splitting, subwords
from lmcourse.text.brown import load_brown
from lmcourse.text.corpus import Corpus, in_subwords
from lmcourse.text.cutting import to_sentences
from lmcourse.text.reading import Options, Reading, read
from lmcourse.text.splitting import Part
from lmcourse.text.vocab import UNK, Vocabulary, by_frequency

NAMES = ("toy", *sotu.EDITIONS, "brown")
TOY = "the dog chased the cat\nthe cat chased the mouse\nthe mouse chased the dog"
_LARGEST_VOCABULARY = 10_000
_ALPHABET = 200  # With no more distinct characters than this, all are kept.
_FEWEST_SENTENCES = 10
_PARTS = {"train": "training", "valid": "validation", "test": "test"}


@within_memory("Use a part of the text.")
def load_corpus(
    source: str | os.PathLike[str] = "sotu",
    *,
    vocab_size: int | None = None,
    format: str | None = None,
    level: str | None = None,
    encoding: str | None = None,
    language: str | None = None,
    column: str | None = None,
    prefixes: str | None = None,
) -> Corpus:
    """Load "toy", "sotu", "sotu-full", "brown", a file or a folder.

    A file or a folder is read as by `read_sentences`, with the same options. A split that it gives,
    by the names of its files or in a field of its records, is kept. Otherwise the second copy of
    any passage is set aside, and the rest is split 80 / 10 / 10. A folder with `train.txt`,
    `valid.txt` and `test.txt` (or the Penn Treebank's or WikiText's names for them) is taken as
    tokenised, and keeps every training word. `vocab_size` counts STOP and `<unk>`. The corpus's
    `notes` say what was guessed, read, removed and unknown.

    `level="bpe"` cuts the words into pieces, by byte-pair encoding learned from the training text.
    `vocab_size` is then 2,000 unless given, and nothing is unknown.

    >>> load_corpus("toy").train[0]
    ['the', 'dog', 'chased', 'the', 'cat']
    """
    options = Options(format, level, encoding, language, column, prefixes)
    if vocab_size is not None and level == "bpe":
        subwords.check_size(vocab_size)
    elif vocab_size is not None:
        check_whole("vocab_size", vocab_size, least=3)
    if not isinstance(source, str | os.PathLike):
        raise CourseError(
            "load_corpus takes a name or a path. For lists, use Corpus.from_sentences."
        )
    if isinstance(source, str) and source in NAMES:
        own = asdict(replace(options, level=None))
        if given := [Argument(name, "") for name, value in own.items() if value is not None]:
            raise CourseError(
                Message(given[0], f" is for your own files. Leave it out for {source!r}.")
            )
        return _built_in(source, vocab_size, level or "word")
    path = as_path(source)
    if not os.path.exists(path):
        raise CourseError(f"{source} is not a file, a folder or one of {', '.join(NAMES)}.")
    reading = read(path, options, to_split=True)
    named = {part for part, _ in reading.texts} - {None}
    is_split = reading.tokenised_split or ("train" in named and len(named) > 1)
    parts = _as_given(path, reading) if is_split else _split(path, reading)
    name, tokenization = path.resolve().name, reading.tokenization
    if level == "bpe":
        corpus = _assemble(parts, vocab_size, name, tokenization)
        last = _pieces_a_word(parts[0], corpus)
    else:
        counts = [Counter(chain.from_iterable(part)) for part in parts]
        if vocab_size is None and not reading.tokenised_split:
            vocab_size = _suitable_size(counts[0], tokenization)
        vocab = Vocabulary(by_frequency(counts[0], vocab_size))
        train, valid, test = parts
        corpus = Corpus(train, valid, test, vocab, name=name, tokenization=tokenization)
        last = _unknown_words(corpus, counts)
    return replace(corpus, notes=(*reading.notes, *corpus.notes, last), language=reading.language)


def _assemble(parts: list[Part], size: int | None, name: str, tokenization: str) -> Corpus:
    train, valid, test = parts
    if tokenization == "bpe":
        words = Corpus(train, valid, test, Vocabulary([]), name=name)
        return in_subwords(words, size or subwords.DEFAULT_SIZE)
    vocab = Vocabulary.from_sentences(train, size)
    return Corpus(train, valid, test, vocab, name=name, tokenization=tokenization)


def _built_in(name: str, size: int | None, level: str) -> Corpus:
    if name == "toy":
        return _assemble([to_sentences(TOY, "lines", level), [], []], size, name, level)
    if name == "brown":
        if level != "word":
            reason = "'brown' follows its paper, which models words."
            raise CourseError(Message(reason, " Leave out ", Argument("level", ""), "."))
        brown = load_brown()
        if size is None:
            return brown
        return replace(brown, vocab=Vocabulary.from_sentences(brown.train, size), notes=())
    edition = sotu.EDITIONS[name]
    parts = [to_sentences(text, "prose", level) for text in sotu.split(edition)]
    if size is None and level != "bpe":
        size = edition.vocab_size
    return _assemble(parts, size, name, level)


def _as_given(path: Path, reading: Reading) -> list[Part]:
    marked: dict[str | None, Part] = {part: [] for part in (*_PARTS, None)}
    for part, text in reading.texts:
        marked[part] += text
    *parts, stray = (list(filter(None, text)) for text in marked.values())
    if stray:
        raise CourseError(
            f"{path} is split, but {len(stray):,} of its sentences are marked as none of train, "
            f"valid and test. The first is {' '.join(stray[0])!r:.80}. Mark them, or delete them."
        )
    if not parts[0]:
        raise CourseError(f"The training text of {path} is empty. Give it at least one sentence.")
    sizes = " / ".join(f"{len(part):,}" for part in parts)
    reading.notes.append(f"Kept the split that was given: {sizes} sentences.")
    for (part, name), text in zip(_PARTS.items(), parts, strict=True):
        if not text:
            reading.notes.append(f"It has no {name} text, so corpus.{part} is empty.")
    splitting.note_overlap(marked["train"], marked["valid"] + marked["test"], reading.notes)
    return parts if reading.tokenised_split else splitting.cut_run_ons(parts, reading.notes)


def _split(path: Path, reading: Reading) -> list[Part]:
    files = splitting.cut_run_ons([text for _, text in reading.texts], reading.notes)
    sentences = splitting.without_repeats(files, reading.notes)
    if len(sentences) < _FEWEST_SENTENCES:
        fault = (
            f"{path} is too little text to split: that needs {_FEWEST_SENTENCES} sentences, and it "
            f"has {len(sentences)}. Give more text."
        )
        causes = [note for note in reading.notes if note.startswith(("Guessed", "Set aside"))]
        raise CourseError(Message(fault, *(Message(" ", note) for note in causes)))
    return splitting.split(sentences, reading.notes)


def _suitable_size(counts: Counter[str], tokenization: str) -> int:
    """Words seen once become `<unk>`, which teaches a model how often to expect a new word."""
    repeated = sum(count > 1 for word, count in counts.items() if word != UNK)
    whole = not repeated or (tokenization == "char" and len(counts.keys() - {UNK}) <= _ALPHABET)
    return min((len(counts) if whole else repeated) + 2, _LARGEST_VOCABULARY)


def _pieces_a_word(train: Part, corpus: Corpus) -> str:
    pieces = sum(map(len, corpus.train)) / sum(map(len, train))
    return (
        f"A vocabulary of {len(corpus.vocab):,} subwords cuts a training token into {pieces:.2f} "
        f"pieces on average, and maps nothing to {UNK}."
    )


def _unknown_words(corpus: Corpus, counts: list[Counter[str]]) -> str:
    shares = {
        name: 1 - sum(part[word] for word in corpus.vocab if word != UNK) / part.total()
        for name, part in zip(_PARTS.values(), counts, strict=True)
        if part
    }
    listed = ", ".join(f"{share:.1%} of {name}" for name, share in shares.items())
    note = f"A vocabulary of {len(corpus.vocab):,} maps to {UNK}: {listed} tokens."
    if max(shares.values()) > 0.4 and corpus.tokenization != "char":
        advice = " With so many, perplexities mean little. For a list of names, try "
        return Message(note, advice, Argument("level", "char"), ".")
    return note
