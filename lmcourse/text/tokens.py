"""The rules that cut the built-in corpora, and the text of any stored model that names no language.

Recorded figures and stored models depend on these rules, so they never change. `sentences` has the
better ones, for a student's own text.

A token is a lower-cased word, a number, an abbreviation with its full stops, or one punctuation
mark. Because "Mr." and "3.5" keep their stops, a stop that is left on its own ends a sentence.
"""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterator

import regex

_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u02bc", "'")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
    | dict.fromkeys("\ufeff\u200b\u00ad", "")  # Byte-order mark, zero-width space, soft hyphen.
    | dict.fromkeys("\u00a0\u2007\u2009\u202f", " ")  # No-break and thin spaces.
    | dict.fromkeys(filter(lambda c: c not in "\n\v\f\r", map(chr, range(32))), " ")  # Controls.
    | {"\u2026": "..."}
)
_UNPLAIN = re.compile(f"[{''.join(map(chr, _PLAIN))}]")  # Faster than `str.translate`.
_LINE_END = re.compile(r"\r\r\n|\r\n|[\r\v\f\x85\u2028\u2029]")
TOKEN_RULES = r"""
      (?:\p{L}\.){2,}                                          # U.S., a.m.
    | (?i:mrs?|ms|messrs|dr|st|jr|sr|gen|gov|sen|rep|col|lt|sgt|capt|prof|rev|hon|vs)\.
    | (?!I)\p{Lu}\.(?=\s+\p{Lu})                               # the initial in John F. Kennedy
    | (?!I)\p{Lu}\.(?<=\p{Lu}\p{Ll}+\.?\s+..)(?=\s+\p{Ll})      # and in: Josef K. was, Mr. B. and
    | No\.(?=\s*\d)
    | \d+(?:[.,:]\d+)+                                         # 3.5, 1,000, 9:30
    | [\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['\u200c\u200d][\p{L}\p{M}]+)*   # dog, don't, 21st
    | \.{3,}
    | (?=\S)\X                                                 # a mark, or a whole emoji
"""
_TOKEN = regex.compile(TOKEN_RULES, regex.VERBOSE)
# With the marks of Devanagari, Arabic, Urdu, Chinese and Japanese.
_ENDS = frozenset(".?!\u0964\u0965\u061f\u06d4\u3002\uff1f\uff01")
_BRACKETS = "\"')]\u00bb\u300d\u300f\uff09"
_CLOSERS = frozenset(_BRACKETS) | _ENDS
# The scripts that put no spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_WRAP_IN_UNSPACED = regex.compile(rf"(?<={UNSPACED}|[\u3001\uff0c])\n(?=\S)")
_BLANK_LINE = regex.compile(r"\n\s*\n")


def normalize(text: str) -> str:
    """Spell each thing one way: composed accents, straight quotes, one dash, one ellipsis."""
    text = unicodedata.normalize("NFC", _UNPLAIN.sub(lambda found: _PLAIN[ord(found[0])], text))
    text = text.replace("--", "\u2014").replace(". . .", "...")
    return _LINE_END.sub("\n", text).removesuffix("\n")


def tokenize(text: str) -> list[str]:
    """The tokens of `text`, as the built-in corpora would have them.

    >>> tokenize("Mr. Speaker, we don't owe $3.5 billion.")
    ['mr.', 'speaker', ',', 'we', "don't", 'owe', '$', '3.5', 'billion', '.']
    """
    return [sys.intern(token.lower()) for token in _TOKEN.findall(normalize(text))]


def split_sentences(text: str) -> Iterator[str]:
    """The sentences of `text`. A blank line ends one; a single line break does not.

    >>> list(split_sentences('He said, "Go." Mr. Fox went.'))
    ['He said, "Go."', 'Mr. Fox went.']
    """
    for paragraph in _BLANK_LINE.split(normalize(text)):
        start = 0
        end = None  # Where the sentence ends, once we have seen its final mark.
        for match in _TOKEN.finditer(paragraph):
            token = match[0]
            if end is None:
                end = match.end() if token in _ENDS else None
            elif token in _CLOSERS and (match.start() == end or token in _ENDS):
                end = match.end()
            elif token in ",;:" or (token.islower() and paragraph[end - 1] not in _ENDS):
                end = None  # The sentence goes on, as in: "Why?" she asked.
            else:
                yield paragraph[start:end].strip()
                start, end = end, None
        if rest := paragraph[start:].strip():
            yield rest


def is_closed(line: str) -> bool:
    """Whether `line` ends as a sentence would."""
    return line.rstrip(_BRACKETS + " ")[-1:] in _ENDS


def characters(text: str, lower: Callable[[str], str] = str.lower) -> list[str]:
    """The lower-cased characters of `text`, with each run of white space as one space."""
    spaced = " ".join(lower(_WRAP_IN_UNSPACED.sub("", normalize(text))).split())
    return list(spaced if spaced.isascii() else map(sys.intern, spaced))
