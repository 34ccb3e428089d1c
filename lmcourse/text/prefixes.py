"""The dates, names and numbers that open the lines of a chat, a log, a transcript or a list."""

import re
from itertools import pairwise

import regex

from lmcourse.text.guessing import sample

_PREFIX = regex.compile(
    r"""^\h*+(?:
      (?<when>
        (?:(?:[\[(]?[\p{Lu}\p{Lo}\d]\S{0,20}|\w{1,20}(?:\h\p{Pd}|(?=\h[\[(])))\h){0,4}?[\[(]?  # Mon
        (?:(?: \d{1,4}[-/.]\d\d?[-/.]\d{2,4}                                         # 3/14/24
             | (?:\d\d?\.?\h\p{L}{3,9}\.?|\p{Lu}\p{L}{2,8}\.?\h\d\d?),?\h(?:19|20)\d\d  # 1 May 2024
             | \d{1,3}:\d\d?(?::\d\d)?(?:[.,]\d+)?(?:\h?(?i:[ap]\.?m\b\.?)|Z)?       # 9:00 AM
           )(?:(?:\h|[,\u060cT>+-]){1,5}(?=\d+[-/.:]\d))?)++[\])]?
      )(?:\h|[,:|\p{Pd}])*+(?<who>(?:<[^<>\n]{1,30}>|(?:[^\s:]+\h){0,5}[^\s:]+:)(?:\h++|$))?
    | (?: [\[(]?\d{1,9}(?:[.):\]]\h|\t|\h\p{Pd}\h) | [\w-]{0,20}\d\h?\|              # 12.  a12|
        | (?<count>\d[\d-]{0,20})(?:\h|,(?!\d))
      )\h*+(?=.*\p{L})
    | (?<who> <(?!s>|unk>)\w{1,30}>\h
            | \p{L}[\w.'-]{0,30}(?:\h[\w.'-]{1,30}){0,2}(?::\h|\uff1a)\h*+ )(?=\S)   # Dr. Fox:
    )""",
    regex.VERBOSE | regex.MULTILINE,
)


def has_prefixes(text: str) -> bool:
    """Whether most of the text, by lines or by paragraphs, comes after one.

    >>> has_prefixes("A: Yes.\\nB: No.\\nA: Why?\\nB: So."), has_prefixes("Note: it is late.")
    (True, False)
    """
    text = sample(text)
    for gap in (r"\n", r"\n\s*\n"):
        units = list(filter(None, map(str.strip, re.split(gap, text))))
        found = list(filter(None, map(_PREFIX.match, units)))
        names = [match["who"] for match in found if match["who"]]
        if not 1 < len(set(names)) <= 0.75 * len(names):  # Speakers take turns.
            found = [match for match in found if match["when"] or not match["who"]]
        if gap != r"\n":  # An essay may number its paragraphs.
            found = [match for match in found if match["when"] or match["who"]]
        if not _count_up(found):
            found = [match for match in found if not match["count"]]
        most = sum(len(match.string) for match in found) > 2 / 3 * sum(map(len, units))
        # Between the dated lines of a chat, a message may run over many.
        dated = sum(4 if m["who"] else 1 for m in found if m["when"]) > 0.4 * len(units)
        if len(found) >= 3 and (most or dated):
            return any(map(str.isalpha, without_prefixes(text)))
    return False


def without_prefixes(text: str) -> str:
    """The text with a blank line in place of each.

    >>> without_prefixes("9:00 A: Yes.\\n9:01 B: No.").split()
    ['Yes.', 'No.']
    """
    found = list(_PREFIX.finditer(sample(text)))
    usual = {kind for kind in ("when", "who") if 2 * sum(bool(m[kind]) for m in found) > len(found)}
    counted = _count_up(found)

    def dropped(match: regex.Match[str]) -> str:
        """A line inside a message may open with a number, or with a few words and a colon."""
        if match["when"]:
            return "\n\n" if "who" in usual else f"\n\n{match['who'] or ''}"
        fits = usual == {"who"} if match["who"] else not usual and (counted or not match["count"])
        return "\n\n" if fits else str(match[0])

    return str(_PREFIX.sub(dropped, text))


def _count_up(found: list[regex.Match[str]]) -> bool:
    """Whether most are bare numbers that rise, unlike the amounts in a recipe."""
    counts = [(len(match["count"]), match["count"]) for match in found if match["count"]]
    return sum(a < b for a, b in pairwise(counts)) > 0.65 * len(found)
