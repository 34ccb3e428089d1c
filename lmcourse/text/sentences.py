"""Cutting a student's own text: into sentences by the sentencex library, and those into tokens."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, chain

import regex
from sentencex import segment

from lmcourse.errors import bad_argument
from lmcourse.text.tokens import TOKEN_RULES, normalize

DEFAULT_LANGUAGE = "en"
# A model stores the edition of the rules that cut its training text. The first has neither
# `visible` nor `parted`, and lower-cases every language alike.
EDITION = 2
_DIRECTION_MARK = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # Left in text that was captured from a terminal.
_BETWEEN_DOCUMENTS = re.compile(r"<\|(?:end|start|begin)_?of_?text\|>")
_TURKISH_I = str.maketrans("I\u0130", "\u0131i")
_AT_ONCE = 20_000  # Characters. The library's time grows as the square of a paragraph's length.
_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_QUOTED = re.compile(r""""[^"]+"|«[^«»]+»|»[^«»]+«|'(?<!\w')(?:[^']|'(?=\w)(?<=\w'))+'(?!\w)""")
_ADDRESS = r"""(?:https?://|www\.)[^\s<>"]*[\w/]"""
_ITALICS = re.compile(r"_(?:(?<!\w_)_*(?=[^\s_])|(?<=[^\s_]_)_*(?!\w))")
_TOKEN = regex.compile(
    _ADDRESS
    + r"""
    | \w[\w.+-]{0,63}@\w[\w-]*(?:\.\w[\w-]*)+                  # name@example.org
    | (?:\w[\w-]{0,62}\.){1,4}(?:com|org|net|edu|gov|io)\b(?:/[^\s<>"]*[\w/])?
    | [vV]?\d+(?:\.\d+){2,}(?:[-+]?\p{L}+\d*)?\b | [vV]\d+\.\d+   # 1.2.3-rc1, v2.0
    | \w+_\w+                                                  # snake_case
    | Ph\.D\. | (?:(?![Ii])[\p{Lu}\p{Ll}]|No)\.\Z                # an initial, inside a sentence
    |"""
    + TOKEN_RULES,
    regex.VERBOSE,
)


def language_code(language: str | None) -> str:
    """The language's shortest code, without its region.

    >>> language_code("pt-BR"), language_code("deu"), language_code(None)
    ('pt', 'de', 'en')
    """
    if language is None:
        return DEFAULT_LANGUAGE
    from langcodes import Language, tag_is_valid  # Slow to import.

    code = re.split("[-_]", str(language))[0]
    if not (tag_is_valid(code) and (found := Language.get(code).prefer_macrolanguage().language)):
        raise bad_argument("language", f"must be a code, such as 'de' or 'zh', not {language!r}.")
    return found


def visible(text: str) -> str:
    """Without direction marks or colour codes."""
    return _COLOUR.sub("", text if text.isascii() else _DIRECTION_MARK.sub("", text))


def parted(text: str) -> str:
    """With a blank line in place of each <|endoftext|>."""
    return _BETWEEN_DOCUMENTS.sub("\n\n", text)


def lower_case(language: str) -> Callable[[str], str]:
    """Turkish and Azerbaijani have an i with a dot and one without, each with its own capital."""
    if language in ("tr", "az"):
        return lambda text: text.translate(_TURKISH_I).lower()
    return str.lower


def plain(text: str) -> str:
    """`normalize`, and drop the underscores that mark italics."""
    return _ITALICS.sub("", normalize(text).replace("... .", "...."))


def split(text: str, language: str, *, breaks: bool = False) -> Iterator[str]:
    """The sentences of a `plain` text. A blank line ends one; a single line break does not.

    With `breaks`, an empty string follows each paragraph.

    >>> list(split('Es war z. B. am 3. Mai. "Komm her. Schnell!" Er kam.', "de"))
    ['Es war z. B. am 3. Mai.', '"Komm her.', 'Schnell!"', 'Er kam.']
    """
    for match in _PARAGRAPH.finditer(text):
        paragraph, start = match[0], 0
        shown = paragraph.replace("\n", " ")
        if "://" in shown or "www." in shown:  # The library would end a sentence inside "a.Org".
            shown = re.sub(_ADDRESS, lambda found: found[0].replace(".", "x"), shown)
        for end in _ends(shown, language):
            if sentence := paragraph[start:end].strip():
                yield sentence
            start = end
        if breaks:
            yield ""


def lines(text: str) -> Iterator[str]:
    """The lines of a `plain` text that are not empty, one at a time."""
    return (match[0] for match in re.finditer(".+", text))


def _ends(paragraph: str, language: str) -> Iterator[int]:
    """The library keeps a quotation whole, however long, so it is asked again about the inside."""
    start = 0
    for sentence in _segments(paragraph, language):
        for quoted in _QUOTED.finditer(sentence):
            inside = list(_segments(quoted[0][1:-1].rstrip(), language))[:-1]
            yield from (start + quoted.start() + 1 + end for end in accumulate(map(len, inside)))
        yield (start := start + len(sentence))
    yield len(paragraph)


def _segments(paragraph: str, language: str) -> Iterator[str]:
    start, size = 0, _AT_ONCE
    while start + size < len(paragraph):
        found = segment(language, paragraph[start : start + size])
        sure = found[: len(found) // 2]  # The later ones may depend on what was cut off.
        yield from sure
        start, size = start + sum(map(len, sure)), _AT_ONCE if sure else 2 * size
    yield from segment(language, paragraph[start:])


def words(sentences: Iterable[str], lower: Callable[[str], str] = str.lower) -> Iterator[list[str]]:
    """The tokens of each `plain` sentence. Equal tokens are one string in memory.

    >>> list(words(["Ask J. Doe (a@example.org) for v1.2.3 of plan B."]))
    [['ask', 'j.', 'doe', '(', 'a@example.org', ')', 'for', 'v1.2.3', 'of', 'plan', 'b', '.']]
    """

    @cache  # By Zipf's law, nearly every run between two spaces has been seen before.
    def cut(run: str) -> tuple[str, ...]:
        tokens = [run] if run.isascii() and run.isalpha() else _TOKEN.findall(run)
        return tuple(map(sys.intern, map(lower, tokens)))

    for sentence in sentences:
        *runs, last = sentence.split() or [""]
        yield [*chain.from_iterable(map(cut, runs)), *cut(last + "\n")]
