"""The text field of a table, or of JSON records."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import regex

from lmcourse.errors import Argument, CourseError, Message
from lmcourse.text.tokens import UNSPACED

COLUMN = Argument("column", "")
_SAMPLE = 1000  # Records.
_WORD = regex.compile(rf"(?<!\S)\W*\p{{L}}|{UNSPACED}{{2}}")
_UNLIKE_A_HEADING = re.compile(r"[-+]?\d[\d.,:/ -]*|.*\w{4}[.!\u3002]")
# A spreadsheet quotes a whole field or none of it. Other tools put quotes between tabs as they are.
_WELL_QUOTED = re.compile(r'(?:"(?:[^"]++|"")*+"(?![^\t\r\n])|[^"\t\r\n][^\t\r\n]*+|[\t\r\n])*+')
Records = Iterator[dict[str, Any]]


class Field(NamedTuple):
    """One field of each record, and its name."""

    name: str
    texts: list[str]


def text_field(records: Records, name: object, column: str | None) -> Field:
    """The field called `column`. Without that: the one called "text", or the only wordy one."""
    first = list(islice(records, _SAMPLE))
    words: dict[str, list[int]] = {field: [] for record in first for field in record}
    nested = False  # Then the text may be inside a list, and the only plain field be an id.
    for field, value in chain.from_iterable(record.items() for record in first):
        nested |= isinstance(value, list | dict)
        if isinstance(value, str) and value.strip():
            words[field].append(len(_WORD.findall(value[:1000])))
    lettered = [field for field, counts in words.items() if any(counts)]
    if column is None:
        wordy = [field for field in lettered if sum(words[field]) > 2.5 * len(words[field])]
        found = [field for field in lettered if _same(field, "text")] or wordy
        if not found and not nested:
            found = lettered
        fault = f"It is not plain which field of {name} holds the text."
    else:
        found = [column] if column in words else [f for f in words if _same(f, column)]
        fault = f"{name} has no field {column!r}."
    if not first:
        return Field(column or "text", [])
    if len(found) != 1:
        fields = ", ".join(f"{field!r:.40}" for field in islice(words, 50))
        raise CourseError(Message(fault, f" Its fields are {fields}. Name one with ", COLUMN, "."))
    texts = []
    for number, record in enumerate(chain(first, records), start=1):
        if isinstance(value := record.get(found[0]), list | dict):
            fault = f"In record {number:,} of {name}, {found[0]!r} is not text."
            cure = ", or save the text as a string in a field of its own."
            raise CourseError(Message(fault, " Name another ", COLUMN, cure))
        texts.append("" if value is None else str(value))
    return Field(found[0], texts)


def _same(field: str, name: str) -> bool:
    return field.strip().casefold() == name.strip().casefold()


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
    separator, width = shape_of(text)
    top = [row for _, row in islice(_rows(text, separator), 20)]
    named = [i for i, row in enumerate(top) if any(_same(cell, column or "text") for cell in row)]
    if str(column).isdigit():  # It is a field's number, and no heading.
        named = []
    if width == 1 or (named and len(top[named[0]]) == 1 == len(named)):
        separator, width = "\0", 1  # Then a comma or a semicolon is part of the text.
    wide = (i for i, row in enumerate(top) if len(row) >= width and sum(map(bool, row)) > 1)
    start = next(chain((i for i in named if len(top[i]) >= width), wide if width > 1 else ()), 0)
    if start not in named and _names_groups(top[start:]):
        start += 1
    headings = [cell.strip() for cell in top[start]] if top else []
    if start not in named and (width == 1 or _is_a_record(headings, top[start + 1 :])):
        headings, start = [""] * width, 0
    else:
        start += 1
    uses = Counter(headings)
    fields = [h if h and uses[h] == 1 else f"{h} {n}".strip() for n, h in enumerate(headings, 1)]
    for line, row in islice(_rows(text, separator, name), start, None):
        if "".join(row[len(fields) :]).strip():
            raise CourseError(
                f"Line {line:,} of {name} has {len(row)} fields, and the table has {len(fields)}. "
                f"Put text that holds a {separator!r} in double quotes."
            )
        if row != headings:  # As where two files were joined.
            yield dict(zip(fields, row, strict=False))


def _names_groups(rows: list[list[str]]) -> bool:
    """Whether the first row, with gaps in it, stands above a full row of short headings."""
    if len(rows) < 3 or all(rows[0][1:]) or len(rows[0]) != len(rows[1]):
        return False
    headings = [cell.strip() for cell in rows[1]]
    return all(0 < len(h.split()) < 3 for h in headings) and not _is_a_record(headings, rows[2:])


def _is_a_record(first: list[str], below: list[list[str]]) -> bool:
    """A heading is no number or sentence, and does not come again in its column as a label does."""
    rows = ([cell.strip() for cell in row] for row in below)
    pairs = (pair for row in rows if row != first for pair in zip(first, row, strict=False))
    return any(map(_UNLIKE_A_HEADING.fullmatch, first)) or any(a and a == b for a, b in pairs)


def shape_of(text: str) -> tuple[str, int]:
    """The separator that gives most of the first rows one number of fields, and that number."""
    options = [(0, 0, ",", 1)]
    for rank, separator in enumerate("|,;\t"):
        widths = Counter(len(row) for _, row in islice(_rows(text[:200_000], separator), 50))
        options += [
            (count, rank, separator, width)
            for width, count in widths.items()
            if width > 1 and 2 * count > widths.total() - widths[1] and 4 * count > widths[1]
        ]
    return max(options)[2:]


def _rows(text: str, separator: str, name: object = None) -> Iterable[tuple[int, list[str]]]:
    """The rows that are not empty, by line. With a `name`, a stray quote is refused."""
    csv.field_size_limit(2**31 - 1)
    literal = separator == "\t" and not _WELL_QUOTED.fullmatch(text)
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=name is not None,
    )
    line = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise CourseError(
            f"Line {line:,} of {name} has a stray or unclosed double quote. Mend it, or save the "
            "table again as CSV."
        ) from error
