"""Reading files: bytes to text, and text to tokenised sentences."""

import codecs
import os
import sys
import unicodedata
from pathlib import Path

from lmcourse.errors import CourseError, check_choice
from lmcourse.text.tokens import characters, normalize, split_sentences, tokenize
from lmcourse.text.vocab import START, STOP, UNK

FORMATS = ("prose", "lines", "tokenized")
LEVELS = ("word", "char")


def read_text(path: Path, notes: list[str]) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file. A guess is added to `notes`."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if data.startswith((b"%PDF", b"PK\x03\x04")) or (b"\0" in data and not utf16):
        raise CourseError(f"{path} is not plain text. Save it as a UTF-8 text file.")
    try:
        return data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        if utf16:
            raise CourseError(f"{path} is damaged UTF-16. Save it again as UTF-8.") from None
        notes.append(f"{path.name} is not UTF-8, so it was read as Windows-1252.")
        return data.decode("cp1252", errors="replace")


def to_sentences(text: str, format: str, level: str) -> list[list[str]]:
    """Cut `text` into sentences by `format`, and each sentence into tokens by `level`."""
    check_choice("format", format, FORMATS)
    check_choice("level", level, LEVELS)
    if format == "tokenized":
        lines = [_without_markers(line.split()) for line in _lines(text)]
        sentences = lines if level == "word" else [list(" ".join(line)) for line in lines]
    else:
        pieces = split_sentences(text) if format == "prose" else normalize(text).splitlines()
        sentences = list(map(tokenize if level == "word" else characters, pieces))
    return [sentence for sentence in sentences if sentence]


def _lines(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).splitlines()


def _without_markers(words: list[str]) -> list[str]:
    """Drop the markers that some tools write round a line. Inside it, they are unknown words."""
    if words[:1] == [START]:
        words = words[1:]
    if words[-1:] == [STOP]:
        words = words[:-1]
    return [UNK if word in (START, STOP) else sys.intern(word) for word in words]


def read_sentences(
    path: str | os.PathLike[str], *, format: str = "prose", level: str = "word"
) -> list[list[str]]:
    """The tokenised sentences of a text file.

    `format` is "prose" (running text), "lines" (one item a line) or "tokenized" (a sentence a
    line, split on white space, case kept). `level` is "word" or "char".
    """
    sentences = to_sentences(read_text(Path(path).expanduser(), []), format, level)
    if not sentences:
        raise CourseError(f"{path} holds no text. Choose another file.")
    return sentences
