"""The words of subtitles, by the pysubs2 library."""

import html
import re
from itertools import chain, pairwise

import pysubs2
from pysubs2.formats import autodetect_format

from lmcourse.errors import CourseError

_BLANK = "\0"  # Stands on each empty line, because the library reads on past one.
_TAG = re.compile(r"</?[a-zA-Z\d][^<>\n]*>")
_NO_HOURS = re.compile(r"(?m)(^ *|--> *)(?=\d+:\d\d[.,]\d+(?: *-->| *$))")
# In a caption's words, the library would take braces and backslashes for styles, and times for
# those of a new caption. The group matches the real styles and times.
_MISREAD = re.compile(r"(?m)(^ *[\d:.,]{5,20}\s?(?: *-->|,\d).*|\{\\[^{}\n]*\})|[{\\]|:(?=\d)")
_MARKED_UP = ("ass", "ssa", "sami", "ttml")


def begins_as_subtitles(text: str) -> bool:
    """Whether the very start is a header or a caption. The library would look anywhere."""
    lines = text.lstrip().split("\n")
    if lines[0][:1] in ("<", "[") and _format(text) in _MARKED_UP:
        return True
    return _format(lines[0]) in ("vtt", "microdvd") or any(_lines("\n".join(lines[:12]), "srt"))


def captions(text: str, name: object) -> list[str]:
    """The text of each caption. Where the captions scroll or grow, that of each new line."""
    format = _format(text.lstrip()[:10_000])
    try:
        shown = _lines(text, format if format in (*_MARKED_UP, "vtt", "microdvd") else "srt")
    except (pysubs2.Pysubs2Error, ValueError, SyntaxError, LookupError, RuntimeError) as error:
        cure = "Mend them, or save them as SubRip (.srt)."
        raise CourseError(
            f"The subtitles in {name} cannot be read: {error!r:.80}. {cure}"
        ) from None
    if broken := next((s for s in chain(*shown) if "-->" in s and s[0].isdigit()), None):
        raise CourseError(f"The times {broken!r:.60} in {name} are broken. Mend them.")
    grows = [f"{b[-1]} ".startswith(f"{a[-1]} ") and a[-1] != b[-1] for a, b in pairwise(shown)]
    if 2 * sum(grows) > len(grows):
        shown = [lines for lines, more in zip(shown, [*grows, False], strict=True) if not more]
    again = [_overlap(*pair) for pair in pairwise([[], *shown])]
    partly = any(0 < n < len(lines) for n, lines in zip(again, shown, strict=True))
    if partly and 2 * sum(map(bool, again)) >= len(shown):
        return list(chain.from_iterable(lines[n:] for n, lines in zip(again, shown, strict=True)))
    return [" ".join(lines) for lines in shown]


def _format(text: str) -> str | None:
    try:
        return autodetect_format(text)
    except pysubs2.FormatAutodetectionError:
        return None


def _lines(text: str, format: str | None) -> list[list[str]]:
    """Those of each caption that has any."""
    if format in ("srt", "vtt"):
        text = _NO_HOURS.sub(r"\g<1>00:", _TAG.sub("", f"{text}\n"))
        text = re.sub("(?m)^$", _BLANK, _MISREAD.sub(lambda m: m[1] or f"&#{ord(m[0])};", text))
    events = pysubs2.SSAFile.from_string(text, format, fps=25, keep_html_tags=True)
    shown = []
    for event in events.get_text_events() if format in _MARKED_UP else events:
        caption = event.plaintext
        if format == "vtt":  # A note, or the name of the next caption, may follow.
            caption = re.split(rf"{_BLANK}|\n\s*\n", caption)[0]
        lines = html.unescape(caption.replace(_BLANK, "")).split("\n")
        shown.append(
            [s for line in lines if (s := " ".join(line.strip().removeprefix("-").split()))]
        )
    return list(filter(None, shown))


def _overlap(before: list[str], after: list[str]) -> int:
    """How many of a caption's first lines are the last of the one before."""
    return next((n for n in range(min(len(after), 4), 0, -1) if before[-n:] == after[:n]), 0)
