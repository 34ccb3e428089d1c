"""The rows of a CSV file, as people and programs save one: for texts, and for rosters."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from lmcourse.errors import CourseError

_NONE = "\0"  # The separator of a table with one column, where a comma is part of the text.
# A spreadsheet quotes a whole field or none of it. Other tools put quotes between tabs as they are.
_WELL_QUOTED = re.compile(r'(?:"(?:[^"]++|"")*+"(?![^\t\n])|[^"\t\n][^\t\n]*+|[\t\n])*+')
Row = list[str]


class Table(NamedTuple):
    """A table's text and separator, the number of fields in most rows, and the first rows."""

    text: str
    separator: str
    width: int
    first: list[Row]

    @classmethod
    def of(cls, text: str, is_heading: Callable[[str], bool]) -> "Table":
        """By the separator that finds most known headings, and then most rows of one width."""
        options = []
        for rank, separator in enumerate(f"|,;\t{_NONE}"):
            rows = [row for _, row in islice(_rows(text[:200_000], separator), 50)]
            known, alone = max(
                ((sum(map(is_heading, row)), len(row) == 1) for row in rows[:20]), default=(0, 0)
            )
            widths = Counter(len(row) for row in rows if len(row) > 1)
            count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
            usual = 2 * count > widths.total() and 4 * count > len(rows) - widths.total()
            if separator == _NONE or (usual and not (known and alone)) or (known and not alone):
                options.append((known, count, rank, separator, width, rows))
        return cls(text, *max(options)[3:])

    def rows(self, name: object) -> Iterator[tuple[int, Row]]:
        """The rows that are not empty, each with its line. A stray quote is refused."""
        separator = self.separator
        text = re.sub(rf'" +(?=[{separator}\n]|\Z)', '"', self.text)
        if separator == "\t" and any(self._swallows(row) for _, row in _rows(text, separator)):
            yield from _rows(text, separator, name, literal=True)
            return
        for line, row in _rows(text, separator, name):
            if self._swallows(row):
                raise _stray_quote(line, name)
            yield line, row

    def _swallows(self, row: Row) -> bool:
        """Whether a quoted field holds whole rows, as when one stray quote closes another."""
        if "\n" not in (joined := self.separator.join(row)) or self.width == 1:
            return False
        lines = [line.split(self.separator) for line in joined.split("\n")]
        ends = [i for i in (0, -1) if "\n" not in row[i]]
        digits = {tuple(bool(re.search(r"\d", cells[i])) for i in ends) for cells in lines}
        whole = all(len(cells) >= self.width and cells[0] and cells[-1] for cells in lines)
        numbered = all(cells[0].isdigit() for cells in lines)
        return whole and len(digits) == 1 and (self.separator == "\t" or numbered)


def _rows(
    text: str, separator: str, name: object = None, *, literal: bool = False
) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(2**31 - 1)
    literal |= separator == "\t" and not _WELL_QUOTED.fullmatch(text)
    reader = csv.reader(
        io.StringIO(text),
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
        raise _stray_quote(line, name) from error


def _stray_quote(line: int, name: object) -> CourseError:
    return CourseError(
        f"Line {line:,} of {name} has a stray or unclosed double quote. Mend it, or save the table "
        "again as CSV."
    )
