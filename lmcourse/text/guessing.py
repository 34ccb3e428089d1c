"""Guessing how a text is laid out, from samples of its lines, or asking where that is not plain."""

from itertools import islice, pairwise

import regex

from lmcourse.errors import CourseError, Message
from lmcourse.text import sentences
from lmcourse.text.tokens import UNSPACED, is_closed
from lmcourse.text.vocab import UNK

_SAMPLE = 30_000  # Characters, from each of three places.
_MARK_ON_A_WORD = regex.compile(r"\p{Ll}{4}[.,?!]")


def sample(text: str) -> str:
    """The start, middle and end of a long text: a book may open with a table of contents."""
    if len(text) > 3 * _SAMPLE:
        starts = (0, len(text) // 2, len(text) - _SAMPLE)
        text = "\n\n".join(text[start : start + _SAMPLE] for start in starts)
    return text


def guess_format(text: str, language: str = sentences.DEFAULT_LANGUAGE) -> str:
    """Prose has sentences that end inside lines, or run across them. Other text is in lines.

    >>> guess_format("emma\\nolivia"), guess_format("The cat\\nsat.\\n\\nIt slept.")
    ('lines', 'prose')
    """
    text = sentences.plain(sample(text))
    rows = [row.strip() for row in text.split("\n")]
    lines = list(filter(None, rows))
    unknown = text.split().count(UNK)
    if unknown > max(len(lines) / 10, 4 * len(_MARK_ON_A_WORD.findall(text)), 5):
        return "tokenized"
    inside = sum(len(list(sentences.split(line, language))) - 1 for line in lines)
    if len(lines) < 2 or inside > len(lines) / 5:
        return "prose"
    if inside + sum(map(is_closed, lines)) < len(lines) / 20:
        return "lines"
    if sum(line[0].isupper() for line in lines) > 0.9 * len(lines) and not text.isupper():
        return "lines"  # A wrapped line seldom starts with a capital.
    # A line was wrapped if it is nearly as long as any, or if the next starts unlike a sentence.
    width = sorted(map(len, lines))[int(0.95 * len(lines))]
    has_capitals = not lines[0][0].islower()
    wrapped = [
        len(line) > 0.7 * width or (has_capitals and following[0].islower())
        for line, following in pairwise(rows)
        if line and following and not is_closed(line)
    ]
    return "prose" if sum(wrapped) > max(len(wrapped) / 2, len(lines) / 50) else "lines"


def is_unspaced(text: str) -> bool:
    """Whether it is mostly in a script such as Chinese or Thai, and has not been cut into words."""
    text = "\n".join(line.strip() for line in sample(text).splitlines())
    letters = len(regex.findall(UNSPACED, text))
    return 2 * letters > sum(map(str.isalpha, text)) and text.count(" ") < letters / 8


def question(message: Message, text: str) -> CourseError:
    """The error that shows the first lines of `text` below `message`."""
    lines = filter(str.strip, text[:10_000].split("\n"))
    shown = (regex.sub(r"\p{C}(?<!\t)", " ", line[:100]) for line in islice(lines, 3))
    return CourseError(Message(message, " It begins:", *(f"\n    {line}" for line in shown)))
