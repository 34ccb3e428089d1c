"""`load_corpus`: from a name or a path to a corpus."""

import os
from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path

from lmcourse.errors import CourseError, check_choice
from lmcourse.text import sotu
from lmcourse.text.brown import load_brown
from lmcourse.text.corpus import Corpus
from lmcourse.text.reading import LEVELS, read_text, to_sentences
from lmcourse.text.vocab import Vocabulary

NAMES = ("toy", *sotu.EDITIONS, "brown")
TOY = "the dog chased the cat\nthe cat chased the mouse\nthe mouse chased the dog"
_LAYOUTS = ("{}.txt", "ptb.{}.txt", "wiki.{}.tokens")
_LARGEST_VOCABULARY = 10_000
_FEWEST_SENTENCES = 10


def load_corpus(
    source: str | os.PathLike[str] = "sotu",
    *,
    vocab_size: int | None = None,
    format: str | None = None,
    level: str = "word",
) -> Corpus:
    """Load "toy", "sotu", "sotu-full", "brown", a file or a folder.

    A folder with `train.txt`, `valid.txt` and `test.txt` (or the Penn Treebank's or WikiText's
    names for them) is taken as tokenised and keeps every training word. Any other file, or folder
    of `.txt` files, is taken as prose and split 80 / 10 / 10. `vocab_size` counts STOP and
    `<unk>`; `format` and `level` are those of `read_sentences`.

    >>> load_corpus("toy").train[0]
    ['the', 'dog', 'chased', 'the', 'cat']
    """
    check_choice("level", level, LEVELS)
    if not isinstance(source, str | os.PathLike):
        raise CourseError(
            "load_corpus takes a name or a path. For lists, use Corpus.from_sentences."
        )
    if isinstance(source, str) and source in NAMES:
        if format is not None:
            raise CourseError(f"format= is for your own files. Leave it out for {source!r}.")
        return _built_in(source, vocab_size, level)
    path = Path(source).expanduser()
    if not path.exists():
        raise CourseError(f"{source} is not a file, a folder or one of {', '.join(NAMES)}.")
    for layout in _LAYOUTS:
        if (path / layout.format("train")).is_file():
            return _already_split(path, layout, vocab_size, format or "tokenized", level)
    return _raw(path, vocab_size, format or "prose", level)


def _assemble(
    parts: list[list[list[str]]], size: int | None, name: str, tokenization: str, notes: list[str]
) -> Corpus:
    train, valid, test = parts
    vocab = Vocabulary.from_sentences(train, size)
    return Corpus(train, valid, test, vocab, name=name, tokenization=tokenization, notes=(*notes,))


def _tokenization(format: str, level: str) -> str:
    return "given" if (format, level) == ("tokenized", "word") else level


def _built_in(name: str, size: int | None, level: str) -> Corpus:
    if name == "toy":
        return _assemble([to_sentences(TOY, "lines", level), [], []], size, name, level, [])
    if name == "brown":
        if level != "word":
            raise CourseError("'brown' follows its paper, which models words. Leave out level=.")
        brown = load_brown()
        if size is None:
            return brown
        return replace(brown, vocab=Vocabulary.from_sentences(brown.train, size), notes=())
    edition = sotu.EDITIONS[name]
    parts = [to_sentences(text, "prose", level) for text in sotu.split(edition)]
    return _assemble(parts, edition.vocab_size if size is None else size, name, level, [])


def _already_split(folder: Path, layout: str, size: int | None, format: str, level: str) -> Corpus:
    notes: list[str] = []
    parts = []
    for part in ("train", "valid", "test"):
        file = folder / layout.format(part)
        parts.append(to_sentences(read_text(file, notes), format, level) if file.exists() else [])
        if not parts[-1]:
            if part == "train":
                raise CourseError(f"{file} is empty. It needs one sentence a line.")
            notes.append(f"{file.name} is missing or empty, so corpus.{part} is empty.")
    return _assemble(parts, size, folder.resolve().name, _tokenization(format, level), notes)


def _raw(path: Path, size: int | None, format: str, level: str) -> Corpus:
    files = [path]
    if path.is_dir():  # Hidden folders, such as Jupyter's checkpoints, hold second copies.
        found = (file.relative_to(path) for file in sorted(path.rglob("*.txt")) if file.is_file())
        files = [path / file for file in found if not any(p.startswith(".") for p in file.parts)]
    if not files:
        raise CourseError(f"{path} holds no .txt file. Name a text file, or a folder of them.")
    notes: list[str] = []
    sentences = [s for file in files for s in to_sentences(read_text(file, notes), format, level)]
    if len(sentences) < _FEWEST_SENTENCES:
        raise CourseError(
            f"{path} holds {len(sentences)} sentences, and a split needs {_FEWEST_SENTENCES}. "
            "Give more text, or format='lines' if it has one item a line."
        )
    # Runs of sentences stay together, since neighbours share names and phrases.
    run = min(50, max(1, len(sentences) // 100))
    parts: list[list[list[str]]] = [[], [], []]
    for i, sentence in enumerate(sentences):
        parts[{4: 1, 8: 2}.get(i // run % 10, 0)].append(sentence)
    if size is None and level == "word":
        # Words seen once become <unk>, which teaches a model how often to expect a new word.
        counts = Counter(chain.from_iterable(parts[0]))
        repeated = sum(count > 1 for count in counts.values())
        size = min(repeated + 2, _LARGEST_VOCABULARY) if repeated else None
    return _assemble(parts, size, path.resolve().name, _tokenization(format, level), notes)
