"""From a string to sentences of tokens, by the built-in corpora's rules or by a language's."""

import re
import sys
import unicodedata
from collections.abc import Iterable

from lmcourse.errors import check_choice
from lmcourse.text import sentences as own
from lmcourse.text.tokens import characters, normalize, split_sentences, tokenize
from lmcourse.text.vocab import START, STOP, UNK

FORMATS = ("prose", "lines", "tokenized")
LEVELS = ("word", "char", "bpe")


def to_sentences(
    text: str,
    format: str,
    level: str,
    language: str | None = None,
    edition: int = own.EDITION,
    *,
    breaks: bool = False,
) -> list[list[str]]:
    """Cut `text` into sentences by `format`, and each sentence into tokens by `level`.

    With no `language`, the rules are those of the built-in corpora. "bpe" gives words, since their
    pieces are not known until there is a training text. With `breaks`, an empty sentence may mark
    the end of a paragraph.
    """
    check_choice("format", format, FORMATS)
    check_choice("level", level, LEVELS)
    lower = own.lower_case(language if language and edition > 1 else own.DEFAULT_LANGUAGE)
    if language and edition > 1:
        text = own.parted(own.visible(text))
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
        pieces = own.split(text, language, breaks=breaks) if format == "prose" else own.lines(text)
        cut = (
            (characters(p, lower) for p in pieces) if level == "char" else own.words(pieces, lower)
        )
    return [sentence for sentence in cut if sentence or breaks]


def _without_markers(words: list[str]) -> list[str]:
    """Drop the markers that some tools write round a line. Inside it, they are unknown words."""
    if words[:1] == [START]:
        words = words[1:]
    if words[-1:] == [STOP]:
        words = words[:-1]
    return [UNK if word in (START, STOP) else sys.intern(word) for word in words]
