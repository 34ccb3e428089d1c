"""The text of a table or of JSON records: its headings, its field, and any split that it gives."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import regex

from lmcourse.errors import Argument, CourseError, Message
from lmcourse.text.splitting import PARTS, USUAL_PARTS
from lmcourse.text.tables import Row, Table
from lmcourse.text.tokens import UNSPACED, is_closed

COLUMN = Argument("column", "")
_SAMPLE = 1000  # Records.
_WORD = regex.compile(rf"(?<!\S)\W*\p{{L}}|{UNSPACED}{{2}}")
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ T+-]*(?:Z|[AP]M)?")  # Or a date.
_USUAL_HEADING = re.compile(
    r"(?:\w+[ _])?(?:text|id|name|word|sentence|review|comment|message|title|body|author)s?",
    re.IGNORECASE,
)
_SPLITS = ("split", "set", "subset", "partition")
_NESTED = " Text inside a list or an object must first be saved as a string in a field of its own."
Records = Iterator[dict[str, Any]]


class Field(NamedTuple):
    """One field of each record, and the part of a split that its field `split` names, if any."""

    name: str
    texts: list[str]
    split: str | None
    parts: list[str | None]


def text_field(records: Records, name: object, column: str | None) -> Field:
    """The field called `column`, or else the only one that can be the text."""
    if not (first := list(islice(records, _SAMPLE))):
        return Field(column or "text", [], None, [])
    values: dict[str, list[Any]] = defaultdict(list)
    for field, value in chain.from_iterable(record.items() for record in first):
        values[field] += [] if value is None or value == "" else [value]
    if column is None:
        found, fault = _candidates(values), f"It is not plain which field of {name} holds the text."
    else:
        found = [column] if column in values else [f for f in values if _same(f, column)]
        fault = f"{name} has no field {column!r}."
    if len(found) != 1:
        fields = ", ".join(f"{field!r:.40}" for field in islice(values, 50))
        inside = _NESTED if any(map(_is_nested, values.values())) else ""
        raise CourseError(
            Message(fault, f" Its fields are {fields}. Name one with ", COLUMN, ".", inside)
        )
    splits = (
        field
        for field, seen in values.items()
        if (field.strip().lower() in _SPLITS and any(map(_part, seen)))
        or (seen and all(str(value).strip().lower() in USUAL_PARTS for value in seen))
    )
    split, texts, parts = next(splits, None), [], []
    for number, record in enumerate(chain(first, records), start=1):
        if isinstance(value := record.get(found[0]), list | dict):
            fault = f"In record {number:,} of {name}, {found[0]!r} is not text."
            raise CourseError(Message(fault, " Name another ", COLUMN, ".", _NESTED))
        texts.append("" if value is None else str(value))
        parts.append(_part(record.get(split)) if split else None)
    return Field(found[0], texts, split, parts)


def _candidates(values: dict[str, list[Any]]) -> list[str]:
    """The field "text"; or else those with sentences; or else all with letters."""
    strings = {field: list(map(_longest_string, found)) for field, found in values.items()}
    lettered = {field: s for field, s in strings.items() if any(map(_words, s))}
    nested = [field for field in values if _is_nested(values[field])]
    if named := [field for field in lettered if _same(field, "text") and field not in nested]:
        return named
    found = [f for f, s in lettered.items() if _is_wordy(s) or 2 * sum(map(is_closed, s)) > len(s)]
    kinds = {field: len(set(s)) for field, s in lettered.items()}
    if len(found) == 1 and 2 * kinds[found[0]] < len(values[found[0]]):  # It may be a long label.
        found += [field for field in kinds if kinds[field] > 2 * kinds[found[0]]]
    found = found or [*dict.fromkeys([*lettered, *nested])]
    return [] if set(found) & set(nested) else found


def _is_nested(values: list[Any]) -> bool:
    return bool(values) and isinstance(values[0], list | dict)


def _longest_string(value: object) -> str:
    found, waiting = "", [value]
    while waiting:
        if isinstance(value := waiting.pop(), list | dict):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str):
            found = max(found, value, key=len)
    return found


def _words(text: str) -> int:
    return len(_WORD.findall(text[:1000]))


def _is_wordy(texts: list[str]) -> bool:
    return sum(map(_words, texts)) > 2.5 * len(texts)


def _same(field: str, name: str) -> bool:
    return field.strip().casefold() == name.strip().casefold()


def _part(value: object) -> str | None:
    """By the first word, as in "train_2"."""
    return PARTS.get(re.split("[^a-z]", str(value).strip().lower())[0])


def json_records(text: str, name: object) -> Records:
    """From one value a line, or from one list. A bare string is a record with the field "text"."""
    decoder, gap, at = json.JSONDecoder(strict=False), re.compile(r"[\s\ufeff]*"), 0
    while (at := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, at) + 1
            raise CourseError(
                f"The JSON from line {line:,} of {name} is broken. Mend it."
            ) from error
        for item in value if isinstance(value, list) else [value]:
            yield item if isinstance(item, dict) else {"text": item}


def table_records(text: str, name: object, column: str | None) -> Records:
    """The rows below the headings. If there are no headings, the fields are "1", "2" and so on."""
    numbered = str(column).isdecimal()
    wanted = "text" if column is None or numbered else column
    table = Table.of(text, lambda cell: _same(cell, wanted))
    rows = table.rows(name)
    first = list(islice(rows, 200))
    if not (top := [[cell.strip() for cell in row] for _, row in first]):
        return
    start = _below_the_title(top, table.width, wanted)
    headed = _has_headings(top[start], top[start + 1 :], surely=numbered)
    if headed is None and column is not None:
        headed = not numbered
    elif headed is None:
        fault = f"It is not plain whether line {first[start][0]} of {name} holds headings."
        cure = (
            " If it does, give the text's heading as ",
            COLUMN,
            ". If not, give its place, as in ",
        )
        longest = max(range(len(top[start])), key=lambda i: len(top[start][i]))
        raise CourseError(Message(fault, *cure, Argument("column", str(longest + 1)), "."))
    elif not headed and wanted == column:
        headed = any(_same(cell, wanted) for cell in top[start])
    headings = top[start] if headed else [""] * table.width
    uses = Counter(headings)
    fields = [
        str(n) if numbered else h if h and uses[h] == 1 else f"{h} {n}".strip()
        for n, h in enumerate(headings, start=1)
    ]
    for line, row in chain(first[start + 1 :] if headed else first, rows):
        if "".join(row[len(fields) :]).strip():
            raise CourseError(
                f"Line {line:,} of {name} has {len(row)} fields, and the table has {len(fields)}. "
                f"Put text that holds a {table.separator!r} in double quotes."
            )
        if row != headings:  # As where two files were joined.
            yield dict(zip(fields, row, strict=False))


def _below_the_title(top: list[Row], width: int, wanted: str) -> int:
    """The place of the headings or the first record. Rows above them have gaps, or few fields."""
    wide = (i for i, row in enumerate(top) if len(row) >= width and sum(map(bool, row)) > 1)
    start = next(wide, 0)
    for i, row in enumerate(top[start + 1 : 20], start=start + 1):
        gaps = not all(top[i - 1][1:])
        named = any(_same(cell, wanted) for cell in row)
        short = all(0 < len(cell.split()) < 3 for cell in row)
        if (short or (named and gaps)) and (named or gaps) and _has_headings(row, top[i + 1 :]):
            return i
        if not gaps:
            break
    return start


def _has_headings(first: Row, below: list[Row], *, surely: bool = False) -> bool | None:
    """Whether `first` is unlike the rows below it, as headings are. None if it may be either."""
    below = [row for row in below if row != first]
    columns = [
        (top, [row[i] for row in below if row[i : i + 1] and row[i]])
        for i, top in enumerate(first)
        if top
    ]
    if not first[0] and [row[0] for row in below[:2]] == ["0", "1"]:  # As pandas writes them.
        return True
    record = any(_NUMBER.fullmatch(top) or top in cells for top, cells in columns)
    headings = any(
        (_USUAL_HEADING.fullmatch(top) and top not in cells)
        or (cells and all(map(_NUMBER.fullmatch, cells)) and not _NUMBER.fullmatch(top))
        for top, cells in columns
    )
    if record or headings:
        return None if record and headings else headings
    if any(re.search(r"\w{4}[.!\u3002]$", top) for top in first):
        return False
    for top, cells in columns:  # One word above many, or a question above answers.
        asks, size = top.endswith("?") and len(first) > 1, _words(top)
        alike = sum(cell.endswith("?") if asks else _words(cell) < 2 * size for cell in cells)
        if (asks or (size <= 3 and _is_wordy(cells))) and 10 * alike < len(cells):
            return True if len(first) > 1 and (asks or size == 1) and not surely else None
    return None if len(first) > 1 else False
