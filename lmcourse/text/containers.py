"""Files that hold their text among other things: tables, records, subtitles and treebanks."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import conllu
from conllu.exceptions import ParseException

from lmcourse.errors import Argument, CourseError, Message
from lmcourse.text import records, subtitles
from lmcourse.text.guessing import question
from lmcourse.text.headings import COLUMN, table_records
from lmcourse.text.tables import Table
from lmcourse.text.tokens import is_closed

TABLE, JSON, SUBTITLES, TREEBANK = "a table", "JSON", "subtitles", "CoNLL-U"
ENDINGS = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], TABLE),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], JSON),
    **dict.fromkeys([".srt", ".vtt", ".sbv", ".ass", ".ssa"], SUBTITLES),
    ".conllu": TREEBANK,
}
_AS_TEXT: dict[str, Any] = dict.fromkeys(["xpos", "feats", "head", "deps", "misc"])  # Not parsed.


class Unwrapped(NamedTuple):
    """A file's text with each item a paragraph, its kind, a fitting format, and what was read.

    `texts` are by the part of a split that the records name. Any other text is under None.
    """

    texts: dict[str | None, str]
    kind: str
    format: str
    what: str


def unpacked(path: Path) -> Path:
    """The path in lower case, without the ending of gzip, bzip2 or xz."""
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", str(path).lower()))


def kind_by_name(path: Path) -> str | None:
    """What the file's ending says that it holds."""
    return ENDINGS.get(unpacked(path).suffix)


def unwrap(
    text: str, path: Path, format: str | None, column: str | None, *, by_part: bool
) -> Unwrapped | None:
    """None for plain text. A `format` vouches that a file with no telling ending is that."""
    kind, cure = kind_by_name(path), Message()
    if kind is None and (format is None or column is not None):
        kind = _kind_by_start(text) or (None if column is None else TABLE)
        cure = Message(" If it is plain text, give ", Argument("format", ""), ".")
    if kind is None:
        return None
    if column is not None and kind not in (TABLE, JSON):
        raise CourseError(Message(f"{path} is {kind}, not a table. Leave out ", COLUMN, "."))
    try:
        if kind in (TABLE, JSON):
            texts, what = _fields(text, kind, path, column, by_part=by_part)
        else:
            words, what = (_treebank if kind == TREEBANK else _subtitles)(text, path)
            if text.strip() and not words:
                raise CourseError(f"{path} has no text in the form of {kind}. Check the file.")
            texts = {None: words}
    except CourseError as error:
        raise question(Message(error.message, cure), text) from error
    return Unwrapped(texts, kind, "lines" if kind == TREEBANK else "prose", what)


def _kind_by_start(text: str) -> str | None:
    start = text[:10_000]
    if re.match(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:', start):
        return JSON
    with suppress(ParseException, ValueError, LookupError, StopIteration):
        first = next(conllu.parse_incr(io.StringIO(start.rpartition("\n")[0])))[0]
        if len(first) == 10 and "\t" in start and first["id"] is not None:
            return TREEBANK
    if subtitles.begins_as_subtitles(start):
        return SUBTITLES
    table = Table.of(start, lambda cell: cell.strip().lower() == "text")
    full = [len(row) > 1 and bool(row[0]) for row in table.first]
    if table.separator == "\t" and sum(full) >= 3 and 10 * sum(full[3:]) >= 9 * len(full[3:]):
        return TABLE  # The first three rows may be a title.
    rows = ([cell.strip().lower() for cell in row] for row in table.first[:4] if len(row) > 1)
    headings = (row for row in rows if all(len(cell.split()) < 3 for cell in row))
    return TABLE if any("text" in row for row in headings) else None


def _fields(
    text: str, kind: str, path: Path, column: str | None, *, by_part: bool
) -> tuple[dict[str | None, str], str]:
    if kind == JSON:
        field = records.text_field(records.json_records(text, path), path, column)
    else:
        field = records.text_field(table_records(text, path, column), path, column)
    kept: dict[str | None, list[str]] = defaultdict(list)
    for item, part in zip(field.texts, field.parts, strict=True):
        if words := " ".join(item.split()):
            # JSON can spell half of a character, as where a post was cut short.
            kept[part if by_part else None].append(words.encode(errors="replace").decode())
    what = f"the field {field.name!r} of each record"
    if empty := len(field.texts) - sum(map(len, kept.values())):
        what += f" ({empty:,} of {len(field.texts):,} had no text)"
    if len(kept) > 1:
        what += f", and its part of a split from {field.split!r},"
    return {part: "\n\n".join(items) for part, items in kept.items()} or {None: ""}, what


def _subtitles(text: str, name: object) -> tuple[str, str]:
    items = subtitles.captions(text, name)
    if sum(map(is_closed, items)) < len(items) / 20:  # As is usual in Chinese.
        return "\n\n".join(items), "one sentence from each unpunctuated caption"
    return " \n".join(items), "the words of the subtitles"  # A sentence may run across captions.


def _treebank(text: str, name: object) -> tuple[str, str]:
    lines = (" ".join(sentence.split()) for sentence in _sentences(text, name))
    return "\n".join(filter(None, lines)), "the sentences of the CoNLL-U"


def _sentences(text: str, name: object) -> Iterator[str]:
    """As its comment gives it, or else from its words. A range such as 3-4 stands for its parts."""
    for number, block in enumerate(conllu.parse_sentences(io.StringIO(text)), start=1):
        comments = "\n".join(takewhile(lambda line: line[:1] == "#", block.split("\n")))
        try:  # The words take far longer to parse.
            stated = conllu.parse_token_and_metadata(comments or "#").metadata.get("text")
            tokens = [] if stated else conllu.parse_token_and_metadata(block, None, _AS_TEXT)
        except (ParseException, ValueError) as error:
            raise CourseError(f"Sentence {number:,} of {name} is not CoNLL-U. {error}") from error
        words, covered = [], 0
        for token in tokens:
            id = token["id"]
            first, mark, last = id if isinstance(id, tuple) else (id or 0, "-", id)
            if mark == "-" and first > covered:
                joined = "SpaceAfter=No" in token.get("misc", "")
                words.append(token["form"] + ("" if joined else " "))
                covered = last
        yield stated or "".join(words)
