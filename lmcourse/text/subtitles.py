"""The words of subtitles, in any format that the pysubs2 library reads."""

import html
import re
from itertools import chain, pairwise

import pysubs2
from pysubs2.formats import autodetect_format

from lmcourse.errors import CourseError

_BLANK = "\0"  # Stands on each empty line, because the library reads on past one.
_TAG = re.compile(r"</?[a-zA-Z\d][^<>\n]*>")
_FORMATS = ("srt", "vtt", "ass", "ssa", "microdvd", "mpl2", "sami", "ttml")


def format_of(text: str) -> str | None:
    """The library's name for the format that `text` begins in, if any."""
    try:
        found = autodetect_format(_with_hours(text[:10_000]))
    except pysubs2.FormatAutodetectionError:
        return None
    return found if found in _FORMATS else None


def captions(text: str, name: object) -> list[str]:
    """The text of each caption, or where the captions scroll, of each new line."""
    format = format_of(text)
    if format in (None, "srt", "vtt"):  # In tags, the times of words would pass for a caption's.
        text = re.sub(r"(?m)^$", _BLANK, _TAG.sub("", _with_hours(text) + "\n"))
    try:
        events = pysubs2.SSAFile.from_string(text, format or "srt", fps=25, keep_html_tags=True)
    except (pysubs2.Pysubs2Error, ValueError, SyntaxError, LookupError, RuntimeError) as error:
        raise CourseError(f"The subtitles in {name} are broken ({error}). Mend them.") from error
    shown = []
    for event in events.get_text_events() if format in ("ass", "ssa") else events:
        caption = event.plaintext
        if format == "vtt":  # A note, or the name of the next caption, may follow.
            caption = re.split(rf"{_BLANK}|\n\s*\n", caption)[0]
        if "-->" in caption and (broken := re.search(r"(?m)^\d.{,20}-->.*", caption)):
            raise CourseError(f"The times {broken[0]!r:.60} in {name} are broken. Mend them.")
        lines = html.unescape(caption.replace(_BLANK, "")).split("\n")
        if kept := [line.strip().removeprefix("-").strip() for line in lines if line.strip()]:
            shown.append(kept)
    again = [_overlap(*pair) for pair in pairwise([[], *shown])]
    partly = any(0 < n < len(lines) for n, lines in zip(again, shown, strict=True))
    if partly and 2 * sum(map(bool, again)) >= len(shown):
        return list(chain.from_iterable(lines[n:] for n, lines in zip(again, shown, strict=True)))
    return [" ".join(lines) for lines in shown]


def _with_hours(text: str) -> str:
    """Some tools leave them out of SubRip, and the library then finds no caption."""
    return re.sub(r"(?m)(^ *|--> *)(?=\d+:\d\d[.,]\d+(?: *-->| *$))", r"\g<1>00:", text)


def _overlap(before: list[str], after: list[str]) -> int:
    """How many of a caption's first lines are the last of the one before."""
    return next((n for n in range(min(len(after), 4), 0, -1) if before[-n:] == after[:n]), 0)
