"""The records of a table: finding its headings, or that it has none."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import regex

from lmcourse.errors import Argument, CourseError, Message
from lmcourse.text.tables import Row, Table
from lmcourse.text.tokens import UNSPACED

COLUMN = Argument("column", "")
_WORD = regex.compile(rf"(?<!\S)\W*\p{{L}}|{UNSPACED}{{2}}")
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ T+-]*(?:Z|[AP]M)?")  # Or a date.
_USUAL_HEADING = re.compile(
    r"(?:\w+_)?(?:text|id|name|word|sentence|review|comment|message|title|body|content|author|user"
    r"|username|label|post|tweet|question|answer)s?|\w+ (?:text|id|name)",
    re.IGNORECASE,
)
Records = Iterator[dict[str, Any]]


def table_records(text: str, name: object, column: str | None) -> Records:
    """The rows below the headings. If there are no headings, the fields are "1", "2" and so on."""
    numbered = str(column).isdecimal()
    wanted = "text" if column is None or numbered else column
    table = Table.of(text, lambda cell: same_name(cell, wanted))
    rows = table.rows(name)
    first = list(islice(rows, 200))
    if not (top := [[cell.strip() for cell in row] for _, row in first]):
        return
    start = _below_the_title(top, table.width, wanted)
    headed = _has_headings(top[start], top[start + 1 :])
    if headed is None and column is not None:
        headed = not numbered
    elif headed is None:
        fault = f"It is not plain whether line {first[start][0]} of {name} holds headings."
        longest = max(range(len(top[start])), key=lambda i: len(top[start][i]))
        yes = Message(" If it does, give the text's heading as ", COLUMN, ".")
        no = Message(" If not, give its place, as in ", Argument("column", str(longest + 1)), ".")
        raise CourseError(Message(fault, yes, no))
    elif not headed and wanted == column:
        headed = any(same_name(cell, wanted) for cell in top[start])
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
        named = any(same_name(cell, wanted) for cell in row)
        short = all(0 < len(cell.split()) < 3 for cell in row)
        if (short or (named and gaps)) and (named or gaps) and _has_headings(row, top[i + 1 :]):
            return i
        if not gaps:
            break
    return start


def _has_headings(first: Row, below: list[Row]) -> bool | None:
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
    if len(first) > 1:
        return None
    # A lone column is a list, unless it has a few words above many.
    [(top, cells)] = columns
    size = count_words(top)
    alike = sum(count_words(cell) < 2 * size for cell in cells)
    return None if size <= 3 and are_wordy(cells) and 10 * alike < len(cells) else False


def count_words(text: str) -> int:
    """Near the start of `text`. Two characters of a script with no spaces count as one."""
    return len(_WORD.findall(text[:1000]))


def are_wordy(texts: list[str]) -> bool:
    """Whether they have more words, on average, than a name or a label has."""
    return sum(map(count_words, texts)) > 2.5 * len(texts)


def same_name(field: str, name: str) -> bool:
    """Whether they differ only in case, or in the spaces round them."""
    return field.strip().casefold() == name.strip().casefold()
