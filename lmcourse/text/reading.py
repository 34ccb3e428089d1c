"""From files to tokenised sentences, with a report of what was guessed and removed on the way."""

import os
import re
import sys
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lmcourse.errors import (
    Argument,
    CourseError,
    Message,
    bad_argument,
    check_choice,
    within_memory,
)
from lmcourse.files import as_path
from lmcourse.text import decoding, folders
from lmcourse.text import sentences as own
from lmcourse.text.containers import unwrap
from lmcourse.text.guessing import guess_format, is_unspaced, sample
from lmcourse.text.gutenberg import without_gutenberg
from lmcourse.text.tokens import characters, normalize, split_sentences, tokenize
from lmcourse.text.vocab import START, STOP, UNK

FORMATS = ("prose", "lines", "tokenized")
LEVELS = ("word", "char", "bpe")
GUESSED = "Guessed the encoding"
_LAYOUTS = {"prose": "running text", "lines": "one item a line", "tokenized": "already tokenised"}


def to_sentences(
    text: str, format: str, level: str, language: str | None = None
) -> list[list[str]]:
    """Cut `text` into sentences by `format`, and each sentence into tokens by `level`.

    With no `language`, the rules are those of the built-in corpora. "bpe" gives words, since their
    pieces are not known until there is a training text.
    """
    check_choice("format", format, FORMATS)
    check_choice("level", level, LEVELS)
    if format == "tokenized":
        lines = unicodedata.normalize("NFC", text).replace("\ufeff", "").splitlines()
        cut: Iterable[list[str]] = (_without_markers(line.split()) for line in lines)
        if level == "char":
            cut = (list(map(sys.intern, re.findall(f"{UNK}|.", " ".join(s)))) for s in cut)
    elif language is None:
        pieces = split_sentences(text) if format == "prose" else normalize(text).splitlines()
        cut = map(characters if level == "char" else tokenize, pieces)
    else:
        text = own.plain(text)
        pieces = own.split(text, language) if format == "prose" else own.lines(text)
        cut = map(characters, pieces) if level == "char" else own.words(pieces)
    return [sentence for sentence in cut if sentence]


def _without_markers(words: list[str]) -> list[str]:
    """Drop the markers that some tools write round a line. Inside it, they are unknown words."""
    if words[:1] == [START]:
        words = words[1:]
    if words[-1:] == [STOP]:
        words = words[:-1]
    return [UNK if word in (START, STOP) else sys.intern(word) for word in words]


class Reading(NamedTuple):
    """What some files held. `tokenization` and `notes` are those of a `Corpus`."""

    by_file: list[list[list[str]]]
    tokenization: str
    notes: list[str]


def read_files(
    files: Sequence[Path],
    format: str | None,
    level: str | None,
    encoding: str | None,
    language: str | None = None,
    column: str | None = None,
) -> Reading:
    """Read `files` with one kind of token. An option that is None is guessed."""
    code = own.language_code(language)
    if not isinstance(column, str | None):
        raise bad_argument("column", f"must be a field's name, such as 'text', not {column!r}.")
    # Each remark is made once, with the list of its files between its two halves.
    remarks: dict[tuple[str, str], list[Path]] = defaultdict(list)
    encodings: dict[str, None] = {}
    texts, formats, contents = [], [], decoding.read_together(files)[::-1]
    for file in files:
        (text, guess), used = decoding.decode_naming(contents.pop(), file, encoding)
        encodings[used], layout = None, format
        if guess:
            cure = Message(". If that is wrong, give ", decoding.ENCODING, ".")
            remarks[f"{GUESSED} {guess} for ", cure].append(file)
        if inner := unwrap(text, file, format, column):
            text, layout = inner.text, format or inner.format
            remarks[f"Took {inner.what} in ", "."].append(file)
        elif (book := without_gutenberg(text)) is not text:
            removed = f": {_count_words(text) - _count_words(book):,} words."
            remarks["Removed Project Gutenberg's header and licence from ", removed].append(file)
            text = book
        if not text or text.isspace():
            remarks["Found no text in ", "."].append(file)
        elif layout is None:
            layout = guess_format(text, code)
            guessed = Message("Guessed ", Argument("format", layout), f" ({_LAYOUTS[layout]}) for ")
            remarks[guessed, "."].append(file)
        texts.append(text)
        formats.append(layout or "lines")
    notes: list[str] = [
        Message(start, folders.listed(named), end) for (start, end), named in remarks.items()
    ]
    if "prose" in formats:
        named = "Split the sentences by the rules for ", Argument("language", code)
        notes.append(Message(*named, "." if language else ", which is the default."))

    if level in (None, "word") and is_unspaced("\n".join(map(sample, texts))):
        unspaced = "The text is written without spaces between its words."
        if level:
            notes.append(Message(unspaced, " Try ", Argument("level", "char"), "."))
        else:
            notes.append(f"{unspaced} So each character is a token.")
        level = level or "char"
    level = level or "word"
    by_file = [to_sentences(*pair, level, code) for pair in zip(texts, formats, strict=True)]
    sentences = list(chain.from_iterable(by_file))
    tokens = f"{sum(map(len, sentences)):,} {'characters' if level == 'char' else 'tokens'}"
    count = "1 sentence" if len(sentences) == 1 else f"{len(sentences):,} sentences"
    notes.append(
        f"Read {count}, {tokens}, from {folders.listed(files)}, as {', '.join(encodings)}."
    )
    given = level == "word" and set(formats) == {"tokenized"}
    return Reading(by_file, "given" if given else level, notes)


def _count_words(text: str) -> int:
    return sum(len(line.split()) for line in text.splitlines())


class Sentences(list[list[str]]):
    """A list of sentences, whose `notes` say what was guessed, read and removed."""

    notes: tuple[str, ...] = ()


@within_memory("Use a part of the text.")
def read_sentences(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    level: str | None = None,
    encoding: str | None = None,
    language: str | None = None,
    column: str | None = None,
) -> Sentences:
    """The tokenised sentences of a text, a table, subtitles or CoNLL-U, or of a folder of them.

    What is not given is guessed, and the result's `notes` say so. A guess at the encoding also
    gives a `UnicodeWarning`, since a wrong one garbles the text.

    Args:
        format: "prose" (running text), "lines" (one item a line) or "tokenized" (a sentence a
            line, split on white space, case kept).
        level: "word" or "char".
        encoding: Any that Python knows.
        language: A code such as "de", for the rules that end a sentence. The default is "en".
        column: The field that holds the text, in a CSV, TSV or JSON Lines file.
    """
    if level == "bpe":
        advice = (
            " needs merges, which are learned from a training text. Use load_corpus for that, or "
            "read words and cut each sentence with corpus.vocab.encode(' '.join(words))."
        )
        raise CourseError(Message(Argument("level", "bpe"), advice))
    path, notes = as_path(path), list[str]()
    if folders.split_files(path):
        format = format or "tokenized"
    files = folders.text_files(path, notes, column)
    reading = read_files(files, format, level, encoding, language, column)
    sentences = Sentences(chain.from_iterable(reading.by_file))
    if not sentences:
        raise CourseError(f"{path} is empty: it holds no text. Choose another file.")
    sentences.notes = (*notes, *reading.notes)
    for note in reading.notes:
        if note.startswith(GUESSED):
            warnings.warn(note, UnicodeWarning, stacklevel=2)
    return sentences
