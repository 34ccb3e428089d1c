"""Files that hold their text among other things: tables, records, subtitles and treebanks."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lmcourse.errors import Argument, CourseError, Message
from lmcourse.text import records
from lmcourse.text.decoding import COLOUR
from lmcourse.text.tokens import is_closed

TABLE, JSON, SUBTITLES, TREEBANK = "a table", "JSON", "subtitles", "CoNLL-U"
ENDINGS = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], TABLE),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], JSON),
    **dict.fromkeys([".srt", ".vtt", ".sbv"], SUBTITLES),
    ".conllu": TREEBANK,
}
_TIME = r"\d+:\d\d(?::\d\d)?[.,]\d+"
_TIMES = re.compile(rf"^ *{_TIME}(?: *--> *|,){_TIME}.*", re.MULTILINE)
_TAG = re.compile(r"</?[a-zA-Z\d][^<>\n]*>|\{\\[^{}\n]*\}")
# How a file shows what it is, whatever its name. The first that fits decides.
_SIGNS = {
    SUBTITLES: _TIMES.pattern,
    TREEBANK: r"^1(?:\t[^\t\r\n]*){9}\r?\n(?:[\d.-]+\t|\r?\n|\Z)(?<!\n\Z)",
    JSON: r'\A\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
    "SubStation Alpha subtitles": r"^\[Script Info\]|^Dialogue: *(?:Marked=)?\d+,\d:",
    "MicroDVD subtitles": r"^\{\d+\}\{\d+\}",
    "TTML or SAMI subtitles": r"(?i:<tt\s[^>]*xmlns|<sami>)",
    "LRC lyrics": r"^\[\d\d:\d\d\.\d+\].*\n\[\d\d:\d\d\.\d+\]",
    "CoNLL columns": r"^-DOCSTART-",
    # Three rows with tabs between their fields, or headings of which one is "text".
    TABLE: r"\A\s*(?:.*\n){0,3}?(?:(?:[^\t\n]*\w[^\t\n]*\t.*\w.*\n\s*){3}"
    r'|(?i:(?:"?\w*"?[,;])+"?text"?(?:[,;].*)?\r?$|"?text"?(?:[,;]"?\w+"?)+\r?$))',
}


class Unwrapped(NamedTuple):
    """A file's text with each item a paragraph, the format that suits it, and what was read."""

    text: str
    format: str
    what: str


def kind_by_name(path: Path) -> str | None:
    """What the file's ending says that it holds, whether or not it is packed."""
    return ENDINGS.get(Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())).suffix)


def unwrap(text: str, path: Path, format: str | None, column: str | None) -> Unwrapped | None:
    """None for plain text. A `format` vouches that a file with no telling ending is that."""
    kind = kind_by_name(path)
    if kind is None and (format is None or column is not None):
        start = re.sub(r"\r\n?", "\n", text[:3000])
        shown = (kind for kind, sign in _SIGNS.items() if re.search(sign, start, re.MULTILINE))
        kind = next(shown, None if column is None else TABLE)
    if kind is None:
        return None
    if column is not None and kind not in (TABLE, JSON):
        raise CourseError(
            Message(f"{path} is {kind}, not a table. Leave out ", records.COLUMN, ".")
        )
    try:
        items, what = _items(text, kind, path, column)
    except CourseError as error:
        if kind_by_name(path):
            raise
        cure = " If it is plain text, give ", Argument("format", ""), "."
        raise CourseError(Message(error.message, *cure)) from error
    kept = [" ".join(item.split()) for item in items if item.strip()]
    if len(kept) < len(items):
        what += f" ({len(items) - len(kept):,} of {len(items):,} had no text)"
    # JSON can spell a colour code, or half of a character, as where a post was cut short.
    joined = COLOUR.sub("", "\n\n".join(kept)).encode(errors="replace").decode()
    return Unwrapped(joined, "lines" if kind == TREEBANK else "prose", what)


def _items(text: str, kind: str, path: Path, column: str | None) -> tuple[list[str], str]:
    if kind in (TABLE, JSON):
        rows = (
            records.table_records(text, path, column)
            if kind == TABLE
            else records.json_records(text, path)
        )
        field = records.text_field(rows, path, column)
        return field.texts, f"the field {field.name!r} of each record"
    blocks = re.split(r"\n\s*\n", re.sub(r"\r+\n?", "\n", text))
    if kind == SUBTITLES:
        items = list(filter(None, map(str.strip, _captions(blocks))))
        if re.search(f"<{_TIME}>", text):  # Automatic captions scroll, showing each line again.
            items = [line for line, _ in groupby(map(str.strip, "\n".join(items).split("\n")))]
        if sum(map(is_closed, items)) < len(items) / 20:  # As is usual in Chinese.
            what = "one sentence from each unpunctuated caption"
        else:  # A sentence may run on from one caption to the next.
            items, what = [" ".join(items)], "the words of the subtitles"
    elif kind == TREEBANK:
        items, what = list(filter(None, map(_sentence, blocks))), "the sentences of the CoNLL-U"
    else:
        raise CourseError(f"{path} holds {kind}, which cannot be read. Save its text as .txt.")
    if text.strip() and not any(items):
        raise CourseError(f"{path} has no text in the form of {kind}. Check the file.")
    return items, what


def _captions(blocks: list[str]) -> Iterator[str]:
    for block in blocks:
        captions = _TIMES.split(block)[1:]  # Several, if a blank line is missing.
        for caption in [*(re.sub(r"\n\d+ *\n\Z", "", c) for c in captions[:-1]), *captions[-1:]]:
            yield html.unescape(re.sub(r"(?m)^ *- *", "", _TAG.sub("", caption)))


def _sentence(block: str) -> str:
    """As its comment gives it, or else from its words. A range such as 3-4 stands for its parts."""
    if stated := re.search(r"(?m)^# *text *=(.*)", block):
        return stated[1]
    words, covered = [], 0
    for first, last, word, rest in re.findall(r"(?m)^(\d{1,9})(?:-(\d{1,9}))?\t(.*?)\t(.*)", block):
        if int(first) > covered:
            words.append(word if "SpaceAfter=No" in rest else f"{word} ")
            covered = int(last or first)
    return "".join(words)
